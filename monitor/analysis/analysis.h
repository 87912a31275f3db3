/* One run's analysis: pulls draws from a source, through a regenerator, into the engine, and
   describes the outcome as a snapshot. It has no clock and no event loop. */
#ifndef TS_MONITOR_ANALYSIS_H
#define TS_MONITOR_ANALYSIS_H

#include "monitor/analysis/settings.h"
#include "monitor/analysis/source.h"

typedef struct ts_analysis ts_analysis;

/* Sees the draws that the engine reads, in order within each chain, and none twice within one
   generation of the source. `first` is the index of the block's first draw in the source. */
typedef struct ts_tap {
    void (*draws)(void *context, const ts_source *source, size_t chain, uint64_t first,
                  const ts_block *block);
    void *context;
} ts_tap;

/* The settings and the source must outlive it; the source need not be ready. NULL without memory.
 */
ts_analysis *ts_analysis_create(const ts_settings *settings, ts_source *source, ts_tap tap);
void ts_analysis_free(ts_analysis *analysis);

/* Whether these settings can be applied to these columns, for an answer before any draw. */
int ts_analysis_check(const ts_settings *settings, ts_strings names, ts_error *error);

/* The most bytes that such a run's engine can come to use, or 0 with an error. */
size_t ts_analysis_size(const ts_settings *settings, ts_strings names, size_t chains,
                        ts_error *error);

typedef enum {
    TS_STEP_AGAIN, /* there is more to do at once */
    TS_STEP_WAIT,  /* nothing to do until the source has more */
    TS_STEP_DONE   /* the final snapshot is ready */
} ts_step;

/* Does a few milliseconds of work. Stop the samplers as soon as the status is not TS_RUNNING. */
ts_step ts_analysis_step(ts_analysis *analysis);
/* Ends the run as TS_LIMIT or TS_STOPPED, unless the draws that have already come decide it. Go on
   stepping: it reads what the source holds and never waits again. */
void ts_analysis_halt(ts_analysis *analysis, ts_status status);
/* Ends the run as failed, with the figures so far. */
void ts_analysis_fail(ts_analysis *analysis, const ts_error *error);
/* Does a slice of bringing a running snapshot's figures up to date; true after the last one. */
bool ts_analysis_survey(ts_analysis *analysis);

ts_status ts_analysis_status(const ts_analysis *analysis);
/* Why the status is TS_BROKEN, or NULL. */
const ts_error *ts_analysis_error(const ts_analysis *analysis);
/* 0, 1, 2 or 3, as the manual gives them. */
int ts_analysis_exit_status(const ts_analysis *analysis);
/* A new object, as docs/snapshot.md describes it but for the fields that need a clock. */
json_t *ts_analysis_snapshot(const ts_analysis *analysis, const char *run_name);

#endif
