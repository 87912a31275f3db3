#include <inttypes.h>
#include <stdlib.h>

#include "monitor/analysis/state.h"

/* A step's work is counted in values. A call and a slice of a look cost about this many. */
enum { STEP_COST = 1 << 19, CALL_COST = 200, LOOK_COST = 1 << 15, CHANCES_AT_ONCE = 512 };

ts_analysis *ts_analysis_create(const ts_settings *settings, ts_source *source, ts_tap tap) {
    ts_analysis *analysis = calloc(1, sizeof *analysis);
    if (!analysis) return NULL;
    analysis->settings = settings;
    analysis->source = source;
    analysis->tap = tap;
    return analysis;
}

void ts_analysis_free(ts_analysis *analysis) {
    if (analysis) ts_attempt_free(&analysis->now);
    free(analysis);
}

ts_step ts_analysis_failed(ts_analysis *analysis) {
    analysis->now.stage = analysis->now.engine ? TS_CONCLUDING : TS_CONCLUDED;
    return TS_STEP_AGAIN;
}

/* A bad draw fails the run only once the engine wants that very draw, however they were batched. */
static int add_chances(ts_analysis *analysis, ts_request request, ts_block *block,
                       double *chances) {
    const ts_attempt *now = &analysis->now;
    const double *previous = ts_analysis_previous(analysis, request.chain, request.first);
    ts_error error;
    if (block->rows > CHANCES_AT_ONCE) block->rows = CHANCES_AT_ONCE;
    for (; block->rows > 0; block->rows /= 2) {
        if (now->regenerator->chances(now->regenerator_state, previous, block, chances, &error))
            continue;
        block->regen = chances;
        block->regen_stride = 1;
        return 0;
    }
    return ts_fail(&analysis->error, "draw %" PRIu64 " of chain %zu: %s",
                   now->feeds[request.chain].marked + request.first, request.chain + 1,
                   error.message);
}

/* Returns the values taken. */
static size_t feed(ts_analysis *analysis, ts_request request, const ts_span *span) {
    ts_attempt *now = &analysis->now;
    size_t columns = now->names.count, most = STEP_COST / columns + 16;
    uint64_t rows = span->count < request.count ? span->count : request.count;
    ts_block block = {span->values, rows < most ? rows : most, columns};
    double chances[CHANCES_AT_ONCE];
    if (now->config.regenerations && add_chances(analysis, request, &block, chances)) return 0;
    block.rows = ts_engine_feed(now->engine, &block);
    ts_error why;
    if (now->config.regenerations && now->regenerator->refutes &&
        now->regenerator->refutes(now->regenerator_state, &block, &why))
        ts_engine_refute_certificate(now->engine, why.message);
    ts_analysis_used(analysis, request.chain, request.first, &block);
    return block.rows * columns;
}

static void release(ts_analysis *analysis) {
    ts_attempt *now = &analysis->now;
    ts_source *source = analysis->source;
    uint64_t floor = ts_engine_floor(now->engine);
    if (!source->methods->release || floor <= now->released || floor == UINT64_MAX) return;
    now->released = floor;
    for (size_t chain = 0; chain < now->chains; chain++)
        source->methods->release(source, chain, now->feeds[chain].marked + floor);
}

static ts_step analyse(ts_analysis *analysis) {
    ts_engine *engine = analysis->now.engine;
    ts_step step = TS_STEP_AGAIN;
    for (size_t cost = 0; cost < STEP_COST && step == TS_STEP_AGAIN; cost += CALL_COST) {
        ts_request request = ts_engine_next(engine);
        if (request.want == TS_WANT_NOTHING) {
            analysis->now.stage = TS_CONCLUDING;
            return TS_STEP_AGAIN;
        }
        if (request.want == TS_WANT_TIME) {
            ts_engine_work(engine);
            cost += LOOK_COST + 256 * analysis->now.names.count;
            continue;
        }
        ts_span span;
        bool cut;
        if (ts_analysis_read(analysis, request.chain, request.first, &span, &cut))
            return ts_analysis_failed(analysis);
        /* A source may find, as it reads, that its draws have been replaced. */
        if (analysis->source->generation != analysis->now.generation) return TS_STEP_AGAIN;
        if (cut) ts_engine_halt(engine, analysis->halted_as);
        if (span.kind == TS_SPAN_WAIT)
            step = TS_STEP_WAIT;
        else if (span.kind == TS_SPAN_END || span.kind == TS_SPAN_DIED)
            ts_engine_end(engine, span.kind == TS_SPAN_END);
        else if (span.kind == TS_SPAN_GAP || span.warmup)
            ts_engine_skip(engine, span.count);
        else
            cost += feed(analysis, request, &span);
        if (analysis->error.code) return ts_analysis_failed(analysis);
    }
    release(analysis);
    return step;
}

