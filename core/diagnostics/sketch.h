/* The running quantile summary of one column: a histogram whose edges follow the quantiles.

   Cell 2i holds the draws between edges i - 1 and i, and cell 2i + 1 those equal to edge i, so the
   values of a discrete column are counted exactly. */
#ifndef TS_DIAGNOSTICS_SKETCH_H
#define TS_DIAGNOSTICS_SKETCH_H

#include <stdbool.h>

#include "core/diagnostics/sort.h"

enum { TS_SKETCH_BINS = 512, TS_SKETCH_CELLS = 2 * TS_SKETCH_BINS, TS_SKETCH_SCORE_UNIT = 4096 };

typedef struct ts_sketch {
    double edges[TS_SKETCH_BINS];   /* infinite from `used` on */
    double counts[TS_SKETCH_CELLS]; /* fractional once a bin has been cut */
    /* The normal score of each cell's rank, and that of its distance from the median, when the
       edges were last moved. In units of 1 / TS_SKETCH_SCORE_UNIT. */
    int16_t scores[TS_SKETCH_CELLS], folded_scores[TS_SKETCH_CELLS];
    size_t used;
    double count, count_when_moved;
    double least, most;
    bool whole; /* every draw is an integer */
} ts_sketch;

/* For each cell, the count of draws in the cells before it. */
typedef struct ts_sketch_totals {
    double before[TS_SKETCH_CELLS + 1];
} ts_sketch_totals;

/* What one call of ts_sketch_add leaves behind. */
typedef struct ts_sketch_update {
    uint16_t *cells;       /* of the new draws */
    bool moved;            /* whether the edges and scores changed */
    ts_sketch_totals past; /* if so, the earlier draws in the new cells */
} ts_sketch_update;

void ts_sketch_clear(ts_sketch *sketch);
/* Takes finite draws. `least` and `most` cover the earlier ones too. */
void ts_sketch_add(ts_sketch *sketch, const double *draws, size_t count, double least, double most,
                   ts_sorter *sorter, ts_sketch_update *update);

void ts_sketch_total(const ts_sketch *sketch, ts_sketch_totals *totals);
/* An estimate of the draw with this rank, from 1. */
double ts_sketch_value(const ts_sketch *sketch, const ts_sketch_totals *totals, double rank);

typedef struct ts_standing {
    double below, up_to; /* how many draws are < x, and how many <= x */
} ts_standing;

ts_standing ts_sketch_standing(const ts_sketch *sketch, const ts_sketch_totals *totals, double x);

#endif
