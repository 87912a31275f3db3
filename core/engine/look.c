/* A look: the only place where a run is decided. */
#include <string.h>

#include "core/engine/state.h"

static bool find_copies(const ts_engine *engine) {
    for (size_t chain = 1; chain < engine->config.chains; chain++)
        if (ts_diagnostics_copy_of(engine->diagnostics, chain) != chain) return true;
    return false;
}

ts_obstacle ts_run_obstacle(const ts_engine *engine, ts_guarantee guarantee) {
    for (size_t chain = 0; guarantee != TS_CERTIFIED && chain < engine->config.chains; chain++)
        if (engine->chains[chain].died) return (ts_obstacle){"a chain is missing or has died", 0};
    if (engine->has_copies) return (ts_obstacle){"some chains are copies of each other", 0};
    double share =
        (double)(ts_schedule_longest(engine) - engine->warmup) / (double)engine->config.min_draws;
    if (share < 1) return (ts_obstacle){"there are fewer draws than --min-draws", share};
    bool cut = engine->halted_as && guarantee == TS_CERTIFIED;
    return (ts_obstacle){cut ? "the run was cut short" : NULL, 1};
}

static void finish(ts_engine *engine, ts_status status) {
    engine->status = status;
    engine->phase = TS_FINISHED;
    engine->survey_next = 0;
}

static void go_on(ts_engine *engine) {
    const ts_config *config = &engine->config;
    if (config->divergence_limit && ts_engine_run(engine).divergences >= config->divergence_limit)
        finish(engine, TS_LIMIT);
    else if (!engine->last_look)
        ts_schedule_next_look(engine);
    else if (engine->halted_as)
        finish(engine, engine->halted_as);
    else
        finish(engine, ts_schedule_longest(engine) >= config->max_draws ? TS_LIMIT : TS_ENDED);
}

static void decide(ts_engine *engine) {
    bool refuted = false;
    for (size_t i = 0; i < engine->target_count; i++) {
        ts_goal_state state = ts_engine_goal(engine, i).state;
        if (state == TS_GOAL_OPEN) {
            go_on(engine);
            return;
        }
        refuted |= state == TS_GOAL_REFUTED;
    }
    if (ts_warmup_review(engine, true)) return;
    bool divergent = ts_engine_run(engine).divergences > engine->config.allow_divergences;
    finish(engine, refuted ? TS_REFUTED : divergent ? TS_SUSPECT : TS_MET);
}

static void suspect_first(ts_engine *engine, size_t parameter) {
    size_t at = 0;
    while (at < engine->suspect_count && engine->suspects[at] != parameter) at++;
    if (at == TS_SUSPECTS) at--;
    if (at == engine->suspect_count) engine->suspect_count++;
    memmove(engine->suspects + 1, engine->suspects, at * sizeof *engine->suspects);
    engine->suspects[0] = parameter;
}

static bool all_hold(ts_engine *engine, const size_t *parameters, size_t count) {
    ts_judge_parameters(engine, parameters, count);
    const ts_tracked *worst = NULL;
    for (size_t i = 0; i < count; i++) {
        const ts_tracked *tracked = &engine->tracked[parameters[i]];
        if (!tracked->holds && (!worst || tracked->progress < worst->progress)) worst = tracked;
    }
    if (worst) suspect_first(engine, (size_t)(worst - engine->tracked));
    return !worst;
}

static bool suspect_holds(ts_engine *engine, size_t parameter) {
    double progress;
    if (ts_intervals_could_hold(engine, parameter, &progress)) {
        if (all_hold(engine, &parameter, 1)) return true;
        progress = engine->tracked[parameter].progress;
    }
    suspect_first(engine, parameter);
    /* A goal that needs four times the draws will not be met with a fifth more. */
    if (progress < 0.25)
        engine->hopeless_until = engine->look + (engine->look - engine->warmup) / 5;
    return false;
}

/* Most looks fail on the parameter that failed last time, so they cost one parameter's figures. */
static bool could_stop(ts_engine *engine) {
    if (engine->target_count == 0 || engine->halted_as) return false;
    bool asymptotic = false;
    for (const ts_target *target = engine->targets; target < engine->targets + engine->target_count;
         target++) {
        if (target->withdrawn || (target->measure && target->state == TS_GOAL_OPEN)) return false;
        asymptotic |= !target->measure;
    }
    if (!asymptotic) return true;
    engine->obstacle = ts_run_obstacle(engine, TS_ASYMPTOTIC);
    if (engine->obstacle.reason) return false;
    if (engine->look < engine->hopeless_until && !engine->last_look) return false;
    for (size_t i = 0; i < engine->suspect_count; i++)
        if (!suspect_holds(engine, engine->suspects[i])) return false;
    return true;
}

static void begin_look(ts_engine *engine) {
    if (ts_warmup_review(engine, engine->last_look)) return;
    if (engine->tours || engine->target_count) engine->has_copies = find_copies(engine);
    ts_audit(engine);
    if (engine->tours) ts_judge_tours(engine);
    if (!could_stop(engine)) {
        go_on(engine);
        return;
    }
    engine->phase = TS_SCANNING;
    engine->scan_left = engine->tracked_count;
    engine->scan_slice = 1;
}

/* It must not depend on the threads: it decides which parameters become suspects. */
static size_t largest_slice(const ts_engine *engine) {
    size_t slice = 8 + 2 * (size_t)TS_LARGEST_SLICE / engine->config.chains;
    return slice < TS_LARGEST_SLICE ? slice : TS_LARGEST_SLICE;
}

static void scan_slice(ts_engine *engine) {
    size_t parameters[TS_LARGEST_SLICE] = {0}, count = 0, most = largest_slice(engine);
    if (engine->scan_slice < most) most = engine->scan_slice;
    for (; engine->scan_left && count < most; engine->scan_left--) {
        if (engine->tracked[engine->scan_next].judged) parameters[count++] = engine->scan_next;
        engine->scan_next = (engine->scan_next + 1) % engine->tracked_count;
    }
    engine->scan_slice = 4 * most;
    if (!all_hold(engine, parameters, count) || engine->halted_as)
        go_on(engine);
    else if (engine->scan_left == 0)
        decide(engine);
}

void ts_engine_work(ts_engine *engine) {
    if (engine->phase == TS_LOOKING)
        begin_look(engine);
    else if (engine->phase == TS_SCANNING)
        scan_slice(engine);
    else if (engine->phase == TS_SYNCING)
        ts_schedule_sync(engine);
}

void ts_engine_halt(ts_engine *engine, ts_status status) {
    if (!engine->halted_as && engine->phase != TS_FINISHED) engine->halted_as = status;
}

bool ts_engine_survey(ts_engine *engine) {
    ts_pushed_flush(engine);
    size_t parameters[TS_LARGEST_SLICE], count = 0, most = largest_slice(engine);
    while (engine->survey_next < engine->tracked_count && count < most)
        parameters[count++] = engine->survey_next++;
    ts_judge_parameters(engine, parameters, count);
    if (engine->survey_next < engine->tracked_count) return false;
    engine->survey_next = 0;
    engine->has_copies = find_copies(engine);
    engine->obstacle = ts_run_obstacle(engine, TS_ASYMPTOTIC);
    if (engine->phase != TS_FINISHED || !engine->halted_as) return true;
    /* Chains that were cut off where they happened to be cannot settle a run. */
    engine->unsettled_by_halt = false;
    for (size_t i = 0; i < engine->target_count; i++)
        if (ts_engine_goal(engine, i).state == TS_GOAL_OPEN) return true;
    engine->unsettled_by_halt = true;
    return true;
}
