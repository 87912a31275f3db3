/* Adds the draws of a few tours to every sum over tours. */
#ifndef TS_CORE_SLICE_H
#define TS_CORE_SLICE_H

#include "core/tours/tours.h"

enum { TS_SLICE_ROWS = TS_MOST_TOURS_AT_ONCE - 1 };

/* Rows of one chain that all lie within tours. */
typedef struct ts_slice {
    size_t chain, rows, stride;
    const double *values;
    /* 1 where a tour ended just before that row. It has one entry past the rows. */
    uint8_t ends[TS_SLICE_ROWS + 1];
} ts_slice;

void ts_slice_add(ts_tours *tours, const ts_slice *slice);

#endif
