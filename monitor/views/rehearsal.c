/* Gives finished draws the history that they would have had live. */
#include <string.h>

#include "monitor/cli/text.h"
#include "monitor/views/history.h"

/* Another source, in which draws past `limit` have not come yet. It releases nothing. */
typedef struct gate {
    ts_source source;
    ts_source *inner;
    uint64_t limit;
} gate;

static int read_gated(ts_source *source, size_t chain, uint64_t first, ts_span *span,
                      ts_error *error) {
    const gate *self = (gate *)source;
    int result = self->inner->methods->read(self->inner, chain, first, span, error);
    if (result || (span->kind != TS_SPAN_DRAWS && span->kind != TS_SPAN_GAP)) return result;
    if (first > self->limit)
        *span = (ts_span){TS_SPAN_WAIT};
    else if (span->count > self->limit - first)
        span->count = self->limit - first + 1;
    return 0;
}

static ts_chain_progress gated_progress(const ts_source *source, size_t chain) {
    const gate *self = (const gate *)source;
    ts_chain_progress progress = self->inner->methods->progress(self->inner, chain);
    if (progress.received > self->limit) progress.received = self->limit;
    progress.state = "running";
    return progress;
}

void ts_history_rehearse(ts_history *history, const ts_settings *settings, ts_source *source) {
    static const ts_source_methods METHODS = {.read = read_gated, .progress = gated_progress};
    gate gated = {*source, source, 100};
    gated.source.methods = &METHODS;
    gated.source.complete = false;
    ts_analysis *analysis = ts_analysis_create(settings, &gated.source, (ts_tap){0});
    history->lacked_memory |= !analysis;
    if (!analysis) return;
    while (gated.limit < UINT64_MAX / 2 && ts_analysis_status(analysis) == TS_RUNNING) {
        ts_step step = ts_analysis_step(analysis);
        if (step != TS_STEP_WAIT) continue;
        while (!ts_analysis_survey(analysis)) continue;
        unsigned long failures = ts_json_failures();
        json_t *snapshot = ts_json_if_whole(ts_analysis_snapshot(analysis, ""), failures);
        history->lacked_memory |= !snapshot;
        ts_history_add(history, snapshot);
        json_decref(snapshot);
        gated.limit += gated.limit / 8;
    }
    const ts_error *error = ts_analysis_error(analysis);
    history->lacked_memory |= error && strstr(error->message, "out of memory");
    ts_analysis_free(analysis);
}
