/* The source as the engine sees it. */
#include <string.h>

#include "monitor/analysis/state.h"

static bool chain_is(const ts_source *source, size_t chain, const char *state) {
    return !strcmp(source->methods->progress(source, chain).state, state);
}

static bool is_over(const ts_source *source, size_t chain) {
    return chain_is(source, chain, "ended") || chain_is(source, chain, "waived") ||
           chain_is(source, chain, "died");
}

uint64_t ts_analysis_newest(const ts_analysis *analysis, size_t chain) {
    ts_chain_progress progress = analysis->source->methods->progress(analysis->source, chain);
    return progress.received + progress.lost;
}

/* What comes after a halt does not count: a chain that we stopped has not ended by itself. */
void ts_analysis_mark_cuts(ts_analysis *analysis) {
    const ts_source *source = analysis->source;
    for (size_t chain = 0; chain < analysis->now.chains; chain++) {
        bool cut = analysis->halted_as && !source->complete && !is_over(source, chain);
        analysis->now.feeds[chain].cut = cut ? ts_analysis_newest(analysis, chain) : UINT64_MAX;
    }
}

int ts_analysis_read(ts_analysis *analysis, size_t chain, uint64_t first, ts_span *span,
                     bool *cut) {
    ts_source *source = analysis->source;
    const ts_feed *feed = &analysis->now.feeds[chain];
    uint64_t index = feed->marked + first;
    *span = (ts_span){TS_SPAN_WAIT};
    if (index <= feed->cut && source->methods->read(source, chain, index, span, &analysis->error))
        return analysis->error.code;
    bool has_draws = span->kind == TS_SPAN_DRAWS || span->kind == TS_SPAN_GAP;
    if (has_draws && span->count > feed->cut - index) span->count = feed->cut - index + 1;
    *cut = analysis->halted_as && !has_draws && (span->kind == TS_SPAN_WAIT || source->complete);
    if (!*cut || span->kind != TS_SPAN_WAIT) return 0;
    bool absent = chain_is(source, chain, "missing") || chain_is(source, chain, "silent");
    *span = (ts_span){absent ? TS_SPAN_DIED : TS_SPAN_END, index - 1};
    return 0;
}

const double *ts_analysis_previous(const ts_analysis *analysis, size_t chain, uint64_t first) {
    const ts_attempt *now = &analysis->now;
    bool held = first > 1 && now->feeds[chain].previous == first - 1;
    return held ? now->previous_draws + chain * now->names.count : NULL;
}

void ts_analysis_used(ts_analysis *analysis, size_t chain, uint64_t first, const ts_block *block) {
    if (block->rows == 0) return;
    ts_attempt *now = &analysis->now;
    ts_feed *feed = &now->feeds[chain];
    uint64_t last = first + block->rows - 1;
    if (now->previous_draws) {
        memcpy(now->previous_draws + chain * block->stride,
               block->values + (block->rows - 1) * block->stride, block->stride * sizeof(double));
        feed->previous = last;
    }
    if (!analysis->tap.draws || last <= feed->tapped) return;
    uint64_t seen = feed->tapped >= first ? feed->tapped - first + 1 : 0;
    ts_block fresh = {block->values + seen * block->stride, block->rows - seen, block->stride};
    analysis->tap.draws(analysis->tap.context, analysis->source, chain, feed->marked + first + seen,
                        &fresh);
    feed->tapped = last;
}
