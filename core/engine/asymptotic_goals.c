/* The asymptotic goals, judged one parameter at a time. */
#include <math.h>

#include "core/engine/state.h"

static const double guard_ess = 400, guard_rhat = 1.01;

/* A discrete column may have no tail ESS. */
static double ess_of(const ts_parameter *figures) {
    return isnan(figures->ess_bulk) ? NAN : fmin(figures->ess_bulk, figures->ess_tail);
}

static double ess_progress(double ess, double needed) {
    return ess > 0 ? fmin(1, ess / needed) : 0;
}

/* R-hat's excess over 1 falls as the inverse of the draws. */
static double rhat_progress(double rhat, double limit) {
    return rhat <= limit ? 1 : rhat > limit ? (limit - 1) / (rhat - 1) : 0;
}

/* Why no asymptotic goal on this parameter can be trusted yet, or NULL. */
static const char *guard(const ts_tracked *tracked, double *progress) {
    const ts_parameter *figures = &tracked->figures;
    bool own_ess = !isnan(tracked->ess_needed), own_rhat = !isnan(tracked->rhat_limit);
    double ess_needed = own_ess ? tracked->ess_needed : guard_ess;
    double rhat_limit = own_rhat ? tracked->rhat_limit : guard_rhat;
    *progress = 0;
    if (figures->flags & TS_NON_FINITE) return "it has a value that is not a finite number";
    if (figures->flags & TS_CONSTANT) return "it never moves";
    if (figures->flags & TS_STUCK) return "it is stuck in one chain";
    if (isnan(figures->rhat) || isnan(ess_of(figures))) return "there are too few draws";
    *progress =
        fmin(ess_progress(ess_of(figures), ess_needed), rhat_progress(figures->rhat, rhat_limit));
    if (own_rhat ? figures->rhat > rhat_limit : figures->rhat >= rhat_limit)
        return own_rhat ? "its R-hat is above the goal's" : "its R-hat is 1.01 or more";
    if (ess_of(figures) < ess_needed)
        return own_ess ? "its ESS is below the goal's" : "its ESS is below 400";
    return NULL;
}

static bool diagnostic_holds(const ts_goal *goal, const ts_parameter *figures, double *progress) {
    double figure = goal->kind == TS_GOAL_ESS ? ess_of(figures) : figures->rhat;
    *progress = goal->kind == TS_GOAL_ESS ? ess_progress(figure, goal->target)
                                          : rhat_progress(figure, goal->target);
    return ts_goal_holds(goal, figure);
}

/* Judges the interval alone, without the guards. `sd` is the parameter's. */
static void measure_interval(const ts_engine *engine, ts_target *target, double sd, size_t worker) {
    const ts_goal *goal = target->goal;
    ts_interval *interval = &target->interval;
    *interval = ts_diagnostics_interval(engine->diagnostics, &target->quantity, target->slot,
                                        engine->alpha, goal->relation != TS_WITHIN, worker);
    if (target->quantity.kind == TS_PROBABILITY)
        sd = sqrt(interval->estimate * (1 - interval->estimate));
    if (goal->in_sd) target->half_width = goal->target * sd;
    target->state = ts_goal_judge(goal, interval, target->half_width, &target->progress);
}

bool ts_intervals_could_hold(const ts_engine *engine, size_t parameter, double *progress) {
    for (const ts_target *target = engine->tracked[parameter].targets; target;
         target = target->next) {
        if (target->guarantee != TS_ASYMPTOTIC) continue;
        ts_target trial = *target;
        double sd =
            target->goal->in_sd ? ts_diagnostics_sd(engine->diagnostics, parameter, 0) : NAN;
        measure_interval(engine, &trial, sd, 0);
        /* The distance from a threshold is too noisy to say how far off a goal is. */
        *progress = target->goal->relation == TS_WITHIN ? trial.progress : 1;
        if (trial.state == TS_GOAL_OPEN) return false;
    }
    return true;
}

static void judge_interval(const ts_engine *engine, ts_target *target, const ts_tracked *tracked,
                           size_t worker) {
    measure_interval(engine, target, tracked->figures.sd, worker);
    double guard_progress;
    const char *obstacle = guard(tracked, &guard_progress);
    target->progress = fmin(target->progress, guard_progress);
    if (obstacle) target->interval.obstacle = obstacle;
    if (target->interval.obstacle) target->state = TS_GOAL_OPEN;
}

