#include "monitor/run/job.h"

#include <string.h>

#include "monitor/journal/journal.h"
#include "plugins/registry.h"
#include "transport/wire/clock.h"

const char *ts_job_name(const ts_job_options *options) {
    if (options->name) return options->name;
    if (!options->command.count && !options->patterns.count) return "";
    const char *path = options->command.count ? *options->command.items : *options->patterns.items;
    return !strcmp(path, "-") ? "stdin" : *basename(path) ? basename(path) : path;
}

int ts_job_open(ts_job *job, ts_job_options *options, ts_views_mode mode, ts_error *error) {
    options->files.readers = ts_registry_readers();
    if (ts_settings_check(&options->settings, error)) return error->code;
    if (options->record && ts_journal_prepare(options->record, error)) return error->code;
    int failure = uv_loop_init(&job->loop);
    if (failure) return ts_fail(error, "cannot start an event loop: %s", uv_strerror(failure));
    job->views = ts_views_open(&job->loop, &options->views, mode, error);
    if (!job->views) {
        uv_run(&job->loop, UV_RUN_NOWAIT);
        uv_loop_close(&job->loop);
        return error->code;
    }
    job->options = options;
    job->started = ts_now();
    return 0;
}

void ts_job_report(ts_job *job, const ts_error *error) {
    if (job->failure.code && !strcmp(job->failure.message, error->message)) return;
    if (!job->failure.code) job->failure = *error;
    ts_views_say(job->views, "%s", error->message);
}

/* Of the statuses of several runs, an error outranks an open goal. */
static int worse(int status, int other) {
    return status == 1 || status == 2 || !other ? status : other;
}

void ts_job_on_finish(ts_run *run, void *context) {
    ts_job *job = context;
    if (job->run == run) job->run = NULL;
    if (job->result) ts_run_release(job->result);
    ts_run_hold(run);
    job->result = run;
    job->options->has_result = true;
    job->finished = ts_now();
    job->exit_status = worse(job->exit_status, ts_run_exit_status(run));
    if (ts_run_error(run)) ts_job_report(job, ts_run_error(run));
    const char *unrecorded = ts_run_late_warning(run, "recording-failed");
    ts_error error;
    if (unrecorded && ts_fail(&error, "%s", unrecorded)) ts_job_report(job, &error);
    ts_job_nudge(job);
}

static void close_handle(void *handle) {
    if (((uv_handle_t *)handle)->loop) uv_close(handle, NULL);
}

int ts_job_close(ts_job *job, int outcome, ts_error *error) {
    if (job->children) ts_children_close(job->children);
    if (job->stop_command) ts_children_close(job->stop_command);
    if (job->result && job->crashes)
        ts_run_warn(job->result, "sampler-failed", "%s%s", job->crash,
                    job->crashes > 1 ? ", and it was not the only one to fail" : "");
    if (job->result) ts_run_release(job->result);
    close_handle(&job->tick);
    for (size_t i = 0; i < TS_JOB_SIGNALS; i++) close_handle(&job->signals[i]);
    ts_error unshown;
    if (ts_views_close(job->views, &unshown) && !outcome) outcome = (*error = unshown).code;
    uv_run(&job->loop, UV_RUN_DEFAULT);
    uv_loop_close(&job->loop);
    ts_family_free(&job->family);
    ts_family_free(&job->commanded);
    if (outcome) return outcome;
    if (job->failure.code) return -(*error = job->failure).code;
    return job->exit_status ? job->exit_status : job->crashes > 0;
}

static void print_failure(const ts_job_options *options, const ts_error *error) {
    static const ts_source_methods no_methods = {0};
    ts_source nothing = {.methods = &no_methods, .complete = true};
    ts_analysis *analysis = ts_analysis_create(&options->settings, &nothing, (ts_tap){0});
    if (!analysis) return;
    ts_analysis_fail(analysis, error);
    json_t *snapshot = ts_analysis_snapshot(analysis, ts_job_name(options));
    /* A failure to write is found when standard output is last flushed. */
    if (snapshot) (void)ts_views_print(snapshot, &options->views, &(ts_error){0});
    json_decref(snapshot);
    ts_analysis_free(analysis);
}

int ts_job_conclude(ts_job_options *options, int result, const ts_error *error) {
    if (result && result != TS_HELPED && options->views.json && !options->has_result)
        print_failure(options, error);
    ts_job_options_free(options);
    return result;
}
