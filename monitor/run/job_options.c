#include <limits.h>
#include <stdlib.h>

#include "monitor/run/job.h"

enum { MOST_COPIES = 4096 };

#define FIELD(name) offsetof(ts_job_options, name)

static int set_pid(void *field, const char *text, ts_error *error) {
    uint64_t id;
    if (ts_set_count(&id, text, error)) return error->code;
    if (id > INT_MAX) return ts_fail_usage(error, "'%s' is too large for a process id", text);
    return ts_list_addf(field, error, "%d", (int)id);
}

static const ts_option JOB[] = {
    {"name", "NAME", "what to call the run", ts_set_text, FIELD(name)},
    {"record", "DIR", "keep the draws and options in a new recording", ts_set_text, FIELD(record)},
    {0}};

static const ts_option STOPPING[] = {
    {"pid", "PID", "stop this process and its descendants; repeatable", set_pid, FIELD(pids)},
    {"stop-command", "COMMAND", "stop the sampler with this shell command, such as 'scancel 1234'",
     ts_set_text, FIELD(stop_command)},
    {"grace", "TIME",
     "how long a sampler that is asked to stop has before the next, harder signal (default 10s, "
     "and 3s after SIGTERM)",
     ts_set_duration, FIELD(grace)},
    {0}};

ts_option_group ts_job_group(ts_job_options *options) {
    return (ts_option_group){"The run", JOB, options};
}

ts_option_group ts_stopping_group(ts_job_options *options, bool with_pids) {
    return (ts_option_group){"Stopping", with_pids ? STOPPING : STOPPING + 1, options};
}

int ts_set_chains(void *field, const char *text, ts_error *error) {
    if (ts_set_count(field, text, error)) return error->code;
    if (*(uint64_t *)field <= MOST_COPIES) return 0;
    return ts_fail_usage(error, "one run starts at most %d processes; for more, use 'serve'",
                         MOST_COPIES);
}

int ts_job_take_files(ts_job_options *options, ts_call *call, ts_error *error) {
    options->patterns = call->arguments.operands;
    call->arguments.operands = (ts_list){0};
    return options->patterns.count ? 0 : ts_fail_usage(error, "name at least one file");
}

int ts_job_set_defaults(ts_job_options *options, ts_strings defaults, ts_error *error) {
    ts_settings merged = {0};
    int result = ts_settings_apply(&merged, defaults, error);
    if (!result)
        result = ts_settings_apply(&merged, ts_list_strings(&options->settings.spelled), error);
    ts_settings_free(&options->settings);
    options->settings = merged;
    return result;
}

void ts_job_options_free(ts_job_options *options) {
    ts_settings_free(&options->settings);
    free(options->parallel_command);
    ts_list_free(&options->advice);
    ts_list_free(&options->patterns);
    ts_list_free(&options->outputs);
    ts_list_free(&options->pids);
}
