/* A job whose draws are all there: finished files, or a recording. */
#include <string.h>

#include "monitor/run/source_run.h"

/* The recording's goals give way to the user's, and its time limit shows in its halt. */
static bool is_replayed(const char *option) {
    return strncmp(option, "--until=", strlen("--until=")) != 0 &&
           strncmp(option, "--max-time=", strlen("--max-time=")) != 0;
}

static int adopt_options(ts_job_options *options, ts_journal_run recorded, ts_error *error) {
    ts_list defaults = {0};
    int result = 0;
    for (size_t i = 0; !result && i < recorded.options.count; i++)
        if (is_replayed(recorded.options.items[i]))
            result = ts_list_add(&defaults, recorded.options.items[i], error);
    if (!result) result = ts_job_set_defaults(options, ts_list_strings(&defaults), error);
    ts_list_free(&defaults);
    if (!options->name && *recorded.name) options->name = recorded.name;
    return result;
}

static int analyse(ts_job *job, ts_source *source, ts_status halt, ts_error *error) {
    ts_source_run one = {0};
    int outcome = ts_source_run_start(&one, job, source, NULL, error);
    if (!outcome && halt != TS_RUNNING) ts_run_halt(one.run, halt);
    while (!outcome && !job->result && uv_run(&job->loop, UV_RUN_ONCE)) continue;
    if (!outcome && !job->result) outcome = ts_fail(error, "the draws stop short of their end");
    ts_source_run_close(&one, job);
    return ts_job_close(job, outcome, error);
}

static int replay(ts_job_options *options, ts_error *error) {
    ts_journal *journal = ts_journal_replay(options->patterns.items[0], error);
    if (!journal) return error->code;
    ts_job job = {0};
    const char *name = options->name;
    int result = adopt_options(options, ts_journal_describe(journal), error);
    if (!result) result = ts_job_open(&job, options, TS_VIEWS_FINISHED, error);
    if (!result)
        result = analyse(&job, ts_journal_source(journal), ts_journal_halted(journal), error);
    options->name = name; /* the recording's goes with it */
    ts_journal_close(journal);
    return result;
}

int ts_job_summary(ts_job_options *options, ts_error *error) {
    const ts_list *paths = &options->patterns;
    for (size_t i = 0; i < paths->count; i++) {
        if (!ts_journal_exists(paths->items[i])) continue;
        if (paths->count == 1) return replay(options, error);
        return ts_fail_usage(error, "%s is a recording, which must be given alone",
                             paths->items[i]);
    }
    ts_job job = {0};
    if (ts_job_open(&job, options, TS_VIEWS_FINISHED, error)) return error->code;
    ts_files *files = NULL;
    if (ts_files_open(ts_list_strings(paths), &options->files, &files, error))
        return ts_job_close(&job, error->code, error);
    int result = analyse(&job, ts_files_source(files), TS_RUNNING, error);
    ts_files_free(files);
    return result;
}
