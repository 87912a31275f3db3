/* Moments that survive any offset and scale, and a record of whether a chain moves. */
#ifndef TS_DIAGNOSTICS_MOMENTS_H
#define TS_DIAGNOSTICS_MOMENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of u = (x - origin) * scale. All zero is empty. */
typedef struct ts_moments {
    double count;
    double least, most; /* of x */
    double origin;      /* the first draw */
    double scale;       /* a power of two that brings the range near 1 */
    double mean;
    double m2, m3, m4; /* sums of powers of u - mean */
    double non_finite; /* the sum of such draws. Unless it is 0, the moments mean nothing */
    bool has_nan;
} ts_moments;

void ts_moments_add(ts_moments *moments, const double *draws, size_t count);
double ts_moments_mean(const ts_moments *moments);
double ts_moments_sd(const ts_moments *moments);
double ts_moments_kurtosis(const ts_moments *moments);

static inline bool ts_moments_finite(const ts_moments *moments) {
    return moments->non_finite == 0;
}

/* Of one chain. All zero is empty. */
typedef struct ts_movement {
    uint64_t moves; /* draws that differ from the one before */
    uint64_t still; /* the length of the closing run of equal draws */
    double last;
} ts_movement;

void ts_movement_add(ts_movement *movement, const double *draws, size_t count);

#endif
