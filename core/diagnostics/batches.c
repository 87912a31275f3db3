#include "core/diagnostics/batches.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "core/vector.h"

/* A variance below this share of the mean square is rounding error. */
static const double NEGLIGIBLE = 1e-12;

static void merge_neighbours(ts_batches *series) {
    size_t length = ts_batches_length(series);
    float *batches = series->sums;
    if (length % 2) series->open += batches[length - 1];
    for (size_t i = 0; i < length / 2; i++) batches[i] = batches[2 * i] + batches[2 * i + 1];
    series->size *= 2;
}

/* Kept in lanes from one batch to the next. */
typedef struct square_sums {
    ts_lanes even, odd;
    int64_t of_scores;
} square_sums;

TS_INLINE double sum_scores(const ts_terms *terms, size_t start, size_t end, square_sums *squares) {
    int64_t sum = 0;
#pragma GCC unroll 4
    for (size_t i = start; i < end; i++) {
        int64_t score = terms->scores[terms->cells[i]];
        sum += score;
        squares->of_scores += score * score;
    }
    return (double)sum;
}

TS_INLINE double sum_values(const ts_terms *terms, ts_function_kind kind, size_t i, size_t end,
                            square_sums *squares) {
    ts_lanes even = {0}, odd = {0};
    for (; i + 2 * (size_t)TS_LANES <= end; i += 2 * (size_t)TS_LANES) {
        ts_lanes x = TS_AT(terms->draws + i), y = TS_AT(terms->draws + i + TS_LANES);
        ts_function_lanes(&terms->function, kind, &x);
        ts_function_lanes(&terms->function, kind, &y);
        even += x, squares->even += x * x;
        odd += y, squares->odd += y * y;
    }
    if (i + TS_LANES <= end) {
        ts_lanes x = TS_AT(terms->draws + i);
        ts_function_lanes(&terms->function, kind, &x);
        even += x, squares->even += x * x;
        i += TS_LANES;
    }
    for (; i < end; i++) {
        ts_lanes x = {terms->draws[i]};
        ts_function_lanes(&terms->function, kind, &x);
        x = (ts_lanes){x[0]};
        odd += x, squares->odd += x * x;
    }
    even += odd;
    return TS_TOTAL(even);
}

TS_INLINE void fill(ts_batches *series, ts_terms terms, ts_function_kind kind, size_t count) {
    float *batch = series->sums + ts_batches_length(series);
    double open = series->open, sum = 0;
    square_sums squares = {0};
    for (size_t start = 0, due = series->size - series->count % series->size; start < count;
         start = due, due += series->size) {
        size_t end = due < count ? due : count;
        double part = kind == TS_OF_SCORE ? sum_scores(&terms, start, end, &squares)
                                          : sum_values(&terms, kind, start, end, &squares);
        sum += part;
        open += part;
        if (end < due) break;
        *batch++ = (float)open;
        open = 0;
    }
    ts_lanes all_squares = squares.even + squares.odd;
    series->open = open;
    series->sum += sum;
    series->squares += TS_TOTAL(all_squares) + (double)squares.of_scores;
}

TS_VECTORISED static void fill_batches(ts_batches *series, const ts_terms *terms, size_t count) {
    ts_function_kind kind = terms->function.kind;
    if (kind == TS_OF_VALUE) fill(series, *terms, TS_OF_VALUE, count);
    if (kind == TS_OF_SQUARE) fill(series, *terms, TS_OF_SQUARE, count);
    if (kind == TS_OF_EVENT) fill(series, *terms, TS_OF_EVENT, count);
    if (kind == TS_OF_UP_TO) fill(series, *terms, TS_OF_UP_TO, count);
    if (kind == TS_OF_SIDE) fill(series, *terms, TS_OF_SIDE, count);
    if (ts_function_is_score(&terms->function)) fill(series, *terms, TS_OF_SCORE, count);
}

void ts_batches_add(ts_batches *series, const ts_terms *terms, size_t count) {
    while ((series->count + count) / series->size > series->capacity) merge_neighbours(series);
    fill_batches(series, terms, count);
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
