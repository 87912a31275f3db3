/* Files that are still being written, and which of them belong to this run.

   A file that was there at the start counts only once something writes to it. If the caller started
   the samplers, even then only its new rows count; if they were running already, all its rows do.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <time.h>
#include <unistd.h>

#include "monitor/files/probe.h"
#include "transport/wire/clock.h"

/* For how many seconds after its last write a file may still be a slow chain of this run. */
#define BENEFIT_OF_DOUBT 120.0

static ts_file *find_file(const ts_files *files, const char *path, size_t hint) {
    for (size_t i = 0; i < files->file_count; i++) {
        ts_file *file = files->files[(hint + i) % files->file_count];
        if (!strcmp(file->path, path)) return file;
    }
    return NULL;
}

static void set_aside(ts_files *files, ts_file *file) {
    ts_files_unseat(files, file);
    ts_file_forget(file);
    file->standing = TS_FILE_LEFTOVER;
    file->contents.seal = ts_file_seal(file, (uint64_t)file->status.st_size);
}

static void watch_for_writes(ts_files *files, ts_file *file) {
    if (files->notifier < 0) files->notifier = inotify_init1(IN_CLOEXEC);
    file->write_watch = inotify_add_watch(files->notifier, file->path, IN_MODIFY | IN_ONESHOT);
}

static void meet_old_file(ts_files *files, ts_file *file) {
    file->original = file->status;
    if (files->options.resume || file->status.st_size == 0) return;
    set_aside(files, file);
    if (files->copies) watch_for_writes(files, file);
    double age = difftime(time(NULL), file->status.st_mtime);
    if (files->copies || age >= BENEFIT_OF_DOUBT) return;
    file->standing = TS_FILE_DOUBTFUL;
    file->doubt_ends = files->now + BENEFIT_OF_DOUBT - fmax(age, 0);
    file->contents.behind = true;
}

/* A leftover stays one under another name, as when MrBayes moves NAME.p to NAME.p~. */
static bool was_there_before(const ts_files *files, const ts_file *file) {
    for (size_t i = 0; i < files->file_count; i++)
        if (!ts_status_differs(&files->files[i]->original, &file->status)) return true;
    return false;
}

/* Another run may have begun, so the other files count again only once they too are written. */
static void begin_era(ts_files *files) {
    files->era++;
    files->first_draw_at = NAN;
    for (size_t i = 0; i < files->file_count; i++) {
        ts_file *file = files->files[i];
        if (file->standing != TS_FILE_COUNTS || !file->contents.opened || file->copied) continue;
        file->standing = TS_FILE_DOUBTFUL;
        file->doubt_ends = files->now + BENEFIT_OF_DOUBT;
    }
}

static void take_replacement(ts_files *files, ts_file *file) {
    bool counted = file->standing == TS_FILE_COUNTS && file->contents.strand_count;
    if (counted) file->replacements++;
    if (counted && file->era == files->era && !files->copies && !files->options.resume)
        begin_era(files);
    ts_files_unseat(files, file);
    ts_file_forget(file);
    file->standing = TS_FILE_COUNTS;
    file->continued = false;
    file->era = files->era;
}

static void take_change(ts_files *files, ts_file *file, const struct stat *before) {
    bool same_file = before->st_ino == file->status.st_ino && before->st_dev == file->status.st_dev;
    /* A writer may rename a longer copy over its file, which loses nothing. */
    bool continued = file->status.st_size >= (off_t)file->contents.seal.end &&
                     ts_file_is_intact(file) && (same_file || file->standing == TS_FILE_COUNTS);
    if (!continued) {
        take_replacement(files, file);
    } else if (file->standing != TS_FILE_COUNTS && file->status.st_size > before->st_size) {
        if (files->copies) file->contents.skip_before = file->contents.seal.end;
        file->standing = TS_FILE_COUNTS;
        file->continued = files->era == 0;
        file->era = files->era;
    }
}

