/* Builds an engine from its configuration. The same code first runs with no memory, to measure. */
#include <math.h>

#include "core/engine/selection.h"
#include "core/engine/state.h"

typedef struct shared_bets {
    double low, high;
    const ts_bets *bets;
} shared_bets;

typedef struct builder {
    ts_config config;
    ts_census census;
    ts_arena arena;
    bool brief;        /* columns that no goal names keep only mean and sd */
    ts_engine *engine; /* NULL while measuring */
    ts_tours *tours;
    size_t slots;
    shared_bets last_bets[2]; /* of the present goal: for the two ends of a credible interval */
} builder;

static int complete_config(ts_config *config, ts_error *error) {
    if (config->chains == 0) config->chains = 1;
    if (config->confidence == 0) config->confidence = 0.95;
    if (config->min_draws == 0) config->min_draws = TS_FIRST_LOOK;
    if (config->max_draws == 0) config->max_draws = UINT64_MAX;
    if (config->threads.workers == 0 || !config->threads.run) config->threads = (ts_threads){1};
    if (config->certificate && config->certificate->steps == 0) config->certificate = NULL;
    if (!(config->confidence > 0 && config->confidence < 1))
        return ts_fail_usage(error, "the confidence must lie between 0 and 1");
    if (config->ensemble && config->regenerations)
        return ts_fail_usage(error, "the tours of chains that interact are not independent, so "
                                    "--ensemble cannot go with regenerations");
    if (config->certificate && !config->regenerations)
        return ts_fail_usage(error, "a tail certificate describes tours, but the draws have no "
                                    "regenerations: give a regen__ column or --regen");
    if (config->burn_in_distance > 0 && !config->certificate)
        return ts_fail_usage(error, "--reversible certifies a burn-in, which needs regenerations "
                                    "and a tail certificate");
    if (config->warmup_rule == TS_WARMUP_FIXED) return 0;
    config->warmup = 0;
    if (config->regenerations)
        return ts_fail_usage(error, "tours are counted from a fixed draw on, so with regenerations "
                                    "--warmup must be a number of draws");
    if (config->warmup_rule == TS_WARMUP_FRACTION &&
        !(config->warmup_fraction >= 0 && config->warmup_fraction < 1))
        return ts_fail_usage(error, "the warm-up must be below 100%% of the draws");
    return 0;
}

static ts_goal goal_at(const builder *build, size_t index) {
    ts_goal goal;
    ts_error unused; /* the census has parsed it before */
    ts_goal_parse(build->config.goals.items[index], &goal, &unused);
    return goal;
}

static bool is_named(const builder *build, size_t column) {
    for (size_t i = 0; i < build->config.goals.count; i++) {
        ts_goal goal = goal_at(build, i);
        if (ts_name_matches(goal.pattern, build->config.names.items[column])) return true;
    }
    return false;
}

static ts_diagnostics *add_diagnostics(builder *build) {
    const ts_config *config = &build->config;
    ts_diagnostics_shape shape = {
        .chains = config->chains, .parameters = build->census.tracked, .threads = config->threads};
    shape.ensemble = config->ensemble;
    if (!config->regenerations) shape.quantities = build->census.intervals - build->census.means;
    for (size_t column = 0; build->brief && column < config->names.count; column++)
        shape.brief_parameters += ts_selection_tracks(config, column) && !is_named(build, column);
    return ts_diagnostics_create(&build->arena, &shape);
}

static void track_columns(const builder *build) {
    ts_engine *engine = build->engine;
    for (size_t column = 0; column < build->config.names.count; column++) {
        if (!ts_selection_tracks(&build->config, column)) continue;
        ts_diagnostics_track(engine->diagnostics, engine->tracked_count, column,
                             build->brief && !is_named(build, column));
        engine->tracked[engine->tracked_count++] =
            (ts_tracked){.figures = {column, 0, 0, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN,
                                     NAN, NAN, NAN},
                         .ess_needed = NAN,
                         .rhat_limit = NAN};
        ts_bounded_column range = {.column = column};
        if (ts_selection_range(&build->config, column, &range.low, &range.high))
            engine->ranges[engine->range_count++] = range;
    }
}

static const ts_bounded_column *range_of(const ts_engine *engine, size_t column) {
    size_t first = 0;
    for (size_t end = engine->range_count; first < end;) {
        size_t middle = (first + end) / 2;
        if (engine->ranges[middle].column < column)
            first = middle + 1;
        else
            end = middle;
    }
    bool found = first < engine->range_count && engine->ranges[first].column == column;
    return found ? &engine->ranges[first] : NULL;
}

