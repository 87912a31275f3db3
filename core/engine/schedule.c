/* Which draws come next. Chains are read in turn, in rounds that end at indices fixed in advance,
   so that no sum depends on timing. */
#include "core/engine/state.h"
#include "core/least.h"

/* Looks are 2% apart, counted from a fixed warm-up or else from the start. */
static uint64_t look_after(const ts_engine *engine, uint64_t look) {
    uint64_t base = engine->config.warmup;
    return ts_least(look + (look - base) / 50, engine->config.max_draws);
}

static void start_round(ts_engine *engine) {
    uint64_t done = engine->round_end - engine->warmup;
    engine->round_end =
        ts_least(engine->look, engine->round_end + TS_SYNC_DRAWS - done % TS_SYNC_DRAWS);
    engine->phase = TS_READING;
    engine->chain = 0;
}

static bool all_ended(const ts_engine *engine) {
    for (size_t chain = 0; chain < engine->config.chains; chain++)
        if (!engine->chains[chain].ended) return false;
    return true;
}

/* The last draw that the present phase could take from the present chain. */
static uint64_t last_wanted(const ts_engine *engine) {
    if (engine->phase == TS_READING) return engine->round_end;
    return engine->tours->chains[engine->chain].in_tour ? look_after(engine, engine->look) : 0;
}

static void begin_look(ts_engine *engine) {
    engine->phase = TS_LOOKING;
    engine->last_look = all_ended(engine) || engine->look == engine->config.max_draws;
}

static void leave_round(ts_engine *engine) {
    if (engine->round_end < engine->look && !all_ended(engine)) {
        start_round(engine);
    } else if (engine->tours) {
        engine->phase = TS_CLOSING;
        engine->chain = 0;
    } else {
        begin_look(engine);
    }
}

static void after_sync_slice(ts_engine *engine, bool more) {
    engine->version++;
    engine->phase = TS_SYNCING;
    if (!more) leave_round(engine);
}

static void end_round(ts_engine *engine) {
    if (engine->phase == TS_CLOSING)
        begin_look(engine);
    else if ((engine->round_end - engine->warmup) % TS_SYNC_DRAWS == 0 && !all_ended(engine))
        after_sync_slice(engine, ts_diagnostics_sync(engine->diagnostics));
    else
        leave_round(engine);
}

static void find_next_request(ts_engine *engine) {
    while (engine->phase == TS_READING || engine->phase == TS_CLOSING) {
        if (engine->chain == engine->config.chains) {
            end_round(engine);
            continue;
        }
        const ts_engine_chain_state *chain = &engine->chains[engine->chain];
        if (!chain->ended && chain->position < last_wanted(engine)) return;
        engine->chain++;
    }
}

void ts_schedule_sync(ts_engine *engine) {
    after_sync_slice(engine, ts_diagnostics_work(engine->diagnostics));
    find_next_request(engine);
}

static void read_from(ts_engine *engine, uint64_t warmup) {
    for (size_t chain = 0; chain < engine->config.chains; chain++)
        engine->chains[chain] = (ts_engine_chain_state){.position = warmup};
    engine->warmup = engine->round_end = warmup;
    engine->version++;
    start_round(engine);
    find_next_request(engine);
}

/* A look is idle if it can decide nothing and change no later figure. */
static bool look_is_idle(const ts_engine *engine) {
    const ts_config *config = &engine->config;
    if (!config->unwatched || config->goals.count || config->regenerations ||
        config->divergence_limit || config->warmup_rule == TS_WARMUP_FRACTION)
        return false;
    uint64_t due = config->warmup_rule == TS_WARMUP_AUTO ? engine->warmup_due : UINT64_MAX / 2;
    return engine->look < ts_least(due, config->max_draws);
}

static void skip_idle_looks(ts_engine *engine) {
    while (look_is_idle(engine)) engine->look = look_after(engine, engine->look);
}

