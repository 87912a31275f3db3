/* A job whose samplers write files. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "monitor/cli/text.h"
#include "monitor/run/source_run.h"
#include "monitor/samplers/repair.h"
#include "transport/wire/clock.h"

typedef struct follow_job {
    ts_job job;
    ts_source_run one;
    ts_files *files;
    ts_list written; /* what the samplers have had open */
    bool surveyed, warned_of_session;
} follow_job;

static ts_sampler sampler_of(const ts_files *files) {
    const char *format = NULL;
    for (size_t i = 0; !format && i < ts_files_count(files); i++)
        format = ts_files_file(files, i).format;
    if (!format) return TS_SAMPLER_OTHER;
    if (!strcmp(format, "stan")) return TS_SAMPLER_STAN;
    if (!strcmp(format, "mrbayes")) return TS_SAMPLER_MRBAYES;
    return strcmp(format, "beast") ? TS_SAMPLER_OTHER : TS_SAMPLER_BEAST;
}

static void on_files_changed(void *context, const ts_error *error) {
    follow_job *follow = context;
    if (error) ts_run_fail(follow->one.run, error);
    ts_source_run_wake(&follow->one);
}

static void on_stop(ts_run *run, void *job) {
    const ts_files *files = ((follow_job *)job)->files;
    bool sampling = !ts_files_count(files);
    for (size_t i = 0; i < ts_files_count(files); i++)
        sampling |= !ts_files_file(files, i).finished;
    /* If the draws are all written, what still runs is the user's work on them. */
    if (sampling || ts_run_halted(run) != TS_RUNNING) ts_job_on_stop(run, job);
}

static void halt(ts_job *job, ts_status status) {
    follow_job *follow = (follow_job *)job;
    if (!job->run) return;
    ts_error error;
    on_files_changed(job, ts_files_update(follow->files, ts_now(), &error) ? &error : NULL);
    ts_run_halt(job->run, status);
}

static bool ends_in_newline(const char *path) {
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return false;
    char last = 0;
    bool whole = lseek(file, -1, SEEK_END) >= 0 && read(file, &last, 1) == 1 && last == '\n';
    close(file);
    return whole;
}

/* Only its parent learns how a process ended, so for another's the files must tell. */
static bool look_finished(const ts_files *files) {
    if (sampler_of(files) == TS_SAMPLER_STAN) return false; /* a trailer ends its own chain */
    for (size_t i = 0; i < ts_files_count(files); i++)
        if (!ends_in_newline(ts_files_file(files, i).path)) return false;
    return true;
}

static void exited(ts_job *job, size_t chain, bool cleanly) {
    follow_job *follow = (follow_job *)job;
    if (!job->run || job->stopper.active) return;
    ts_error error;
    if (!job->children) cleanly = look_finished(follow->files);
    bool failed = ts_files_exited(follow->files, chain ? chain - 1 : 0, cleanly, &error);
    on_files_changed(job, failed ? &error : NULL);
}

static void warn_of_session(follow_job *follow, const char *language) {
    const ts_job *job = &follow->job;
    if (!language || follow->warned_of_session || job->options->outputs.count ||
        job->options->stop_command)
        return;
    follow->warned_of_session = true;
    ts_views_say(job->views,
                 "warning: the stop will end this %s session, and with it any fit that is only in "
                 "its memory; to keep the session, use tourstop's %s package",
                 language, language);
}

static void note_written_files(follow_job *follow) {
    ts_error error;
    if (ts_family_written_files(&follow->job.family, &follow->written, &error))
        ts_job_report(&follow->job, &error);
}

static bool poll_run(ts_job *job) {
    follow_job *follow = (follow_job *)job;
    /* A scheduler may end the samplers before tourstop can ask them what they have open. */
    if (!follow->surveyed && ts_files_source(follow->files)->chains) {
        follow->surveyed = true;
        ts_family_refresh(&job->family);
        note_written_files(follow);
    }
    if (!job->result) warn_of_session(follow, ts_family_interpreter(&job->family));
    if (job->result && !job->failure.code) ts_files_unwatch(follow->files);
    return job->result;
}

static bool is_saving(const void *files) {
    return ts_files_are_short(files);
}

static void prepare_stop(ts_job *job) {
    follow_job *follow = (follow_job *)job;
    job->stopper.sampler = sampler_of(follow->files);
    job->stopper.is_saving = is_saving;
    job->stopper.context = follow->files;
    note_written_files(follow);
}

static const ts_job_methods METHODS = {halt, exited, poll_run, prepare_stop};

static void show_repairs(ts_job *job, const ts_repairs *repairs) {
    for (size_t i = 0; i < repairs->notes.count; i++)
        ts_views_say(job->views, "%s", repairs->notes.items[i]);
    if (!repairs->copies.count) return;
    json_t *paths = json_array();
    for (size_t i = 0; i < repairs->copies.count; i++)
        json_array_append_new(paths, ts_json_text(repairs->copies.items[i]));
    ts_run_annotate(job->result, "repaired", paths);
}

static void repair(follow_job *follow) {
    ts_list paths = {0};
    ts_repairs repairs = {0};
    ts_error error;
    int result = 0;
    for (size_t i = 0; !result && i < ts_files_count(follow->files); i++) {
        ts_file_info file = ts_files_file(follow->files, i);
        /* What no reader knows may have no lines to cut. */
        if (file.format) result = ts_list_add(&paths, file.path, &error);
    }
    if (result || ts_repair(sampler_of(follow->files), ts_list_strings(&paths),
                            ts_list_strings(&follow->written), &repairs, &error))
        ts_job_report(&follow->job, &error);
    show_repairs(&follow->job, &repairs);
    ts_list_free(&paths);
    ts_list_free(&repairs.copies);
    ts_list_free(&repairs.notes);
}

static int watch(follow_job *follow, ts_error *error) {
    ts_job *job = &follow->job;
    const ts_job_options *options = job->options;
    size_t copies = options->chains ? options->chains : options->command.count > 0;
    if (ts_files_follow(ts_list_strings(&options->patterns), &options->files,
                        (ts_following){&options->settings, copies, options->parallel_command},
                        &follow->files, error) ||
        ts_source_run_start(&follow->one, job, ts_files_source(follow->files), on_stop, error) ||
        ts_files_watch(follow->files, &job->loop, on_files_changed, job, error))
        return error->code;
    for (size_t i = 0; i < options->advice.count; i++)
        ts_views_say(job->views, "%s", options->advice.items[i]);
    if (copies) warn_of_session(follow, ts_interpreter_of(options->command.items[0]));
    return ts_job_supervise(job, NULL, error);
}

int ts_job_follow(ts_job_options *options, ts_error *error) {
    follow_job follow = {.job.methods = &METHODS};
    ts_job *job = &follow.job;
    if (ts_job_open(job, options, TS_VIEWS_LIVE, error)) return error->code;
    int outcome = watch(&follow, error);
    bool cut_short = job->stopper.active || job->crashes;
    if (!outcome && job->children && cut_short && !job->family.count) repair(&follow);
    ts_source_run_close(&follow.one, job);
    ts_files_free(follow.files);
    ts_list_free(&follow.written);
    return ts_job_close(job, outcome, error);
}
