/* Tours end at random, so a branch on that would be mispredicted at every other draw. */
#include "core/tours/slice.h"

#include <math.h>

typedef struct finished_tours {
    size_t count;
    int64_t starts[TS_SLICE_ROWS + 2]; /* the row of each, and then that of the open tour */
    double lengths[TS_SLICE_ROWS + 1];
} finished_tours;

/* Up to four series, one in each lane. A draw's term is the sum of the parts that the masks keep.
 */
typedef struct bundle {
    ts_series_lanes lanes;
    ts_measure *measures[TS_LANES];
    size_t columns[TS_LANES];
    ts_lanes shift, low, high, event, constant;
    ts_lane_mask value, square;
} bundle;

static void finish_tours(ts_tours *tours, const ts_slice *slice, finished_tours *finished) {
    ts_tour_chain *own = &tours->chains[slice->chain];
    int64_t *starts = finished->starts, lengths[TS_SLICE_ROWS + 1];
    size_t count = 0;
    starts[0] = -(int64_t)own->length;
    for (size_t i = 0; i <= slice->rows; i++) {
        starts[count + 1] = (int64_t)i;
        count += slice->ends[i];
    }
    own->length = (uint64_t)((int64_t)slice->rows - starts[count]);
    own->finished += count;
    for (size_t j = 0; j < count; j++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): each end is 0 or 1 */
        lengths[j] = starts[j + 1] - starts[j];
        finished->lengths[j] = (double)lengths[j];
    }
    finished->count = count;
    ts_lengths_add_all(&tours->finished, lengths, count);
    if (count) tours->abandoned_before_last = tours->abandoned_count;
}

TS_VECTORISED static void add_bundle(const bundle *four, const ts_slice *slice,
                                     const finished_tours *finished) {
    static const ts_lane_mask goes_on[] = {{-1, -1, -1, -1}, {0}};
    const size_t *columns = four->columns;
    ts_lanes sums[TS_SLICE_ROWS + 1], open = {0};
    ts_lane_mask saw_nan = {0};
    for (size_t lane = 0; lane < four->lanes.count; lane++)
        open[lane] = four->lanes.series[lane]->chains[slice->chain].open;
    ts_lanes *next = sums;
    const double *draw = slice->values;
    for (size_t i = 0; i < slice->rows; i++, draw += slice->stride) {
        ts_lanes x = {draw[columns[0]], draw[columns[1]], draw[columns[2]], draw[columns[3]]};
        ts_lanes u = x - four->shift;
        ts_lane_mask term = ((ts_lane_mask)u & four->value) |
                            ((ts_lane_mask)(u * u) & four->square) |
                            ((x >= four->low) & (x <= four->high) & (ts_lane_mask)four->event) |
                            (ts_lane_mask)four->constant;
        saw_nan |= x != x; // NOLINT(misc-redundant-expression)
        *next = open;
        next += slice->ends[i];
        open = (ts_lanes)((ts_lane_mask)open & goes_on[slice->ends[i]]) + (ts_lanes)term;
    }
    *next = open;
    open = (ts_lanes)((ts_lane_mask)open & goes_on[slice->ends[slice->rows]]);
    for (size_t lane = 0; lane < four->lanes.count; lane++) {
        four->lanes.series[lane]->chains[slice->chain].open = open[lane];
        if (four->measures[lane]) four->measures[lane]->saw_nan |= saw_nan[lane] != 0;
    }
    ts_series_add_tours(&four->lanes, slice->chain, sums, finished->lengths, finished->count);
}

static void join(bundle *four, ts_measure *measure) {
    size_t lane = four->lanes.count++;
    four->lanes.series[lane] = &measure->series;
    four->measures[lane] = measure;
    four->columns[lane] = measure->quantity.column;
    four->shift[lane] = measure->series.shift;
    four->low[lane] = measure->quantity.low;
    four->high[lane] = measure->quantity.high;
    four->event[lane] = measure->kind == TS_OF_EVENT;
    four->value[lane] = -(measure->kind == TS_OF_VALUE);
    four->square[lane] = -(measure->kind == TS_OF_SQUARE);
}

static void add_to_grid(ts_measure *measure, const ts_slice *slice,
                        const finished_tours *finished) {
    static const double forget[] = {0, INFINITY};
    double draws[TS_SLICE_ROWS], lows[TS_SLICE_ROWS + 1], highs[TS_SLICE_ROWS + 1];
    double low = INFINITY, high = -INFINITY;
    size_t tour = 0, row = 0;
    for (size_t i = 0; i < slice->rows; i++) {
        double x = slice->values[i * slice->stride + measure->quantity.column];
        if (isnan(x)) measure->saw_nan = true, x = INFINITY;
        draws[i] = x;
        tour += slice->ends[i];
        low += forget[slice->ends[i]];
        high -= forget[slice->ends[i]];
        lows[tour] = low = low < x ? low : x;
        highs[tour] = high = high > x ? high : x;
    }
    /* NOLINTBEGIN(clang-analyzer-core.CallAndMessage): `finished` counts the same rows' ends */
    for (tour = 0; tour < finished->count; row = (size_t)finished->starts[++tour]) {
        double length = finished->lengths[tour];
        if (tour > 0 && ts_grid_add_outer_tour(measure->grid, lows[tour], highs[tour], length))
            continue;
        for (; row < (size_t)finished->starts[tour + 1]; row++)
            ts_grid_add(measure->grid, slice->chain, draws[row]);
        ts_grid_finish_tour(measure->grid, slice->chain, length);
    }
    /* NOLINTEND(clang-analyzer-core.CallAndMessage) */
    for (; row < slice->rows; row++) ts_grid_add(measure->grid, slice->chain, draws[row]);
}

static void set_shifts(ts_tours *tours, const double *draw) {
    for (ts_measure *measure = tours->measures; measure < tours->measures + tours->measure_count;
         measure++)
        if (measure->kind == TS_OF_VALUE || measure->kind == TS_OF_SQUARE)
            measure->series.shift = draw[measure->quantity.column];
    tours->shifted = true;
}

void ts_slice_add(ts_tours *tours, const ts_slice *slice) {
    finished_tours finished;
    finish_tours(tours, slice, &finished);
    if (!tours->shifted) set_shifts(tours, slice->values);
    bundle four = {{.count = 1, .series = {&tours->length_series}, .as_one_draw = {1}},
                   .constant = {1}};
    for (ts_measure *measure = tours->measures; measure < tours->measures + tours->measure_count;
         measure++) {
        if (measure->grid) {
            add_to_grid(measure, slice, &finished);
            continue;
        }
        if (four.lanes.count == TS_LANES) {
            add_bundle(&four, slice, &finished);
            four = (bundle){0};
        }
        join(&four, measure);
    }
    add_bundle(&four, slice, &finished);
}
