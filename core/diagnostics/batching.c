#include "core/diagnostics/batching.h"

#include <math.h>
#include <string.h>

#include "core/diagnostics/copies.h"

enum { SLICE_VALUES = 1 << 21, FEWEST_IN_SLICE = 8 };

ts_intake ts_intake_start(ts_scratch *scratch, size_t chains, size_t count,
                          const ts_moments *before) {
    ts_intake intake = {scratch, chains, count, *before, *before, NULL};
    ts_moments_add(&intake.after, scratch->draws, count);
    return intake;
}

void ts_intake_rank(ts_intake *intake, ts_sketch *sketch, bool rescore) {
    ts_scratch *scratch = intake->scratch;
    ts_arrivals arrivals = {scratch->draws, scratch->lengths, intake->count, intake->after.least,
                            intake->after.most};
    ts_sketch_add(sketch, &arrivals, rescore, &scratch->sorter, &scratch->update);
    intake->sketch = sketch;
}

static void recentre(const ts_intake *intake, ts_track *track) {
    const ts_moments *before = &intake->before, *after = &intake->after;
    ts_function *function = &track->function;
    if (function->scale == after->scale && after->count < 2 * function->centred_at) return;
    ts_function_centre(function, after);
    if (before->count == 0) return;
    /* The earlier draws' moments about the new centre, in the new units. */
    double ratio = before->m2 > 0 ? after->scale / before->scale : 0, square = ratio * ratio;
    double d = before->mean * ratio - after->mean, m2 = before->m2 * square / before->count;
    double m3 = before->m3 * square * ratio / before->count;
    double m4 = before->m4 * square * square / before->count;
    if (function->kind == TS_OF_VALUE)
        ts_batches_restate(track->chains, intake->chains, d, m2);
    else
        ts_batches_restate(track->chains, intake->chains, m2 + d * d,
                           m4 - m2 * m2 + 4 * d * (m3 + d * m2));
}

static const int16_t *score_table(const ts_sketch *sketch, const ts_function *function) {
    return function->kind == TS_OF_SCORE ? sketch->scores : sketch->folded_scores;
}

static void rescore(ts_batches *series, const int16_t *scores, const ts_cell_totals *past) {
    double sums[2] = {0}, squares[2] = {0};
    for (size_t cell = 0; cell < TS_SKETCH_CELLS; cell += 2) {
        for (size_t k = 0; k < 2; k++) {
            double weighted =
                (past->before[cell + k + 1] - past->before[cell + k]) * scores[cell + k];
            sums[k] += weighted;
            squares[k] += weighted * scores[cell + k];
        }
    }
    double count = (double)series->count, mean = (sums[0] + sums[1]) / count;
    ts_batches_restate(series, 1, mean, (squares[0] + squares[1]) / count - mean * mean);
}

static void recount(ts_batches *series, const ts_function *function, ts_standing past) {
    double below = past.below / (double)series->count,
           tied = past.up_to / (double)series->count - below;
    double weight = function->kind == TS_OF_SIDE ? 0.5 : 1, mean = below + weight * tied;
    ts_batches_restate(series, 1, mean, below + weight * weight * tied - mean * mean);
}

static void rerank(const ts_intake *intake, ts_track *track) {
    const ts_sketch_update *update = &intake->scratch->update;
    ts_function *function = &track->function;
    double rank = floor(1 + (intake->after.count - 1) * function->level);
    function->high = ts_sketch_value(intake->sketch, &update->totals, rank);
    for (size_t chain = 0; chain < intake->chains; chain++) {
        const ts_cell_totals *past = &update->past[chain];
        if (track->chains[chain].count == 0) continue;
        if (ts_function_is_score(function))
            rescore(&track->chains[chain], score_table(intake->sketch, function), past);
        else
            recount(&track->chains[chain], function,
                    ts_sketch_standing(intake->sketch, past, function->high));
    }
}

static void follow_the_draws(const ts_intake *intake, ts_track *track) {
    if (track->function.kind == TS_OF_EVENT) return;
    if (!ts_function_is_ranked(&track->function))
        recentre(intake, track);
    else if (intake->scratch->update.rescored)
        rerank(intake, track);
}

void ts_intake_feed(const ts_intake *intake, ts_track *track) {
    follow_the_draws(intake, track);
    const ts_scratch *scratch = intake->scratch;
    ts_terms terms = {track->function, scratch->draws, scratch->update.cells};
    if (ts_function_is_score(&track->function))
        terms.scores = score_table(intake->sketch, &track->function);
    for (size_t chain = 0; chain < intake->chains; chain++) {
        ts_batches_add(&track->chains[chain], &terms, scratch->lengths[chain]);
        terms.draws += scratch->lengths[chain];
        terms.cells += scratch->lengths[chain];
    }
}

static ts_batches empty_series(const ts_diagnostics *diagnostics, size_t index, size_t track,
                               size_t chain) {
    if (track + 1 < TS_SLABS) {
        void *slab = ts_slab(diagnostics, track + 1, index, chain);
        return ts_batches_empty(slab, diagnostics->batches);
    }
    size_t minor = index * TS_MINOR_TRACKS + track + 1 - TS_SLABS;
    size_t start = (minor * diagnostics->shape.chains + chain) * TS_MINOR_BATCHES;
    return ts_batches_empty(diagnostics->minor_batches + start, TS_MINOR_BATCHES);
}

