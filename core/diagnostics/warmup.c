/* Finds where the start of the chains stops showing.

   The draws after the last candidate are the reference. A column calls for a warm-up if, up to some
   candidate, the chains' means are too far from their own reference means for chance, as in
   Geweke's (1992) test. The level is shared among columns and candidates, so a stationary run
   keeps all its draws however wide it is. The warm-up then goes on through each further stretch
   that looks at all unusual. */
#include <math.h>
#include <string.h>

#include "core/diagnostics/mixing.h"
#include "core/diagnostics/store.h"
#include "core/special.h"
#include "core/vector.h"

static const double FALSE_ALARMS = 1e-4; /* for each call */
static const double UNUSUAL = 0.05;
/* Few degrees of freedom for each effective draw, as a short reference understates its own time. */
static const double DEGREES_SHARE = 1.0 / 3;
/* Above this kurtosis a far mean may be one outlier, so it needs a second witness. */
static const double NORMAL_ENOUGH = 4;
static const double TAIL_SHARE = 0.1, FALSE_OUTLIERS = 1e-3;
enum { SHORTEST_REFERENCE = 16, MOST_CANDIDATES = 64, SERIES_IN_SLICE = 2048 };

typedef struct search {
    const ts_diagnostics *diagnostics;
    const uint64_t *candidates;
    size_t count, first_column;
    double level;
} search;

/* One column's draws or batch means, in scratch->values, for the chains that are long enough. */
typedef struct trace {
    ts_scratch *scratch;
    size_t chains, total;
    size_t cuts[MOST_CANDIDATES], count; /* the candidates, in values */
    ts_spread reference;
    double time, degrees;
} trace;

/* Leaves in scratch->draws the values, and in scratch->lengths their counts. Returns how many
   draws one stands for. */
static uint64_t gather(const ts_diagnostics *diagnostics, size_t index, ts_scratch *scratch) {
    if (!ts_has_digest(diagnostics, index)) {
        ts_store_gather_all(diagnostics, index, scratch);
        return 1;
    }
    const ts_batches *series = diagnostics->digests[index].tracks[TS_TRACK_VALUE].chains;
    uint64_t size = ts_batches_common_size(series, diagnostics->shape.chains);
    for (size_t chain = 0, start = 0; chain < diagnostics->shape.chains; chain++)
        start += scratch->lengths[chain] =
            ts_batches_means(&series[chain], size, scratch->draws + start);
    return size;
}

/* The reference of each chain is cut in two segments. */
static trace open_trace(const search *job, size_t index, ts_scratch *scratch) {
    trace column = {.scratch = scratch, .count = job->count};
    uint64_t size = gather(job->diagnostics, index, scratch);
    for (size_t k = 0; k < job->count; k++) column.cuts[k] = job->candidates[k] / size;
    size_t cut = column.cuts[job->count - 1];
    for (size_t chain = 0; chain < job->diagnostics->shape.chains; chain++) {
        size_t length = scratch->lengths[chain], start = column.total;
        column.total += length;
        if (length < cut + SHORTEST_REFERENCE) continue;
        size_t half = (length - cut) / 2;
        scratch->segments[2 * column.chains] = (ts_segment){start + cut, half};
        scratch->segments[2 * column.chains++ + 1] = (ts_segment){start + cut + half, half};
    }
    return column;
}

/* Takes the values for independent, which can only overstate the evidence. */
static void measure_reference(trace *column) {
    ts_scratch *scratch = column->scratch;
    size_t halves = 2 * column->chains;
    double squares =
        ts_autocovariance_load(&scratch->lags, scratch->values, scratch->segments, halves);
    /* Chains may sit in different places, but the halves of each should not. */
    double count = 0, drift = 0;
    for (const ts_segment *pair = scratch->segments; pair < scratch->segments + halves; pair += 2) {
        ts_spread chain = ts_spread_of(pair, 2, 0);
        count += chain.count;
        drift += chain.count * chain.total;
    }
    column->reference =
        (ts_spread){count, 0, squares / (count - (double)halves), (squares + drift) / count};
    column->time = 1;
    column->degrees = count;
}

static void measure_correlation(trace *column) {
    column->time = fmax(ts_correlation_of(&column->scratch->lags, &column->reference).time, 1);
    double size = column->reference.count / column->time;
    column->degrees = fmax((size - (double)column->chains) * DEGREES_SHARE, DEGREES_SHARE);
}

/* The sum over chains of the squared standardised distance of a stretch from the reference. */
static double distance(const trace *column, size_t from, size_t to) {
    if (to == from) return 0;
    double length = (double)(to - from), sum = 0;
    for (size_t chain = 0; chain < column->chains; chain++) {
        const ts_segment *pair = column->scratch->segments + 2 * chain;
        const double *values =
            column->scratch->values + pair->start - column->cuts[column->count - 1];
        double gap =
            ts_sum_from(values + from, to - from, (pair[0].mean + pair[1].mean) / 2) / length;
        sum += gap * gap /
               (fmin(column->time / length, 1) + column->time / (2.0 * (double)pair->length));
    }
    return sum / column->reference.total;
}

/* Of so large a distance in a stationary chain, by the F distribution. */
static double chance(const trace *column, double sum) {
    return ts_beta_cdf(column->degrees / (column->degrees + sum), column->degrees / 2,
                       (double)column->chains / 2);
}

/* The candidate before which the chains are farthest off, or 0 if chance explains them all. */
static size_t farthest_start(const trace *column, double level) {
    size_t farthest = 0;
    double largest = 0;
    for (size_t k = 1; k < column->count; k++) {
        double sum = distance(column, 0, column->cuts[k]);
        if (sum > largest) farthest = k;
        largest = fmax(largest, sum);
    }
    return chance(column, largest) < level ? farthest : 0;
}