void ts_schedule_start(ts_engine *engine) {
    engine->config.warmup = ts_least(engine->config.warmup, engine->config.max_draws);
    engine->look = ts_least(engine->config.warmup + TS_FIRST_LOOK, engine->config.max_draws);
    skip_idle_looks(engine);
    read_from(engine, engine->config.warmup);
}

void ts_schedule_next_look(ts_engine *engine) {
    engine->look = look_after(engine, engine->look);
    engine->warmup_reviewed = false;
    engine->warmup_search = (ts_warmup_search){0};
    skip_idle_looks(engine);
    start_round(engine);
    find_next_request(engine);
}

void ts_schedule_rewind(ts_engine *engine, uint64_t warmup) {
    ts_diagnostics_reset(engine->diagnostics);
    engine->hopeless_until = 0;
    read_from(engine, warmup);
}

uint64_t ts_schedule_longest(const ts_engine *engine) {
    uint64_t longest = 0;
    for (size_t chain = 0; chain < engine->config.chains; chain++)
        if (engine->chains[chain].position > longest) longest = engine->chains[chain].position;
    return longest;
}

ts_request ts_engine_next(const ts_engine *engine) {
    if (engine->phase == TS_FINISHED) return (ts_request){TS_WANT_NOTHING};
    if (engine->phase != TS_READING && engine->phase != TS_CLOSING)
        return (ts_request){TS_WANT_TIME};
    uint64_t position = engine->chains[engine->chain].position;
    return (ts_request){TS_WANT_DRAWS, engine->chain, position + 1, last_wanted(engine) - position};
}

size_t ts_engine_feed(ts_engine *engine, const ts_block *block) {
    static const double never = 0;
    ts_request request = ts_engine_next(engine);
    if (request.want != TS_WANT_DRAWS) return 0;
    ts_block taken = *block;
    taken.rows = ts_least(block->rows, request.count);
    if (!taken.regen) taken.regen = &never, taken.regen_stride = 0;
    if (engine->phase == TS_CLOSING)
        taken.rows = ts_tours_finish(engine->tours, request.chain, request.first, &taken);
    else if (engine->tours)
        ts_tours_add(engine->tours, request.chain, request.first, &taken);
    if (taken.rows) {
        ts_engine_chain_state *chain = &engine->chains[request.chain];
        ts_diagnostics_add(engine->diagnostics, request.chain, &taken);
        ts_health_add(&chain->health, &engine->health_columns, &taken);
        ts_audit_ranges(engine, request.first, &taken);
        chain->position += taken.rows;
        chain->draws += taken.rows;
        engine->version++;
    }
    find_next_request(engine);
    return taken.rows;
}

void ts_engine_skip(ts_engine *engine, uint64_t count) {
    ts_request request = ts_engine_next(engine);
    if (request.want != TS_WANT_DRAWS || count == 0) return;
    if (engine->tours) ts_tours_abandon(engine->tours, request.chain, false);
    /* A gap ends the wait for an open tour at once; its draws belong to the next round. */
    uint64_t lost = engine->phase == TS_CLOSING ? 0 : ts_least(count, request.count);
    engine->chains[request.chain].position += lost;
    engine->chains[request.chain].lost += lost;
    find_next_request(engine);
}

void ts_engine_end(ts_engine *engine, bool in_good_order) {
    ts_pushed_flush(engine);
    ts_request request = ts_engine_next(engine);
    if (request.want != TS_WANT_DRAWS) return;
    if (engine->tours) ts_tours_abandon(engine->tours, request.chain, true);
    engine->chains[request.chain].ended = true;
    engine->chains[request.chain].died = !in_good_order;
    engine->version++;
    find_next_request(engine);
}

uint64_t ts_engine_floor(const ts_engine *engine) {
    bool fixed = engine->config.warmup_rule == TS_WARMUP_FIXED;
    uint64_t floor = fixed ? UINT64_MAX - 1 : ts_warmup_next_step(engine->warmup);
    for (size_t chain = 0; chain < engine->config.chains; chain++)
        if (!engine->chains[chain].ended) floor = ts_least(floor, engine->chains[chain].position);
    return floor + 1;
}
