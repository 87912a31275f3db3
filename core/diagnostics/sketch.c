#include "core/diagnostics/sketch.h"

#include <string.h>

#include "core/diagnostics/edges.h"
#include "core/diagnostics/ranks.h"
#include "core/special.h"
#include "core/vector.h"

static const double LARGEST_WHOLE = 0x1p52;

static void set_edges(ts_sketch *sketch, const double *edges, size_t used) {
    for (size_t i = 0; i < TS_SKETCH_BINS; i++) sketch->edges[i] = i < used ? edges[i] : INFINITY;
    sketch->used = used;
    ts_cells_guide(&sketch->guide, sketch->edges, used);
}

void ts_sketch_start(ts_sketch *sketch, ts_cell_counts *counts, size_t chains) {
    *sketch = (ts_sketch){.chains = chains, .counts = counts, .extent.whole = true};
    memset(counts, 0, chains * sizeof *counts);
    set_edges(sketch, NULL, 0);
}

void ts_sketch_copy(ts_sketch *copy, ts_cell_counts *counts, const ts_sketch *sketch) {
    *copy = *sketch;
    copy->counts = memcpy(counts, sketch->counts, sketch->chains * sizeof *counts);
}

TS_VECTORISED static void total(const ts_cell_counts *counts, size_t chains,
                                ts_cell_totals *totals) {
    double *after = memcpy(totals->before + 1, counts->in, sizeof counts->in), sum = 0;
    for (size_t chain = 1; chain < chains; chain++)
        for (size_t cell = 0; cell < TS_SKETCH_CELLS; cell++) after[cell] += counts[chain].in[cell];
    totals->before[0] = 0;
    /* Only one addition in four waits for the running sum. */
    for (double *at = after; at < after + TS_SKETCH_CELLS; at += TS_LANES) {
        ts_lanes x = TS_AT(at);
        x += (ts_lanes){0, x[0], x[1], x[2]};
        x += (ts_lanes){0, 0, x[0], x[1]};
        TS_AT(at) = x + sum;
        sum += x[3];
    }
}

static ts_span bin_span(const ts_sketch *sketch, size_t bin) {
    const ts_extent *extent = &sketch->extent;
    return (ts_span){bin > 0 ? sketch->edges[bin - 1] : extent->least - extent->whole,
                     bin < sketch->used ? sketch->edges[bin] : extent->most + extent->whole};
}

static double clamp_share(double share) {
    return share > 0 ? (share < 1 ? share : 1) : 0;
}

ts_standing ts_sketch_standing_in(const ts_sketch *sketch, const ts_cell_totals *totals, size_t bin,
                                  double x) {
    const double *before = totals->before + 2 * bin;
    if (x == sketch->edges[bin]) return (ts_standing){before[1], before[2]};
    if (before[1] == before[0]) return (ts_standing){before[0], before[0]};
    ts_span ends = bin_span(sketch, bin);
    double inside = before[1] - before[0], below, up_to;
    if (sketch->extent.whole) {
        below = (ceil(x) - ends.low - 1) / (ends.high - ends.low - 1);
        up_to = (floor(x) - ends.low) / (ends.high - ends.low - 1);
    } else {
        below = up_to = (x / 2 - ends.low / 2) / (ends.high / 2 - ends.low / 2);
    }
    return (ts_standing){before[0] + inside * clamp_share(below),
                         before[0] + inside * clamp_share(up_to)};
}

ts_standing ts_sketch_standing(const ts_sketch *sketch, const ts_cell_totals *totals, double x) {
    return ts_sketch_standing_in(sketch, totals, ts_bin_of(sketch->edges, x), x);
}

double ts_sketch_value(const ts_sketch *sketch, const ts_cell_totals *totals, double rank) {
    const double *before = totals->before;
    double middle = rank - 0.5;
    size_t cell = 0;
    for (size_t step = TS_SKETCH_CELLS / 2; step > 0; step /= 2)
        cell += before[cell + step] <= middle ? step : 0;
    if (cell > 2 * sketch->used) return sketch->extent.most;
    if (cell % 2) return sketch->edges[cell / 2];
    double share = (middle - before[cell]) / (before[cell + 1] - before[cell]);
    return ts_span_point(bin_span(sketch, cell / 2), clamp_share(share), sketch->extent.whole);
}

static void count_cells(ts_sketch *sketch, const size_t *lengths, const uint16_t *cells,
                        double weight) {
    for (size_t chain = 0; chain < sketch->chains; cells += lengths[chain++])
        for (size_t i = 0; i < lengths[chain]; i++) sketch->counts[chain].in[cells[i]] += weight;
}

static void take(ts_sketch *sketch, const ts_arrivals *arrivals, ts_sketch_update *update) {
    for (size_t chain = 0; update->rescored && chain < sketch->chains; chain++)
        total(&sketch->counts[chain], 1, &update->past[chain]);
    ts_cells_find(&sketch->guide, sketch->edges, arrivals->draws, arrivals->count, update->cells);
    count_cells(sketch, arrivals->lengths, update->cells, 1);
    total(sketch->counts, sketch->chains, &update->totals);
}

