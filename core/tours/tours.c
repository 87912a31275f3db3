#include "core/tours/tours.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SLICE = 256 };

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

/* Rows of one chain that all lie within tours. */
typedef struct slice {
    size_t chain, rows, stride;
    const double *values;
    const uint8_t
        *ends; /* 1 where a tour ended just before that row; has one entry past the rows */
    const double *lengths;
    size_t tour_count;
} slice;

static void evaluate(ts_measure *measure, const slice *part, double *terms) {
    const double *x = part->values + measure->quantity.column;
    double shift = measure->series.shift;
    bool saw_nan = false;
    for (size_t i = 0; i < part->rows; i++) {
        terms[i] = x[i * part->stride];
        saw_nan |= isnan(terms[i]);
    }
    measure->saw_nan |= saw_nan;
    if (measure->kind == TS_OF_VALUE)
        for (size_t i = 0; i < part->rows; i++) terms[i] -= shift;
    if (measure->kind == TS_OF_SQUARE)
        for (size_t i = 0; i < part->rows; i++) terms[i] = (terms[i] - shift) * (terms[i] - shift);
    if (measure->kind == TS_OF_EVENT)
        for (size_t i = 0; i < part->rows; i++)
            terms[i] = ts_quantity_happens(&measure->quantity, terms[i]);
}

static void add_to_grid(ts_grid *grid, const slice *part, const double *terms) {
    const double *length = part->lengths;
    for (size_t i = 0; i <= part->rows; i++) {
        if (part->ends[i]) ts_grid_finish_tour(grid, part->chain, *length++);
        if (i < part->rows) ts_grid_add(grid, part->chain, isnan(terms[i]) ? INFINITY : terms[i]);
    }
}

/* Tours end at random, so a branch here would be mispredicted at every other draw. */
static inline double zero_if(double value, uint8_t condition) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits &= (uint64_t)condition - 1;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

static void add_to_series(ts_series *series, const slice *part, const double *terms) {
    double sums[SLICE + 1], open = series->chains[part->chain].open;
    size_t count = 0;
    for (size_t i = 0; i < part->rows; i++) {
        sums[count] = open;
        count += part->ends[i];
        open = zero_if(open, part->ends[i]) + terms[i];
    }
    sums[count] = open;
    series->chains[part->chain].open = zero_if(open, part->ends[part->rows]);
    ts_series_add_tours(series, part->chain, sums, part->lengths, part->tour_count);
}

static void set_shifts(ts_tours *tours, const double *draw) {
    for (ts_measure *measure = tours->measures; measure < tours->measures + tours->measure_count;
         measure++)
        if (measure->kind == TS_OF_VALUE || measure->kind == TS_OF_SQUARE)
            measure->series.shift = draw[measure->quantity.column];
    tours->shifted = true;
}

static void add_slice(ts_tours *tours, slice part) {
    ts_tour_chain *own = &tours->chains[part.chain];
    uint64_t whole[SLICE + 1], length = own->length;
    double lengths[SLICE + 1], terms[SLICE + 1];
    for (size_t i = 0; i <= part.rows; i++) {
        whole[part.tour_count] = length;
        part.tour_count += part.ends[i];
        length = (length & ((uint64_t)part.ends[i] - 1)) + (i < part.rows);
    }
    own->length = length;
    own->finished += part.tour_count;
    for (size_t j = 0; j < part.tour_count; j++) {
        ts_lengths_add(&tours->finished, whole[j]);
        lengths[j] = (double)(int64_t)whole[j];
        terms[j] = 1;
    }
    part.lengths = lengths;
    ts_series_add_tours(&tours->length_series, part.chain, lengths, terms, part.tour_count);
    if (part.tour_count) tours->abandoned_before_last = tours->abandoned_count;
    if (!tours->shifted) set_shifts(tours, part.values);
    for (size_t m = 0; m < tours->measure_count; m++) {
        ts_measure *measure = &tours->measures[m];
        evaluate(measure, &part, terms);
        if (measure->grid)
            add_to_grid(measure->grid, &part, terms);
        else
            add_to_series(&measure->series, &part, terms);
    }
}

static slice slice_at(size_t chain, const ts_block *block, size_t row, const uint8_t *ends) {
    return (slice){.chain = chain,
                   .rows = block->rows - row < SLICE ? block->rows - row : SLICE,
                   .stride = block->stride,
                   .values = block->values + row * block->stride,
                   .ends = ends};
}

void ts_tours_add(ts_tours *tours, size_t chain, uint64_t first, const ts_block *block) {
    ts_tour_chain *own = &tours->chains[chain];
    size_t row = 0;
    for (; !own->in_tour && row < block->rows; row++, own->length++)
        if (starts_tour(tours, chain, first, block, row)) break;
    while (row < block->rows) {
        uint8_t ends[SLICE + 1];
        slice part = slice_at(chain, block, row, ends);
        for (size_t i = 0; i < part.rows; i++)
            ends[i] = starts_tour(tours, chain, first, block, row + i);
        ends[part.rows] = 0;
        if (!own->in_tour) {
            ends[0] = 0;
            own->length = 0;
            own->in_tour = own->has_regenerated = true;
        }
        add_slice(tours, part);
        row += part.rows;
    }
}

size_t ts_tours_finish(ts_tours *tours, size_t chain, uint64_t first, const ts_block *block) {
    size_t row = 0;
    while (row < block->rows && tours->chains[chain].in_tour) {
        uint8_t ends[SLICE + 1] = {0};
        slice part = slice_at(chain, block, row, ends);
        size_t taken = 0;
        while (taken < part.rows && !starts_tour(tours, chain, first, block, row + taken)) taken++;
        ends[taken] = taken < part.rows;
        part.rows = taken;
        add_slice(tours, part);
        tours->chains[chain].in_tour = !ends[taken];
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