static int take_sighting(ts_files *files, ts_sighting *sighting, size_t hint, bool at_start,
                         ts_error *error) {
    ts_file *file = find_file(files, sighting->path, hint);
    if (file) file->vanished = false;
    if (sighting->descriptor < 0) return 0;
    ts_file *twin = ts_files_twin(files, &sighting->status);
    if (twin && twin != file && (!file || file->descriptor < 0)) {
        if (file) file->named = false, file->vanished = true;
        return at_start ? ts_list_add(&files->repeated_paths, sighting->path, error) : 0;
    }
    if (!file && ts_files_add(files, sighting->path, sighting->pattern, &file, error))
        return error->code;
    struct stat before = file->status;
    bool is_new = file->descriptor < 0;
    int descriptor = sighting->descriptor;
    sighting->descriptor = -1;
    if (ts_file_attach(file, descriptor, error)) return error->code;
    if (is_new) file->era = files->era;
    if (!is_new)
        take_change(files, file, &before);
    else if (!file->copied && (at_start || was_there_before(files, file)))
        meet_old_file(files, file);
    if (file->standing == TS_FILE_COUNTS && file->status.st_size > file->greatest_size)
        file->greatest_size = file->status.st_size;
    file->contents.behind = true;
    return 0;
}

bool ts_files_are_short(const ts_files *files) {
    for (size_t i = 0; i < files->file_count; i++) {
        const ts_file *file = files->files[i];
        struct stat now;
        if (!stat(file->path, &now) && now.st_size < file->greatest_size) return true;
    }
    return false;
}

/* A sampler that was running when this file was last written shows that it is no leftover. */
static bool overlaps_this_run(const ts_files *files, const ts_file *old) {
    for (size_t i = 0; old->contents.layout.started > 0 && i < files->file_count; i++) {
        const ts_file *file = files->files[i];
        double started = file->contents.layout.started;
        if (file->standing == TS_FILE_COUNTS && file->continued && started > 0 &&
            (double)old->status.st_mtime > started + 1)
            return true;
    }
    return false;
}

static void resolve_doubts(ts_files *files) {
    bool under_way = !isnan(files->first_draw_at);
    for (size_t i = 0; i < files->file_count; i++) {
        ts_file *file = files->files[i];
        if (file->standing != TS_FILE_DOUBTFUL) continue;
        if (overlaps_this_run(files, file))
            file->standing = TS_FILE_COUNTS;
        else if (files->now >= file->doubt_ends || file->vanished ||
                 (under_way && file->contents.finished))
            set_aside(files, file);
    }
}

static int scan_file(ts_files *files, ts_file *file, uint64_t budget, ts_error *error) {
    ts_contents *contents = &file->contents;
    contents->behind = false;
    int status = ts_file_scan(file, &files->options, budget, error);
    if (contents->revised) ts_files_unseat(files, file);
    if (!status) return 0;
    if (file->standing == TS_FILE_DOUBTFUL) {
        set_aside(files, file);
        return 0;
    }
    /* A CODA index may be written after the chains, and any file may be cut while it is read. */
    struct stat now;
    bool shrunk =
        !file->copied && !fstat(file->descriptor, &now) && now.st_size < file->status.st_size;
    if (file->whole || !(shrunk || contents->layout.stack_height)) return status;
    take_replacement(files, file);
    contents->behind = true;
    return 0;
}

static int scan_files(ts_files *files, uint64_t budget, ts_news *news, ts_error *error) {
    uint64_t share = budget / (files->file_count + 1) + 1;
    for (size_t i = 0; i < files->file_count; i++) {
        ts_file *file = files->files[i];
        off_t size = file->status.st_size;
        bool flowing = file->stream >= 0;
        if (ts_file_drain(file, false, error)) return error->code;
        if (file->status.st_size > size || (flowing && file->whole)) file->contents.behind = true;
        if (!file->contents.behind || file->standing == TS_FILE_LEFTOVER) continue;
        uint64_t before = file->contents.scanned;
        if (scan_file(files, file, file->whole ? UINT64_MAX : share, error)) return error->code;
        if (*news == TS_NEWS_NONE) *news = TS_NEWS_SOME;
        bool cut_short = file->contents.behind && file->contents.scanned > before;
        if (cut_short || file->status.st_size - size >= 1 << 15) *news = TS_NEWS_MORE_TO_SCAN;
    }
    return 0;
}

static bool only_closed_pipes(const ts_files *files) {
    for (size_t i = 0; i < files->file_count; i++)
        if (!files->files[i]->copied || !files->files[i]->whole) return false;
    return files->file_count == files->patterns.count && !files->copies;
}

