#include "core/diagnostics/sketch.h"

#include <math.h>
#include <string.h>

#include "core/diagnostics/ranks.h"
#include "core/special.h"

enum { MOST_EDGES = TS_SKETCH_BINS - 1, SEARCHES_AT_ONCE = 8 };
static const double LARGEST_WHOLE = 0x1p52;

void ts_sketch_clear(ts_sketch *sketch) {
    memset(sketch, 0, sizeof *sketch);
    for (size_t i = 0; i < TS_SKETCH_BINS; i++) sketch->edges[i] = INFINITY;
    sketch->whole = true;
}

void ts_sketch_total(const ts_sketch *sketch, ts_sketch_totals *totals) {
    totals->before[0] = 0;
    for (size_t cell = 0; cell < TS_SKETCH_CELLS; cell++)
        totals->before[cell + 1] = totals->before[cell] + sketch->counts[cell];
}

/* The draws inside a bin count as evenly spread over the numbers, or the integers, strictly between
   its ends. */
typedef struct span {
    double low, high;
} span;

static span bin_span(const ts_sketch *sketch, size_t bin) {
    return (span){bin > 0 ? sketch->edges[bin - 1] : sketch->least - sketch->whole,
                  bin < sketch->used ? sketch->edges[bin] : sketch->most + sketch->whole};
}

static double point_in(span ends, double share, bool whole) {
    if (whole) return fmin(ends.low + 1 + floor((ends.high - ends.low - 1) * share), ends.high);
    double half = (ends.high / 2 - ends.low / 2) * share; /* the width itself may overflow */
    return fmin(ends.low + half + half, ends.high);
}

static double clamp_share(double share) {
    return share > 0 ? (share < 1 ? share : 1) : 0;
}

/* For an x in the given bin. */
static ts_standing standing_in(const ts_sketch *sketch, const ts_sketch_totals *totals, size_t bin,
                               double x) {
    const double *before = totals->before + 2 * bin;
    if (x == sketch->edges[bin]) return (ts_standing){before[1], before[2]};
    span ends = bin_span(sketch, bin);
    double inside = before[1] - before[0], below, up_to;
    if (sketch->whole) {
        below = (ceil(x) - ends.low - 1) / (ends.high - ends.low - 1);
        up_to = (floor(x) - ends.low) / (ends.high - ends.low - 1);
    } else {
        below = up_to = (x / 2 - ends.low / 2) / (ends.high / 2 - ends.low / 2);
    }
    return (ts_standing){before[0] + inside * clamp_share(below),
                         before[0] + inside * clamp_share(up_to)};
}

static size_t bin_of(const double *edges, double x) {
    size_t bin = 0;
    for (size_t step = TS_SKETCH_BINS / 2; step > 0; step /= 2)
        bin += edges[bin + step - 1] < x ? step : 0;
    return bin;
}

ts_standing ts_sketch_standing(const ts_sketch *sketch, const ts_sketch_totals *totals, double x) {
    return standing_in(sketch, totals, bin_of(sketch->edges, x), x);
}

double ts_sketch_value(const ts_sketch *sketch, const ts_sketch_totals *totals, double rank) {
    double middle = rank - 0.5;
    size_t cell = 0;
    for (size_t step = TS_SKETCH_CELLS / 2; step > 0; step /= 2)
        cell += totals->before[cell + step] <= middle ? step : 0;
    if (cell > 2 * sketch->used) return sketch->most;
    if (cell % 2) return sketch->edges[cell / 2];
    double share = (middle - totals->before[cell]) / sketch->counts[cell];
    return point_in(bin_span(sketch, cell / 2), clamp_share(share), sketch->whole);
}

