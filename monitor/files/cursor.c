/* Serves draws from a few parcels for each chain. Chains are read in step, so when one runs out the
   parcels of all are topped up at once, each by whichever thread is free. */
#include <stdlib.h>
#include <string.h>

#include "core/least.h"
#include "monitor/files/set.h"

enum { MOST_AT_ONCE = 512, SPAN_VALUES = 1 << 14 };

typedef struct batch {
    const ts_files *files;
    struct {
        ts_file_chain *chain;
        ts_parcel *parcel;
    } orders[MOST_AT_ONCE];
    size_t count;
    uint64_t bytes;
} batch;

void ts_cursor_free(ts_cursor *cursor) {
    for (size_t i = 0; i < TS_MOST_AHEAD; i++) {
        free(cursor->parcels[i].values.bytes);
        free(cursor->parcels[i].totals.bytes);
        free(cursor->parcels[i].failure);
    }
    free(cursor->stack_offsets.bytes);
    free(cursor->repeated.bytes);
    *cursor = (ts_cursor){0};
}

static size_t ring_size(const ts_files *files) {
    return files->chain_count > 16 ? 2 : ts_least(2 * files->threads.workers, TS_MOST_AHEAD);
}

/* All parcels together hold at most 32 MB of text, or up to 64 MB if that gives wide rows company.
 */
static uint64_t parcel_size(const ts_files *files, const ts_contents *contents) {
    uint64_t parcels = files->chain_count * ring_size(files);
    uint64_t narrow = ts_least(1 << 17, ts_most((32 << 20) / parcels, 1 << 13));
    uint64_t wide = ts_least(64 * contents->longest_line, ts_least(4 << 20, (64 << 20) / parcels));
    return ts_most(ts_most(narrow, wide), contents->longest_line);
}

static void place(ts_cursor *cursor, ts_landmark landmark) {
    cursor->placed = true;
    cursor->count = cursor->oldest = 0;
    cursor->draws_before = landmark.draws_before;
    cursor->offset = landmark.offset;
}

static void order(batch *work, ts_file_chain *chain) {
    if (!chain->strand || chain->file->contents.layout.stack_height) return;
    ts_cursor *cursor = &chain->cursor;
    if (!cursor->placed) place(cursor, ts_strand_landmark(chain->strand, 0));
    size_t ring = ring_size(work->files);
    uint64_t size = parcel_size(work->files, &chain->file->contents);
    while (cursor->count < ring && cursor->offset < chain->strand->end &&
           work->count < MOST_AT_ONCE) {
        ts_parcel *parcel = &cursor->parcels[(cursor->oldest + cursor->count++) % ring];
        parcel->begin = cursor->offset;
        parcel->end = cursor->offset = ts_least(cursor->offset + size, chain->strand->end);
        work->orders[work->count].chain = chain;
        work->orders[work->count++].parcel = parcel;
        work->bytes += parcel->end - parcel->begin;
    }
}

static void fill_order(void *argument, size_t index, size_t worker) {
    const batch *work = argument;
    ts_parcel_fill(work->files, work->orders[index].chain, work->orders[index].parcel,
                   &work->files->scratch[worker]);
}

static void top_up(ts_files *files, size_t first) {
    batch work = {.files = files};
    for (size_t i = 0; i < files->chain_count; i++)
        order(&work, &files->chains[(first + i) % files->chain_count]);
    ts_files_run(files, work.bytes, work.count, fill_order, &work);
    /* A file that was written over meanwhile must not lend its new rows to the old chain. */
    for (size_t i = 0; i < work.count; i++) {
        ts_file_chain *chain = work.orders[i].chain;
        if ((i == 0 || chain != work.orders[i - 1].chain) && !ts_file_is_intact(chain->file))
            place(&chain->cursor, ts_strand_landmark(chain->strand, 0));
    }
}

static int unstack(ts_files *files, ts_file_chain *chain, ts_error *error) {
    ts_cursor *cursor = &chain->cursor;
    size_t bytes = files->names.count * sizeof(uint64_t);
    if (cursor->draws_before == 0) {
        if (!ts_buffer_reserve(&cursor->stack_offsets, bytes)) return ts_fail_memory(error);
        memcpy(cursor->stack_offsets.bytes, chain->file->contents.stack_offsets, bytes);
    }
    size_t rows = ts_least(chain->strand->draws - cursor->draws_before,
                           ts_most(ts_least((8 << 20) / files->chain_count / bytes, 4096), 16));
    cursor->oldest = 0;
    int status = ts_parcel_unstack(files, chain, rows, cursor->parcels, error);
    bool intact = ts_file_is_intact(chain->file);
    cursor->placed = intact && !status;
    cursor->count = cursor->placed;
    return intact ? status : 0;
}

