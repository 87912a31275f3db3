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
#include "monitor/daemon/registry.h"
#include "transport/loop/gate.h"

enum { FINISHED_VERSION = 1, LONGEST_FOLDER = PATH_MAX - 256 };
enum { KEPT_BYTES = 512 << 20 }; /* of finished runs' snapshots, beyond the newest */

typedef struct path {
    char text[PATH_MAX];
} path;

static path path_of(const ts_registry *registry, const char *part, uint64_t id) {
    path result;
    snprintf(result.text, sizeof result.text, "%s/%s/%" PRIu64, registry->options.state, part, id);
    return result;
}

static int make_folders(const char *folder, const char *part, mode_t mode, ts_error *error) {
    if (strlen(folder) > LONGEST_FOLDER) return ts_fail(error, "the path %s is too long", folder);
    path full;
    snprintf(full.text, sizeof full.text, "%s/%s/", folder, part);
    for (char *slash = full.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(full.text, mode) && errno != EEXIST)
            return ts_fail(error, "cannot make the folder %s: %s", full.text, strerror(errno));
    }
    return 0;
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
static int name_recording(ts_job *job, path *folder, ts_error *error) {
    const char *record = job->registry->options.record;
    char parent[PATH_MAX], name[65];
    if (make_folders(record, "", 0777, error)) return error->code;
    if (!realpath(record, parent)) return ts_fail(error, "%s: %s", record, strerror(errno));
    snprintf(name, sizeof name, "%s", job->name);
    static const char *const PLAIN =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    for (char *c = name; *(c += strspn(c, PLAIN));) *c = '_';
    for (;; job->registry->last_id = ++job->id) {
        snprintf(folder->text, sizeof folder->text, "%.*s/%s-%" PRIu64, LONGEST_FOLDER, parent,
                 *name ? name : "run", job->id);
        if (access(folder->text, F_OK)) return 0;
    }
}

int ts_state_create_journal(ts_job *job, ts_error *error) {
    const ts_registry *registry = job->registry;
    const ts_server_options *options = &registry->options;
    ts_journal_run run = {job->name, job->token, ts_list_strings(&job->settings.spelled)};
    ts_journal_kind kind = options->record  ? TS_JOURNAL_RECORDING
                           : options->state ? TS_JOURNAL_STATE
                                            : TS_JOURNAL_TEMPORARY;
    path folder;
    const char *name = kind == TS_JOURNAL_TEMPORARY ? NULL : folder.text;
    if (kind == TS_JOURNAL_STATE) folder = path_of(registry, "runs", job->id);
    if (kind == TS_JOURNAL_RECORDING && registry->is_private && !ts_journal_exists(options->record))
        name = options->record;
    else if (kind == TS_JOURNAL_RECORDING && name_recording(job, &folder, error))
        return error->code;
    job->journal = ts_journal_create(kind, name, &run, error);
    if (!job->journal) return error->code;
    if (!options->record || !options->state) return 0;
    path link = path_of(registry, "runs", job->id);
    if (!symlink(name, link.text)) return 0;
    return ts_fail(error, "cannot make %s: %s", link.text, strerror(errno));
}

static bool is_link(const char *name) {
    struct stat facts;
    return !lstat(name, &facts) && S_ISLNK(facts.st_mode);
}

bool ts_state_is_recording(const ts_job *job) {
    const ts_server_options *options = &job->registry->options;
    if (!options->state) return options->record;
    return is_link(path_of(job->registry, "runs", job->id).text);
}

void ts_state_drop_journal(ts_job *job) {
    if (job->journal && !ts_state_is_recording(job))
        ts_journal_remove(job->journal);
    else
        ts_journal_close(job->journal);
    job->journal = NULL;
    if (!job->registry->options.state) return;
    unlink(path_of(job->registry, "runs", job->id).text);
    unlink(path_of(job->registry, "clocks", job->id).text);
}

void ts_state_save_clock(ts_job *job) {
    job->saved_at = job->heard_at;
    char seconds[32];
    snprintf(seconds, sizeof seconds, "%.3f", ts_run_elapsed(job->run));
    /* If it fails, a resumed run has a little longer before its --max-time. */
    if (job->registry->options.state)
        write_lines(path_of(job->registry, "clocks", job->id).text, seconds, "");
}

