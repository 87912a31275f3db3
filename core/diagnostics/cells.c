#include "core/diagnostics/cells.h"

#include <math.h>
#include <string.h>

#include "core/least.h"
#include "core/vector.h"

enum { SEARCHES_AT_ONCE = 8, DRAWS_AT_ONCE = 512, OCTAVE_BITS = 7, FLOAT_FRACTION_BITS = 23 };

static inline int32_t bits_of(float x) {
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Never falls as x rises. Slots widen away from the centre, as the gaps between floats do. */
static inline int32_t slot_of(double centre, double slope, double x) {
    float distance = (float)((x - centre) * slope);
    int32_t away =
        (bits_of(fabsf(distance) + 1) - bits_of(1)) >> (FLOAT_FRACTION_BITS - OCTAVE_BITS);
    if (away >= TS_GUIDE_SLOTS / 2) away = TS_GUIDE_SLOTS / 2 - 1;
    return TS_GUIDE_SLOTS / 2 + (bits_of(distance) < 0 ? -away : away);
}

void ts_cells_guide(ts_cell_guide *guide, const double *edges, size_t used) {
    /* The middle quarter of the edges spans about two standard deviations. */
    double slope = 2 / (edges[used * 5 / 8] - edges[used * 3 / 8]);
    guide->centre = used ? edges[used / 2] : 0;
    guide->slope = isnormal(slope) ? slope : 1;
    for (size_t edge = 0, slot = 0; edge <= used; edge++) {
        size_t own = (size_t)slot_of(guide->centre, guide->slope, edges[edge]);
        while (slot <= own) guide->edges_before[slot++] = (uint16_t)edge;
    }
}

TS_VECTORISED static void find_slots(double centre, double slope, const double *draws, size_t count,
                                     int32_t *slots) {
    for (size_t i = 0; i < count; i++) slots[i] = slot_of(centre, slope, draws[i]);
}

/* Several searches run side by side, because each is one long chain of dependent loads. */
static void search(const double *edges, const double *draws, const uint16_t *places,
                   uint16_t *cells) {
    size_t bins[SEARCHES_AT_ONCE] = {0};
    double x[SEARCHES_AT_ONCE];
    for (size_t k = 0; k < SEARCHES_AT_ONCE; k++) x[k] = draws[places[k]];
#pragma GCC unroll 9
    for (size_t step = TS_SKETCH_BINS / 2; step > 0; step /= 2) {
#pragma GCC unroll 8
        for (size_t k = 0; k < SEARCHES_AT_ONCE; k++) {
            size_t further = bins[k] + step;
            bins[k] = edges[further - 1] < x[k] ? further : bins[k];
        }
    }
    for (size_t k = 0; k < SEARCHES_AT_ONCE; k++)
        cells[places[k]] = (uint16_t)(2 * bins[k] + (edges[bins[k]] <= x[k]));
}

/* Most draws lie below the first or second edge from their slot's start. The rest are searched. */
static void find_some(const ts_cell_guide *guide, const double *edges, const double *draws,
                      size_t count, uint16_t *cells) {
    int32_t slots[DRAWS_AT_ONCE];
    uint16_t unsettled[DRAWS_AT_ONCE + SEARCHES_AT_ONCE];
    uint64_t beyond[DRAWS_AT_ONCE / 64]; /* as bits: a list that grew here would stall the loads */
    find_slots(guide->centre, guide->slope, draws, count, slots);
    for (size_t start = 0; start < count; start += 64) {
        uint64_t bits = 0;
        for (size_t i = ts_least(start + 64, count); i-- > start;) {
            double x = draws[i];
            size_t bin = guide->edges_before[slots[i]];
            bin += edges[bin] < x;
            cells[i] = (uint16_t)(2 * bin + (edges[bin] <= x));
            bits = 2 * bits + (edges[bin] < x);
        }
        beyond[start / 64] = bits;
    }
    size_t left = 0;
    for (size_t start = 0; start < count; start += 64)
        for (uint64_t bits = beyond[start / 64]; bits; bits &= bits - 1)
            unsettled[left++] = (uint16_t)(start + (size_t)__builtin_ctzll(bits));
    memset(unsettled + left, 0, SEARCHES_AT_ONCE * sizeof *unsettled);
    for (size_t i = 0; i < left; i += SEARCHES_AT_ONCE) search(edges, draws, unsettled + i, cells);
}

void ts_cells_find(const ts_cell_guide *guide, const double *edges, const double *draws,
                   size_t count, uint16_t *cells) {
    for (size_t i = 0; i < count; i += DRAWS_AT_ONCE)
        find_some(guide, edges, draws + i, ts_least(count - i, DRAWS_AT_ONCE), cells + i);
}
