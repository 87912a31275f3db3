/* What the views keep of one run. */
#ifndef TS_VIEWS_RUN_VIEW_H
#define TS_VIEWS_RUN_VIEW_H

#include "monitor/views/history.h"
#include "monitor/views/traces.h"
#include "monitor/views/views.h"

struct ts_run_view {
    ts_run_view *next; /* the one that was added before it */
    ts_views *views;
    json_int_t id, version; /* the version counts snapshots */
    void (*stop)(void *context);
    void *context;
    bool final, removed;

    json_t *snapshot;         /* NULL until the first is published */
    json_t *digest, *listing; /* of that snapshot, once someone has asked */
    json_t *announced;        /* the codes of the warnings that have been printed, as keys */
    ts_traces traces;
    ts_history history;
    double added, published, watched_until, next_line, next_log, next_sink; /* by ts_now */
};

/* The run as the page and the live terminal show it, in words and figures that are ready to print.
   The view keeps the reference. NULL without memory. */
json_t *ts_run_view_digest(ts_run_view *view);
/* New references. The plots are null for a parameter whose draws were not kept. */
json_t *ts_run_view_table(const ts_run_view *view);
json_t *ts_run_view_plots(const ts_run_view *view, size_t parameter);

/* As ts_views_answer, for the runs from `newest` on. */
json_t *ts_answer(ts_run_view *newest, const json_t *request);
/* Their figures in Prometheus's text format, as a new string. */
json_t *ts_metrics(const ts_run_view *newest);

#endif
