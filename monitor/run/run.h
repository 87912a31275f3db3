/* One run on a libuv loop: steps its analysis in slices while there is work, and sleeps otherwise.
   Once its source is idle and its figures are up to date, only a time limit or a view wakes it. */
#ifndef TS_MONITOR_RUN_H
#define TS_MONITOR_RUN_H

#include "monitor/views/views.h"

typedef struct ts_run ts_run;

/* What the runs on one loop share. All zero is a crowd with no runs. */
typedef struct ts_crowd {
    size_t count;
    double survey_cost; /* the seconds that their last surveys took, together */
    /* Called between slices of their work, since a turn of the loop has one slice of each. It may
       do whatever a callback may. */
    void (*after_slice)(void *context);
    void *context;
} ts_crowd;

/* The callbacks come from the loop, never from within a call below, and may close the run. */
typedef struct ts_run_options {
    const char *name; /* copied */
    uint64_t id;      /* 0 unless the owner numbers its runs */
    /* These three must last until ts_run_close is called. */
    const ts_settings *settings;
    ts_source *source;
    ts_views *views; /* gets the draws and every snapshot; may be NULL */
    ts_crowd *crowd; /* must last as long; NULL for a run on its own */
    double elapsed;  /* seconds that a resumed run has already had */
    /* Once, as soon as the status is not TS_RUNNING: the samplers should stop. May be NULL. */
    void (*on_stop)(ts_run *run, void *context);
    /* Once, after on_stop: ts_run_snapshot is final, and the source is needed no more. */
    void (*on_finish)(ts_run *run, void *context);
    /* Appends the owner's own warnings to each new snapshot, with ts_warn. May be NULL. */
    void (*warnings)(json_t *warnings, void *context);
    void *context;
} ts_run_options;

/* NULL without memory. The first step comes on the loop's next turn. */
ts_run *ts_run_start(uv_loop_t *loop, const ts_run_options *options);
/* Ends all callbacks and all use of the options at once, finished or not, and takes the run out of
   the views. The loop frees the last of the memory on its next turn. */
void ts_run_close(ts_run *run);

/* The views get the final snapshot when on_finish returns or, if the run is held by then, at its
   release. Till then it can be asked and warned, even after ts_run_close. */
void ts_run_hold(ts_run *run);
void ts_run_release(ts_run *run);

/* The source has changed: draws, an ending, a chain's state, a warning. Cheap; call it freely. */
void ts_run_wake(ts_run *run);
/* TS_STOPPED or TS_LIMIT. Like ts_run_fail, it does nothing to a finished run. */
void ts_run_halt(ts_run *run, ts_status status);
void ts_run_fail(ts_run *run, const ts_error *error);
/* Adds a warning to every later snapshot, in place of any earlier one with this code. */
void ts_run_warn(ts_run *run, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* That message, if it came after the run's last snapshot; or NULL. */
const char *ts_run_late_warning(const ts_run *run, const char *code);

/* Adds a field to the final snapshot of a held run, and takes the reference to `value`. */
void ts_run_annotate(ts_run *run, const char *field, json_t *value);

ts_status ts_run_status(const ts_run *run);
/* What the first ts_run_halt asked for, be it the time limit's or a view's; or TS_RUNNING. */
ts_status ts_run_halted(const ts_run *run);
bool ts_run_finished(const ts_run *run);
/* Why the status is TS_BROKEN, or NULL. */
const ts_error *ts_run_error(const ts_run *run);
int ts_run_exit_status(const ts_run *run);
double ts_run_elapsed(const ts_run *run);
/* The latest snapshot, at no cost and never NULL. It is borrowed and never changes: json_incref
   keeps it. */
json_t *ts_run_snapshot(const ts_run *run);

#endif
