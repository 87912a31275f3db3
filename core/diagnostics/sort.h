#ifndef TS_DIAGNOSTICS_SORT_H
#define TS_DIAGNOSTICS_SORT_H

#include "core/arena.h"

/* Values in rising order, each with the place that it came from. */
typedef struct ts_ordered {
    double *values;
    uint32_t *places;
    size_t count;
} ts_ordered;

typedef struct ts_sorter {
    ts_ordered result;
    uint64_t *items, *spare; /* a key above a place */
} ts_sorter;

ts_ordered ts_ordered_layout(ts_arena *arena, size_t capacity);
/* How many values are less than x. */
size_t ts_ordered_below(const ts_ordered *ordered, double x);

ts_sorter ts_sorter_layout(ts_arena *arena, size_t capacity);
/* The values hold no NaN, and lie from `least` to `most`. The result lasts until the next call. */
const ts_ordered *ts_sort(ts_sorter *sorter, const double *values, size_t count, double least,
                          double most);

#endif
