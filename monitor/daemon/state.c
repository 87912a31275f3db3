/* The state folder, which one daemon holds at a time:

       lock
       runs/ID          an unfinished run's journal, or a link to its recording
       clocks/ID        the seconds that it has had; last changed when a chain was last heard
       finished/ID      a line of JSON about a finished run and its members, then its snapshot

   A run's finished file is in place before its journal goes, so a crash loses neither. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "monitor/cli/text.h"
#include "monitor/daemon/roster.h"
#include "monitor/journal/log.h"
#include "transport/loop/gate.h"
#include "transport/wire/clock.h"

enum { FINISHED_VERSION = 1, LONGEST_FOLDER = PATH_MAX - 256 };
enum { KEPT_BYTES = 512 << 20 }; /* of finished runs' snapshots, beyond the newest */

typedef struct path {
    char text[PATH_MAX];
} path;

static path path_of(const ts_roster *roster, const char *part, uint64_t id) {
    path result;
    snprintf(result.text, sizeof result.text, "%s/%s/%" PRIu64, roster->options.state, part, id);
    return result;
}

static int make_folders(const char *folder, const char *part, mode_t mode, ts_error *error) {
    if (strlen(folder) > LONGEST_FOLDER) return ts_fail(error, "the path %s is too long", folder);
    path full;
    snprintf(full.text, sizeof full.text, "%s/%s", folder, part);
    if (!ts_make_folders(full.text, mode)) return 0;
    return ts_fail(error, "cannot write in the folder %s: %s", full.text, strerror(errno));
}

/* Replaces a file whole, or not at all. */
static bool write_lines(const char *name, const char *first, const char *second) {
    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%s.new", name);
    FILE *file = fopen(draft, "we");
    if (!file) return false;
    bool good = fprintf(file, "%s\n", first) >= 0 && fputs(second, file) >= 0;
    good &= !fclose(file);
    if (good && !rename(draft, name)) return true;
    unlink(draft);
    return false;
}

/* Line `number`, from 0, as new text. */
static char *read_line(const char *name, int number) {
    FILE *file = fopen(name, "re");
    if (!file) return NULL;
    char *line = NULL;
    size_t size = 0;
    while (number >= 0 && getline(&line, &size, file) > 0) number--;
    fclose(file);
    if (number < 0) return line;
    free(line);
    return NULL;
}

/* A folder, NAME-ID, that is not there yet. */
static int name_recording(ts_served *job, path *folder, ts_error *error) {
    const char *record = job->roster->options.record;
    char parent[PATH_MAX], name[65];
    if (make_folders(record, "", 0777, error)) return error->code;
    if (!realpath(record, parent)) return ts_fail(error, "%s: %s", record, strerror(errno));
    snprintf(name, sizeof name, "%s", job->name);
    static const char *const PLAIN =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    for (char *c = name; *(c += strspn(c, PLAIN));) *c = '_';
    for (;; job->roster->last_id = ++job->id) {
        snprintf(folder->text, sizeof folder->text, "%.*s/%s-%" PRIu64, LONGEST_FOLDER, parent,
                 *name ? name : "run", job->id);
        if (access(folder->text, F_OK)) return 0;
    }
}

int ts_state_create_journal(ts_served *job, ts_error *error) {
    const ts_roster *roster = job->roster;
    const ts_server_options *options = &roster->options;
    ts_journal_run run = {job->name, job->token, ts_list_strings(&job->settings.spelled)};
    ts_journal_kind kind = options->record  ? TS_JOURNAL_RECORDING
                           : options->state ? TS_JOURNAL_STATE
                                            : TS_JOURNAL_TEMPORARY;
    path folder;
    const char *name = kind == TS_JOURNAL_TEMPORARY ? NULL : folder.text;
    if (kind == TS_JOURNAL_STATE) folder = path_of(roster, "runs", job->id);
    if (kind == TS_JOURNAL_RECORDING && roster->is_private && !ts_journal_exists(options->record))
        name = options->record;
    else if (kind == TS_JOURNAL_RECORDING && name_recording(job, &folder, error))
        return error->code;
    job->journal = ts_journal_create(kind, name, &run, error);
    if (!job->journal) return error->code;
    if (!options->record || !options->state) return 0;
    path link = path_of(roster, "runs", job->id);
    if (!symlink(name, link.text)) return 0;
    return ts_fail(error, "cannot make %s: %s", link.text, strerror(errno));
}

static bool is_link(const char *name) {
    struct stat facts;
    return !lstat(name, &facts) && S_ISLNK(facts.st_mode);
}

bool ts_state_is_recording(const ts_served *job) {
    const ts_server_options *options = &job->roster->options;
    if (!options->state) return options->record;
    return is_link(path_of(job->roster, "runs", job->id).text);
}

void ts_state_drop_journal(ts_served *job) {
    if (job->journal && !ts_state_is_recording(job))
        ts_journal_remove(job->journal);
    else
        ts_journal_close(job->journal);
    job->journal = NULL;
    if (!job->roster->options.state) return;
    unlink(path_of(job->roster, "runs", job->id).text);
    unlink(path_of(job->roster, "clocks", job->id).text);
}

