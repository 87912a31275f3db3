#include "monitor/views/plots.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/cli/text.h"

enum { CHAINS_MAX = 12, BINS = 96, RANK_BINS = 16, LAGS = 30, SPARK_CHAINS = 4, SPARK_CELLS = 48 };

typedef struct series {
    size_t count;
    double values[TS_STRETCHES_MAX];
} series;

/* Plots give values as whole numbers of `unit` from `low`, which are short in JSON. */
typedef struct axis {
    double low, high, unit;
    bool discrete; /* there is a bin for each whole number */
} axis;

typedef struct workspace {
    const ts_traces *traces;
    size_t column, chains, pooled_count;
    uint64_t warmup;
    series thinned[CHAINS_MAX], scratch;
    double pooled[CHAINS_MAX * TS_STRETCHES_MAX];
    axis axis;
} workspace;

static void keep_finite(series *to, double value) {
    if (isfinite(value)) to->values[to->count++] = value;
}

static void take_thinned(series *to, const ts_traces *traces, size_t chain, size_t column,
                         uint64_t warmup) {
    const ts_chain_trace *trace = &traces->chains[chain];
    to->count = 0;
    for (size_t i = 0; i < trace->buckets * TS_STRETCHES_PER_BUCKET; i++)
        if (trace->origin + i * trace->stride > warmup)
            keep_finite(to, trace->sample[i * traces->names.count + column]);
}

static void take_recent(series *to, const workspace *work, const ts_chain_trace *trace) {
    size_t window = work->traces->window, columns = work->traces->names.count;
    uint64_t first = trace->unbroken > work->warmup ? trace->unbroken : work->warmup + 1;
    if (first + window < trace->next) first = trace->next - window;
    to->count = 0;
    for (uint64_t draw = first; draw < trace->next; draw++)
        keep_finite(to, trace->recent[draw % window * columns + work->column]);
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Takes in the middle 98% of every chain, so a heavy tail cannot squeeze out the body, nor the
   body hide a chain that sits elsewhere. It sorts the pool on the way. */
static axis pool_chains(workspace *work) {
    axis range = {INFINITY, -INFINITY, 1, true};
    for (size_t chain = 0; chain < work->chains; chain++) {
        size_t count = work->thinned[chain].count;
        double *part = work->pooled + work->pooled_count;
        if (!count) continue;
        memcpy(part, work->thinned[chain].values, count * sizeof *part);
        qsort(part, count, sizeof *part, ascending);
        range.low = fmin(range.low, part[count / 100]);
        range.high = fmax(range.high, part[count - 1 - count / 100]);
        work->pooled_count += count;
    }
    if (!work->pooled_count) return (axis){0, 1, 1e-3, false};
    qsort(work->pooled, work->pooled_count, sizeof(double), ascending);
    double least = work->pooled[0], most = work->pooled[work->pooled_count - 1];
    for (size_t i = 0; i < work->pooled_count; i++)
        range.discrete &= work->pooled[i] == round(work->pooled[i]);
    if (least == most || (range.discrete && most - least < BINS))
        return (axis){least, most, 1e-3, true};
    double margin = range.high > range.low ? (range.high - range.low) / 4 : INFINITY;
    range = (axis){fmax(range.low - margin, least), fmin(range.high + margin, most)};
    range.unit = (range.high - range.low) / 2000;
    return range;
}

static json_t *in_units(const axis *scale, double value) {
    if (!isfinite(value)) return json_null();
    double units = round((value - scale->low) / scale->unit);
    return fabs(units) < 1e15 ? json_integer((json_int_t)units) : ts_json_number(units);
}

/* Every draw while they are all kept; then the two extremes of each bucket. */
static json_t *trace_of(const workspace *work, const ts_chain_trace *trace) {
    size_t columns = work->traces->names.count;
    json_t *values = json_array();
    for (size_t i = 0; trace->stride == 1 && i < trace->next - trace->origin; i++)
        json_array_append_new(values,
                              in_units(&work->axis, trace->sample[i * columns + work->column]));
    for (size_t i = 0; trace->stride > 1 && i < trace->buckets; i++) {
        double low = trace->low[i * columns + work->column];
        double high = trace->high[i * columns + work->column];
        double first = trace->sample[i * TS_STRETCHES_PER_BUCKET * columns + work->column];
        bool falling = high - first < first - low;
        json_array_append_new(values, in_units(&work->axis, falling ? high : low));
        json_array_append_new(values, in_units(&work->axis, falling ? low : high));
    }
    return values;
}

static json_t *divergences_of(const workspace *work, const ts_chain_trace *trace) {
    json_t *marks = json_array();
    uint64_t length = trace->stride * TS_STRETCHES_PER_BUCKET;
    for (size_t i = 0; i < trace->buckets; i++) {
        if (trace->divergences[i] == 0) continue;
        double value = trace->divergent[i * work->traces->names.count + work->column];
        uint64_t draw = trace->origin + i * length + length / 2;
        json_array_append_new(marks,
                              json_pack("[I, o]", (json_int_t)draw, in_units(&work->axis, value)));
    }
    return marks;
}

static json_t *thousandths(const double *values, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, isfinite(values[i]) ? json_integer(lround(1000 * values[i]))
                                                        : json_null());
    return list;
}

static json_t *histogram_of(const axis *scale, const series *draws) {
    double width = scale->high - scale->low, shares[BINS] = {0};
    size_t bins = scale->discrete ? (size_t)width + 1 : BINS;
    for (size_t i = 0; i < draws->count; i++) {
        double place = (draws->values[i] - scale->low) * (scale->discrete ? 1 : BINS / width);
        if (place >= 0 && draws->values[i] <= scale->high)
            shares[(size_t)fmin(place, bins - 1)] += (double)bins / draws->count;
    }
    return thousandths(shares, bins);
}