int ts_files_apply(ts_files *files, ts_probe *probe, double now, uint64_t budget, ts_news *news,
                   ts_error *error) {
    *news = TS_NEWS_NONE;
    if (probe->error.code) return (*error = probe->error).code;
    bool at_start = files->updates++ == 0;
    files->now = now;
    if (at_start) files->began_at = now;
    for (size_t i = 0; i < files->file_count; i++)
        files->files[i]->vanished = !files->files[i]->copied;
    int status = 0;
    for (size_t i = 0; !status && i < probe->found.count; i++)
        status =
            take_sighting(files, (ts_sighting *)probe->found.items.bytes + i, i, at_start, error);
    if (!status) status = scan_files(files, budget, news, error);
    if (status) return status;
    resolve_doubts(files);
    if (only_closed_pipes(files) && !files->source.complete) {
        files->source.complete = true;
        files->copy_states[0] = TS_COPY_FINISHED;
    }
    return ts_files_arrange(files, error);
}

static int look(ts_files *files, double now, uint64_t budget, ts_error *error) {
    ts_probe probe = {0};
    ts_news news;
    int status = ts_probe_prepare(&probe, files, error);
    if (!status) ts_probe_run(&probe);
    if (!status) status = ts_files_apply(files, &probe, now, budget, &news, error);
    ts_probe_free(&probe);
    return status;
}

int ts_files_update(ts_files *files, double now, ts_error *error) {
    return files->source.complete ? 0 : look(files, now, UINT64_MAX, error);
}

static int begin(ts_files *files, ts_following following, ts_error *error) {
    files->settings = following.settings;
    files->copies = following.copies;
    files->parallel_command = following.parallel_command;
    files->copy_states = calloc(following.copies + 1, sizeof *files->copy_states);
    if (!files->copy_states) return ts_fail_memory(error);
    for (size_t i = 0; i < files->patterns.count; i++) {
        const char *pattern = files->patterns.items[i];
        ts_file *file;
        if (ts_pattern_is_glob(pattern) || find_file(files, pattern, 0)) continue;
        if (ts_files_add(files, pattern, i, &file, error)) return error->code;
        if (strcmp(pattern, "-") != 0) continue;
        int descriptor = ts_open_input(pattern, 0);
        if (descriptor < 0)
            return ts_fail(error, "cannot read standard input: %s", strerror(errno));
        if (ts_file_attach(file, descriptor, error)) return error->code;
        file->whole = !file->copied;
        file->copied = file->contents.behind = true;
    }
    return look(files, ts_now(), TS_SCAN_BUDGET, error);
}

int ts_files_follow(ts_strings patterns, const ts_file_options *options, ts_following following,
                    ts_files **files, ts_error *error) {
    if (!ts_files_create(patterns, options, files, error) && !begin(*files, following, error))
        return 0;
    ts_files_free(*files);
    *files = NULL;
    return error->code;
}

/* A sampler with a fixed seed may have written the very same bytes again. The file's times cannot
   tell that from `touch`, but a write uses up its watch. */
static bool was_rewritten(const ts_files *files, const ts_file *file) {
    return file->standing == TS_FILE_LEFTOVER && file->write_watch > 0 &&
           ts_status_differs(&file->status, &file->original) &&
           inotify_rm_watch(files->notifier, file->write_watch) != 0;
}

static int finish(ts_files *files, bool cleanly, ts_error *error) {
    for (size_t i = 0; i < files->file_count; i++) {
        ts_file *file = files->files[i];
        if (cleanly && was_rewritten(files, file)) take_replacement(files, file);
        if (file->descriptor < 0) continue;
        file->whole = true;
        if (file->standing == TS_FILE_DOUBTFUL) set_aside(files, file);
        if (file->standing == TS_FILE_COUNTS && scan_file(files, file, UINT64_MAX, error))
            return error->code;
    }
    files->source.complete = true;
    if (ts_files_arrange(files, error)) return error->code;
    if (files->source.chains) return 0;
    return ts_fail(error, "the sampler %s without writing any draws to %s",
                   cleanly ? "exited" : "failed", files->patterns.items[0]);
}

int ts_files_exited(ts_files *files, size_t copy, bool cleanly, ts_error *error) {
    if (files->source.complete) return 0;
    if (look(files, fmax(ts_now(), files->now), UINT64_MAX, error)) return error->code;
    size_t copies = files->copies ? files->copies : 1, running = 0, died = 0;
    files->copy_states[copy < copies ? copy : 0] = cleanly ? TS_COPY_FINISHED : TS_COPY_DIED;
    for (size_t i = 0; i < copies; i++) {
        running += files->copy_states[i] == TS_COPY_RUNNING;
        died += files->copy_states[i] == TS_COPY_DIED;
    }
    return running ? ts_files_arrange(files, error) : finish(files, died == 0, error);
}
