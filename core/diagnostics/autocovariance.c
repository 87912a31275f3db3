#include "core/diagnostics/autocovariance.h"

#include <math.h>
#include <string.h>

#include "core/vector.h"

enum {
    LAGS_AT_ONCE = 2 * TS_LANES,
    PADDING = 2 * TS_LANES,
    COMPLEX = 2 * TS_LANES, /* a point of the transform: four real parts, then four imaginary */
    TRANSFORM_COST = 22     /* of one point, in lagged products of one value */
};

static size_t transform_size(size_t longest) {
    size_t size = 2;
    while (size < 2 * longest) size *= 2;
    return size;
}

ts_autocovariance ts_autocovariance_layout(ts_arena *arena, size_t segments, size_t longest) {
    size_t size = transform_size(longest);
    ts_autocovariance lags = {0};
    lags.centred = ts_arena_take(arena, segments, (longest + PADDING) * sizeof(double));
    lags.products = ts_arena_take(arena, longest + LAGS_AT_ONCE, sizeof(double));
    lags.signal = ts_arena_take(arena, size, COMPLEX * sizeof(double));
    lags.power = ts_arena_take(arena, size, 2 * sizeof(double));
    lags.roots = ts_arena_take(arena, size, 2 * sizeof(double));
    return lags;
}

/* Measuring from the first value makes a constant segment exactly zero. */
TS_VECTORISED static double centre(double *restrict out, const double *restrict values,
                                   ts_segment *segment) {
    size_t length = segment->length;
    double mean = values[0] + ts_sum_from(values, length, values[0]) / (double)length;
    segment->mean = mean;
    ts_lanes squares = {0};
    size_t i = 0;
    for (; i + TS_LANES <= length; i += TS_LANES) {
        ts_lanes x = TS_AT(values + i) - mean;
        TS_AT(out + i) = x;
        squares += x * x;
    }
    double total = TS_TOTAL(squares);
    for (; i < length; i++) {
        out[i] = values[i] - mean;
        total += out[i] * out[i];
    }
    memset(out + length, 0, PADDING * sizeof *out);
    return total;
}

double ts_autocovariance_load(ts_autocovariance *lags, const double *values, ts_segment *segments,
                              size_t count) {
    lags->segments = segments;
    lags->count = count;
    lags->longest = lags->known = 0;
    double squares = 0, *out = lags->centred;
    for (ts_segment *segment = segments; segment < segments + count; segment++) {
        squares += centre(out, values + segment->start, segment);
        out += segment->length + PADDING;
        if (segment->length > lags->longest) lags->longest = segment->length;
    }
    return squares;
}

/* Each lagged load serves two lags, four apart, since loads that straddle cache lines are slow. */
TS_VECTORISED static void extend_directly(ts_autocovariance *lags) {
    ts_lanes sums[LAGS_AT_ONCE] = {{0}};
    const double *x = lags->centred;
    size_t lag = lags->known;
    for (size_t s = 0; s < lags->count; s++) {
        size_t length = lags->segments[s].length;
        ts_lanes before = {0};
        for (size_t i = 0; i + lag < length; i += TS_LANES) {
            ts_lanes here = TS_AT(x + i);
#pragma GCC unroll 4
            for (int k = 0; k < TS_LANES; k++) {
                ts_lanes later = TS_AT(x + i + lag + k);
                sums[k] += here * later;
                sums[k + TS_LANES] += before * later;
            }
            before = here;
        }
        x += length + PADDING;
    }
    for (int k = 0; k < LAGS_AT_ONCE; k++) lags->products[lag + k] = TS_TOTAL(sums[k]);
    lags->known += LAGS_AT_ONCE;
}

/* Root number half + k is exp(-iπk / half), for half = 1, 2, 4, … and k < half. */
static void extend_roots(ts_autocovariance *lags, size_t size) {
    for (size_t half = lags->root_count ? lags->root_count : 1; half < size; half *= 2) {
        for (size_t k = 0; k < half; k++) {
            double angle = M_PI * (double)k / (double)half;
            lags->roots[2 * (half + k)] = cos(angle);
            lags->roots[2 * (half + k) + 1] = -sin(angle);
        }
        lags->root_count = 2 * half;
    }
}

/* On points of a real and an imaginary part. */
TS_INLINE void butterfly(ts_lanes *a, ts_lanes *b, const double *root) {
    ts_lanes real = a[0] - b[0], imaginary = a[1] - b[1];
    a[0] += b[0];
    a[1] += b[1];
    b[0] = real * root[0] - imaginary * root[1];
    b[1] = real * root[1] + imaginary * root[0];
}

/* Four transforms at once, by decimation in frequency. The result is in bit-reversed order. Memory
   is the limit, so each pass through it does two stages. */
