#include "core/calculators/pool.h"

#include <lapacke.h>
#include <stdint.h>
#include <stdlib.h>

union ts_pool_block {
    union ts_pool_block *previous;
    max_align_t alignment;
};

void *ts_pool_take(ts_pool *pool, size_t count, size_t size) {
    if (count > SIZE_MAX / 2 / size) return NULL;
    union ts_pool_block *block = calloc(1, sizeof *block + count * size);
    if (!block) return NULL;
    block->previous = pool->last;
    pool->last = block;
    return block + 1;
}

int ts_pool_close(ts_pool *pool, int status) {
    while (pool->last) {
        union ts_pool_block *block = pool->last;
        pool->last = block->previous;
        free(block);
    }
    return status;
}

int ts_lapack_status(int info, ts_error *error) {
    if (info == LAPACK_WORK_MEMORY_ERROR) return ts_fail_memory(error);
    if (info == 0) return 0;
    return ts_fail(error, "the matrix is too near singular for double precision (LAPACK gave %d)",
                   info);
}
