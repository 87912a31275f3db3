/* Batch sums of one function of one chain's draws. Neighbours merge when there is no room. */
#ifndef TS_DIAGNOSTICS_BATCHES_H
#define TS_DIAGNOSTICS_BATCHES_H

#include "core/diagnostics/function.h"

typedef struct ts_batches {
    float *sums;
    size_t capacity;
    uint64_t count;      /* of values */
    uint64_t size;       /* of a batch: a power of two */
    double open;         /* the sum of the values after the last whole batch */
    double sum, squares; /* of all values */
} ts_batches;

static inline ts_batches ts_batches_empty(float *batches, size_t capacity) {
    return (ts_batches){.sums = batches, .capacity = capacity, .size = 1};
}

static inline size_t ts_batches_length(const ts_batches *series) {
    return series->count / series->size;
}

/* A function's values at some draws. Those of a score are scores[cells[i]]. */
typedef struct ts_terms {
    ts_function function;
    const double *draws;
    const uint16_t *cells;
    const int16_t *scores;
} ts_terms;

void ts_batches_add(ts_batches *series, const ts_terms *terms, size_t count);
/* A copy that keeps its sums in `batches`. */
ts_batches ts_batches_copy(const ts_batches *series, float *batches);
/* Moves and stretches the values of all chains alike, to give them this mean and variance. */
void ts_batches_restate(ts_batches *chains, size_t count, double mean, double variance);
/* The sum of the values in the first so many batches. */
double ts_batches_sum(const ts_batches *series, size_t batches);
/* Writes the means of whole batches of `size`, a multiple of its own, and returns how many. */
size_t ts_batches_means(const ts_batches *series, uint64_t size, double *means);
/* The largest batch size among the chains. */
uint64_t ts_batches_common_size(const ts_batches *chains, size_t count);

#endif
