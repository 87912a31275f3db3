/* The memory of the asymptotic tier.

   Each column has five slabs for each chain. At first they hold the draws themselves. Once a chain
   outgrows them, the first slab stages new draws and the other four hold batch sums. The first
   slabs of all columns lie together, then the second, so a short run touches one dense region. */
#ifndef TS_DIAGNOSTICS_STORE_H
#define TS_DIAGNOSTICS_STORE_H

#include "core/diagnostics/autocovariance.h"
#include "core/diagnostics/batches.h"
#include "core/diagnostics/diagnostics.h"
#include "core/diagnostics/ensemble.h"
#include "core/diagnostics/fingerprint.h"
#include "core/diagnostics/function.h"
#include "core/diagnostics/ranks.h"
#include "core/diagnostics/sketch.h"

enum {
    TS_SLABS = 5,
    TS_SLAB_DRAWS = TS_SYNC_DRAWS,
    TS_SLAB_STRIDE = TS_SLAB_DRAWS + 8, /* so that columns fall in different sets of the cache */
    TS_SLAB_BATCHES = 2 * TS_SLAB_DRAWS,
    TS_MINOR_BATCHES = 320 /* for each track that has no slab */
};

/* The functions that every column tracks. The first four have a slab each. */
typedef enum {
    TS_TRACK_VALUE,
    TS_TRACK_SCORE,
    TS_TRACK_Q5,
    TS_TRACK_Q95,
    TS_TRACK_Q50,
    TS_TRACK_FOLDED_SCORE,
    TS_TRACK_SQUARE,
    TS_TRACKS
} ts_track_name;

enum { TS_MINOR_TRACKS = TS_TRACKS - (TS_SLABS - 1) };

typedef struct ts_track {
    ts_function function;
    ts_batches *chains; /* set once the draws are batched */
} ts_track;

/* What a column keeps once its draws are batched. */
typedef struct ts_digest {
    ts_moments moments;
    ts_sketch sketch;
    ts_track tracks[TS_TRACKS];
} ts_digest;

/* The track of a goal's probability or quantile. */
typedef struct ts_slot {
    ts_track track;
    struct ts_slot *next; /* of the same column */
} ts_slot;

/* Welford's sums for one chain of a brief column, of the draws less the first. */
typedef struct ts_brief_sums {
    double origin, mean, squares, non_finite;
} ts_brief_sums;

typedef struct ts_place {
    size_t index; /* among the full columns, or among the brief ones */
    bool brief;
} ts_place;

typedef struct ts_chain_store {
    uint64_t draws;
    uint64_t batched; /* how many of them have left the slabs */
    uint64_t leaving; /* how many of those left last */
    size_t copy_of;   /* as far as the batched draws go */
    ts_fingerprint fingerprint;
} ts_chain_store;

/* One worker's. Its arrays have room for the unbatched draws of one column. */
typedef struct ts_scratch {
    double *draws, *values;
    size_t *lengths;       /* of each chain's part of `draws` */
    ts_segment *segments;  /* the halves of each chain, then those of its batch means */
    ts_movement *movement; /* of each chain */
    ts_batches *series;    /* likewise */
    float *batches;
    ts_ordered split; /* the draws that lie in a half chain */
    ts_sorter sorter;
    ts_ranker ranker;
    ts_autocovariance lags;
    ts_ensemble ensemble;
    ts_sketch sketch;
    ts_cell_counts *counts;
    ts_sketch_update update;
    size_t warmup; /* the latest candidate that this worker's columns call for */
} ts_scratch;

struct ts_diagnostics {
    ts_diagnostics_shape shape;
    size_t exact_draws;          /* in a chain, before batching starts */
    size_t batches;              /* in a series that has a slab, at most */
    bool batching, was_batching; /* now, and before the latest draws left */
    size_t waiting; /* how many of the first full columns still hold the chains' `leaving` draws */

    ts_place *places;
    size_t *full, *brief;  /* their columns */
    ts_slot **first_slots; /* of each full column */
    size_t full_count, brief_count;
    ts_chain_store *chains;
    ts_slot *slots;
    ts_scratch *scratch;

    double *slabs;             /* [slab][full column][chain] */
    ts_brief_sums *brief_sums; /* [chain][brief column] */
    ts_digest *digests;        /* [full column] */
    ts_cell_counts *counts;    /* [full column][chain] */
    ts_movement *movement;     /* [full column][chain] */
    ts_batches *series;        /* [full column][track][chain], then [slot][chain] */
    float *minor_batches;      /* [full column][minor track][chain] */
    float *slot_batches;       /* [slot][chain] */
};

static inline double *ts_slab(const ts_diagnostics *diagnostics, size_t slab, size_t index,
                              size_t chain) {
    const ts_diagnostics_shape *shape = &diagnostics->shape;
    size_t columns = shape->parameters - shape->brief_parameters;
    return diagnostics->slabs + ((slab * columns + index) * shape->chains + chain) * TS_SLAB_STRIDE;
}

/* For any column but those that are waiting. */
static inline size_t ts_unbatched(const ts_diagnostics *diagnostics, size_t chain) {
    return diagnostics->chains[chain].draws - diagnostics->chains[chain].batched;
}

static inline bool ts_has_digest(const ts_diagnostics *diagnostics, size_t index) {
    return index < diagnostics->waiting ? diagnostics->was_batching : diagnostics->batching;
}

/* The function of a track, before it has seen any draw. */
ts_function ts_track_function(ts_track_name name);

/* Copies the first scratch->lengths[chain] unbatched draws of each chain to scratch->draws, one
   chain after another, and returns how many that makes. */
size_t ts_store_gather(const ts_diagnostics *diagnostics, size_t index, ts_scratch *scratch);
/* The same for all unbatched draws. */
size_t ts_store_gather_all(const ts_diagnostics *diagnostics, size_t index, ts_scratch *scratch);
/* Runs a task for each index below `count`: on the threads, if it reads enough values to pay. */
void ts_store_spread(const ts_diagnostics *diagnostics, size_t count, size_t values, ts_task task,
                     void *argument);

#endif
