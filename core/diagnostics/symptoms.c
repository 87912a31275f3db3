#include "core/diagnostics/symptoms.h"

#include <math.h>

#include "core/special.h"

/* A chain is stuck once it has missed this many moves, at the pace seen elsewhere. */
static const double MISSED_MOVES = 40;
/* The variance between chains, over that within, at which R-hat reaches 1.01. */
static const double NOTABLE_VARIANCE = 0.02;
static const double DISAGREEMENT_LEVEL = 1e-7;
/* Below this kurtosis no tail is examined. An exponential has 9. */
static const double LIGHT_KURTOSIS = 10;
/* A tail whose shape is this or more has no variance. */
static const double CRITICAL_SHAPE = 0.5;
enum { STILL_DRAWS = 10, TAIL_POINTS = 32, FEWEST_TAIL_DRAWS = 25, DEEPER = 5 };

static void follow_movement(const ts_view *view) {
    const ts_diagnostics *diagnostics = view->diagnostics;
    ts_scratch *scratch = view->scratch;
    size_t chains = view->intake.chains;
    for (size_t chain = 0, start = 0; chain < chains; start += scratch->lengths[chain++]) {
        ts_movement *movement = &scratch->movement[chain];
        *movement =
            view->batched ? diagnostics->movement[view->index * chains + chain] : (ts_movement){0};
        ts_movement_add(movement, scratch->draws + start, scratch->lengths[chain]);
    }
}

/* Stuck is still for at least the later half, where a rare event's long waits do not count. */
bool ts_has_stuck_chain(const ts_view *view, size_t *chain) {
    follow_movement(view);
    const ts_movement *movement = view->scratch->movement;
    double moves = 0, moving_draws = view->moments.count, longest = 0;
    size_t stillest = 0;
    for (size_t c = 0; c < view->intake.chains; c++) {
        double still = (double)movement[c].still;
        moves += (double)movement[c].moves;
        if (2 * movement[c].still < view->diagnostics->chains[c].draws) continue;
        moving_draws -= still;
        if (still > longest) stillest = c;
        longest = fmax(longest, still);
    }
    if (longest < STILL_DRAWS) return false;
    if (moves > 0 && (moves < MISSED_MOVES || longest * moves < MISSED_MOVES * moving_draws))
        return false;
    *chain = stillest;
    return true;
}

/* An analysis of variance of the chains' mean scores, with errors from within the half chains. */
bool ts_chains_disagree(ts_view *view, size_t *chain) {
    const ts_segment *halves = view->scratch->segments;
    double between = 0, farthest = -1, others = (double)view->halves / 2 - 1;
    size_t odd = 0;
    for (size_t c = 0; c < view->intake.chains; c++) {
        if (view->diagnostics->chains[c].draws < TS_DRAWS_TO_SPLIT) continue;
        ts_spread whole = ts_spread_of(halves, 2, 0);
        double distance = fabs(whole.mean - view->spread.mean);
        between += whole.count * distance * distance;
        if (distance >= farthest) odd = c;
        farthest = fmax(farthest, distance);
        halves += 2;
    }
    double ratio = between / view->spread.count / view->spread.within;
    if (others < 1 || !(ratio * (others + 1) / others > NOTABLE_VARIANCE)) return false;
    if (view->spread.within > 0) {
        double size = fmin(ts_view_effective_within(view).size, view->spread.count);
        double chance = ts_beta_cdf(1 / (1 + ratio), size / 2, others / 2);
        if (!(chance < DISAGREEMENT_LEVEL)) return false;
    }
    *chain = odd;
    return true;
}

/* Hill's (1975) estimate from the `depth` outermost draws on one side, measured from the median. */
static double tail_shape(ts_view *view, bool upper, double depth) {
    double median = ts_view_quantile(view, 0.5), end = view->moments.count + 1, sum = 0;
    double base = ts_view_value(view, upper ? end - depth - 1 : depth + 1) - median;
    if (base == 0) return 0;
    for (int point = 0; point < TAIL_POINTS; point++) {
        double rank = ceil(depth * (point + 0.5) / TAIL_POINTS);
        sum += log((ts_view_value(view, upper ? end - rank : rank) - median) / base);
    }
    return sum / TAIL_POINTS;
}

/* The shape must hold deeper in the tail too, or a small far mode would pass for a heavy tail. */
bool ts_has_heavy_tails(ts_view *view) {
    double count = view->moments.count, depth = floor(fmin(count / 10, 3 * sqrt(count)));
    if (depth < FEWEST_TAIL_DRAWS || ts_moments_kurtosis(&view->moments) < LIGHT_KURTOSIS)
        return false;
    for (int upper = 0; upper < 2; upper++) {
        if (tail_shape(view, upper, depth) > CRITICAL_SHAPE * (1 + 3 / sqrt(depth)) &&
            tail_shape(view, upper, floor(depth / DEEPER)) > CRITICAL_SHAPE)
            return true;
    }
    return false;
}