void ts_state_save_clock(ts_served *job) {
    job->saved_at = job->heard_at;
    char seconds[32];
    snprintf(seconds, sizeof seconds, "%.3f", ts_run_elapsed(job->run));
    /* If it fails, a resumed run has a little longer before its --max-time. */
    if (job->roster->options.state)
        write_lines(path_of(job->roster, "clocks", job->id).text, seconds, "");
}

static char *describe_finished(const ts_served *job) {
    json_t *members = json_array();
    for (size_t chain = 0; members && chain < job->seat_count; chain++) {
        const ts_seat *seat = job->seats[chain];
        if (seat && json_array_append_new(
                        members, json_pack("[I,I]", (json_int_t)chain, (json_int_t)seat->attach))) {
            json_decref(members);
            return NULL;
        }
    }
    json_t *head = json_pack("{s:i,s:o,s:s,s:o,s:o,s:O}", "version", FINISHED_VERSION, "run",
                             ts_json_text(job->name), "status", ts_status_name(job->status),
                             "verdict", ts_json_text(job->verdict ? job->verdict : ""), "members",
                             members, "brief", job->brief);
    char *text = ts_json_dump(head);
    json_decref(head);
    return text;
}

void ts_state_archive(ts_served *job, const json_t *snapshot) {
    job->result = ts_json_dump(snapshot);
    job->result_size = job->result ? strlen(job->result) : 0;
    char *head = job->roster->options.state && job->result ? describe_finished(job) : NULL;
    path file = head ? path_of(job->roster, "finished", job->id) : (path){""};
    bool kept = head && write_lines(file.text, head, job->result);
    /* A restart can recover the result from the journal. But a run that failed may have filled the
       disk, and then must make room. */
    if (kept || job->status == TS_BROKEN || !job->roster->options.state) ts_state_drop_journal(job);
    if (!kept && !job->journal) kept = head && write_lines(file.text, head, job->result);
    ts_journal_close(job->journal);
    job->journal = NULL;
    if (kept) {
        free(job->result);
        job->result = NULL;
    }
    free(head);
}

char *ts_state_result(const ts_served *job) {
    if (job->result) return strdup(job->result);
    if (!job->roster->options.state) return NULL;
    return read_line(path_of(job->roster, "finished", job->id).text, 1);
}

void ts_state_prune(ts_roster *roster) {
    /* By the order of finishing: a long run's result must not go as soon as it comes. */
    for (;;) {
        ts_served *oldest = NULL;
        uint64_t count = 0, bytes = 0;
        for (ts_served *job = roster->newest; job; job = job->older) {
            if (job->run) continue;
            count++;
            bytes += job->result_size;
            if (!oldest || job->finished_at <= oldest->finished_at) oldest = job;
        }
        if (count <= 1 || (count <= roster->options.limits.keep && bytes <= KEPT_BYTES)) return;
        if (roster->options.state) unlink(path_of(roster, "finished", oldest->id).text);
        ts_served_destroy(oldest);
    }
}

/* The wall clock is all that spans a restart, so it may be wrong, and nothing must hang on it. */
static double age_of(const struct stat *facts) {
    return fmax(difftime(time(NULL), facts->st_mtime), 0);
}

static bool restore_members(ts_served *job, const json_t *members) {
    for (size_t i = 0; i < json_array_size(members); i++) {
        json_int_t chain, attach;
        if (json_unpack(json_array_get(members, i), "[I,I]", &chain, &attach) || chain < 0 ||
            chain >= TS_JOURNAL_MAX_CHAINS || ts_served_seat(job, (size_t)chain) ||
            !ts_seat_create(job, (size_t)chain, (uint64_t)attach))
            return false;
    }
    return true;
}

static int load_finished(ts_roster *roster, uint64_t id, ts_error *error) {
    path file = path_of(roster, "finished", id);
    char *line = read_line(file.text, 0);
    json_t *head = line ? ts_json_load(line, strlen(line)) : NULL, *members, *brief;
    free(line);
    const char *name, *status, *verdict;
    struct stat facts;
    ts_served *job = NULL;
    if (!stat(file.text, &facts) &&
        !json_unpack(head, "{s:s,s:s,s:s,s:o,s:o}", "run", &name, "status", &status, "verdict",
                     &verdict, "members", &members, "brief", &brief))
        job = ts_served_create(roster, id, name, "");
    bool good = job && restore_members(job, members);
    if (good) {
        job->status = TS_MET;
        while (job->status < TS_BROKEN && strcmp(ts_status_name(job->status), status) != 0)
            job->status++;
        job->verdict = strdup(verdict);
        job->brief = json_incref(brief);
        job->result_size = (size_t)facts.st_size;
        job->finished_at = ts_now() - age_of(&facts);
    } else if (job) {
        ts_served_destroy(job);
    }
    json_decref(head);
    return good ? 0 : ts_fail(error, "it is damaged or unreadable");
}

