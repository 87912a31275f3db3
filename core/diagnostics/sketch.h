/* The running quantile summary of one column: a histogram whose edges follow the quantiles. */
#ifndef TS_DIAGNOSTICS_SKETCH_H
#define TS_DIAGNOSTICS_SKETCH_H

#include <math.h>
#include <stdbool.h>

#include "core/diagnostics/cells.h"
#include "core/diagnostics/sort.h"

enum { TS_SKETCH_SCORE_UNIT = 4096 };

/* Of one chain. They are fractional once a bin has been cut. */
typedef struct ts_cell_counts {
    double in[TS_SKETCH_CELLS];
} ts_cell_counts;

typedef struct ts_cell_totals {
    double before[TS_SKETCH_CELLS + 1];
} ts_cell_totals;

/* What is known of some draws without sorting them. */
typedef struct ts_extent {
    double count, least, most;
    bool whole; /* every one is an integer */
} ts_extent;

typedef struct ts_sketch {
    double edges[TS_SKETCH_BINS]; /* infinite from `used` on */
    ts_cell_guide guide;
    /* The normal score of each cell's rank, and that of its distance from the median, when they
       were last set. In units of 1 / TS_SKETCH_SCORE_UNIT. */
    int16_t scores[TS_SKETCH_CELLS], folded_scores[TS_SKETCH_CELLS];
    size_t used, chains;
    ts_cell_counts *counts;
    ts_extent extent;
    double count_when_moved; /* the edges */
} ts_sketch;

/* Finite draws, one chain after another. */
typedef struct ts_arrivals {
    const double *draws;
    const size_t *lengths;
    size_t count;
    double least, most; /* of these and all earlier ones */
} ts_arrivals;

/* What one call of ts_sketch_add leaves behind. */
typedef struct ts_sketch_update {
    uint16_t *cells;       /* of the arrivals */
    ts_cell_totals totals; /* of all draws */
    bool rescored;
    ts_cell_totals *past; /* if so, of each chain's earlier draws */
} ts_sketch_update;

void ts_sketch_start(ts_sketch *sketch, ts_cell_counts *counts, size_t chains);
void ts_sketch_copy(ts_sketch *copy, ts_cell_counts *counts, const ts_sketch *sketch);
/* Sets the scores again if asked to, or if the edges had to move. */
void ts_sketch_add(ts_sketch *sketch, const ts_arrivals *arrivals, bool rescore, ts_sorter *sorter,
                   ts_sketch_update *update);

/* An estimate of the draw with this rank, from 1. */
double ts_sketch_value(const ts_sketch *sketch, const ts_cell_totals *totals, double rank);

typedef struct ts_standing {
    double below, up_to; /* how many draws are < x, and how many <= x */
} ts_standing;

ts_standing ts_sketch_standing(const ts_sketch *sketch, const ts_cell_totals *totals, double x);
/* The same for an x that is known to lie above edge bin - 1, and at most at edge `bin`. */
ts_standing ts_sketch_standing_in(const ts_sketch *sketch, const ts_cell_totals *totals, size_t bin,
                                  double x);

/* Draws count as evenly spread over the numbers, or the integers, strictly between two edges. */
typedef struct ts_span {
    double low, high;
} ts_span;

static inline double ts_span_point(ts_span ends, double share, bool whole) {
    if (whole) return fmin(ends.low + 1 + floor((ends.high - ends.low - 1) * share), ends.high);
    double half = (ends.high / 2 - ends.low / 2) * share; /* the width itself may overflow */
    return fmin(ends.low + half + half, ends.high);
}

#endif
