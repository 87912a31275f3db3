/* Lagged products within segments of chains, computed only as far as they are asked for. */
#ifndef TS_DIAGNOSTICS_AUTOCOVARIANCE_H
#define TS_DIAGNOSTICS_AUTOCOVARIANCE_H

#include "core/arena.h"

typedef struct ts_segment {
    size_t start, length;
    double mean;
} ts_segment;

typedef struct ts_autocovariance {
    double *centred; /* the segments less their means, each followed by zeros */
    const ts_segment *segments;
    size_t count, longest;
    double *products; /* for each lag, summed over the segments */
    size_t known;     /* how many lags that holds */

    double *signal, *power, *roots; /* for the Fourier transform */
    size_t root_count;
} ts_autocovariance;

ts_autocovariance ts_autocovariance_layout(ts_arena *arena, size_t segments, size_t longest);
/* Sets the segments' means, and returns the sum of squares about them. None may be empty. */
double ts_autocovariance_load(ts_autocovariance *lags, const double *values, ts_segment *segments,
                              size_t count);
/* Computes all lags at once, if that is cheaper than going as far as this one. */
void ts_autocovariance_expect(ts_autocovariance *lags, double lag);
/* For a lag below the length of the longest segment. */
double ts_autocovariance_products(ts_autocovariance *lags, size_t lag);

#endif
