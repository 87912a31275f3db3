#include <math.h>

#include "core/engine/state.h"

const char *ts_status_name(ts_status status) {
    static const char *const names[] = {"running", "met",   "suspect", "refuted",
                                        "ended",   "limit", "stopped", "failed"};
    return names[status];
}

const char *ts_goal_state_name(ts_goal_state state) {
    static const char *const names[] = {"open", "met", "refuted"};
    return names[state];
}

const char *ts_guarantee_name(ts_guarantee guarantee) {
    static const char *const names[] = {NULL, "asymptotic", "regenerative", "certified"};
    return names[guarantee];
}

ts_run_figures ts_engine_run(const ts_engine *engine) {
    bool refuted = engine->certificate_refuted || engine->regenerations_refuted;
    ts_run_figures run = {.status = engine->status,
                          .chains = engine->config.chains,
                          .goals = engine->target_count,
                          .parameters = engine->tracked_count,
                          .warmup = engine->warmup,
                          .confidence = engine->config.confidence,
                          .burn_in = engine->burn_in && !refuted ? engine->burn_in->steps : NAN,
                          .refutations = engine->refutations,
                          .refutation_count = engine->refutation_count,
                          .failure = engine->failure};
    for (size_t chain = 0; chain < run.chains; chain++) {
        run.draws += engine->chains[chain].draws;
        run.divergences += engine->chains[chain].health.divergences;
        if (engine->tours) run.tours += engine->tours->chains[chain].finished;
    }
    return run;
}

ts_chain_figures ts_engine_chain(const ts_engine *engine, size_t chain) {
    const ts_engine_chain_state *own = &engine->chains[chain];
    ts_tour_chain tours = engine->tours ? engine->tours->chains[chain] : (ts_tour_chain){0};
    return (ts_chain_figures){.draws = own->draws,
                              .tours = tours.finished,
                              .lost = own->lost,
                              .divergences = own->health.divergences,
                              .at_max_treedepth = own->health.at_max_treedepth,
                              .ebfmi = ts_health_ebfmi(&own->health),
                              .copy_of = ts_diagnostics_copy_of(engine->diagnostics, chain),
                              .ended = own->ended,
                              .died = own->died,
                              .has_regenerated = tours.has_regenerated};
}

static ts_goal_figures interval_figures(const ts_target *target) {
    const ts_goal *goal = target->goal;
    return (ts_goal_figures){
        .goal = goal->text,
        .column = target->quantity.column,
        .state = target->state,
        .guarantee = target->withdrawn ? TS_NO_GUARANTEE : target->guarantee,
        .estimate = target->interval.estimate,
        .lower = target->interval.lower,
        .upper = target->interval.upper,
        .quantile = target->quantity.kind == TS_QUANTILE ? target->quantity.level : NAN,
        .threshold = goal->relation == TS_WITHIN ? NAN : goal->target,
        .half_width = target->half_width,
        .progress = target->progress,
        .obstacle = target->interval.obstacle};
}

ts_goal_figures ts_engine_goal(const ts_engine *engine, size_t index) {
    const ts_target *target = &engine->targets[index];
    ts_goal_figures figures =
        target->covers ? ts_judge_diagnostic(engine, target) : interval_figures(target);
    const char *obstacle = figures.guarantee == TS_ASYMPTOTIC ? engine->obstacle.reason : NULL;
    if (obstacle) figures.progress = fmin(figures.progress, engine->obstacle.progress);
    if (!obstacle && engine->unsettled_by_halt && figures.guarantee != TS_CERTIFIED)
        obstacle = "the run was cut short";
    if (obstacle) {
        figures.state = TS_GOAL_OPEN;
        figures.obstacle = obstacle;
    }
    figures.progress = figures.state == TS_GOAL_OPEN ? fmin(figures.progress, 0.99) : 1;
    return figures;
}

ts_parameter ts_engine_parameter(const ts_engine *engine, size_t index) {
    return engine->tracked[index].figures;
}

double ts_engine_tour_excess(const ts_engine *engine, double x) {
    if (!engine->tours) return NAN;
    return ts_lengths_excess(&engine->tours->finished, x) / ts_tours_counts(engine->tours).finished;
}
