/* Blocks that are checked together and freed together. */
#ifndef TS_CALCULATORS_POOL_H
#define TS_CALCULATORS_POOL_H

#include <stddef.h>

#include <tourstop/error.h>

/* All zero is empty. */
typedef struct ts_pool {
    union ts_pool_block *last;
} ts_pool;

/* Zeroed memory, or NULL. */
void *ts_pool_take(ts_pool *pool, size_t count, size_t size);
/* Frees every block and returns `status`. */
int ts_pool_close(ts_pool *pool, int status);

static inline double *ts_pool_doubles(ts_pool *pool, size_t count) {
    return ts_pool_take(pool, count, sizeof(double));
}

/* 0 if a LAPACKE routine returned 0; else fills `error`. */
int ts_lapack_status(int info, ts_error *error);

#endif
