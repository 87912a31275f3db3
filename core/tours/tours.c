#include "core/tours/tours.h"

#include <endian.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/tours/slice.h"

ts_tours *ts_tours_create(ts_arena *arena, size_t chains, size_t measures, uint64_t seed) {
    ts_tours *tours = ts_arena_take(arena, 1, sizeof *tours);
    ts_tour_chain *own = ts_arena_take(arena, chains, sizeof *own);
    ts_series_chain *of_lengths = ts_arena_take(arena, chains, sizeof *of_lengths);
    ts_measure *all = ts_arena_take(arena, measures, sizeof *all);
    if (!tours) return NULL;
    tours->chain_count = chains;
    tours->seed = seed;
    tours->chains = own;
    tours->measures = all;
    tours->length_series.chains = of_lengths;
    return tours;
}

ts_measure *ts_tours_measure(ts_tours *tours, ts_arena *arena, size_t chains, int kind,
                             const ts_quantity *quantity) {
    ts_measure measure = {.kind = kind, .quantity = *quantity};
    if (kind == TS_OF_QUANTILE)
        measure.grid = ts_grid_create(arena, chains, quantity->level);
    else
        measure.series.chains = ts_arena_take(arena, chains, sizeof(ts_series_chain));
    if (!tours) return NULL;
    tours->measures[tours->measure_count] = measure;
    return &tours->measures[tours->measure_count++];
}

/* The coin depends on the draw's place alone, so a replay flips it the same way. */
static inline bool starts_tour(const ts_tours *tours, size_t chain, uint64_t first,
                               const ts_block *block, size_t row) {
    uint64_t place[2] = {htole64(chain + 1), htole64(first + row)};
    int64_t coin = (int64_t)(XXH3_64bits_withSeed(place, sizeof place, tours->seed) >> 11);
    return (double)coin * 0x1p-53 < block->regen[row * block->regen_stride];
}

/* Leaves the ends unset. */
static void cut_slice(ts_slice *slice, size_t chain, const ts_block *block, size_t row) {
    slice->chain = chain;
    slice->rows = block->rows - row < TS_SLICE_ROWS ? block->rows - row : TS_SLICE_ROWS;
    slice->stride = block->stride;
    slice->values = block->values + row * block->stride;
}

void ts_tours_add(ts_tours *tours, size_t chain, uint64_t first, const ts_block *block) {
    ts_tour_chain *own = &tours->chains[chain];
    size_t row = 0;
    for (; !own->in_tour && row < block->rows; row++, own->length++)
        if (starts_tour(tours, chain, first, block, row)) break;
    for (ts_slice slice; row < block->rows; row += slice.rows) {
        cut_slice(&slice, chain, block, row);
        for (size_t i = 0; i < slice.rows; i++)
            slice.ends[i] = starts_tour(tours, chain, first, block, row + i);
        slice.ends[slice.rows] = 0;
        if (!own->in_tour) {
            slice.ends[0] = 0;
            own->length = 0;
            own->in_tour = own->has_regenerated = true;
        }
        ts_slice_add(tours, &slice);
    }
}

size_t ts_tours_finish(ts_tours *tours, size_t chain, uint64_t first, const ts_block *block) {
    size_t row = 0;
    while (row < block->rows && tours->chains[chain].in_tour) {
        ts_slice slice = {0};
        cut_slice(&slice, chain, block, row);
        size_t taken = 0;
        while (taken < slice.rows && !starts_tour(tours, chain, first, block, row + taken)) taken++;
        slice.ends[taken] = taken < slice.rows;
        slice.rows = taken;
        ts_slice_add(tours, &slice);
        tours->chains[chain].in_tour = !slice.ends[taken];
        row += taken;
    }
    return row;
}

static void break_series(ts_series *series, size_t chain) {
    ts_series_chain *own = &series->chains[chain];
    own->open = own->last = own->last_length = 0;
}

void ts_tours_abandon(ts_tours *tours, size_t chain, bool for_good) {
    ts_tour_chain *own = &tours->chains[chain];
    if (for_good || own->in_tour) tours->stranded += (double)own->length;
    if (!own->in_tour) return;
    ts_lengths_add(&tours->abandoned, own->length);
    tours->abandoned_count++;
    own->in_tour = false;
    own->length = 0;
    break_series(&tours->length_series, chain);
    for (size_t m = 0; m < tours->measure_count; m++) {
        ts_measure *measure = &tours->measures[m];
        if (measure->grid)
            ts_grid_drop_tour(measure->grid, chain);
        else
            break_series(&measure->series, chain);
    }
}

ts_tour_counts ts_tours_counts(const ts_tours *tours) {
    ts_tour_counts counts = {.charged = tours->abandoned_count,
                             .length = tours->length_series.sums.sum,
                             .length_squares = tours->length_series.sums.squares};
    for (size_t chain = 0; chain < tours->chain_count; chain++) {
        counts.finished += (double)tours->chains[chain].finished;
        counts.charged += tours->chains[chain].in_tour;
    }
    /* One chain's tours up to its last finished one are a prefix of the sequence as they stand. */
    if (tours->chain_count == 1) counts.charged = tours->abandoned_before_last;
    return counts;
}

double ts_tours_refute(const ts_tours *tours, const ts_certificate *certificate) {
    ts_lengths unfinished = tours->abandoned;
    for (size_t chain = 0; chain < tours->chain_count; chain++)
        if (tours->chains[chain].in_tour) ts_lengths_add(&unfinished, tours->chains[chain].length);
    return ts_lengths_refute(&tours->finished, &unfinished, certificate);
}
