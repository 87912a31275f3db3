/* Lays objects out in the caller's memory. The same code first runs with no memory, to measure. */
#ifndef TS_CORE_ARENA_H
#define TS_CORE_ARENA_H

#include <stddef.h>
#include <stdint.h>

typedef struct ts_arena {
    char *base;  /* NULL while measuring */
    size_t used; /* SIZE_MAX after an overflow */
} ts_arena;

/* Room for `count` zeroed objects, or NULL while measuring. A long array starts a cache line, since
   vectors that straddle two are slow. */
static inline void *ts_arena_take(ts_arena *arena, size_t count, size_t size) {
    enum { LEAST_ALIGNMENT = 16, CACHE_LINE = 64, LONG = 1024 };
    size_t start = arena->used, bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4 ||
        start > SIZE_MAX / 4) {
        arena->used = SIZE_MAX;
        return NULL;
    }
    size_t alignment = count == 1 || bytes < LONG ? LEAST_ALIGNMENT : CACHE_LINE;
    arena->used += (bytes + alignment - 1) & ~(size_t)(LEAST_ALIGNMENT - 1);
    if (!arena->base) return NULL;
    char *room = arena->base + start;
    return room + (-(uintptr_t)room & (alignment - LEAST_ALIGNMENT));
}

#endif