/* Makes the oldest parcel the one with this draw. Leaves none if the file has changed. */
static int advance(ts_files *files, size_t index, uint64_t draw, ts_error *error) {
    ts_file_chain *chain = &files->chains[index];
    ts_cursor *cursor = &chain->cursor;
    bool stacked = chain->file->contents.layout.stack_height > 0;
    ts_landmark nearest = ts_strand_landmark(chain->strand, stacked ? 0 : draw);
    if (!cursor->placed || draw <= cursor->draws_before || nearest.offset > cursor->offset)
        place(cursor, nearest);
    for (;;) {
        if (!cursor->count && stacked && unstack(files, chain, error)) return error->code;
        if (!cursor->count && !stacked) top_up(files, index);
        if (!cursor->count) return 0;
        const ts_parcel *parcel = &cursor->parcels[cursor->oldest];
        if (draw <= cursor->draws_before + parcel->draws) return 0;
        if (parcel->failed) {
            if (!parcel->failure) return ts_fail_memory(error);
            *error = *parcel->failure;
            return ts_file_blame(chain->file, parcel->failed_at, error);
        }
        cursor->draws_before += parcel->draws;
        cursor->oldest = (cursor->oldest + 1) % ring_size(files);
        cursor->count--;
    }
}

static int repeat_rows(ts_cursor *cursor, size_t width, uint64_t first, ts_error *error) {
    const ts_parcel *parcel = &cursor->parcels[cursor->oldest];
    const uint64_t *totals = parcel->totals.bytes;
    uint64_t skipped = first - 1 - cursor->draws_before;
    size_t count = ts_least(parcel->draws - skipped, ts_most(SPAN_VALUES / width, 16));
    size_t bytes = width * sizeof(double), row = 0;
    if (!ts_buffer_reserve(&cursor->repeated, count * bytes)) return ts_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        while (totals[row] <= skipped + i) row++;
        memcpy((char *)cursor->repeated.bytes + i * bytes,
               (const char *)parcel->values.bytes + row * bytes, bytes);
    }
    cursor->repeated_before = first - 1;
    cursor->repeated_count = count;
    return 0;
}

static bool holds(uint64_t before, uint64_t count, uint64_t draw) {
    return draw > before && draw - before <= count;
}

static int read_draws(ts_files *files, size_t index, uint64_t first, ts_span *span,
                      ts_error *error) {
    ts_file_chain *chain = &files->chains[index];
    ts_cursor *cursor = &chain->cursor;
    const ts_contents *contents = &chain->file->contents;
    size_t width = files->names.count;
    bool weighted = contents->weight_field != TS_NO_FIELD;
    if (!holds(cursor->repeated_before, cursor->repeated_count, first)) {
        if (advance(files, index, first, error)) return error->code;
        if (!cursor->count) {
            *span = (ts_span){.kind = TS_SPAN_WAIT};
            if (!files->source.complete) return 0;
            return ts_fail(error, "%s changed while it was being read", chain->file->path);
        }
        if (weighted && repeat_rows(cursor, width, first, error)) return error->code;
    }
    const ts_parcel *parcel = &cursor->parcels[cursor->oldest];
    const double *values = weighted ? cursor->repeated.bytes : parcel->values.bytes;
    uint64_t skipped = first - 1 - (weighted ? cursor->repeated_before : cursor->draws_before);
    *span = (ts_span){.kind = TS_SPAN_DRAWS,
                      .count = (weighted ? cursor->repeated_count : parcel->draws) - skipped,
                      .values = values + skipped * width,
                      .warmup = first <= contents->layout.warmup_rows};
    if (span->warmup) span->count = ts_least(span->count, contents->layout.warmup_rows - first + 1);
    return 0;
}

int ts_files_read(ts_source *source, size_t chain, uint64_t first, ts_span *span, ts_error *error) {
    ts_files *files = (ts_files *)source;
    const ts_strand *strand = files->chains[chain].strand;
    uint64_t draws = strand ? strand->draws : 0;
    if (strand && first <= draws) return read_draws(files, chain, first, span, error);
    ts_file_chain_state state = ts_files_state(files, chain);
    *span = (ts_span){.kind = TS_SPAN_WAIT, .count = draws};
    if (state == TS_CHAIN_ENDED || state == TS_CHAIN_WAIVED) span->kind = TS_SPAN_END;
    if (state == TS_CHAIN_DIED) span->kind = TS_SPAN_DIED;
    return 0;
}
