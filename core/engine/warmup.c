/* Moves a warm-up up the ladder 0, 32, 64, 128, … */
#include "core/engine/state.h"

uint64_t ts_warmup_next_step(uint64_t warmup) {
    return warmup ? 2 * warmup : 32;
}

static uint64_t by_fraction(const ts_engine *engine) {
    double most = engine->config.warmup_fraction * (double)ts_schedule_longest(engine);
    uint64_t warmup = engine->warmup;
    while ((double)ts_warmup_next_step(warmup) <= most) warmup = ts_warmup_next_step(warmup);
    return warmup;
}

/* False while there are columns left to examine. */
static bool by_draws(ts_engine *engine, uint64_t *warmup) {
    /* No chain may lose more than half, or a short one that disagrees could be dropped whole. */
    uint64_t shortest = ts_schedule_longest(engine);
    for (size_t i = 0; i < engine->config.chains; i++) {
        const ts_engine_chain_state *chain = &engine->chains[i];
        if (chain->draws && chain->position < shortest) shortest = chain->position;
    }
    uint64_t candidates[64] = {0};
    size_t count = 1;
    for (uint64_t step = ts_warmup_next_step(engine->warmup); step <= shortest / 2; step *= 2)
        candidates[count++] = step - engine->warmup;
    if (!ts_diagnostics_choose_warmup(engine->diagnostics, candidates, count,
                                      &engine->warmup_search))
        return false;
    *warmup = engine->warmup + candidates[engine->warmup_search.choice];
    engine->warmup_search = (ts_warmup_search){0};
    return true;
}

bool ts_warmup_review(ts_engine *engine, bool about_to_stop) {
    uint64_t warmup = engine->warmup;
    if (engine->config.warmup_rule == TS_WARMUP_FRACTION) warmup = by_fraction(engine);
    bool due = engine->look >= engine->warmup_due;
    if (engine->config.warmup_rule == TS_WARMUP_AUTO && !engine->warmup_reviewed &&
        (due || about_to_stop)) {
        if (!by_draws(engine, &warmup)) return true;
        engine->warmup_reviewed = warmup == engine->warmup;
        if (due && engine->warmup_reviewed) engine->warmup_due = engine->look + engine->look / 2;
    }
    if (warmup == engine->warmup) return false;
    ts_schedule_rewind(engine, warmup);
    return true;
}