static char *describe_finished(const ts_job *job) {
    json_t *members = json_array();
    for (size_t chain = 0; members && chain < job->seat_count; chain++) {
        const ts_seat *seat = job->seats[chain];
        if (seat && json_array_append_new(members, json_pack("[I,I]", (json_int_t)chain,
                                                             (json_int_t)seat->attach))) {
            json_decref(members);
            return NULL;
        }
    }
    json_t *head = json_pack("{s:i,s:o,s:s,s:o,s:o,s:O}", "version", FINISHED_VERSION, "run",
                             ts_json_text(job->name), "status", ts_status_name(job->status),
                             "verdict", ts_json_text(job->verdict ? job->verdict : ""), "members",
                             members, "brief", job->brief);
    char *text = json_dumps(head, JSON_COMPACT);
    json_decref(head);
    return text;
}

void ts_state_archive(ts_job *job, const json_t *snapshot) {
    job->result = json_dumps(snapshot, JSON_COMPACT);
    job->result_size = job->result ? strlen(job->result) : 0;
    char *head = job->registry->options.state && job->result ? describe_finished(job) : NULL;
    path file = head ? path_of(job->registry, "finished", job->id) : (path){""};
    bool kept = head && write_lines(file.text, head, job->result);
    ts_state_drop_journal(job);
    /* On a full disk, the journal has now made room. */
    if (kept || (head && write_lines(file.text, head, job->result))) {
        free(job->result);
        job->result = NULL;
    }
    free(head);
}

char *ts_state_result(const ts_job *job) {
    if (job->result) return strdup(job->result);
    if (!job->registry->options.state) return NULL;
    return read_line(path_of(job->registry, "finished", job->id).text, 1);
}

void ts_state_prune(ts_registry *registry) {
    /* By the order of finishing: a long run's result must not go as soon as it comes. */
    for (;;) {
        ts_job *oldest = NULL;
        uint64_t count = 0, bytes = 0;
        for (ts_job *job = registry->newest; job; job = job->older) {
            if (job->run) continue;
            count++;
            bytes += job->result_size;
            if (!oldest || job->finished_at <= oldest->finished_at) oldest = job;
        }
        if (count <= 1 || (count <= registry->options.limits.keep && bytes <= KEPT_BYTES)) return;
        if (registry->options.state) unlink(path_of(registry, "finished", oldest->id).text);
        ts_job_destroy(oldest);
    }
}

/* The wall clock is all that spans a restart, so it may be wrong, and nothing must hang on it. */
static double age_of(const struct stat *facts) {
    return fmax(difftime(time(NULL), facts->st_mtime), 0);
}

static bool restore_members(ts_job *job, const json_t *members) {
    for (size_t i = 0; i < json_array_size(members); i++) {
        json_int_t chain, attach;
        if (json_unpack(json_array_get(members, i), "[I,I]", &chain, &attach) || chain < 0 ||
            chain >= TS_JOURNAL_MAX_CHAINS || ts_job_seat(job, (size_t)chain) ||
            !ts_seat_create(job, (size_t)chain, (uint64_t)attach))
            return false;
    }
    return true;
}

static int load_finished(ts_registry *registry, uint64_t id, ts_error *error) {
    path file = path_of(registry, "finished", id);
    char *line = read_line(file.text, 0);
    json_t *head = line ? json_loads(line, 0, NULL) : NULL, *members, *brief;
    free(line);
    const char *name, *status, *verdict;
    struct stat facts;
    ts_job *job = NULL;
    if (!stat(file.text, &facts) &&
        !json_unpack(head, "{s:s,s:s,s:s,s:o,s:o}", "run", &name, "status", &status, "verdict",
                     &verdict, "members", &members, "brief", &brief))
        job = ts_job_create(registry, id, name, "");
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
        ts_job_destroy(job);
    }
    json_decref(head);
    return good ? 0 : ts_fail(error, "it is damaged or unreadable");
}

