#include "core/diagnostics/view.h"

#include <math.h>
#include <string.h>

#include "core/vector.h"

/* Batch sums are rounded to floats: a variance below this share of the mean square is no variance.
 */
static const double ROUNDING = 1e-11;

ts_view ts_view_open(const ts_diagnostics *diagnostics, size_t index, size_t worker) {
    ts_view view = {diagnostics, index, &diagnostics->scratch[worker],
                    ts_has_digest(diagnostics, index)};
    size_t count = ts_store_gather_all(diagnostics, index, view.scratch);
    ts_moments batched = {0};
    if (view.batched) batched = diagnostics->digests[index].moments;
    view.intake = ts_intake_start(view.scratch, diagnostics->shape.chains, count, &batched);
    view.moments = view.intake.after;
    return view;
}

bool ts_view_has_order(const ts_view *view) {
    if (view->batched) return ts_moments_finite(&view->moments);
    return view->moments.count > 0 && !view->moments.has_nan;
}

static const ts_ordered *sorted_draws(ts_view *view) {
    if (!view->sorted)
        view->sorted = ts_sort(&view->scratch->sorter, view->scratch->draws, view->intake.count,
                               view->moments.least, view->moments.most);
    return view->sorted;
}

static const ts_sketch *current_sketch(ts_view *view) {
    ts_scratch *scratch = view->scratch;
    if (!view->intake.sketch) {
        ts_sketch_copy(&scratch->sketch, scratch->counts,
                       &view->diagnostics->digests[view->index].sketch);
        ts_intake_rank(&view->intake, &scratch->sketch, true);
    }
    return view->intake.sketch;
}

double ts_view_value(ts_view *view, double rank) {
    if (rank <= 1) return view->moments.least;
    if (rank >= view->moments.count) return view->moments.most;
    if (view->batched)
        return ts_sketch_value(current_sketch(view), &view->scratch->update.totals, rank);
    return sorted_draws(view)->values[(size_t)rank - 1];
}

double ts_view_quantile(ts_view *view, double level) {
    double rank = 1 + (view->moments.count - 1) * level, share = rank - floor(rank);
    double low = ts_view_value(view, floor(rank)), high = ts_view_value(view, ceil(rank));
    return low == high ? low : (1 - share) * low + share * high;
}

ts_standing ts_view_standing(ts_view *view, double x) {
    if (view->batched)
        return ts_sketch_standing(current_sketch(view), &view->scratch->update.totals, x);
    size_t below = 0, up_to = 0;
    for (size_t i = 0; i < view->intake.count; i++) {
        below += view->scratch->draws[i] < x;
        up_to += view->scratch->draws[i] <= x;
    }
    return (ts_standing){(double)below, (double)up_to};
}

/* Adds the two halves of a chain, which leave out the middle of an odd length. */
static size_t split_chain(ts_segment *segments, size_t count, size_t start, size_t length) {
    if (length < TS_DRAWS_TO_SPLIT) return count;
    segments[count] = (ts_segment){start, length / 2};
    segments[count + 1] = (ts_segment){start + length - length / 2, length / 2};
    return count + 2;
}

/* The sorted draws that lie in a half chain: only they are ranked. */
static const ts_ordered *split_draws(ts_view *view) {
    if (view->split) return view->split;
    ts_scratch *scratch = view->scratch;
    const ts_ordered *sorted = sorted_draws(view);
    size_t kept = 0;
    for (size_t half = 0; half < view->halves; half++) kept += scratch->segments[half].length;
    if (kept == sorted->count) return view->split = sorted;

    uint8_t *in_half = memset(scratch->values, 0, sorted->count);
    for (size_t half = 0; half < view->halves; half++)
        memset(in_half + scratch->segments[half].start, 1, scratch->segments[half].length);
    ts_ordered *split = &scratch->split;
    for (size_t i = 0, next = 0; i < sorted->count; next += in_half[sorted->places[i++]]) {
        split->values[next] = sorted->values[i];
        split->places[next] = sorted->places[i];
    }
    split->count = kept;
    return view->split = split;
}

static void evaluate(ts_view *view, ts_function function) {
    ts_scratch *scratch = view->scratch;
    if (ts_function_is_score(&function)) {
        const ts_ordered *ordered = split_draws(view);
        if (function.kind == TS_OF_FOLDED_SCORE)
            ordered = ts_rank_fold(&scratch->ranker, ordered, ts_view_quantile(view, 0.5));
        ts_rank_scores(&scratch->ranker, ordered, scratch->values);
        return;
    }
    if (ts_function_is_ranked(&function)) function.high = ts_view_quantile(view, function.level);
    ts_function_centre(&function, &view->moments);
    ts_function_apply(&function, scratch->draws, view->intake.count, scratch->values);
}

