/* Most edges are evenly spaced in the normal score of their rank, so that the tails are resolved as
   well as the middle. The rest halve bins in which the density changes fast, as between modes. */
#include "core/diagnostics/edges.h"

#include <string.h>

#include "core/special.h"

enum { MOST_EDGES = TS_SKETCH_BINS - 1, RANKED_EDGES = 400, MOST_ROUNDS = 32 };
/* A bin is left alone if interpolating in it costs about this share of a Monte Carlo error. */
static const double HARMLESS = 0.05;
/* Edges lie closer in a window around each of the three quantiles that every column reports. */
static const double SCORE_OF_Q95 = 1.645, WINDOW = 0.05, FINER = 5;

typedef struct placement {
    const ts_sketch *sketch;
    const ts_cell_totals *totals;
    const ts_ordered *draws;
    ts_extent extent;
    double *edges;
    size_t used;
    double reach;            /* the score of the last draw */
    double score, next_rank; /* of the next edge */
} placement;

static bool is_reported(double score) {
    return fabs(score) < WINDOW || fabs(fabs(score) - SCORE_OF_Q95) < WINDOW;
}

static void place_edge(placement *plan, double x) {
    if (plan->used == 0 || x > plan->edges[plan->used - 1]) plan->edges[plan->used++] = x;
    double step = (2 * plan->reach + 6 * WINDOW * (FINER - 1)) / RANKED_EDGES;
    plan->score += is_reported(plan->score) ? step / FINER : step;
    bool last = plan->score >= plan->reach; /* is kept for the largest draw */
    plan->next_rank = last ? INFINITY : plan->extent.count * 0.5 * erfc(-plan->score * M_SQRT1_2);
}

/* Walks up through the old edges and the new draws. Between two of them the count is linear. */
static void place_by_rank(placement *plan) {
    const ts_ordered *draws = plan->draws;
    double from = plan->extent.least, most = plan->extent.most, rank_at_from = 0;
    plan->reach = -ts_normal_quantile(0.5 / plan->extent.count);
    plan->score = -plan->reach;
    place_edge(plan, from);
    for (size_t bin = 0, taken = 0; from < most;) {
        double x = taken < draws->count ? draws->values[taken] : most;
        if (plan->sketch->edges[bin] < x) x = plan->sketch->edges[bin];
        ts_standing old = ts_sketch_standing_in(plan->sketch, plan->totals, bin, x);
        double below = old.below + (double)taken;
        while (taken < draws->count && draws->values[taken] == x) taken++;
        bin += plan->sketch->edges[bin] == x;
        while (plan->next_rank < below) {
            double share = (plan->next_rank - rank_at_from) / (below - rank_at_from);
            place_edge(plan, ts_span_point((ts_span){from, x}, share, plan->extent.whole));
        }
        rank_at_from = old.up_to + (double)taken;
        while (plan->next_rank <= rank_at_from) place_edge(plan, x);
        from = x;
    }
    place_edge(plan, most);
}

static ts_standing standing_of(const placement *plan, double x) {
    ts_standing standing = ts_sketch_standing(plan->sketch, plan->totals, x);
    standing.below += (double)ts_ordered_below(plan->draws, x);
    standing.up_to += (double)ts_ordered_below(plan->draws, nextafter(x, INFINITY));
    return standing;
}

/* For the bin below each edge: by how many draws it may be uneven, beyond chance, over the Monte
   Carlo error of a rank there. Returns the largest. */
static double measure_harm(const placement *plan, const ts_standing *at, double *harm) {
    double density[TS_SKETCH_BINS], worst = 0;
    for (size_t i = 1; i < plan->used; i++)
        density[i] = (at[i].up_to - at[i - 1].up_to) / (plan->edges[i] - plan->edges[i - 1]);
    for (size_t i = 1; i < plan->used; i++) {
        double here = density[i], inside = at[i].below - at[i - 1].up_to;
        double lower = density[i > 1 ? i - 1 : i], upper = density[i + 1 < plan->used ? i + 1 : i];
        double other = fabs(lower - here) > fabs(upper - here) ? lower : upper;
        double tail = at[i].below * (1 - at[i - 1].up_to / plan->extent.count);
        double uneven = inside * fabs(other - here) / (other + here) - sqrt(fabs(inside));
        harm[i] = uneven > 0 ? uneven / sqrt(tail) : 0;
        worst = harm[i] > worst ? harm[i] : worst;
    }
    return worst;
}

static void halve_bin(placement *plan, ts_standing *at, size_t i) {
    ts_span ends = {plan->edges[i - 1], plan->edges[i]};
    double x = ts_span_point(ends, 0.5, plan->extent.whole);
    if (x <= ends.low || x >= ends.high) return;
    memmove(plan->edges + i + 1, plan->edges + i, (plan->used - i) * sizeof *plan->edges);
    memmove(at + i + 1, at + i, (plan->used - i) * sizeof *at);
    plan->edges[i] = x;
    at[i] = standing_of(plan, x);
    plan->used++;
}

static void halve_uneven_bins(placement *plan) {
    ts_standing at[TS_SKETCH_BINS];
    double harm[TS_SKETCH_BINS];
    for (size_t i = 0; i < plan->used; i++) at[i] = standing_of(plan, plan->edges[i]);
    for (int round = 0; round < MOST_ROUNDS && plan->used < MOST_EDGES; round++) {
        double worst = measure_harm(plan, at, harm);
        if (worst < HARMLESS) return;
        for (size_t i = plan->used - 1; i > 0 && plan->used < MOST_EDGES; i--)
            if (harm[i] >= worst / 3) halve_bin(plan, at, i);
    }
}

size_t ts_edges_choose(const ts_sketch *sketch, const ts_cell_totals *totals,
                       const ts_ordered *draws, const ts_extent *extent, double *edges) {
    placement plan = {sketch, totals, draws, *extent, edges};
    place_by_rank(&plan);
    halve_uneven_bins(&plan);
    return plan.used;
}