static int restore_seats(ts_served *job, double quiet, ts_error *error) {
    job->heard_at -= quiet;
    for (size_t chain = 0; chain < ts_journal_seen(job->journal); chain++) {
        const char *attach = ts_journal_attach_id(job->journal, chain);
        if (!attach) continue;
        ts_seat *seat = ts_seat_create(job, chain, strtoull(attach, NULL, 16));
        if (!seat) return ts_fail_memory(error);
        seat->heard_at = job->heard_at;
        if (ts_journal_next(job->journal, chain) > 1) job->first_draw_at = job->started_at;
    }
    return 0;
}

static int restart(ts_served *job, ts_error *error) {
    const ts_limits *limits = &job->roster->options.limits;
    path clock = path_of(job->roster, "clocks", job->id);
    char *line = read_line(clock.text, 0);
    double elapsed = line ? fmax(strtod(line, NULL), 0) : 0;
    const path dated = line ? clock : path_of(job->roster, "runs", job->id);
    free(line);
    /* Chains that were given up for dead while no daemon ran still get time to come back. */
    struct stat facts;
    bool stale = !stat(dated.text, &facts) && age_of(&facts) > limits->dead_after;
    double quiet = stale ? fmax(limits->dead_after - 3 * limits->silent_after, 0) : 0;
    if (ts_settings_apply(&job->settings, ts_journal_describe(job->journal).options, error) ||
        restore_seats(job, quiet, error) || ts_served_start(job, elapsed, error))
        return error->code;
    job->memory = ts_analysis_size(&job->settings, ts_journal_names(job->journal),
                                   ts_served_chains(job), error);
    if (!ts_served_has_open_chain(job)) job->emptied_at = job->started_at;
    if (ts_journal_halted(job->journal)) ts_served_halt(job, ts_journal_halted(job->journal));
    return 0;
}

static int load_unfinished(ts_roster *roster, uint64_t id, ts_error *error) {
    path folder = path_of(roster, "runs", id);
    /* A daemon that is killed as it makes or removes a journal can leave only the folder. */
    if (!rmdir(folder.text)) return 0;
    ts_served spent = {.roster = roster, .id = id};
    spent.journal = ts_journal_resume(folder.text, error);
    if (!spent.journal) return error->code;
    bool finished = false;
    for (const ts_served *job = roster->newest; job; job = job->older) finished |= job->id == id;
    if (finished || !ts_journal_seen(spent.journal)) { /* or no chain was ever acknowledged */
        ts_state_drop_journal(&spent);
        return 0;
    }
    ts_journal_run run = ts_journal_describe(spent.journal);
    ts_served *job = ts_served_create(roster, id, run.name, run.token);
    if (!job) {
        ts_journal_close(spent.journal);
        return ts_fail_memory(error);
    }
    job->journal = spent.journal;
    if (!restart(job, error)) return 0;
    ts_served_destroy(job);
    return error->code;
}

/* What cannot be loaded is reported and left as it is. */
static int load_all(ts_roster *roster, const char *part,
                    int (*load)(ts_roster *, uint64_t, ts_error *), ts_error *error) {
    path folder;
    snprintf(folder.text, sizeof folder.text, "%s/%s", roster->options.state, part);
    DIR *entries = opendir(folder.text);
    if (!entries) return ts_fail(error, "cannot read %s: %s", folder.text, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(entries));) {
        char *end;
        uint64_t id = strtoull(entry->d_name, &end, 10);
        if (id && !strcmp(end, ".new")) unlinkat(dirfd(entries), entry->d_name, 0);
        if (!id || *end || id > INT64_MAX / 2) continue;
        if (id > roster->last_id) roster->last_id = id;
        ts_error trouble;
        if (!load(roster, id, &trouble)) continue;
        ts_error_set(&trouble, TS_FAILED, "cannot pick up %s: %s", path_of(roster, part, id).text,
                     trouble.message);
        ts_roster_report(roster, &trouble);
    }
    closedir(entries);
    return 0;
}

int ts_state_open(ts_roster *roster, ts_error *error) {
    const char *state = roster->options.state, *record = roster->options.record;
    if (make_folders(state, "runs", 0700, error) || make_folders(state, "clocks", 0700, error) ||
        make_folders(state, "finished", 0700, error) ||
        (record && make_folders(record, "", 0777, error)))
        return error->code;
    path lock;
    snprintf(lock.text, sizeof lock.text, "%s/lock", state);
    roster->state_lock = ts_lock_file(lock.text);
    if (roster->state_lock < 0 && errno == EWOULDBLOCK)
        return ts_fail(error,
                       "another monitor is running with its state in %s; a second needs its "
                       "own --state and --listen",
                       state);
    if (roster->state_lock < 0)
        return ts_fail(error, "cannot lock %s: %s", lock.text, strerror(errno));
    if (load_all(roster, "finished", load_finished, error)) return error->code;
    return load_all(roster, "runs", load_unfinished, error);
}
