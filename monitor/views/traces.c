#include "monitor/views/traces.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/names.h"

void ts_traces_clear(ts_traces *traces) {
    for (size_t i = 0; i < traces->chain_count; i++) free(traces->chains[i].sample);
    free(traces->chains);
    ts_list_free(&traces->names);
    *traces = (ts_traces){.detail = traces->detail};
}

/* A stretch costs 18 bytes for each column and chain. A run gets 32 MB, or up to 256 MB where it
   would otherwise have too few stretches for a density. */
static size_t affordable_stretches(size_t wanted, size_t series) {
    size_t stretches = wanted;
    while (stretches > 32 && 18 * stretches * series > (stretches > 256 ? 32U : 256U) << 20)
        stretches /= 2;
    return stretches;
}

static bool start_chains(ts_traces *traces, const ts_source *source) {
    size_t columns = source->names.count;
    traces->stretches = affordable_stretches(traces->detail, columns * source->chains);
    traces->window = traces->stretches / 2;
    traces->chains = calloc(source->chains, sizeof *traces->chains);
    if (!traces->chains) return false;
    size_t buckets = traces->stretches / TS_STRETCHES_PER_BUCKET;
    size_t rows = traces->stretches + 3 * buckets + traces->window;
    while (traces->chain_count < source->chains) {
        ts_chain_trace *trace = &traces->chains[traces->chain_count++];
        trace->sample = malloc((rows * columns + buckets) * sizeof(double));
        if (!trace->sample) return false;
        trace->low = trace->sample + traces->stretches * columns;
        trace->high = trace->low + buckets * columns;
        trace->divergent = trace->high + buckets * columns;
        trace->recent = trace->divergent + buckets * columns;
        trace->divergences = trace->recent + traces->window * columns;
    }
    return true;
}

static bool copy_names(ts_traces *traces, ts_strings names) {
    char shown[TS_NAME_MAX];
    ts_error error;
    for (size_t i = 0; i < names.count; i++) {
        ts_name_shown(names.items[i], shown);
        if (ts_list_add(&traces->names, shown, &error)) return false;
    }
    traces->divergent_column = ts_traces_find(traces, "divergent__");
    return true;
}

/* Without memory, the run goes on and has no plots. */
static void start(ts_traces *traces, const ts_source *source) {
    ts_traces_clear(traces);
    if (!start_chains(traces, source) || !copy_names(traces, source->names))
        ts_traces_clear(traces);
    traces->started = true;
    traces->generation = source->generation;
}

static void fill(double *values, size_t count, double value) {
    for (size_t i = 0; i < count; i++) values[i] = value;
}

static void open_bucket(ts_chain_trace *trace, size_t columns) {
    size_t bucket = trace->buckets++, span = TS_STRETCHES_PER_BUCKET * columns;
    fill(trace->sample + bucket * span, span, NAN);
    fill(trace->low + bucket * columns, columns, INFINITY);
    fill(trace->high + bucket * columns, columns, -INFINITY);
    trace->divergences[bucket] = 0;
}

static void copy_row(double *rows, size_t to, size_t from, size_t columns) {
    memmove(rows + to * columns, rows + from * columns, columns * sizeof *rows);
}

/* A NaN among the draws loses every comparison, and so leaves the extremes alone. */
static void widen(double *restrict low, double *restrict high, const double *lows,
                  const double *highs, size_t columns) {
    for (size_t j = 0; j < columns; j++) {
        low[j] = lows[j] < low[j] ? lows[j] : low[j];
        high[j] = highs[j] > high[j] ? highs[j] : high[j];
    }
}

static void merge_neighbours(ts_chain_trace *trace, size_t columns) {
    trace->stride *= 2;
    trace->buckets /= 2;
    for (size_t i = 0; i < trace->buckets * TS_STRETCHES_PER_BUCKET; i++)
        copy_row(trace->sample, i, 2 * i, columns);
    for (size_t i = 0; i < trace->buckets; i++) {
        size_t left = 2 * i, right = left + 1;
        copy_row(trace->low, i, left, columns);
        copy_row(trace->high, i, left, columns);
        widen(trace->low + i * columns, trace->high + i * columns, trace->low + right * columns,
              trace->high + right * columns, columns);
        double count = trace->divergences[left] + trace->divergences[right];
        if (count > 0)
            copy_row(trace->divergent, i, trace->divergences[left] > 0 ? left : right, columns);
        trace->divergences[i] = count;
    }
}

/* The stretch that holds a draw, once there is room for it. */
static size_t reach(const ts_traces *traces, ts_chain_trace *trace, uint64_t draw) {
    while (draw - trace->origin >= trace->buckets * TS_STRETCHES_PER_BUCKET * trace->stride) {
        if (trace->buckets * TS_STRETCHES_PER_BUCKET == traces->stretches)
            merge_neighbours(trace, traces->names.count);
        else
            open_bucket(trace, traces->names.count);
    }
    return (draw - trace->origin) / trace->stride;
}

/* Takes the rows from `row` that lie in one stretch, and says how many. */
static size_t add_stretch(const ts_traces *traces, ts_chain_trace *trace, uint64_t draw,
                          const ts_block *block, size_t row) {
    size_t columns = traces->names.count, stretch = reach(traces, trace, draw);
    size_t bucket = stretch / TS_STRETCHES_PER_BUCKET;
    uint64_t into = (draw - trace->origin) % trace->stride, left = trace->stride - into;
    size_t count = left < block->rows - row ? left : block->rows - row;
    const double *values = block->values + row * block->stride;
    if (into == 0) memcpy(trace->sample + stretch * columns, values, columns * sizeof *values);
    for (size_t i = 0; i < count; i++, values += block->stride) {
        widen(trace->low + bucket * columns, trace->high + bucket * columns, values, values,
              columns);
        if (traces->divergent_column < columns && values[traces->divergent_column] > 0 &&
            trace->divergences[bucket]++ == 0)
            memcpy(trace->divergent + bucket * columns, values, columns * sizeof *values);
    }
    return count;
}

void ts_traces_add(void *context, const ts_source *source, size_t chain, uint64_t first,
                   const ts_block *block) {
    ts_traces *traces = context;
    if (!traces->started || traces->generation != source->generation) start(traces, source);
    if (chain >= traces->chain_count || !block->rows) return;
    ts_chain_trace *trace = &traces->chains[chain];
    if (!trace->stride) {
        trace->stride = 1;
        trace->origin = first;
    }
    if (first < trace->next) return;
    if (first > trace->next) trace->unbroken = first;
    trace->next = first + block->rows;
    for (size_t row = 0; row < block->rows;)
        row += add_stretch(traces, trace, first + row, block, row);

    size_t columns = traces->names.count, window = traces->window;
    for (size_t row = block->rows > window ? block->rows - window : 0; row < block->rows; row++)
        memcpy(trace->recent + ((first + row) & (window - 1)) * columns,
               block->values + row * block->stride, columns * sizeof(double));
}

size_t ts_traces_find(const ts_traces *traces, const char *name) {
    for (size_t i = 0; i < traces->names.count; i++)
        if (strcmp(traces->names.items[i], name) == 0) return i;
    return SIZE_MAX;
}

uint64_t ts_traces_seen(const ts_traces *traces) {
    uint64_t draws = 0;
    for (size_t i = 0; i < traces->chain_count; i++)
        draws += traces->chains[i].next - traces->chains[i].origin;
    return draws;
}
