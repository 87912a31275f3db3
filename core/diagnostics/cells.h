/* Which cell of a histogram a draw falls in. Cell 2i holds the draws between edges i - 1 and i, and
   cell 2i + 1 those equal to edge i, so the values of a discrete column are counted exactly. */
#ifndef TS_DIAGNOSTICS_CELLS_H
#define TS_DIAGNOSTICS_CELLS_H

#include <stddef.h>
#include <stdint.h>

enum { TS_SKETCH_BINS = 512, TS_SKETCH_CELLS = 2 * TS_SKETCH_BINS, TS_GUIDE_SLOTS = 640 };

/* A draw's slot takes no search, and says nearly where its bin is. */
typedef struct ts_cell_guide {
    double centre, slope;
    uint16_t edges_before[TS_GUIDE_SLOTS]; /* in earlier slots */
} ts_cell_guide;

/* There are TS_SKETCH_BINS edges, which rise, and are infinite from `used` on: at least the last.
 */
void ts_cells_guide(ts_cell_guide *guide, const double *edges, size_t used);
/* For finite draws. */
void ts_cells_find(const ts_cell_guide *guide, const double *edges, const double *draws,
                   size_t count, uint16_t *cells);

/* How many edges are less than x. */
static inline size_t ts_bin_of(const double *edges, double x) {
    size_t bin = 0;
    for (size_t step = TS_SKETCH_BINS / 2; step > 0; step /= 2)
        bin += edges[bin + step - 1] < x ? step : 0;
    return bin;
}

#endif
