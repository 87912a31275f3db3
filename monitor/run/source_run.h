/* A job's one run on a source that it reads itself, recorded if the user asked. */
#ifndef TS_MONITOR_SOURCE_RUN_H
#define TS_MONITOR_SOURCE_RUN_H

#include "monitor/journal/recorder.h"
#include "monitor/run/job.h"

typedef struct ts_source_run {
    ts_run *run;
    ts_recorder *recorder;
} ts_source_run;

/* `on_stop` may be NULL. */
int ts_source_run_start(ts_source_run *one, ts_job *job, ts_source *source,
                        void (*on_stop)(ts_run *, void *job), ts_error *error);
/* The source has changed. */
void ts_source_run_wake(ts_source_run *one);
/* Completes the recording, and uses the source no more. Harmless if it never started. */
void ts_source_run_close(ts_source_run *one, ts_job *job);

#endif