static void judge_parameter(ts_engine *engine, size_t parameter, size_t worker) {
    ts_tracked *tracked = &engine->tracked[parameter];
    if (tracked->version == engine->version) return;
    tracked->version = engine->version;
    tracked->figures = ts_diagnostics_parameter(engine->diagnostics, parameter, worker);
    if (!tracked->judged && !tracked->targets) return;
    unsigned flags = tracked->figures.flags;
    bool constant = (flags & TS_CONSTANT) && !(flags & TS_NON_FINITE), blocks = false;
    tracked->holds = true;
    tracked->progress = 1;
    if (!constant && (!isnan(tracked->ess_needed) || !isnan(tracked->rhat_limit))) {
        tracked->holds = !guard(tracked, &tracked->progress);
        blocks = flags & TS_NON_FINITE;
        for (size_t i = 0; i < engine->diagnostic_count; i++) {
            const ts_target *target = engine->diagnostic_targets[i];
            double progress;
            if (!target->covers[parameter]) continue;
            tracked->holds &= diagnostic_holds(target->goal, &tracked->figures, &progress);
            tracked->progress = fmin(tracked->progress, progress);
        }
    }
    for (ts_target *target = tracked->targets; target; target = target->next) {
        if (target->guarantee != TS_CERTIFIED) blocks |= constant;
        if (target->guarantee != TS_ASYMPTOTIC || target->withdrawn) {
            blocks |= target->withdrawn && (flags & TS_NON_FINITE);
            continue;
        }
        judge_interval(engine, target, tracked, worker);
        blocks |= (flags & TS_NON_FINITE) != 0;
        tracked->holds &= target->state != TS_GOAL_OPEN;
        tracked->progress = fmin(tracked->progress, target->progress);
    }
    tracked->figures.blocks_goal = blocks;
}

typedef struct batch {
    ts_engine *engine;
    const size_t *parameters;
} batch;

static void judge_task(void *argument, size_t index, size_t worker) {
    const batch *work = argument;
    judge_parameter(work->engine, work->parameters[index], worker);
}

void ts_judge_parameters(ts_engine *engine, const size_t *parameters, size_t count) {
    enum { VALUES_WORTH_THREADS = 30000 };
    batch work = {engine, parameters};
    uint64_t draws = ts_schedule_longest(engine) - engine->warmup, stale = 0;
    for (size_t i = 0; i < count; i++)
        stale += engine->tracked[parameters[i]].version != engine->version;
    if (engine->config.threads.run && stale * engine->config.chains * draws >= VALUES_WORTH_THREADS)
        engine->config.threads.run(count, judge_task, &work);
    else
        for (size_t i = 0; i < count; i++) judge_task(&work, i, 0);
}

ts_goal_figures ts_judge_diagnostic(const ts_engine *engine, const ts_target *target) {
    const ts_goal *goal = target->goal;
    ts_goal_figures worst = {.goal = goal->text,
                             .column = SIZE_MAX,
                             .state = TS_GOAL_OPEN,
                             .guarantee = TS_ASYMPTOTIC,
                             .estimate = NAN,
                             .lower = NAN,
                             .upper = NAN,
                             .quantile = NAN,
                             .threshold = goal->target,
                             .half_width = NAN,
                             .obstacle = "nothing moves"};
    double worst_rank = INFINITY, least_progress = 1;
    for (size_t parameter = 0; parameter < engine->tracked_count; parameter++) {
        const ts_tracked *tracked = &engine->tracked[parameter];
        const ts_parameter *figures = &tracked->figures;
        if (!target->covers[parameter]) continue;
        if (worst.column == SIZE_MAX) worst.column = figures->column;
        if ((figures->flags & TS_CONSTANT) && !(figures->flags & TS_NON_FINITE)) continue;
        double progress, guard_progress;
        bool holds = diagnostic_holds(goal, figures, &progress);
        const char *obstacle = guard(tracked, &guard_progress);
        double figure = goal->kind == TS_GOAL_ESS ? ess_of(figures) : figures->rhat;
        /* Worst are those that miss the goal, then those that only a guard holds back. */
        double badness = goal->kind == TS_GOAL_ESS ? 1 / (1 + figure) : 1 - 1 / (1 + figure);
        double rank = isnan(figure) ? -1 : 2 * holds + 2 * (holds && !obstacle) - badness;
        least_progress = fmin(least_progress, fmin(progress, guard_progress));
        if (rank >= worst_rank) continue;
        worst_rank = rank;
        worst.column = figures->column;
        worst.estimate = figure;
        worst.state = holds && !obstacle ? TS_GOAL_MET : TS_GOAL_OPEN;
        worst.obstacle = holds || guard_progress == 0 ? obstacle : NULL;
    }
    worst.progress = isinf(worst_rank) ? 0 : least_progress;
    return worst;
}
