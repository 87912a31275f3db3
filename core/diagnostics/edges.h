#ifndef TS_DIAGNOSTICS_EDGES_H
#define TS_DIAGNOSTICS_EDGES_H

#include "core/diagnostics/sketch.h"

/* Writes rising edges that suit a sketch's draws and some new ones together, from the least to the
   most of `extent`, which covers both. Returns how many: fewer than TS_SKETCH_BINS. */
size_t ts_edges_choose(const ts_sketch *sketch, const ts_cell_totals *totals,
                       const ts_ordered *draws, const ts_extent *extent, double *edges);

#endif
