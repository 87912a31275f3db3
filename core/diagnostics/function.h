/* The functions of a draw whose mixing is measured. */
#ifndef TS_DIAGNOSTICS_FUNCTION_H
#define TS_DIAGNOSTICS_FUNCTION_H

#include "core/diagnostics/moments.h"
#include "core/vector.h"

typedef enum {
    TS_OF_VALUE,
    TS_OF_SQUARE,       /* about the mean */
    TS_OF_EVENT,        /* 1 from `low` to `high` */
    TS_OF_SCORE,        /* the normal score of the rank */
    TS_OF_FOLDED_SCORE, /* that of the distance from the median */
    TS_OF_UP_TO,        /* 1 up to `high`, the quantile at `level` */
    TS_OF_SIDE          /* the same, but 1/2 at the quantile, so that it varies in any column */
} ts_function_kind;

typedef struct ts_function {
    ts_function_kind kind;
    double level, low, high;
    double scale, origin, mean; /* the value is x * scale - origin - mean */
    double centred_at;          /* the count of draws when those were set */
} ts_function;

static inline bool ts_function_is_ranked(const ts_function *function) {
    return function->kind >= TS_OF_SCORE;
}

static inline bool ts_function_is_score(const ts_function *function) {
    return function->kind == TS_OF_SCORE || function->kind == TS_OF_FOLDED_SCORE;
}

/* Turns four draws into the function's values, for any kind but the scores. A caller that gives the
   kind as a constant gets a loop of its own for it. */
TS_INLINE void ts_function_lanes(const ts_function *f, ts_function_kind kind, ts_lanes *x) {
    const ts_lane_mask one = (ts_lane_mask)(ts_lanes){1, 1, 1, 1};
    if (kind == TS_OF_VALUE || kind == TS_OF_SQUARE) *x = *x * f->scale - f->origin - f->mean;
    if (kind == TS_OF_SQUARE) *x *= *x;
    if (kind == TS_OF_EVENT) *x = (ts_lanes)((*x >= f->low) & (*x <= f->high) & one);
    if (kind == TS_OF_UP_TO) *x = (ts_lanes)((*x <= f->high) & one);
    if (kind == TS_OF_SIDE)
        *x = 0.5 * ((ts_lanes)((*x < f->high) & one) + (ts_lanes)((*x <= f->high) & one));
}

/* Measures values from the mean of `moments`, in their units. */
void ts_function_centre(ts_function *function, const ts_moments *moments);
/* For any kind but the scores. `values` may be `draws`. */
void ts_function_apply(const ts_function *function, const double *draws, size_t count,
                       double *values);

#endif