static int restore_seats(ts_job *job, double quiet, ts_error *error) {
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

static int restart(ts_job *job, ts_error *error) {
    const ts_limits *limits = &job->registry->options.limits;
    path clock = path_of(job->registry, "clocks", job->id);
    char *line = read_line(clock.text, 0);
    double elapsed = line ? fmax(strtod(line, NULL), 0) : 0;
    const path dated = line ? clock : path_of(job->registry, "runs", job->id);
    free(line);
    /* Chains that were given up for dead while no daemon ran still get time to come back. */
    struct stat facts;
    bool stale = !stat(dated.text, &facts) &&
                 age_of(&facts) > limits->dead_after;
    double quiet = stale ? fmax(limits->dead_after - 3 * limits->silent_after, 0) : 0;
    if (ts_settings_apply(&job->settings, ts_journal_describe(job->journal).options, error) ||
        restore_seats(job, quiet, error) || ts_job_start(job, elapsed, error))
        return error->code;
    job->memory =
        ts_analysis_size(&job->settings, ts_journal_names(job->journal), ts_job_chains(job), error);
    if (!ts_job_has_open_chain(job)) job->emptied_at = job->started_at;
    if (ts_journal_halted(job->journal)) ts_job_halt(job, ts_journal_halted(job->journal));
    return 0;
}

static int load_unfinished(ts_registry *registry, uint64_t id, ts_error *error) {
    path folder = path_of(registry, "runs", id);
    /* A daemon that is killed as it makes or removes a journal can leave only the folder. */
    if (!rmdir(folder.text)) return 0;
    ts_job spent = {.registry = registry, .id = id};
    spent.journal = ts_journal_resume(folder.text, error);
    if (!spent.journal) return error->code;
    bool finished = false;
    for (const ts_job *job = registry->newest; job; job = job->older) finished |= job->id == id;
    if (finished || !ts_journal_seen(spent.journal)) { /* or no chain was ever acknowledged */
        ts_state_drop_journal(&spent);
        return 0;
    }
    ts_journal_run run = ts_journal_describe(spent.journal);
    ts_job *job = ts_job_create(registry, id, run.name, run.token);
    if (!job) {
        ts_journal_close(spent.journal);
        return ts_fail_memory(error);
    }
    job->journal = spent.journal;
    if (!restart(job, error)) return 0;
    ts_job_destroy(job);
    return error->code;
}

/* What cannot be loaded is reported and left as it is. */
static int load_all(ts_registry *registry, const char *part,
                    int (*load)(ts_registry *, uint64_t, ts_error *), ts_error *error) {
    path folder;
    snprintf(folder.text, sizeof folder.text, "%s/%s", registry->options.state, part);
    DIR *entries = opendir(folder.text);
    if (!entries) return ts_fail(error, "cannot read %s: %s", folder.text, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(entries));) {
        char *end;
        uint64_t id = strtoull(entry->d_name, &end, 10);
        if (id && !strcmp(end, ".new")) unlinkat(dirfd(entries), entry->d_name, 0);
        if (!id || *end || id > INT64_MAX / 2) continue;
        if (id > registry->last_id) registry->last_id = id;
        ts_error trouble;
        if (!load(registry, id, &trouble)) continue;
        ts_error_set(&trouble, TS_FAILED, "cannot pick up %s: %s", path_of(registry, part, id).text,
                     trouble.message);
        ts_registry_report(registry, &trouble);
    }
    closedir(entries);
    return 0;
}

int ts_state_open(ts_registry *registry, ts_error *error) {
    const char *state = registry->options.state, *record = registry->options.record;
    if (make_folders(state, "runs", 0700, error) || make_folders(state, "clocks", 0700, error) ||
        make_folders(state, "finished", 0700, error) ||
        (record && make_folders(record, "", 0777, error)))
        return error->code;
    path lock;
    snprintf(lock.text, sizeof lock.text, "%s/lock", state);
    registry->state_lock = ts_lock_file(lock.text);
    if (registry->state_lock < 0 && errno == EWOULDBLOCK)
        return ts_fail(error, "another monitor is running with its state in %s; a second needs its "
                              "own --state and --listen", state);
    if (registry->state_lock < 0)
        return ts_fail(error, "cannot lock %s: %s", lock.text, strerror(errno));
    if (load_all(registry, "finished", load_finished, error)) return error->code;
    return load_all(registry, "runs", load_unfinished, error);
}
