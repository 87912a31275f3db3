/* The requests that the page and `top` make. */
#include "monitor/cli/text.h"
#include "monitor/views/figures.h"
#include "monitor/views/run_view.h"
#include "monitor/views/words.h"
#include "transport/wire/clock.h"

/* How long after a request a run's figures are still kept fresh. */
static const double WATCH_SECONDS = 5;

static json_t *listing(const ts_run_view *view) {
    ts_words verdict = ts_words_verdict(view->snapshot);
    const json_t *snapshot = view->snapshot;
    double seconds = ts_field_number(snapshot, "seconds_remaining");
    return json_pack("{s:I, s:s, s:s, s:s, s:O?, s:O?, s:s, s:o}", "id", view->id, "run",
                     ts_field_text(snapshot, "run"), "status", ts_field_text(snapshot, "status"),
                     "tone", verdict.tone ? verdict.tone : "plain", "progress",
                     json_object_get(snapshot, "progress"), "received",
                     json_object_get(snapshot, "received"), "remaining",
                     seconds > 0 ? ts_figure_duration(seconds).text : "", "line",
                     ts_json_text(ts_words_progress(snapshot).text));
}

static json_t *list_runs(ts_run_view *newest, bool whole) {
    json_t *runs = json_array();
    for (ts_run_view *view = newest; view; view = view->next) {
        if (!view->snapshot) continue;
        if (!view->listing) view->listing = listing(view);
        json_array_append(runs, whole ? view->snapshot : view->listing);
    }
    return runs;
}

static json_t *stop(const ts_run_view *view) {
    bool possible = view->stop && !view->final;
    if (possible) view->stop(view->context);
    return json_boolean(possible);
}

json_t *ts_answer(ts_run_view *newest, const json_t *request) {
    if (ts_field_is(request, "view", "runs")) return list_runs(newest, false);
    if (ts_field_is(request, "view", "snapshots")) return list_runs(newest, true);
    if (ts_field_is(request, "view", "metrics")) return ts_metrics(newest);

    ts_run_view *view = newest;
    while (view && view->id != json_integer_value(json_object_get(request, "id")))
        view = view->next;
    if (!view || !view->snapshot) return json_null();
    view->watched_until = ts_now() + WATCH_SECONDS;
    if (ts_field_is(request, "view", "run")) return json_incref(ts_run_view_digest(view));
    if (ts_field_is(request, "view", "table")) return ts_run_view_table(view);
    if (ts_field_is(request, "view", "stop")) return stop(view);
    if (ts_field_is(request, "view", "plots"))
        return ts_run_view_plots(view, json_integer_value(json_object_get(request, "parameter")));
    return NULL;
}
