#include "monitor/calculators/finished_run.h"

#include <string.h>

#include "core/names.h"
#include "monitor/analysis/analysis.h"

static int open_source(ts_finished_run *run, ts_strings paths, const ts_file_options *options,
                       ts_settings *settings, ts_error *error) {
    if (paths.count > 1 || !ts_journal_exists(paths.items[0])) {
        if (ts_files_open(paths, options, &run->files, error)) return error->code;
        run->source = ts_files_source(run->files);
        return 0;
    }
    if (!(run->journal = ts_journal_replay(paths.items[0], error))) return error->code;
    run->source = ts_journal_source(run->journal);
    ts_strings recorded = ts_journal_describe(run->journal).options;
    for (size_t i = 0; i < recorded.count; i++)
        if (strncmp(recorded.items[i], "--warmup=", strlen("--warmup=")) == 0 &&
            ts_settings_apply(settings, (ts_strings){recorded.items + i, 1}, error))
            return error->code;
    return 0;
}

static int analyse(ts_finished_run *run, const ts_settings *settings, ts_error *error) {
    run->methods = *run->source->methods;
    run->methods.release = NULL; /* the draws are read twice */
    run->source->methods = &run->methods;
    ts_analysis *analysis = ts_analysis_create(settings, run->source, (ts_tap){0});
    if (!analysis) return ts_fail_memory(error);
    if (run->journal) ts_analysis_halt(analysis, TS_STOPPED); /* it may have been cut short */
    ts_step step = TS_STEP_AGAIN;
    while (step == TS_STEP_AGAIN) step = ts_analysis_step(analysis);
    int status = 0;
    if (ts_analysis_error(analysis))
        status = (*error = *ts_analysis_error(analysis)).code;
    else if (step != TS_STEP_DONE)
        status = ts_fail(error, "the draws stop short of their end");
    else if (!(run->snapshot = ts_analysis_snapshot(analysis, "")))
        status = ts_fail_memory(error);
    ts_analysis_free(analysis);
    return status;
}

int ts_finished_run_open(ts_finished_run *run, ts_strings paths, const ts_file_options *options,
                         ts_strings settings, ts_error *error) {
    ts_settings all = {0};
    bool failed = open_source(run, paths, options, &all, error) ||
                  ts_settings_apply(&all, settings, error) || analyse(run, &all, error);
    ts_settings_free(&all);
    for (size_t i = 0; !failed && i < run->source->names.count; i++) {
        char shown[TS_NAME_MAX];
        ts_name_shown(run->source->names.items[i], shown);
        failed = ts_list_add(&run->columns, shown, error);
    }
    return failed ? error->code : 0;
}

static uint64_t count_in(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

/* The figures rest on a chain's last draws, so those are what is left past its warm-up. */
static int profile_chain(const ts_finished_run *run, size_t chain, const size_t *columns,
                         ts_profile *profile, ts_error *error) {
    const json_t *state = json_array_get(json_object_get(run->snapshot, "chain_states"), chain);
    uint64_t first = count_in(run->snapshot, "warmup") + 1, left = count_in(state, "draws");
    ts_span span;
    if (run->methods.read(run->source, chain, UINT64_MAX / 2, &span, error)) return error->code;
    if (span.kind != TS_SPAN_WAIT) first = span.count - left - count_in(state, "lost") + 1;
    for (; left > 0; first += span.count) {
        if (run->methods.read(run->source, chain, first, &span, error)) return error->code;
        if (span.kind == TS_SPAN_GAP) continue;
        if (span.kind != TS_SPAN_DRAWS)
            return ts_fail(error, "chain %zu changed as it was read", chain + 1);
        for (uint64_t i = 0; i < span.count && left > 0; i++, left--)
            ts_profile_add(profile, span.values + i * run->source->names.count, columns);
    }
    return 0;
}

int ts_finished_run_profile(const ts_finished_run *run, size_t count, const size_t *columns,
                            const double *centres, ts_profile **profile, ts_error *error) {
    if (ts_profile_create(count, centres, count_in(run->snapshot, "draws"), profile, error))
        return error->code;
    for (size_t chain = 0; chain < run->source->chains; chain++)
        if (profile_chain(run, chain, columns, *profile, error)) return error->code;
    return 0;
}

void ts_finished_run_close(ts_finished_run *run) {
    ts_files_free(run->files);
    if (run->journal) ts_journal_close(run->journal);
    json_decref(run->snapshot);
    ts_list_free(&run->columns);
}