/* Several searches run side by side, because each is one long chain of dependent loads. */
static void find_cells(const double *edges, const double *draws, size_t count, uint16_t *cells) {
    size_t i = 0;
    for (; i + SEARCHES_AT_ONCE <= count; i += SEARCHES_AT_ONCE) {
        size_t bins[SEARCHES_AT_ONCE] = {0};
#pragma GCC unroll 9
        for (size_t step = TS_SKETCH_BINS / 2; step > 0; step /= 2) {
#pragma GCC unroll 8
            for (size_t k = 0; k < SEARCHES_AT_ONCE; k++)
                bins[k] += step * (edges[bins[k] + step - 1] < draws[i + k]);
        }
        for (size_t k = 0; k < SEARCHES_AT_ONCE; k++)
            cells[i + k] = (uint16_t)(2 * bins[k] + (edges[bins[k]] <= draws[i + k]));
    }
    for (; i < count; i++) {
        size_t bin = bin_of(edges, draws[i]);
        cells[i] = (uint16_t)(2 * bin + (edges[bin] <= draws[i]));
    }
}

static void count_draws(ts_sketch *sketch, const double *draws, size_t count, uint16_t *cells) {
    find_cells(sketch->edges, draws, count, cells);
    for (size_t i = 0; i < count; i++) sketch->counts[cells[i]]++;
}

/* Whether some bin holds several times its share, as when a chain finds new ground. */
static bool is_crowded(const ts_sketch *sketch, double count) {
    double below = 0, slack = 16 + count / 4096, most = count / 40;
    for (size_t cell = 0; cell < TS_SKETCH_CELLS; cell += 2) {
        double inside = sketch->counts[cell], excess = inside - slack;
        if (excess > most || 4 * excess > below + inside || 4 * excess > count - below) return true;
        below += inside + sketch->counts[cell + 1];
    }
    return false;
}

/* New edges in the making. Their ranks are evenly spaced in the normal score, so that the tails
   are resolved as well as the middle. */
typedef struct placement {
    double edges[TS_SKETCH_BINS];
    size_t used, passed;
    double count, reach; /* of draws, and the score of the last */
    double next_rank;
} placement;

static void place_edge(placement *plan, double x) {
    if (plan->used == 0 || x > plan->edges[plan->used - 1]) plan->edges[plan->used++] = x;
    plan->passed++;
    double score = plan->reach * (2.0 * (double)plan->passed / (MOST_EDGES - 1) - 1);
    bool last = plan->passed >= MOST_EDGES - 1; /* is kept for the largest draw */
    plan->next_rank = last ? INFINITY : plan->count * 0.5 * erfc(-score * M_SQRT1_2);
}

/* Walks up through the old edges and the new draws. Between two of them the count is linear. */
static void place_edges(placement *plan, const ts_sketch *sketch, const ts_sketch_totals *totals,
                        const ts_ordered *draws, double least, double most, bool whole) {
    double from = least, rank_at_from = 0;
    place_edge(plan, least);
    for (size_t bin = 0, taken = 0; from < most;) {
        double x = taken < draws->count ? draws->values[taken] : most;
        if (sketch->edges[bin] < x) x = sketch->edges[bin];
        ts_standing old = standing_in(sketch, totals, bin, x);
        double below = old.below + (double)taken;
        while (taken < draws->count && draws->values[taken] == x) taken++;
        bin += sketch->edges[bin] == x;
        while (plan->next_rank < below) {
            double share = (plan->next_rank - rank_at_from) / (below - rank_at_from);
            place_edge(plan, point_in((span){from, x}, share, whole));
        }
        rank_at_from = old.up_to + (double)taken;
        while (plan->next_rank <= rank_at_from) place_edge(plan, x);
        from = x;
    }
    place_edge(plan, most);
}