static void load_draws(ts_view *view, ts_function function) {
    ts_scratch *scratch = view->scratch;
    view->halves = 0;
    for (size_t chain = 0, start = 0; chain < view->intake.chains;
         start += scratch->lengths[chain++])
        view->halves = split_chain(scratch->segments, view->halves, start, scratch->lengths[chain]);
    evaluate(view, function);
    double squares =
        ts_autocovariance_load(&scratch->lags, scratch->values, scratch->segments, view->halves);
    view->spread = view->batch_spread = ts_spread_of(scratch->segments, view->halves, squares);
    view->batch_size = 1;
}

/* The spread of the draws themselves, over halves that part at the end of a batch. */
static void split_series(ts_view *view) {
    ts_scratch *scratch = view->scratch;
    double squares = 0, explained = 0;
    view->halves = 0;
    for (size_t chain = 0; chain < view->intake.chains; chain++) {
        const ts_batches *series = &scratch->series[chain];
        if (series->count < TS_DRAWS_TO_SPLIT) continue;
        size_t batches = (series->count / series->size + 1) / 2, first = batches * series->size;
        double early = ts_batches_sum(series, batches), late = series->sum - early;
        ts_segment *halves = scratch->segments + view->halves;
        halves[0] = (ts_segment){0, first, early / (double)first};
        halves[1] = (ts_segment){0, series->count - first, late / (double)(series->count - first)};
        view->halves += 2;
        squares += series->squares;
        explained += early * halves[0].mean + late * halves[1].mean;
    }
    view->spread = ts_spread_of(scratch->segments, view->halves, fmax(squares - explained, 0));
    if (view->spread.total <= ROUNDING * squares / view->spread.count)
        view->spread.total = view->spread.within = 0;
}

static void load_batches(ts_view *view, const ts_track *stored) {
    ts_scratch *scratch = view->scratch;
    size_t chains = view->intake.chains, count = 0;
    ts_track track = {stored->function, scratch->series};
    for (size_t chain = 0; chain < chains; chain++)
        track.chains[chain] = ts_batches_copy(&stored->chains[chain],
                                              scratch->batches + chain * stored->chains->capacity);
    if (ts_function_is_ranked(&track.function)) current_sketch(view);
    ts_intake_feed(&view->intake, &track);
    split_series(view);

    uint64_t size = ts_batches_common_size(track.chains, chains);
    ts_segment *segments = scratch->segments + 2 * chains;
    for (size_t chain = 0, start = 0; chain < chains; chain++) {
        size_t length = ts_batches_means(&track.chains[chain], size, scratch->values + start);
        count = split_chain(segments, count, start, length);
        start += length;
    }
    double squares = ts_autocovariance_load(&scratch->lags, scratch->values, segments, count);
    view->batch_spread = ts_spread_of(segments, count, squares);
    view->batch_size = (double)size;
}

void ts_view_load(ts_view *view, ts_track_name name) {
    if (view->batched)
        load_batches(view, &view->diagnostics->digests[view->index].tracks[name]);
    else
        load_draws(view, ts_track_function(name));
}

void ts_view_load_slot(ts_view *view, size_t slot) {
    const ts_track *track = &view->diagnostics->slots[slot].track;
    if (view->batched)
        load_batches(view, track);
    else
        load_draws(view, track->function);
}

double ts_view_events(const ts_view *view) {
    if (!view->batched) return ts_sum_from(view->scratch->values, view->intake.count, 0);
    double events = 0;
    for (size_t chain = 0; chain < view->intake.chains; chain++)
        events += view->scratch->series[chain].sum;
    return events;
}

/* ESS = ESS of the batch means * Var(draws) / Var(batch means). */
static ts_effective effective(ts_view *view, const ts_spread *draws, const ts_spread *batches) {
    if (!(draws->total > 0)) return (ts_effective){NAN, NAN};
    double ceiling = draws->count * log10(draws->count);
    if (batches->total == 0) return (ts_effective){ceiling, batches->count};
    ts_correlation correlation = ts_correlation_of(&view->scratch->lags, batches);
    double size =
        draws->count / (correlation.time * view->batch_size) * (draws->total / batches->total);
    return (ts_effective){size > ceiling ? ceiling : size, correlation.degrees};
}

/* An ensemble's one series gives a noisy figure, so it may lower the size and never raise it. */
ts_effective ts_view_effective(ts_view *view) {
    ts_effective apart = effective(view, &view->spread, &view->batch_spread);
    if (!view->diagnostics->shape.ensemble || isnan(apart.size)) return apart;
    ts_scratch *scratch = view->scratch;
    ts_mean_error joint = ts_ensemble_error(&scratch->ensemble, scratch->values,
                                            scratch->lags.segments, scratch->lags.count);
    return (ts_effective){fmin(apart.size, view->spread.total / joint.variance),
                          fmin(apart.degrees, joint.degrees)};
}

ts_effective ts_view_effective_within(ts_view *view) {
    ts_spread draws = ts_spread_within(&view->spread, view->halves);
    ts_spread batches = ts_spread_within(&view->batch_spread, view->scratch->lags.count);
    return effective(view, &draws, &batches);
}
