#include "tests/support/diagnosed.h"

#include <stdlib.h>

#include "core/least.h"

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) abort();
    return memory;
}

draws draws_new(size_t chains, size_t length, size_t columns) {
    return (draws){chains, length, columns, zeroed(chains * length * columns, sizeof(double))};
}

double *draws_at(const draws *all, size_t chain, size_t draw, size_t column) {
    return all->values + (chain * all->length + draw) * all->columns + column;
}

draws draws_autoregressive(size_t chains, size_t length, size_t columns, double rho,
                           uint64_t seed) {
    draws all = draws_new(chains, length, columns);
    rng random = rng_seeded(seed, 0);
    double step = sqrt(1 - rho * rho);
    for (size_t i = 0; i < chains * length * columns; i++) {
        bool first = i % (length * columns) < columns;
        double noise = rng_normal(&random);
        all.values[i] = first ? noise : rho * all.values[i - columns] + step * noise;
    }
    return all;
}

diagnosed diagnosed_new(ts_diagnostics_shape shape, const ts_quantity *quantities) {
    if (shape.threads.workers == 0) shape.threads.workers = 1;
    ts_arena arena = {0};
    ts_diagnostics_create(&arena, &shape);
    arena = (ts_arena){zeroed(arena.used, 1), 0};
    diagnosed tier = {arena.base, ts_diagnostics_create(&arena, &shape)};
    for (size_t j = 0; j < shape.parameters; j++)
        ts_diagnostics_track(tier.diagnostics, j, j,
                             j + shape.brief_parameters >= shape.parameters);
    for (size_t slot = 0; slot < shape.quantities; slot++)
        ts_diagnostics_watch(tier.diagnostics, slot, &quantities[slot]);
    return tier;
}

void diagnosed_feed(diagnosed *tier, const draws *all, const size_t *lengths, size_t block) {
    for (size_t first = 0; first < all->length; first += TS_SYNC_DRAWS) {
        for (size_t chain = 0; chain < all->chains; chain++) {
            size_t end = ts_least(first + TS_SYNC_DRAWS, lengths ? lengths[chain] : all->length);
            for (size_t i = first; i < end; i += block) {
                ts_block rows = {draws_at(all, chain, i, 0), ts_least(block, end - i),
                                 all->columns};
                ts_diagnostics_add(tier->diagnostics, chain, &rows);
            }
        }
        bool left = first + TS_SYNC_DRAWS <= all->length && ts_diagnostics_sync(tier->diagnostics);
        while (left) left = ts_diagnostics_work(tier->diagnostics);
    }
}

diagnosed diagnosed_of(const draws *all, const ts_quantity *quantities, size_t count) {
    diagnosed tier =
        diagnosed_new((ts_diagnostics_shape){all->chains, all->columns, 0, count}, quantities);
    diagnosed_feed(&tier, all, NULL, TS_SYNC_DRAWS);
    return tier;
}

ts_parameter diagnosed_figures(const draws *all, size_t column) {
    diagnosed tier = diagnosed_of(all, NULL, 0);
    ts_parameter figures = ts_diagnostics_parameter(tier.diagnostics, column, 0);
    free(tier.memory);
    return figures;
}