/* Shares the counts so far out among new edges, which suit them and the new draws together. */
static void move_edges(ts_sketch *sketch, const ts_ordered *draws, double least, double most,
                       bool whole) {
    ts_sketch_totals totals;
    ts_sketch_total(sketch, &totals);
    placement plan = {.count = sketch->count + (double)draws->count};
    plan.reach = -ts_normal_quantile(0.5 / plan.count);
    place_edges(&plan, sketch, &totals, draws, least, most, whole);

    memset(sketch->counts, 0, sizeof sketch->counts);
    double counted = 0;
    for (size_t i = 0; i < plan.used; i++) {
        ts_standing old = ts_sketch_standing(sketch, &totals, plan.edges[i]);
        if (i == 0) old.below = 0;
        if (i + 1 == plan.used) old.up_to = sketch->count;
        sketch->counts[2 * i] = fmax(old.below - counted, 0);
        sketch->counts[2 * i + 1] = old.up_to - old.below;
        counted = old.up_to;
    }
    for (size_t i = 0; i < TS_SKETCH_BINS; i++)
        sketch->edges[i] = i < plan.used ? plan.edges[i] : INFINITY;
    sketch->used = plan.used;
    sketch->count_when_moved = plan.count;
}

/* The score of `tied` draws that come after `before` others. */
static int16_t score_of(double before, double tied, double count) {
    double share = ts_rank_share(before + (tied + 1) / 2, count);
    return (int16_t)lrint(TS_SKETCH_SCORE_UNIT * ts_normal_quantile_roughly(share));
}

static double cell_distance(const ts_sketch *sketch, size_t cell, double centre) {
    span ends = bin_span(sketch, cell / 2);
    return fabs((cell % 2 ? ends.high : ends.low / 2 + ends.high / 2) - centre);
}

static void set_scores(ts_sketch *sketch) {
    ts_sketch_totals totals;
    ts_sketch_total(sketch, &totals);
    size_t cells = 2 * sketch->used + 1;
    for (size_t cell = 0; cell < cells; cell++)
        sketch->scores[cell] = score_of(totals.before[cell], sketch->counts[cell], sketch->count);

    double median = ts_sketch_value(sketch, &totals, floor((sketch->count + 1) / 2)) / 2 +
                    ts_sketch_value(sketch, &totals, ceil((sketch->count + 1) / 2)) / 2;
    for (size_t low = 0, high = cells; low < high;) {
        double farthest =
            fmax(cell_distance(sketch, low, median), cell_distance(sketch, high - 1, median));
        size_t first = low, last = high;
        while (low < high && cell_distance(sketch, low, median) >= farthest) low++;
        while (low < high && cell_distance(sketch, high - 1, median) >= farthest) high--;
        double nearer = totals.before[high] - totals.before[low];
        double tied = totals.before[last] - totals.before[first] - nearer;
        int16_t score = score_of(nearer, tied, sketch->count);
        for (size_t cell = first; cell < low; cell++) sketch->folded_scores[cell] = score;
        for (size_t cell = high; cell < last; cell++) sketch->folded_scores[cell] = score;
    }
}

static bool all_whole(const double *draws, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fabs(draws[i]) >= LARGEST_WHOLE || draws[i] != (double)(int64_t)draws[i]) return false;
    return true;
}

void ts_sketch_add(ts_sketch *sketch, const double *draws, size_t count, double least, double most,
                   ts_sorter *sorter, ts_sketch_update *update) {
    update->moved = false;
    if (count == 0) return;
    double total = sketch->count + (double)count;
    bool whole = sketch->whole && all_whole(draws, count);
    update->moved = total >= 2 * sketch->count_when_moved || whole != sketch->whole;
    if (!update->moved) {
        count_draws(sketch, draws, count, update->cells);
        update->moved = is_crowded(sketch, total);
        for (size_t i = 0; update->moved && i < count; i++) sketch->counts[update->cells[i]]--;
    }
    if (update->moved) {
        move_edges(sketch, ts_sort(sorter, draws, count, least, most), least, most, whole);
        ts_sketch_total(sketch, &update->past);
        count_draws(sketch, draws, count, update->cells);
    }
    sketch->count = total;
    sketch->least = least;
    sketch->most = most;
    sketch->whole = whole;
    if (update->moved) set_scores(sketch);
}