static ts_measure *add_measure(builder *build, int kind, const ts_quantity *quantity) {
    return ts_tours_measure(build->tours, &build->arena, build->config.chains, kind, quantity);
}

/* Bets depend on the goal and the range alone, so the parameters of a glob mostly share them. */
static const ts_bets *add_bets(builder *build, const ts_goal *goal, const ts_quantity *quantity,
                               double low, double high) {
    shared_bets *last = &build->last_bets[quantity->level > 0.5];
    if (last->low == low && last->high == high) return last->bets;
    ts_bets *bets = ts_arena_take(&build->arena, 2, sizeof *bets);
    for (int upper = 0; bets && upper < 2; upper++)
        ts_bets_choose(&bets[upper], build->config.certificate, build->engine->alpha,
                       ts_aim_for(goal, quantity, low, high, upper));
    *last = (shared_bets){low, high, bets};
    return bets;
}

/* While measuring, a parameter's values and squares are counted for each goal that could add them.
 */
static void add_tour_sums(builder *build, const ts_goal *goal, ts_target *target,
                          ts_tracked *tracked) {
    const ts_quantity *quantity = &target->quantity;
    if (!tracked->values) tracked->values = add_measure(build, TS_OF_VALUE, quantity);
    if (!tracked->squares && goal->in_sd && quantity->kind != TS_PROBABILITY)
        tracked->squares = add_measure(build, TS_OF_SQUARE, quantity);
    target->measure = tracked->values;
    if (quantity->kind == TS_PROBABILITY)
        target->measure = add_measure(build, TS_OF_EVENT, quantity);
    if (quantity->kind == TS_QUANTILE)
        target->measure = add_measure(build, TS_OF_QUANTILE, quantity);

    double low = 0, high = 1;
    bool bounded = quantity->kind != TS_MEAN ||
                   ts_selection_range(&build->config, quantity->column, &low, &high);
    target->guarantee = bounded && build->config.certificate ? TS_CERTIFIED : TS_REGENERATIVE;
    if (target->guarantee != TS_CERTIFIED) return;
    target->bets = add_bets(build, goal, quantity, low, high);
    target->interval.lower = quantity->kind == TS_QUANTILE ? -INFINITY : low;
    target->interval.upper = quantity->kind == TS_QUANTILE ? INFINITY : high;
}

static void add_interval(builder *build, const ts_goal *goal, ts_quantity quantity) {
    ts_engine *engine = build->engine;
    ts_tracked unkept = {0}, *tracked = engine ? &engine->tracked[quantity.parameter] : &unkept;
    ts_target target = {.goal = goal,
                        .guarantee = TS_ASYMPTOTIC,
                        .quantity = quantity,
                        .next = tracked->targets,
                        .interval = {NAN, NAN, NAN, NULL},
                        .half_width =
                            goal->relation == TS_WITHIN && !goal->in_sd ? goal->target : NAN};
    if (build->config.regenerations) add_tour_sums(build, goal, &target, tracked);
    if (!engine) return;
    if (quantity.kind == TS_MEAN) target.range = range_of(engine, quantity.column);
    if (target.guarantee == TS_ASYMPTOTIC) {
        tracked->judged = true;
        target.slot = build->slots;
        if (quantity.kind != TS_MEAN)
            ts_diagnostics_watch(engine->diagnostics, build->slots++, &quantity);
    }
    engine->targets[engine->target_count] = target;
    tracked->targets = &engine->targets[engine->target_count++];
}

/* The user's own `ess` or `rhat` goal replaces the guard's figure. */
static void cover(ts_tracked *tracked, const ts_goal *goal) {
    tracked->judged = true;
    if (goal->kind == TS_GOAL_ESS) tracked->ess_needed = fmin(tracked->ess_needed, goal->target);
    if (goal->kind == TS_GOAL_RHAT) tracked->rhat_limit = fmax(tracked->rhat_limit, goal->target);
}

