/* The certified and regenerative goals at a look. */
#include <math.h>

#include "core/engine/state.h"

enum { FEWEST_TOURS = 200 };

static double half_width_of(const ts_target *target, const ts_tracked *tracked,
                            const ts_tour_counts *counts) {
    if (!target->goal->in_sd) return target->half_width;
    double mean = target->measure->series.sums.sum / counts->length, square = mean;
    if (target->quantity.kind != TS_PROBABILITY) {
        mean = tracked->values->series.sums.sum / counts->length;
        square = tracked->squares->series.sums.sum / counts->length;
    }
    double sd = sqrt(square - mean * mean);
    return isfinite(sd) ? target->goal->target * sd : NAN;
}

static void narrow(const ts_target *target, const ts_tour_counts *counts, ts_interval *interval) {
    const ts_bounded_column *range = target->range;
    if (target->measure->grid)
        ts_grid_certify(target->measure->grid, counts, target->bets, interval);
    else
        ts_series_certify(&target->measure->series, counts, range ? range->low : 0,
                          range ? range->high : 1, target->bets, interval);
}

static ts_interval certified_interval(const ts_target *target, const ts_tour_counts *counts) {
    ts_interval interval = target->interval;
    narrow(target, counts, &interval);
    if (interval.lower > interval.upper) {
        /* One of the ends is a miss. A settled goal keeps its interval; any other starts afresh,
           so that an empty interval is never taken for a narrow one. */
        if (target->state != TS_GOAL_OPEN) return target->interval;
        double outside = target->measure->grid ? INFINITY : 0;
        interval.lower = target->range ? target->range->low : -outside;
        interval.upper = target->range ? target->range->high : 1 + outside;
        narrow(target, counts, &interval);
    }
    if (interval.estimate < interval.lower) interval.estimate = interval.lower;
    if (interval.estimate > interval.upper) interval.estimate = interval.upper;
    return interval;
}

/* Why the tours are too few or too uneven for a central limit theorem, or NULL. */
static const char *tours_obstacle(const ts_engine *engine, const ts_tour_counts *counts) {
    const ts_tours *tours = engine->tours;
    for (size_t chain = 0; chain < tours->chain_count; chain++) {
        if (engine->chains[chain].ended) continue;
        if (!tours->chains[chain].has_regenerated) return "a chain has never regenerated";
        /* At the last look there was no room to wait, so an open tour counts as stranded. */
        if (tours->chains[chain].in_tour && !engine->last_look) return "a chain is in a long tour";
    }
    if (counts->finished < FEWEST_TOURS) return "there are fewer than 200 tours";
    double spread = counts->length_squares - counts->length * counts->length / counts->finished;
    if (sqrt(spread) > 0.1 * counts->length) return "a few long tours hold most of the draws";
    /* Unfinished tours are the long ones. Leaving them out is a bias, and this ratio is about its
       size in standard errors. */
    double stranded = tours->stranded;
    for (size_t chain = 0; chain < tours->chain_count; chain++)
        if (!engine->chains[chain].ended) stranded += (double)tours->chains[chain].length;
    return stranded > 0.5 * sqrt(counts->length_squares)
               ? "too many draws lie in tours that have not finished"
               : NULL;
}

static bool is_rare(ts_tour_sums with, const ts_tour_counts *counts) {
    ts_tour_sums without = {counts->length - with.sum, ts_sums_deviation(with, counts, 1), 0};
    return fmin(ts_sums_events(with), ts_sums_events(without)) < TS_EVENTS_NEEDED;
}

static ts_interval regenerative_interval(const ts_engine *engine, const ts_target *target,
                                         const ts_tracked *tracked, const ts_tour_counts *counts) {
    const ts_measure *measure = target->measure;
    bool sequential = target->goal->relation != TS_WITHIN;
    ts_interval interval =
        measure->grid
            ? ts_grid_regenerative(measure->grid, counts, engine->alpha, sequential)
            : ts_series_regenerative(&measure->series, counts, engine->certificate.steps > 1,
                                     engine->alpha, sequential);
    if (measure->kind == TS_OF_EVENT) {
        if (interval.lower < 0) interval.lower = 0;
        if (interval.upper > 1) interval.upper = 1;
        if (is_rare(measure->series.sums, counts))
            interval.obstacle = "too few tours have the event, or too few lack it";
    }
    if (tracked->values->series.sums.squares == 0) interval.obstacle = "it never moves";
    return interval;
}

void ts_judge_tours(ts_engine *engine) {
    ts_tour_counts counts = ts_tours_counts(engine->tours);
    ts_obstacle of_certified = ts_run_obstacle(engine, TS_CERTIFIED);
    ts_obstacle of_regenerative = ts_run_obstacle(engine, TS_REGENERATIVE);
    if (!of_regenerative.reason) of_regenerative.reason = tours_obstacle(engine, &counts);
    bool independent = !engine->has_copies;
    if (engine->burn_in && independent)
        ts_burn_in_shorten(engine->burn_in, &engine->certificate, &engine->tours->finished,
                           &counts);

    for (ts_target *target = engine->targets; target < engine->targets + engine->target_count;
         target++) {
        if (!target->measure || target->withdrawn) continue;
        const ts_tracked *tracked = &engine->tracked[target->quantity.parameter];
        ts_interval *interval = &target->interval;
        bool certified = target->guarantee == TS_CERTIFIED;
        if (!certified) {
            *interval = regenerative_interval(engine, target, tracked, &counts);
            if (of_regenerative.reason) interval->obstacle = of_regenerative.reason;
        } else if (independent) {
            *interval = certified_interval(target, &counts);
        }
        if (target->measure->grid) ts_grid_refocus(target->measure->grid, &counts, interval);
        if (certified && target->state != TS_GOAL_OPEN) continue;
        if (certified) interval->obstacle = of_certified.reason;
        target->half_width = half_width_of(target, tracked, &counts);
        target->state =
            ts_goal_judge(target->goal, interval, target->half_width, &target->progress);
        target->progress =
            fmin(target->progress, (certified ? of_certified : of_regenerative).progress);
        if (interval->obstacle) target->state = TS_GOAL_OPEN;
    }
}