/* Whether some bin holds several times its share, as when a chain finds new ground. */
TS_VECTORISED static bool is_crowded(const ts_cell_totals *totals) {
    double count = totals->before[TS_SKETCH_CELLS], slack = 16 + count / 4096, most = count / 32;
    int64_t crowded = 0;
    for (size_t cell = 0; cell < TS_SKETCH_CELLS; cell += 2) {
        double below = totals->before[cell], up_to = totals->before[cell + 1];
        double excess = up_to - below - slack;
        crowded += (excess > most) | (4 * excess > up_to) | (4 * excess > count - below);
    }
    return crowded;
}

/* Shares the counts so far out among new edges. */
static void move_edges(ts_sketch *sketch, const ts_ordered *draws, const ts_extent *extent) {
    ts_cell_totals totals;
    total(sketch->counts, sketch->chains, &totals);
    double edges[TS_SKETCH_BINS];
    size_t used = ts_edges_choose(sketch, &totals, draws, extent, edges);
    for (ts_cell_counts *counts = sketch->counts; counts < sketch->counts + sketch->chains;
         counts++) {
        total(counts, 1, &totals);
        memset(counts, 0, sizeof *counts);
        double counted = 0;
        for (size_t i = 0, bin = 0; i < used; i++) {
            while (sketch->edges[bin] < edges[i]) bin++;
            ts_standing old = ts_sketch_standing_in(sketch, &totals, bin, edges[i]);
            if (i == 0) old.below = 0;
            if (i + 1 == used) old.up_to = totals.before[TS_SKETCH_CELLS];
            counts->in[2 * i] = old.below > counted ? old.below - counted : 0;
            counts->in[2 * i + 1] = old.up_to - old.below;
            counted = old.up_to;
        }
    }
    set_edges(sketch, edges, used);
    sketch->count_when_moved = extent->count;
}

/* The score of `tied` draws that come after `before` others. */
static int16_t score_of(double before, double tied, double count) {
    double share = ts_rank_share(before + (tied + 1) / 2, count);
    return (int16_t)(TS_SKETCH_SCORE_UNIT * ts_normal_quantile_roughly(share));
}

static void set_scores(ts_sketch *sketch, const ts_cell_totals *totals) {
    const double *before = totals->before;
    double count = sketch->extent.count, distances[TS_SKETCH_CELLS];
    double median = ts_sketch_value(sketch, totals, floor((count + 1) / 2)) / 2 +
                    ts_sketch_value(sketch, totals, ceil((count + 1) / 2)) / 2;
    size_t cells = 2 * sketch->used + 1;
    for (size_t cell = 0; cell < cells; cell++) {
        ts_span ends = bin_span(sketch, cell / 2);
        distances[cell] = fabs((cell % 2 ? ends.high : ends.low / 2 + ends.high / 2) - median);
        sketch->scores[cell] = score_of(before[cell], before[cell + 1] - before[cell], count);
    }
    for (size_t low = 0, high = cells; low < high;) {
        double farthest =
            distances[low] > distances[high - 1] ? distances[low] : distances[high - 1];
        size_t first = low, last = high;
        while (low < high && distances[low] >= farthest) low++;
        while (low < high && distances[high - 1] >= farthest) high--;
        double nearer = before[high] - before[low];
        int16_t score = score_of(nearer, before[last] - before[first] - nearer, count);
        for (size_t cell = first; cell < low; cell++) sketch->folded_scores[cell] = score;
        for (size_t cell = high; cell < last; cell++) sketch->folded_scores[cell] = score;
    }
}

static bool all_whole(const double *draws, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fabs(draws[i]) >= LARGEST_WHOLE || draws[i] != (double)(int64_t)draws[i]) return false;
    return true;
}

void ts_sketch_add(ts_sketch *sketch, const ts_arrivals *arrivals, bool rescore, ts_sorter *sorter,
                   ts_sketch_update *update) {
    ts_extent extent = {sketch->extent.count + (double)arrivals->count, arrivals->least,
                        arrivals->most,
                        sketch->extent.whole && all_whole(arrivals->draws, arrivals->count)};
    bool moves =
        extent.count >= 2 * sketch->count_when_moved || extent.whole != sketch->extent.whole;
    update->rescored = rescore;
    if (!moves) {
        take(sketch, arrivals, update);
        moves = arrivals->count > 0 && is_crowded(&update->totals);
        if (moves) count_cells(sketch, arrivals->lengths, update->cells, -1);
    }
    if (moves) {
        move_edges(sketch,
                   ts_sort(sorter, arrivals->draws, arrivals->count, extent.least, extent.most),
                   &extent);
        update->rescored = true;
        take(sketch, arrivals, update);
    }
    sketch->extent = extent;
    if (update->rescored) set_scores(sketch, &update->totals);
}
