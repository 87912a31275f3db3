/* Cuts the chains into tours, and keeps the sums that goals and audits need. */
#ifndef TS_CORE_TOURS_H
#define TS_CORE_TOURS_H

#include <tourstop/engine.h>

#include "core/tours/grid.h"
#include "core/tours/lengths.h"

/* A function of one column, summed over tours. */
typedef struct ts_measure {
    enum { TS_OF_VALUE, TS_OF_SQUARE, TS_OF_EVENT, TS_OF_QUANTILE } kind;
    ts_quantity quantity;
    bool saw_nan;
    ts_series series; /* for the first three kinds */
    ts_grid *grid;    /* for the last */
} ts_measure;

typedef struct ts_tour_chain {
    bool in_tour, has_regenerated;
    uint64_t length;   /* of the open tour so far, or else of the wait for one */
    uint64_t finished; /* tours */
} ts_tour_chain;

typedef struct ts_tours {
    size_t chain_count, measure_count;
    uint64_t seed;
    ts_tour_chain *chains;
    ts_measure *measures;
    bool shifted;            /* the measures' shifts have been set, from the first counted draw */
    ts_series length_series; /* of the lengths themselves, as if each tour were one draw */
    ts_lengths finished;
    ts_lengths abandoned; /* tours that can never finish, at the length that they had */
    double abandoned_count, abandoned_before_last; /* the latter: before the last finished tour */
    double stranded; /* the draws of those, and of chains that ended before any tour */
} ts_tours;

/* NULL while the arena measures. */
ts_tours *ts_tours_create(ts_arena *arena, size_t chains, size_t measures, uint64_t seed);
/* Call it as often as ts_tours_create was told, also while the arena measures. */
ts_measure *ts_tours_measure(ts_tours *tours, ts_arena *arena, size_t chains, int kind,
                             const ts_quantity *quantity);

/* `first` is the index of the block's first draw, on which its coin depends. */
void ts_tours_add(ts_tours *tours, size_t chain, uint64_t first, const ts_block *block);
/* Adds rows to the open tour, and finishes it at the first row that starts a new one, which is not
   taken. Returns the rows taken. */
size_t ts_tours_finish(ts_tours *tours, size_t chain, uint64_t first, const ts_block *block);
/* The chain lost draws or, if `for_good`, ended: its open tour can never finish. */
void ts_tours_abandon(ts_tours *tours, size_t chain, bool for_good);

ts_tour_counts ts_tours_counts(const ts_tours *tours);
/* As ts_lengths_refute. */
double ts_tours_refute(const ts_tours *tours, const ts_certificate *certificate);

#endif
