#include "core/diagnostics/store.h"

#include <math.h>
#include <string.h>

#include "core/diagnostics/batching.h"

enum {
    MANY_CHAINS = 32,       /* beyond it, a look at the draws themselves would cost too much */
    ENOUGH_BATCHES = 16384, /* over all chains */
    FEWEST_BATCHES = 256,
    VALUES_WORTH_THREADS = 32768,
    COPIES_WORTH_A_VALUE = 8, /* storing a value costs this much less than batching it */
    TILE_COLUMNS = 64,
    TILE_ROWS = 64
};

ts_function ts_track_function(ts_track_name name) {
    static const ts_function functions[TS_TRACKS] = {
        [TS_TRACK_VALUE] = {TS_OF_VALUE},    [TS_TRACK_SCORE] = {TS_OF_SCORE},
        [TS_TRACK_Q5] = {TS_OF_UP_TO, 0.05}, [TS_TRACK_Q95] = {TS_OF_UP_TO, 0.95},
        [TS_TRACK_Q50] = {TS_OF_UP_TO, 0.5}, [TS_TRACK_FOLDED_SCORE] = {TS_OF_FOLDED_SCORE},
        [TS_TRACK_SQUARE] = {TS_OF_SQUARE}};
    return functions[name];
}

static size_t times(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

/* Sets single fields, to leave the rest of a large structure untouched. */
static void lay_out_scratch(ts_arena *arena, const ts_diagnostics *diagnostics, size_t worker) {
    ts_scratch measured, *scratch = arena->base ? &diagnostics->scratch[worker] : &measured;
    size_t chains = diagnostics->shape.chains, room = times(chains, diagnostics->exact_draws);
    if (room > UINT32_MAX) room = SIZE_MAX; /* the sorter numbers draws in 32 bits */
    scratch->lengths = ts_arena_take(arena, chains, sizeof(size_t));
    scratch->segments = ts_arena_take(arena, chains, 4 * sizeof(ts_segment));
    scratch->movement = ts_arena_take(arena, chains, sizeof(ts_movement));
    scratch->series = ts_arena_take(arena, chains, sizeof(ts_batches));
    scratch->draws = ts_arena_take(arena, room, sizeof(double));
    scratch->values = ts_arena_take(arena, room, sizeof(double));
    scratch->batches = ts_arena_take(arena, chains, TS_SLAB_BATCHES * sizeof(float));
    scratch->update.cells = ts_arena_take(arena, room, sizeof(uint16_t));
    scratch->update.past = ts_arena_take(arena, chains, sizeof(ts_cell_totals));
    scratch->counts = ts_arena_take(arena, chains, sizeof(ts_cell_counts));
    scratch->split = ts_ordered_layout(arena, room);
    scratch->sorter = ts_sorter_layout(arena, room);
    scratch->ranker = ts_ranker_layout(arena, room);
    scratch->lags = ts_autocovariance_layout(arena, 2 * chains, diagnostics->exact_draws / 2);
    if (diagnostics->shape.ensemble)
        scratch->ensemble = ts_ensemble_layout(arena, diagnostics->exact_draws / 2);
}

static void lay_out_columns(ts_arena *arena, ts_diagnostics *diagnostics) {
    const ts_diagnostics_shape *shape = &diagnostics->shape;
    size_t full = shape->parameters - shape->brief_parameters, chains = shape->chains;
    size_t pairs = times(full, chains), slot_pairs = times(shape->quantities, chains);
    diagnostics->places = ts_arena_take(arena, shape->parameters, sizeof(ts_place));
    diagnostics->full = ts_arena_take(arena, full, sizeof(size_t));
    diagnostics->first_slots = ts_arena_take(arena, full, sizeof(ts_slot *));
    diagnostics->brief = ts_arena_take(arena, shape->brief_parameters, sizeof(size_t));
    diagnostics->slots = ts_arena_take(arena, shape->quantities, sizeof(ts_slot));
    diagnostics->brief_sums =
        ts_arena_take(arena, times(shape->brief_parameters, chains), sizeof(ts_brief_sums));
    diagnostics->slabs = ts_arena_take(arena, pairs, sizeof(double[TS_SLABS][TS_SLAB_STRIDE]));
    diagnostics->digests = ts_arena_take(arena, full, sizeof(ts_digest));
    diagnostics->counts = ts_arena_take(arena, pairs, sizeof(ts_cell_counts));
    diagnostics->movement = ts_arena_take(arena, pairs, sizeof(ts_movement));
    diagnostics->series = ts_arena_take(arena, times(full * TS_TRACKS + shape->quantities, chains),
                                        sizeof(ts_batches));
    diagnostics->minor_batches =
        ts_arena_take(arena, pairs, sizeof(float[TS_MINOR_TRACKS][TS_MINOR_BATCHES]));
    diagnostics->slot_batches =
        ts_arena_take(arena, slot_pairs, diagnostics->batches * sizeof(float));
}

ts_diagnostics *ts_diagnostics_create(ts_arena *arena, const ts_diagnostics_shape *shape) {
    ts_diagnostics *result = ts_arena_take(arena, 1, sizeof *result);
    ts_diagnostics diagnostics = {.shape = *shape, .batches = TS_SLAB_BATCHES};
    diagnostics.exact_draws = (size_t)TS_SLAB_DRAWS * (shape->chains > MANY_CHAINS ? 2 : TS_SLABS);
    while (diagnostics.batches > FEWEST_BATCHES &&
           times(diagnostics.batches, shape->chains) > ENOUGH_BATCHES)
        diagnostics.batches /= 2;
    diagnostics.chains = ts_arena_take(arena, shape->chains, sizeof(ts_chain_store));
    diagnostics.scratch = ts_arena_take(arena, shape->threads.workers, sizeof(ts_scratch));
    for (size_t worker = 0; worker < shape->threads.workers; worker++)
        lay_out_scratch(arena, &diagnostics, worker);
    lay_out_columns(arena, &diagnostics);
    if (result) *result = diagnostics;
    return result;
}

void ts_diagnostics_track(ts_diagnostics *diagnostics, size_t parameter, size_t column,
                          bool brief) {
    size_t index = brief ? diagnostics->brief_count++ : diagnostics->full_count++;
    diagnostics->places[parameter] = (ts_place){index, brief};
    (brief ? diagnostics->brief : diagnostics->full)[index] = column;
}

void ts_diagnostics_watch(ts_diagnostics *diagnostics, size_t slot, const ts_quantity *quantity) {
    ts_place place = diagnostics->places[quantity->parameter];
    if (place.brief || quantity->kind == TS_MEAN) return;
    ts_function function = {quantity->kind == TS_QUANTILE ? TS_OF_SIDE : TS_OF_EVENT,
                            quantity->level, quantity->low, quantity->high};
    diagnostics->slots[slot] = (ts_slot){{function}, diagnostics->first_slots[place.index]};
    diagnostics->first_slots[place.index] = &diagnostics->slots[slot];
}

void ts_diagnostics_reset(ts_diagnostics *diagnostics) {
    memset(diagnostics->chains, 0, diagnostics->shape.chains * sizeof *diagnostics->chains);
    diagnostics->batching = false;
    diagnostics->waiting = 0;
}

void ts_store_spread(const ts_diagnostics *diagnostics, size_t count, size_t values, ts_task task,
                     void *argument) {
    const ts_threads *threads = &diagnostics->shape.threads;
    if (threads->run && threads->workers > 1 && count > 1 && values >= VALUES_WORTH_THREADS)
        threads->run(count, task, argument);
    else
        for (size_t index = 0; index < count; index++) task(argument, index, 0);
}

/* Rows that go into one slab of each column. */
typedef struct delivery {
    const ts_diagnostics *diagnostics;
    size_t chain, first; /* among the chain's unbatched draws */
    ts_block block;
} delivery;

static void store_tile(void *argument, size_t tile, size_t worker) {
    (void)worker;
    const delivery *rows = argument;
    const ts_diagnostics *diagnostics = rows->diagnostics;
    size_t first = tile * TILE_COLUMNS, count = diagnostics->full_count - first;
    if (count > TILE_COLUMNS) count = TILE_COLUMNS;
    size_t stride = rows->block.stride, step = diagnostics->shape.chains * TS_SLAB_STRIDE;
    double *slab = ts_slab(diagnostics, rows->first / TS_SLAB_DRAWS, first, rows->chain);
    for (size_t top = 0; top < rows->block.rows; top += TILE_ROWS) {
        size_t height = rows->block.rows - top < TILE_ROWS ? rows->block.rows - top : TILE_ROWS;
        double *out = slab + rows->first % TS_SLAB_DRAWS + top;
        for (size_t index = first; index < first + count; index++, out += step) {
            const double *in = rows->block.values + top * stride + diagnostics->full[index];
            for (size_t row = 0; row < height; row++) out[row] = in[row * stride];
        }
    }
}

static void add_briefly(ts_diagnostics *diagnostics, size_t chain, const ts_block *block) {
    ts_brief_sums *all = diagnostics->brief_sums + chain * diagnostics->brief_count;
    uint64_t count = diagnostics->chains[chain].draws;
    for (size_t row = 0; row < block->rows; row++) {
        const double *draw = block->values + row * block->stride;
        double weight = 1 / (double)++count;
        for (size_t index = 0; index < diagnostics->brief_count; index++) {
            ts_brief_sums *sums = &all[index];
            double x = draw[diagnostics->brief[index]];
            if (count == 1) *sums = (ts_brief_sums){.origin = x};
            if (!isfinite(x)) sums->non_finite += x;
            double step = x - sums->origin - sums->mean;
            sums->mean += step * weight;
            sums->squares += step * step * (1 - weight);
        }
    }
}

void ts_diagnostics_add(ts_diagnostics *diagnostics, size_t chain, const ts_block *block) {
    if (diagnostics->brief_count > 0) add_briefly(diagnostics, chain, block);
    /* Walkers may take each other's places, which an ensemble's errors allow for. */
    if (diagnostics->shape.chains > 1 && !diagnostics->shape.ensemble)
        ts_fingerprint_add(&diagnostics->chains[chain].fingerprint, block, diagnostics->full,
                           diagnostics->full_count);
    size_t columns = diagnostics->full_count, tiles = (columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
    for (size_t done = 0; done < block->rows;) {
        ts_batching_make_room(diagnostics, chain);
        size_t first = ts_unbatched(diagnostics, chain);
        size_t count = TS_SLAB_DRAWS - first % TS_SLAB_DRAWS;
        if (count > block->rows - done) count = block->rows - done;
        delivery rows = {diagnostics,
                         chain,
                         first,
                         {block->values + done * block->stride, count, block->stride}};
        ts_store_spread(diagnostics, tiles, columns * count / COPIES_WORTH_A_VALUE, store_tile,
                        &rows);
        diagnostics->chains[chain].draws += count;
        done += count;
    }
}

size_t ts_store_gather(const ts_diagnostics *diagnostics, size_t index, ts_scratch *scratch) {
    size_t total = 0;
    for (size_t chain = 0; chain < diagnostics->shape.chains; chain++) {
        for (size_t slab = 0, left = scratch->lengths[chain]; left > 0; slab++) {
            size_t count = left < TS_SLAB_DRAWS ? left : TS_SLAB_DRAWS;
            memcpy(scratch->draws + total, ts_slab(diagnostics, slab, index, chain),
                   count * sizeof(double));
            total += count;
            left -= count;
        }
    }
    return total;
}

size_t ts_store_gather_all(const ts_diagnostics *diagnostics, size_t index, ts_scratch *scratch) {
    for (size_t chain = 0; chain < diagnostics->shape.chains; chain++)
        scratch->lengths[chain] =
            ts_unbatched(diagnostics, chain) +
            (index < diagnostics->waiting ? diagnostics->chains[chain].leaving : 0);
    return ts_store_gather(diagnostics, index, scratch);
}
