#include "core/diagnostics/batches.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "core/diagnostics/vector.h"

/* A variance below this share of the mean square is rounding error. */
static const double NEGLIGIBLE = 1e-12;

static void merge_neighbours(ts_batches *series) {
    size_t length = ts_batches_length(series);
    float *batches = series->sums;
    if (length % 2) series->open += batches[length - 1];
    for (size_t i = 0; i < length / 2; i++) batches[i] = batches[2 * i] + batches[2 * i + 1];
    series->size *= 2;
}

TS_VECTORISED static double sum_of_squares(const double *values, size_t count) {
    ts_lanes sums[TS_LANES] = {{0}};
    size_t i = 0, step = (size_t)TS_LANES * TS_LANES;
    for (; i + step <= count; i += step) {
        for (size_t k = 0; k < TS_LANES; k++) {
            ts_lanes x = TS_AT(values + i + k * TS_LANES);
            sums[k] += x * x;
        }
    }
    ts_lanes lanes = TS_TOTAL(sums);
    double sum = TS_TOTAL(lanes);
    for (; i < count; i++) sum += values[i] * values[i];
    return sum;
}

TS_VECTORISED static void fill_batches(ts_batches *series, const double *values, size_t count) {
    float *batch = series->sums + ts_batches_length(series);
    double open = series->open, sum = 0;
    uint64_t room = series->size - series->count % series->size;
    for (; count >= room; values += room, count -= room, room = series->size) {
        double part = ts_sum_from(values, room, 0);
        *batch++ = (float)(open + part);
        sum += part;
        open = 0;
    }
    double rest = ts_sum_from(values, count, 0);
    series->open = open + rest;
    series->sum += sum + rest;
}

void ts_batches_add(ts_batches *series, const double *values, size_t count) {
    while ((series->count + count) / series->size > series->capacity) merge_neighbours(series);
    fill_batches(series, values, count);
    series->squares += sum_of_squares(values, count);
    series->count += count;
}

ts_batches ts_batches_copy(const ts_batches *series, float *batches) {
    ts_batches copy = *series;
    copy.sums = memcpy(batches, series->sums, ts_batches_length(series) * sizeof *batches);
    return copy;
}

/* Turns each value v into slope * v + shift. */
TS_VECTORISED static void map_values(ts_batches *series, double slope, double shift) {
    double count = (double)series->count, batch_shift = shift * (double)series->size;
    for (size_t i = 0, length = ts_batches_length(series); i < length; i++)
        series->sums[i] = (float)(slope * series->sums[i] + batch_shift);
    series->open = slope * series->open + shift * (double)(series->count % series->size);
    series->squares =
        slope * (slope * series->squares + 2 * shift * series->sum) + count * shift * shift;
    series->sum = slope * series->sum + count * shift;
}

void ts_batches_restate(ts_batches *chains, size_t count, double mean, double variance) {
    double values = 0, sum = 0, squares = 0;
    for (size_t c = 0; c < count; c++) {
        values += (double)chains[c].count;
        sum += chains[c].sum;
        squares += chains[c].squares;
    }
    if (values == 0) return;
    double old_mean = sum / values, old_variance = squares / values - old_mean * old_mean;
    bool varies = variance > 0 && old_variance > NEGLIGIBLE * squares / values;
    double slope = varies ? sqrt(variance / old_variance) : 0;
    for (size_t c = 0; c < count; c++) map_values(&chains[c], slope, mean - slope * old_mean);
}

TS_VECTORISED static void scale_batches(double *means, const float *batches, size_t count,
                                        double factor) {
    for (size_t i = 0; i < count; i++) means[i] = batches[i] * factor;
}

size_t ts_batches_means(const ts_batches *series, uint64_t size, double *means) {
    size_t length = series->count / size, group = size / series->size;
    scale_batches(means, series->sums, length * group, 1 / (double)size);
    for (size_t i = 0; group > 1 && i < length; i++)
        means[i] = ts_sum_from(means + i * group, group, 0);
    return length;
}

uint64_t ts_batches_common_size(const ts_batches *chains, size_t count) {
    uint64_t size = 1;
    for (size_t c = 0; c < count; c++) size = chains[c].size > size ? chains[c].size : size;
    return size;
}

double ts_batches_sum(const ts_batches *series, size_t batches) {
    double sums[TS_LANES] = {0};
    size_t i = 0;
    for (; i + TS_LANES <= batches; i += TS_LANES)
        for (size_t lane = 0; lane < TS_LANES; lane++) sums[lane] += series->sums[i + lane];
    for (; i < batches; i++) sums[0] += series->sums[i];
    return TS_TOTAL(sums);
}