/* How many of the pooled draws lie below `value`, or at it too. */
static size_t count_below(const workspace *work, double value, bool or_equal) {
    size_t low = 0, high = work->pooled_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (work->pooled[middle] < value || (or_equal && work->pooled[middle] == value))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Each bin's count over its expected count. A tie is spread evenly over the ranks that it spans. */
static json_t *ranks_of(const workspace *work, const series *draws) {
    double shares[RANK_BINS] = {0}, per_rank = (double)RANK_BINS / work->pooled_count;
    for (size_t i = 0; i < draws->count; i++) {
        double from = count_below(work, draws->values[i], false) * per_rank;
        double to = count_below(work, draws->values[i], true) * per_rank;
        for (int bin = (int)from; bin < to && bin < RANK_BINS; bin++)
            shares[bin] += (fmin(to, bin + 1) - fmax(from, bin)) / (to - from);
    }
    for (int bin = 0; bin < RANK_BINS; bin++) shares[bin] *= (double)RANK_BINS / draws->count;
    return thousandths(shares, RANK_BINS);
}

/* Fills `lags` + 1 values, from lag 0. They are NaN for a series that never moves. */
static void autocorrelate(const series *draws, size_t lags, double *result) {
    const double *x = draws->values;
    double mean = 0, variance = 0;
    for (size_t i = 0; i < draws->count; i++) mean += (x[i] - mean) / (i + 1);
    for (size_t lag = 0; lag <= lags; lag++) {
        double sum = 0;
        for (size_t i = lag; i < draws->count; i++) sum += (x[i] - mean) * (x[i - lag] - mean);
        if (lag == 0) variance = sum;
        result[lag] = lag < draws->count ? sum / variance : NAN;
    }
}

/* The thinned draws cover the whole run, but show nothing of a chain that forgets within a step. */
static bool thinning_shows_memory(const workspace *work) {
    for (size_t chain = 0; chain < work->chains; chain++) {
        double start[2];
        autocorrelate(&work->thinned[chain], 1, start);
        if (start[1] > 0.4 && work->thinned[chain].count >= 50) return true;
    }
    return false;
}

static json_t *chain_of(workspace *work, size_t chain, bool slow) {
    const ts_chain_trace *trace = &work->traces->chains[chain];
    const series *thinned = &work->thinned[chain];
    bool use_thinned = slow || trace->stride == 1;
    double correlations[LAGS + 1];
    take_recent(&work->scratch, work, trace);
    autocorrelate(use_thinned ? thinned : &work->scratch, LAGS, correlations);
    uint64_t step = trace->stride == 1 ? 1 : trace->stride * TS_STRETCHES_PER_BUCKET / 2;
    return json_pack("{s:I, s:I, s:o, s:o, s:I, s:o, s:o, s:I, s:o}", "origin",
                     (json_int_t)trace->origin, "step", (json_int_t)step, "trace",
                     trace_of(work, trace), "divergent", divergences_of(work, trace), "kept",
                     (json_int_t)thinned->count, "histogram", histogram_of(&work->axis, thinned),
                     "ranks", ranks_of(work, thinned), "lag",
                     (json_int_t)(use_thinned ? trace->stride : 1), "autocorrelation",
                     thousandths(correlations, LAGS + 1));
}

json_t *ts_plots_of(const ts_traces *traces, size_t column, uint64_t warmup) {
    workspace *work = malloc(sizeof *work);
    if (!work) return NULL;
    work->traces = traces;
    work->column = column;
    work->warmup = warmup;
    work->pooled_count = 0;
    work->chains = traces->chain_count < CHAINS_MAX ? traces->chain_count : CHAINS_MAX;
    for (size_t chain = 0; chain < work->chains; chain++)
        take_thinned(&work->thinned[chain], traces, chain, column, warmup);
    axis scale = work->axis = pool_chains(work);
    bool slow = thinning_shows_memory(work);
    json_t *chains = json_array();
    for (size_t chain = 0; chain < work->chains; chain++)
        json_array_append_new(chains, chain_of(work, chain, slow));
    free(work);
    return json_pack("{s:f, s:f, s:o, s:b, s:I, s:o}", "low", scale.low, "high", scale.high, "unit",
                     ts_json_number(scale.unit), "discrete", scale.discrete, "warmup",
                     (json_int_t)warmup, "chains", chains);
}

json_t *ts_plots_sparks(const ts_traces *traces, size_t column, uint64_t warmup) {
    size_t chains = traces->chain_count < SPARK_CHAINS ? traces->chain_count : SPARK_CHAINS;
    size_t lengths[SPARK_CHAINS];
    double cells[SPARK_CHAINS][SPARK_CELLS], low = INFINITY, high = -INFINITY;
    series draws;
    for (size_t chain = 0; chain < chains; chain++) {
        take_thinned(&draws, traces, chain, column, warmup);
        lengths[chain] = draws.count < SPARK_CELLS / chains ? draws.count : SPARK_CELLS / chains;
        for (size_t i = 0; i < lengths[chain]; i++) {
            cells[chain][i] = draws.values[(i + 1) * draws.count / lengths[chain] - 1];
            low = fmin(low, cells[chain][i]);
            high = fmax(high, cells[chain][i]);
        }
    }
    json_t *sparks = json_array();
    for (size_t chain = 0; chain < chains; chain++) {
        char digits[SPARK_CELLS];
        for (size_t i = 0; i < lengths[chain]; i++)
            digits[i] = (char)('0' + fmin(fmax(8 * (cells[chain][i] - low) / (high - low), 0), 7));
        json_array_append_new(sparks, json_stringn(digits, lengths[chain]));
    }
    return sparks;
}