static bool a_chain_is_at_its_limit(const ts_analysis *analysis) {
    const ts_source *source = analysis->source;
    uint64_t limit = analysis->settings->max_draws;
    for (size_t chain = 0; limit && !source->complete && chain < analysis->now.chains; chain++) {
        const ts_feed *feed = &analysis->now.feeds[chain];
        if (feed->started && ts_analysis_newest(analysis, chain) >= feed->marked + limit)
            return true;
    }
    return false;
}

static bool is_decided(const ts_analysis *analysis) {
    const ts_attempt *now = &analysis->now;
    return now->stage >= TS_CONCLUDING ||
           (now->engine && ts_engine_next(now->engine).want == TS_WANT_NOTHING);
}

static void follow_generation(ts_analysis *analysis) {
    if (is_decided(analysis) || analysis->now.generation == analysis->source->generation) return;
    ts_attempt_free(&analysis->now);
    analysis->now.generation = analysis->source->generation;
}

static ts_step do_stage(ts_analysis *analysis) {
    switch (analysis->now.stage) {
    case TS_AWAITING_COLUMNS:
        return ts_analysis_take_columns(analysis);
    case TS_AWAITING_START:
        return ts_analysis_find_starts(analysis);
    case TS_LEARNING:
        return ts_analysis_learn(analysis);
    case TS_ANALYSING:
        return analyse(analysis);
    case TS_CONCLUDING:
        if (!ts_engine_survey(analysis->now.engine)) return TS_STEP_AGAIN;
        analysis->now.stage = TS_CONCLUDED;
        return TS_STEP_DONE;
    default:
        return TS_STEP_DONE;
    }
}

ts_step ts_analysis_step(ts_analysis *analysis) {
    follow_generation(analysis);
    ts_step step = do_stage(analysis);
    follow_generation(analysis);
    if (analysis->halted_as || is_decided(analysis) || !a_chain_is_at_its_limit(analysis))
        return step;
    ts_analysis_halt(analysis, TS_LIMIT);
    return TS_STEP_AGAIN;
}

void ts_analysis_halt(ts_analysis *analysis, ts_status status) {
    if (analysis->halted_as || is_decided(analysis)) return;
    follow_generation(analysis);
    analysis->halted_as = status;
    ts_analysis_mark_cuts(analysis);
}

void ts_analysis_fail(ts_analysis *analysis, const ts_error *error) {
    if (is_decided(analysis)) return;
    analysis->error = *error;
    if (!error->code) analysis->error.code = TS_FAILED;
    ts_analysis_failed(analysis);
}

bool ts_analysis_survey(ts_analysis *analysis) {
    return !analysis->now.engine || is_decided(analysis) || ts_engine_survey(analysis->now.engine);
}

ts_status ts_analysis_status(const ts_analysis *analysis) {
    const ts_attempt *now = &analysis->now;
    if (analysis->error.code) return TS_BROKEN;
    ts_status status = now->engine                  ? ts_engine_run(now->engine).status
                       : now->stage == TS_CONCLUDED ? TS_ENDED
                                                    : TS_RUNNING;
    bool undecided = status == TS_RUNNING || status == TS_ENDED;
    return undecided && analysis->halted_as ? analysis->halted_as : status;
}

const ts_error *ts_analysis_error(const ts_analysis *analysis) {
    return analysis->error.code ? &analysis->error : NULL;
}

int ts_analysis_exit_status(const ts_analysis *analysis) {
    enum { GOAL_NOT_MET = 3 };
    if (analysis->error.code) return -analysis->error.code;
    bool content = ts_analysis_status(analysis) == TS_MET || analysis->settings->goals.count == 0;
    return content ? 0 : GOAL_NOT_MET;
}
