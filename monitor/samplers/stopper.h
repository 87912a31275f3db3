/* Stops a family of processes in its sampler's own way: asks, waits, and only then insists. */
#ifndef TS_MONITOR_STOPPER_H
#define TS_MONITOR_STOPPER_H

#include "monitor/samplers/children.h"
#include "monitor/samplers/sampler.h"

typedef struct ts_stopper {
    /* The owner fills these. */
    ts_family *family;
    ts_children *children; /* NULL if the processes are another's */
    ts_views *views;
    double grace;   /* seconds to wait after each request; may be lowered at any time */
    bool impatient; /* insist even on a sampler that has agreed to stop and is tidying up */
    ts_sampler sampler;
    bool asked; /* by other means, so the first thing to do is wait */
    /* Whether the first signal would now leave a file half saved. May be NULL. */
    bool (*is_saving)(const void *context);
    const void *context;

    bool active;
    int signal;          /* the last one chosen, or 0 */
    bool pausing;        /* it has yet to be sent */
    bool deferring;      /* the processes run again for a moment, to finish saving */
    double began, since; /* by ts_now: when the stop began, and this stage of it */
} ts_stopper;

void ts_stopper_start(ts_stopper *stopper);
/* Call it often, after refreshing the family, until that is empty. */
void ts_stopper_poll(ts_stopper *stopper);
/* Goes on to the next signal without waiting. */
void ts_stopper_insist(ts_stopper *stopper);

#endif
