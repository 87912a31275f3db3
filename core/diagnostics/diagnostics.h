/* The asymptotic tier: what can be said from draws alone, in constant memory. */
#ifndef TS_CORE_DIAGNOSTICS_H
#define TS_CORE_DIAGNOSTICS_H

#include <tourstop/engine.h>

#include "core/arena.h"
#include "core/quantity.h"

/* The engine calls ts_diagnostics_sync at every multiple of this many draws past warm-up. */
enum { TS_SYNC_DRAWS = 1024 };

typedef struct ts_diagnostics ts_diagnostics;

typedef struct ts_diagnostics_shape {
    size_t chains;
    size_t parameters, brief_parameters; /* how many are tracked, and how many of those briefly */
    size_t quantities;                   /* how many probabilities and quantiles goals ask for */
    ts_threads threads;                  /* workers is at least 1; run may be NULL */
    bool ensemble;                       /* the chains interact */
} ts_diagnostics_shape;

/* NULL while the arena measures. Then declare each parameter and quantity, in order, once. */
ts_diagnostics *ts_diagnostics_create(ts_arena *arena, const ts_diagnostics_shape *shape);
void ts_diagnostics_track(ts_diagnostics *diagnostics, size_t parameter, size_t column, bool brief);
void ts_diagnostics_watch(ts_diagnostics *diagnostics, size_t slot, const ts_quantity *quantity);

/* Forgets every draw, because the warm-up has moved. */
void ts_diagnostics_reset(ts_diagnostics *diagnostics);
/* Figures depend neither on how draws are cut into blocks nor, between two syncs, on the order of
   the chains. A chain may run ahead of a sync or fall short of it, by any number of draws. */
void ts_diagnostics_add(ts_diagnostics *diagnostics, size_t chain, const ts_block *block);
/* Returns true if it has left work, which a wide run does in slices: call ts_diagnostics_work until
   that returns false. Meanwhile figures may be shown, but not decided on. */
bool ts_diagnostics_sync(ts_diagnostics *diagnostics);
bool ts_diagnostics_work(ts_diagnostics *diagnostics);

/* The queries change nothing but the worker's scratch space, so workers may run them at once. */

ts_parameter ts_diagnostics_parameter(const ts_diagnostics *diagnostics, size_t parameter,
                                      size_t worker);

/* The same sd, at a small part of the cost. */
double ts_diagnostics_sd(const ts_diagnostics *diagnostics, size_t parameter, size_t worker);

/* An interval that misses on each side with chance alpha: at a stop on its width, or, if
   `sequential`, at any look. `slot` is unused for a mean. */
ts_interval ts_diagnostics_interval(const ts_diagnostics *diagnostics, const ts_quantity *quantity,
                                    size_t slot, double alpha, bool sequential, size_t worker);

/* All zero before the first call. */
typedef struct ts_warmup_search {
    size_t examined; /* columns */
    size_t choice;
} ts_warmup_search;

/* Finds which of the rising `candidates`, each a number of further draws to drop from every chain,
   the draws call for. The first is always 0. Each call examines a slice of the columns, and returns
   true once all are done. It uses the threads, so no worker may call it. */
bool ts_diagnostics_choose_warmup(const ts_diagnostics *diagnostics, const uint64_t *candidates,
                                  size_t count, ts_warmup_search *progress);

/* An earlier chain whose latest draws are the same as this one's, or that has many of its draws at
   another place; or else `chain`. */
size_t ts_diagnostics_copy_of(const ts_diagnostics *diagnostics, size_t chain);

#endif