static void start_slot(const ts_diagnostics *diagnostics, ts_slot *slot) {
    size_t chains = diagnostics->shape.chains, first = (size_t)(slot - diagnostics->slots) * chains;
    slot->track.chains = diagnostics->series + diagnostics->full_count * TS_TRACKS * chains + first;
    for (size_t chain = 0; chain < chains; chain++) {
        float *batches = diagnostics->slot_batches + (first + chain) * diagnostics->batches;
        slot->track.chains[chain] = ts_batches_empty(batches, diagnostics->batches);
    }
}

/* The column's full slabs must have been gathered, because their memory changes hands here. */
static void start_digest(const ts_diagnostics *diagnostics, size_t index) {
    size_t chains = diagnostics->shape.chains;
    ts_digest *digest = &diagnostics->digests[index];
    digest->moments = (ts_moments){0};
    ts_sketch_start(&digest->sketch, diagnostics->counts + index * chains, chains);
    for (size_t chain = 0; chain < chains; chain++) {
        const ts_chain_store *store = &diagnostics->chains[chain];
        size_t slab = store->leaving / TS_SLAB_DRAWS, rest = store->draws - store->leaving;
        if (slab > 0 && rest > 0)
            memcpy(ts_slab(diagnostics, 0, index, chain), ts_slab(diagnostics, slab, index, chain),
                   rest * sizeof(double));
        diagnostics->movement[index * chains + chain] = (ts_movement){0};
    }
    for (size_t track = 0; track < TS_TRACKS; track++) {
        ts_batches *series = diagnostics->series + (index * TS_TRACKS + track) * chains;
        digest->tracks[track] = (ts_track){ts_track_function(track), series};
        for (size_t chain = 0; chain < chains; chain++)
            series[chain] = empty_series(diagnostics, index, track, chain);
    }
    for (ts_slot *slot = diagnostics->first_slots[index]; slot; slot = slot->next)
        start_slot(diagnostics, slot);
}

static void batch_column(void *argument, size_t in_slice, size_t worker) {
    const ts_diagnostics *diagnostics = argument;
    size_t index = diagnostics->waiting + in_slice;
    ts_scratch *scratch = &diagnostics->scratch[worker];
    size_t chains = diagnostics->shape.chains;
    for (size_t chain = 0; chain < chains; chain++)
        scratch->lengths[chain] = diagnostics->chains[chain].leaving;
    size_t count = ts_store_gather(diagnostics, index, scratch);
    if (!diagnostics->was_batching) start_digest(diagnostics, index);

    ts_digest *digest = &diagnostics->digests[index];
    ts_intake intake = ts_intake_start(scratch, chains, count, &digest->moments);
    digest->moments = intake.after;
    if (!ts_moments_finite(&intake.after)) return;
    for (size_t chain = 0, start = 0; chain < chains; start += scratch->lengths[chain++])
        ts_movement_add(&diagnostics->movement[index * chains + chain], scratch->draws + start,
                        scratch->lengths[chain]);
    ts_intake_rank(&intake, &digest->sketch, false);
    for (size_t track = 0; track < TS_TRACKS; track++)
        ts_intake_feed(&intake, &digest->tracks[track]);
    for (ts_slot *slot = diagnostics->first_slots[index]; slot; slot = slot->next)
        ts_intake_feed(&intake, &slot->track);
}

static bool is_full(const ts_diagnostics *diagnostics, size_t chain) {
    size_t capacity = diagnostics->batching ? TS_SLAB_DRAWS : diagnostics->exact_draws;
    return ts_unbatched(diagnostics, chain) == capacity;
}

/* Every full slab is to be batched, which leaves the rest of each chain in its first. */
static void release_full_slabs(ts_diagnostics *diagnostics) {
    ts_copies_remember(diagnostics);
    for (size_t chain = 0; chain < diagnostics->shape.chains; chain++) {
        ts_chain_store *store = &diagnostics->chains[chain];
        store->leaving = ts_unbatched(diagnostics, chain) / TS_SLAB_DRAWS * TS_SLAB_DRAWS;
        store->batched += store->leaving;
    }
    diagnostics->was_batching = diagnostics->batching;
    diagnostics->batching = true;
    diagnostics->waiting = diagnostics->full_count;
}

bool ts_diagnostics_work(ts_diagnostics *diagnostics) {
    if (diagnostics->waiting == 0) return false;
    size_t leaving = 0;
    for (size_t chain = 0; chain < diagnostics->shape.chains; chain++)
        leaving += diagnostics->chains[chain].leaving;
    size_t columns = FEWEST_IN_SLICE + SLICE_VALUES / (leaving + 1);
    if (columns > diagnostics->waiting) columns = diagnostics->waiting;
    diagnostics->waiting -= columns;
    ts_store_spread(diagnostics, columns, columns * leaving, batch_column, diagnostics);
    return diagnostics->waiting > 0;
}

static void finish_work(ts_diagnostics *diagnostics) {
    while (ts_diagnostics_work(diagnostics)) continue;
}

bool ts_diagnostics_sync(ts_diagnostics *diagnostics) {
    finish_work(diagnostics);
    for (size_t chain = 0; chain < diagnostics->shape.chains; chain++) {
        if (!is_full(diagnostics, chain)) continue;
        release_full_slabs(diagnostics);
        break;
    }
    return ts_diagnostics_work(diagnostics);
}

void ts_batching_make_room(ts_diagnostics *diagnostics, size_t chain) {
    if (is_full(diagnostics, chain)) ts_diagnostics_sync(diagnostics);
    finish_work(diagnostics);
}
