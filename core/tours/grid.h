/* Tour sums of 1{x <= c} for many thresholds c at once, from which a quantile's interval comes.

   Each end of the interval has its own bins, the lower end's on -x, and a draw is rounded up to its
   bin's point. That is always against the claim, so points may come and go at any time; they
   gather around the quantile as the interval narrows. */
#ifndef TS_CORE_GRID_H
#define TS_CORE_GRID_H

#include "core/tours/series.h"

typedef struct ts_grid ts_grid;

/* NULL while the arena measures. */
ts_grid *ts_grid_create(ts_arena *arena, size_t chains, double level);

/* Adds a draw, which is not NaN, to the chain's open tour. */
void ts_grid_add(ts_grid *grid, size_t chain, double x);
void ts_grid_finish_tour(ts_grid *grid, size_t chain, double length);
/* Takes a whole tour by its extremes, if it is short and far from the quantile, as most are. */
bool ts_grid_add_outer_tour(ts_grid *grid, double least, double most, double length);
void ts_grid_drop_tour(ts_grid *grid, size_t chain);

/* As ts_series_regenerative and ts_series_certify. */
ts_interval ts_grid_regenerative(const ts_grid *grid, const ts_tour_counts *counts, double alpha,
                                 bool sequential);
void ts_grid_certify(const ts_grid *grid, const ts_tour_counts *counts, const ts_bets bets[2],
                     ts_interval *interval);
/* Makes room for new points near the interval's ends. Call it after each look. */
void ts_grid_refocus(ts_grid *grid, const ts_tour_counts *counts, const ts_interval *interval);

#endif