TS_VECTORISED static void transform(double *signal, size_t size, const double *roots) {
    ts_lanes *points = (ts_lanes *)signal;
    size_t span = size;
    for (; span >= 4; span /= 4) {
        size_t quarter = span / 4;
        for (size_t block = 0; block < size; block += span) {
            for (size_t k = 0; k < quarter; k++) {
                ts_lanes *at = points + 2 * (block + k), x[4][2];
                for (size_t i = 0; i < 8; i++) x[i / 2][i % 2] = at[i / 2 * 2 * quarter + i % 2];
                butterfly(x[0], x[2], roots + 2 * (2 * quarter + k));
                butterfly(x[1], x[3], roots + 2 * (3 * quarter + k));
                butterfly(x[0], x[1], roots + 2 * (quarter + k));
                butterfly(x[2], x[3], roots + 2 * (quarter + k));
                for (size_t i = 0; i < 8; i++) at[i / 2 * 2 * quarter + i % 2] = x[i / 2][i % 2];
            }
        }
    }
    for (size_t i = 0; span == 2 && i < size; i += 2)
        butterfly(points + 2 * i, points + 2 * i + 2, roots + 2);
}

/* One transform of (real, 0) pairs, from bit-reversed order, by decimation in time. */
TS_VECTORISED static void transform_back(double *pairs, size_t size, const double *roots) {
    /* The first two stages, whose loops would be too short, need no products: the input is real. */
    for (double *at = pairs; size >= 4 && at < pairs + 2 * size; at += 8) {
        double sum = at[0] + at[2], gap = at[0] - at[2];
        double next_sum = at[4] + at[6], next_gap = at[4] - at[6];
        TS_AT(at) = (ts_lanes){sum + next_sum, 0, gap, -next_gap};
        TS_AT(at + TS_LANES) = (ts_lanes){sum - next_sum, 0, gap, next_gap};
    }
    for (size_t half = size >= 4 ? 4 : 1; half < size; half *= 2) {
        const double *root = roots + 2 * half;
        for (size_t block = 0; block < size; block += 2 * half) {
            double *restrict a = pairs + 2 * block, *restrict b = a + 2 * half;
            for (size_t k = 0; k < 2 * half; k += 2) {
                double real = b[k] * root[k] - b[k + 1] * root[k + 1];
                double imaginary = b[k] * root[k + 1] + b[k + 1] * root[k];
                b[k] = a[k] - real;
                b[k + 1] = a[k + 1] - imaginary;
                a[k] += real;
                a[k + 1] += imaginary;
            }
        }
    }
}

TS_VECTORISED static void add_power(double *pairs, const double *signal, size_t size) {
    for (size_t i = 0; i < size; i++, signal += COMPLEX) {
        ts_lanes real = TS_AT(signal), imaginary = TS_AT(signal + TS_LANES);
        ts_lanes power = real * real + imaginary * imaginary;
        pairs[2 * i] += TS_TOTAL(power);
    }
}

/* Wiener and Khinchin. Two segments go in as one complex signal: the real part of its
   autocorrelation is the sum of theirs. */
static void extend_by_transform(ts_autocovariance *lags) {
    size_t size = transform_size(lags->longest);
    extend_roots(lags, size);
    memset(lags->power, 0, size * 2 * sizeof(double));
    const double *x = lags->centred;
    for (size_t first = 0; first < lags->count; first += COMPLEX) {
        memset(lags->signal, 0, size * COMPLEX * sizeof(double));
        for (size_t lane = 0; lane < COMPLEX && first + lane < lags->count; lane++) {
            size_t length = lags->segments[first + lane].length;
            for (size_t i = 0; i < length; i++) lags->signal[i * COMPLEX + lane] = x[i];
            x += length + PADDING;
        }
        transform(lags->signal, size, lags->roots);
        add_power(lags->power, lags->signal, size);
    }
    transform_back(lags->power, size, lags->roots);
    for (; lags->known < lags->longest; lags->known++)
        lags->products[lags->known] = lags->power[2 * lags->known] / (double)size;
}

void ts_autocovariance_expect(ts_autocovariance *lags, double lag) {
    size_t lanes = (lags->count + COMPLEX - 1) / COMPLEX * COMPLEX + COMPLEX / 2;
    double transform_cost = (double)(lanes * transform_size(lags->longest) * TRANSFORM_COST);
    double longest = (double)lags->longest, reach = lag < longest ? lag : longest;
    if (lags->known < lags->longest &&
        reach * (longest - reach / 2) * (double)lags->count > transform_cost)
        extend_by_transform(lags);
}

double ts_autocovariance_products(ts_autocovariance *lags, size_t lag) {
    while (lag >= lags->known) extend_directly(lags);
    return lags->products[lag];
}
