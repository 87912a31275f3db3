#include "core/diagnostics/moments.h"

#include <math.h>

#include "core/vector.h"

enum { LARGEST_EXPONENT = 1000 };

/* Widens the range, and returns whether all draws are finite. */
TS_VECTORISED static bool widen_range(ts_moments *moments, const double *draws, size_t count) {
    double least = moments->least, most = moments->most;
    ts_lanes low = {least, least, least, least}, high = {most, most, most, most}, zero = {0};
    size_t i = 0;
    for (; i + TS_LANES <= count; i += TS_LANES) {
        ts_lanes x = TS_AT(draws + i);
        ts_lane_mask lower = x<low, higher = x> high;
        low = (ts_lanes)(((ts_lane_mask)x & lower) | ((ts_lane_mask)low & ~lower));
        high = (ts_lanes)(((ts_lane_mask)x & higher) | ((ts_lane_mask)high & ~higher));
        zero += x * 0;
    }
    double rest = TS_TOTAL(zero);
    for (int lane = 0; lane < TS_LANES; lane++) {
        least = low[lane] < least ? low[lane] : least;
        most = high[lane] > most ? high[lane] : most;
    }
    for (; i < count; i++) {
        least = draws[i] < least ? draws[i] : least;
        most = draws[i] > most ? draws[i] : most;
        rest += draws[i] * 0;
    }
    moments->least = least;
    moments->most = most;
    return rest == 0;
}

static void note_non_finite(ts_moments *moments, const double *draws, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(draws[i])) moments->non_finite += draws[i];
        moments->has_nan |= isnan(draws[i]) != 0;
    }
}

static void fit_scale(ts_moments *moments) {
    double range = moments->most - moments->least;
    int exponent = range > 0 ? ilogb(range) : 0;
    if (exponent > LARGEST_EXPONENT) exponent = LARGEST_EXPONENT;
    if (exponent < -LARGEST_EXPONENT) exponent = -LARGEST_EXPONENT;
    double scale = ldexp(1, -exponent);
    if (moments->m2 > 0) {
        double ratio = scale / moments->scale, square = ratio * ratio;
        moments->mean *= ratio;
        moments->m2 *= square;
        moments->m3 *= square * ratio;
        moments->m4 *= square * square;
    }
    moments->scale = scale;
}

/* The moments of `draws` alone, in the units of `units`. */
TS_VECTORISED static ts_moments measure(const ts_moments *units, const double *draws,
                                        size_t count) {
    double scale = units->scale, origin = units->origin * scale;
    size_t whole = count - count % TS_LANES;
    ts_lanes m1 = {0}, m2 = {0}, m3 = {0}, m4 = {0};
    for (size_t i = 0; i < whole; i += TS_LANES) m1 += TS_AT(draws + i) * scale - origin;
    double sum = TS_TOTAL(m1);
    for (size_t i = whole; i < count; i++) sum += draws[i] * scale - origin;
    double mean = sum / (double)count;
    for (size_t i = 0; i < whole; i += TS_LANES) {
        ts_lanes u = TS_AT(draws + i) * scale - origin - mean, square = u * u;
        m2 += square;
        m3 += square * u;
        m4 += square * square;
    }
    ts_moments part = {.count = (double)count, .mean = mean};
    part.m2 = TS_TOTAL(m2);
    part.m3 = TS_TOTAL(m3);
    part.m4 = TS_TOTAL(m4);
    for (size_t i = whole; i < count; i++) {
        double u = draws[i] * scale - origin - mean, square = u * u;
        part.m2 += square;
        part.m3 += square * u;
        part.m4 += square * square;
    }
    return part;
}

/* Adds a part's sums of powers, moved to the mean of `total` by the binomial theorem. */
static void add_powers(ts_moments *total, const ts_moments *part) {
    double d = part->mean - total->mean, n = part->count;
    total->m2 += part->m2 + n * d * d;
    total->m3 += part->m3 + d * (3 * part->m2 + n * d * d);
    total->m4 += part->m4 + d * (4 * part->m3 + d * (6 * part->m2 + n * d * d));
}

void ts_moments_add(ts_moments *moments, const double *draws, size_t count) {
    if (count == 0) return;
    if (moments->count == 0) moments->least = moments->most = moments->origin = draws[0];
    if (!widen_range(moments, draws, count)) note_non_finite(moments, draws, count);
    if (!ts_moments_finite(moments)) {
        moments->count += (double)count;
        return;
    }
    fit_scale(moments);
    ts_moments before = *moments, part = measure(moments, draws, count);
    moments->count += part.count;
    moments->mean += (part.mean - before.mean) * (part.count / moments->count);
    moments->m2 = moments->m3 = moments->m4 = 0;
    add_powers(moments, &before);
    add_powers(moments, &part);
}

double ts_moments_mean(const ts_moments *moments) {
    if (moments->count == 0) return NAN;
    if (!ts_moments_finite(moments)) return moments->non_finite;
    return (moments->origin * moments->scale + moments->mean) / moments->scale;
}

double ts_moments_sd(const ts_moments *moments) {
    if (moments->count < 2 || !ts_moments_finite(moments)) return NAN;
    return sqrt(moments->m2 / (moments->count - 1)) / moments->scale;
}

double ts_moments_kurtosis(const ts_moments *moments) {
    return moments->count * moments->m4 / (moments->m2 * moments->m2);
}

TS_VECTORISED static uint64_t count_moves(const double *draws, size_t count) {
    uint64_t moves = 0;
    for (size_t i = 1; i < count; i++) moves += draws[i] != draws[i - 1];
    return moves;
}

void ts_movement_add(ts_movement *movement, const double *draws, size_t count) {
    if (count == 0) return;
    bool jumps = movement->still > 0 && draws[0] != movement->last;
    movement->moves += jumps + count_moves(draws, count);
    movement->last = draws[count - 1];
    size_t run = 1;
    while (run < count && draws[count - 1 - run] == movement->last) run++;
    movement->still = run == count && !jumps ? movement->still + run : run;
}
