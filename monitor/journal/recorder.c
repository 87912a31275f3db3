#include "monitor/journal/recorder.h"

#include <stdlib.h>
#include <string.h>

struct ts_recorder {
    ts_source mirror;
    ts_source *original;
    ts_journal *journal;
    bool described;
    unsigned generation; /* of the original, when it was described */
};

static void reflect(ts_recorder *recorder) {
    const ts_source_methods *methods = recorder->mirror.methods;
    recorder->mirror = *recorder->original;
    recorder->mirror.methods = methods;
}

/* Starts the recording afresh if the original has. */
static int describe(ts_recorder *recorder, ts_error *error) {
    const ts_source *source = recorder->original;
    if (!source->chains || (recorder->described && recorder->generation == source->generation))
        return 0;
    ts_journal_columns columns = {source->names, source->marks_warmup, source->thinned,
                                  source->max_treedepth, source->ensemble};
    if (ts_journal_set_columns(recorder->journal, &columns, error) ||
        ts_journal_set_chains(recorder->journal, source->chains, error))
        return TS_FAILED;
    for (size_t i = 0; i < source->chains; i++)
        if (ts_journal_attach(recorder->journal, i, "", source->methods->progress(source, i).label,
                              error))
            return TS_FAILED;
    recorder->described = true;
    recorder->generation = source->generation;
    return 0;
}

static int record(ts_recorder *recorder, size_t chain, uint64_t first, const ts_span *span,
                  ts_error *error) {
    ts_journal *journal = recorder->journal;
    switch (span->kind) {
    case TS_SPAN_DRAWS:
        return ts_journal_append(journal, chain, first, span->values, span->count, span->warmup,
                                 error);
    case TS_SPAN_GAP:
        return ts_journal_skip_to(journal, chain, first + span->count, span->warmup, error);
    case TS_SPAN_END: {
        const ts_source *source = recorder->original;
        bool waived = !strcmp(source->methods->progress(source, chain).state, "waived");
        return ts_journal_end(journal, chain, waived ? TS_CHAIN_WAIVED : TS_CHAIN_ENDED, error);
    }
    case TS_SPAN_DIED:
        return ts_journal_end(journal, chain, TS_CHAIN_DIED, error);
    default:
        return 0;
    }
}

static bool is_current(const ts_recorder *recorder) {
    return recorder->described && recorder->generation == recorder->original->generation;
}

static int copy_span(ts_recorder *recorder, size_t chain, uint64_t first, ts_span *span,
                     ts_error *error) {
    int result = recorder->original->methods->read(recorder->original, chain, first, span, error);
    reflect(recorder);
    if (result || !is_current(recorder)) return result;
    /* Beyond this, recording the span would make a gap of draws that are merely late. */
    if (first > ts_journal_next(recorder->journal, chain)) return 0;
    return record(recorder, chain, first, span, error);
}

/* Records the draws before `limit` that the analysis has passed over. */
static int catch_up(ts_recorder *recorder, size_t chain, uint64_t limit, ts_error *error) {
    for (uint64_t next, last = 0; is_current(recorder); last = next) {
        next = ts_journal_next(recorder->journal, chain);
        if (next >= limit || next == last) break;
        ts_span span;
        int result = copy_span(recorder, chain, next, &span, error);
        if (result) return result;
    }
    return 0;
}

static int read_span(ts_source *mirror, size_t chain, uint64_t first, ts_span *span,
                     ts_error *error) {
    ts_recorder *recorder = (ts_recorder *)mirror;
    int result = describe(recorder, error);
    if (!result) result = catch_up(recorder, chain, first, error);
    return result ? result : copy_span(recorder, chain, first, span, error);
}

static void release(ts_source *mirror, size_t chain, uint64_t first) {
    ts_recorder *recorder = (ts_recorder *)mirror;
    ts_source *source = recorder->original;
    uint64_t next = is_current(recorder) ? ts_journal_next(recorder->journal, chain) : 1;
    if (source->methods->release)
        source->methods->release(source, chain, first < next ? first : next);
}

static ts_chain_progress progress(const ts_source *mirror, size_t chain) {
    const ts_source *source = ((const ts_recorder *)mirror)->original;
    return source->methods->progress(source, chain);
}

static void add_warnings(const ts_source *mirror, json_t *warnings) {
    const ts_source *source = ((const ts_recorder *)mirror)->original;
    if (source->methods->warnings) source->methods->warnings(source, warnings);
}

ts_recorder *ts_recorder_create(ts_source *source, const char *folder, const ts_journal_run *run,
                                ts_error *error) {
    static const ts_source_methods methods = {read_span, release, progress, add_warnings};
    ts_recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder) {
        (void)ts_fail_memory(error);
        return NULL;
    }
    recorder->journal = ts_journal_create(TS_JOURNAL_RECORDING, folder, run, error);
    if (!recorder->journal) {
        free(recorder);
        return NULL;
    }
    recorder->mirror.methods = &methods;
    recorder->original = source;
    reflect(recorder);
    return recorder;
}

ts_source *ts_recorder_source(ts_recorder *recorder) {
    return &recorder->mirror;
}

int ts_recorder_update(ts_recorder *recorder, ts_error *error) {
    reflect(recorder);
    return describe(recorder, error) ? TS_FAILED : ts_journal_flush(recorder->journal, error);
}

int ts_recorder_finish(ts_recorder *recorder, ts_status halt, const json_t *snapshot,
                       ts_error *error) {
    if (ts_recorder_update(recorder, error)) return TS_FAILED;
    const ts_source *source = recorder->original;
    for (size_t i = 0; i < source->chains; i++) {
        /* Bounded, since a sampler that is still writing might never be caught up with. */
        ts_chain_progress chain = progress(&recorder->mirror, i);
        uint64_t limit = source->complete ? UINT64_MAX : chain.received + chain.lost + 2;
        if (catch_up(recorder, i, limit, error)) return TS_FAILED;
        if (!strcmp(chain.state, "missing") || !strcmp(chain.state, "silent"))
            ts_journal_set_presence(recorder->journal, i, TS_CHAIN_SILENT);
    }
    if (halt != TS_RUNNING && ts_journal_halt(recorder->journal, halt, error)) return TS_FAILED;
    return ts_journal_decide(recorder->journal, snapshot, error);
}

void ts_recorder_free(ts_recorder *recorder) {
    if (!recorder) return;
    ts_journal_close(recorder->journal);
    free(recorder);
}