static void add_goal(builder *build, const ts_goal *goal) {
    ts_engine *engine = build->engine;
    bool *covers = NULL;
    build->last_bets[0] = build->last_bets[1] = (shared_bets){0};
    if (goal->kind != TS_GOAL_ESTIMATE) {
        covers = ts_arena_take(&build->arena, build->census.tracked, sizeof *covers);
        if (!engine) return;
        engine->diagnostic_targets[engine->diagnostic_count++] =
            &engine->targets[engine->target_count];
        engine->targets[engine->target_count++] =
            (ts_target){.goal = goal, .guarantee = TS_ASYMPTOTIC, .covers = covers};
    }
    for (size_t column = 0, parameter = 0; column < build->config.names.count; column++) {
        if (!ts_selection_tracks(&build->config, column)) continue;
        if (ts_name_matches(goal->pattern, build->config.names.items[column])) {
            if (covers) {
                covers[parameter] = true;
                cover(&engine->tracked[parameter], goal);
            }
            for (size_t i = 0; i < goal->quantity_count; i++) {
                ts_quantity quantity = goal->quantities[i];
                quantity.parameter = parameter;
                quantity.column = column;
                add_interval(build, goal, quantity);
            }
        }
        parameter++;
    }
}

static void lay_out(builder *build) {
    const ts_config *config = &build->config;
    const ts_census *census = &build->census;
    ts_arena *arena = &build->arena;
    ts_engine *engine = build->engine = ts_arena_take(arena, 1, sizeof *engine);
    ts_goal *goals = ts_arena_take(arena, config->goals.count, sizeof *goals);
    ts_engine parts = {.config = *config};
    parts.targets =
        ts_arena_take(arena, census->intervals + census->diagnostics, sizeof(ts_target));
    parts.diagnostic_targets = ts_arena_take(arena, census->diagnostics, sizeof(ts_target *));
    parts.tracked = ts_arena_take(arena, census->tracked, sizeof *parts.tracked);
    parts.ranges = ts_arena_take(arena, census->ranged, sizeof *parts.ranges);
    parts.chains = ts_arena_take(arena, config->chains, sizeof *parts.chains);
    if (config->burn_in_distance > 0) parts.burn_in = ts_arena_take(arena, 1, sizeof(ts_burn_in));
    if (config->regenerations)
        build->tours = ts_tours_create(arena, config->chains, 3 * census->intervals, config->seed);
    parts.tours = build->tours;
    parts.pushed = ts_pushed_create(arena, config->names.count);
    parts.diagnostics = add_diagnostics(build);
    if (engine) {
        *engine = parts;
        double intervals = (double)census->intervals + (config->burn_in_distance > 0);
        engine->alpha = (1 - config->confidence) / (2 * fmax(1, intervals));
        track_columns(build);
    }
    for (size_t i = 0; i < config->goals.count; i++) {
        ts_goal goal = goal_at(build, i);
        if (engine) goals[i] = goal;
        add_goal(build, engine ? &goals[i] : &goal);
    }
}

static int measure(builder *build, const ts_config *config, ts_error *error) {
    *build = (builder){.config = *config};
    if (complete_config(&build->config, error) ||
        ts_selection_count(&build->config, &build->census, error))
        return error->code;
    size_t limit = config->max_memory ? config->max_memory : SIZE_MAX / 4;
    lay_out(build);
    if (build->arena.used <= limit) return 0;
    build->brief = true;
    build->arena.used = 0;
    lay_out(build);
    if (build->arena.used <= limit) return 0;
    return ts_fail(error,
                   "these goals on %zu columns and %zu chains need %.1f MB, past the limit of "
                   "%.1f MB: raise --max-memory, or name fewer columns in the goals or --params",
                   build->census.tracked, build->config.chains, (double)build->arena.used / 0x1p20,
                   (double)limit / 0x1p20);
}

size_t ts_engine_size(const ts_config *config, ts_error *error) {
    builder build;
    return measure(&build, config, error) ? 0 : build.arena.used;
}

ts_engine *ts_engine_init(void *memory, const ts_config *config, ts_error *error) {
    builder build;
    if (measure(&build, config, error)) return NULL;
    if (!memory) {
        (void)ts_fail_memory(error);
        return NULL;
    }
    build.arena = (ts_arena){.base = memory};
    lay_out(&build);
    ts_engine *engine = build.engine;
    if (build.config.certificate) {
        engine->certificate = *build.config.certificate;
        engine->config.certificate = &engine->certificate;
    }
    if (engine->burn_in)
        ts_burn_in_init(engine->burn_in, &engine->certificate, config->burn_in_distance,
                        engine->alpha);
    engine->health_columns = ts_health_find_columns(config->names, config->max_treedepth);
    ts_schedule_start(engine);
    return engine;
}