static size_t warmup_of_values(trace *column, double level) {
    measure_reference(column);
    if (!(column->reference.total > 0) || farthest_start(column, level) == 0) return 0;
    measure_correlation(column);
    size_t k = farthest_start(column, level);
    while (k > 0 && k + 1 < column->count &&
           chance(column, distance(column, column->cuts[k], column->cuts[k + 1])) < UNUSUAL)
        k++;
    return k;
}

static double reference_kurtosis(const trace *column) {
    ts_moments moments = {0};
    for (size_t half = 0; half < 2 * column->chains; half++) {
        const ts_segment *segment = &column->scratch->segments[half];
        ts_moments_add(&moments, column->scratch->values + segment->start, segment->length);
    }
    return ts_moments_kurtosis(&moments);
}

/* The chance of a value as far out as x, by a Pareto tail with Hill's (1975) shape, which is raised
   by two standard errors. */
static double tail_chance(const ts_ordered *sorted, double time, double x) {
    size_t count = sorted->count, depth = (size_t)(TAIL_SHARE * (double)count);
    double median = sorted->values[count / 2], shape = 0;
    bool upper = x > median;
    double base = sorted->values[upper ? count - 1 - depth : depth] - median;
    if (base == 0 || (x - median) / base <= 1) return 1;
    for (size_t i = 0; i < depth; i++)
        shape += log((sorted->values[upper ? count - 1 - i : i] - median) / base) / (double)depth;
    shape *= 1 + 2 * sqrt(time / (double)depth);
    return shape > 0 ? TAIL_SHARE * pow((x - median) / base, -1 / shape) : 1;
}

/* Whether some chain's very first value lies beyond even the reference's own tail. */
static bool starts_beyond_tail(const trace *column, double level) {
    ts_scratch *scratch = column->scratch;
    size_t count = 0, cut = column->cuts[column->count - 1];
    double least = INFINITY, most = -INFINITY, *reference = scratch->split.values;
    for (size_t chain = 0; chain < column->chains; chain++) {
        const ts_segment *pair = scratch->segments + 2 * chain;
        memcpy(reference + count, scratch->values + pair->start, 2 * pair->length * sizeof(double));
        count += 2 * pair->length;
        least = fmin(least, scratch->values[pair->start - cut]);
        most = fmax(most, scratch->values[pair->start - cut]);
    }
    ts_moments moments = {0};
    ts_moments_add(&moments, reference, count);
    const ts_ordered *sorted =
        ts_sort(&scratch->sorter, reference, count, moments.least, moments.most);
    double rarest =
        fmin(tail_chance(sorted, column->time, least), tail_chance(sorted, column->time, most));
    return 2 * rarest * (double)column->chains < level;
}

/* Spoils the trace. A rare event has heavy tails even in ranks, and shows nothing. */
static bool shows_in_ranks(trace *column, const ts_moments *moments, double level) {
    ts_scratch *scratch = column->scratch;
    const ts_ordered *sorted =
        ts_sort(&scratch->sorter, scratch->draws, column->total, moments->least, moments->most);
    ts_rank_scores(&scratch->ranker, sorted, scratch->values);
    return reference_kurtosis(column) <= NORMAL_ENOUGH && warmup_of_values(column, level) > 0;
}

static void examine_column(void *argument, size_t in_slice, size_t worker) {
    const search *job = argument;
    size_t index = job->first_column + in_slice;
    const ts_diagnostics *diagnostics = job->diagnostics;
    ts_scratch *scratch = &diagnostics->scratch[worker];
    if (ts_has_digest(diagnostics, index) &&
        !ts_moments_finite(&diagnostics->digests[index].moments))
        return;
    trace column = open_trace(job, index, scratch);
    ts_moments moments = {0};
    ts_moments_add(&moments, scratch->draws, column.total);
    if (column.chains == 0 || !ts_moments_finite(&moments)) return;
    ts_function value = ts_track_function(TS_TRACK_VALUE);
    ts_function_centre(&value, &moments);
    ts_function_apply(&value, scratch->draws, column.total, scratch->values);

    size_t choice = warmup_of_values(&column, job->level);
    if (choice <= scratch->warmup) return;
    if (reference_kurtosis(&column) <= NORMAL_ENOUGH ||
        starts_beyond_tail(&column, FALSE_OUTLIERS / (double)diagnostics->full_count) ||
        shows_in_ranks(&column, &moments, job->level))
        scratch->warmup = choice;
}

bool ts_diagnostics_choose_warmup(const ts_diagnostics *diagnostics, const uint64_t *candidates,
                                  size_t count, ts_warmup_search *progress) {
    size_t columns = diagnostics->full_count, chains = diagnostics->shape.chains;
    if (count < 2 || columns == 0) return true;
    if (count > MOST_CANDIDATES) count = MOST_CANDIDATES;
    search job = {diagnostics, candidates, count, progress->examined,
                  FALSE_ALARMS / (double)(columns * (count - 1))};
    size_t workers = diagnostics->shape.threads.workers, slice = workers + SERIES_IN_SLICE / chains;
    if (slice > columns - progress->examined) slice = columns - progress->examined;
    for (size_t worker = 0; worker < workers; worker++)
        diagnostics->scratch[worker].warmup = progress->choice;
    ts_store_spread(diagnostics, slice, slice * chains * candidates[count - 1], examine_column,
                    &job);
    for (size_t worker = 0; worker < workers; worker++)
        if (diagnostics->scratch[worker].warmup > progress->choice)
            progress->choice = diagnostics->scratch[worker].warmup;
    progress->examined += slice;
    return progress->examined == columns;
}
