#include "monitor/run/source_run.h"

int ts_source_run_start(ts_source_run *one, ts_job *job, ts_source *source,
                        void (*on_stop)(ts_run *, void *job), ts_error *error) {
    const ts_job_options *options = job->options;
    if (options->record) {
        ts_journal_run about = {.name = ts_job_name(options),
                                .options = ts_list_strings(&options->settings.spelled)};
        one->recorder = ts_recorder_create(source, options->record, &about, error);
        if (!one->recorder || ts_recorder_update(one->recorder, error)) return error->code;
        source = ts_recorder_source(one->recorder);
    }
    job->run = one->run = ts_run_start(&job->loop, &(ts_run_options){.name = ts_job_name(options),
                                                                     .settings = &options->settings,
                                                                     .source = source,
                                                                     .views = job->views,
                                                                     .on_stop = on_stop,
                                                                     .on_finish = ts_job_on_finish,
                                                                     .context = job});
    return one->run ? 0 : ts_fail_memory(error);
}

void ts_source_run_wake(ts_source_run *one) {
    ts_error error;
    if (ts_run_finished(one->run)) return;
    if (one->recorder && ts_recorder_update(one->recorder, &error)) ts_run_fail(one->run, &error);
    ts_run_wake(one->run);
}

void ts_source_run_close(ts_source_run *one, ts_job *job) {
    if (one->recorder && one->run && ts_run_finished(one->run)) {
        ts_error error;
        if (ts_recorder_finish(one->recorder, ts_run_halted(one->run), ts_run_snapshot(one->run),
                               &error))
            ts_job_report(job, &error);
    }
    if (one->run) ts_run_close(one->run);
    if (one->recorder) ts_recorder_free(one->recorder);
    *one = (ts_source_run){0};
}
