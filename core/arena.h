/* Lays objects out in the caller's memory. The same code first runs with no memory, to measure. */
#ifndef TS_CORE_ARENA_H
#define TS_CORE_ARENA_H

#include <stddef.h>
#include <stdint.h>

typedef struct ts_arena {
    char *base;  /* NULL while measuring */
    size_t used; /* SIZE_MAX after an overflow */
} ts_arena;

/* Room for `count` zeroed objects, or NULL while measuring. */
static inline void *ts_arena_take(ts_arena *arena, size_t count, size_t size) {
    size_t start = arena->used, bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4 || start > SIZE_MAX / 4)
        arena->used = SIZE_MAX;
    else
        arena->used += (bytes + 15) & ~(size_t)15;
    return arena->base ? arena->base + start : NULL;
}

#endif
