/* From a source's first draws to an engine that suits them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/names.h"
#include "monitor/analysis/state.h"
#include "monitor/analysis/threads.h"
#include "plugins/registry.h"

enum { SPANS_IN_A_STEP = 64 };

static const char regen_column[] = "regen__";

void ts_attempt_free(ts_attempt *attempt) {
    if (attempt->regenerator) attempt->regenerator->close(attempt->regenerator_state);
    if (attempt->engine) munmap(attempt->engine, attempt->engine_size);
    ts_list_free(&attempt->names);
    ts_list_free(&attempt->exclude);
    free(attempt->feeds);
    free(attempt->previous_draws);
    *attempt = (ts_attempt){0};
}

uint64_t ts_attempt_marked(const ts_attempt *attempt) {
    uint64_t most = 0;
    for (size_t chain = 0; chain < attempt->chains; chain++)
        if (attempt->feeds[chain].marked > most) most = attempt->feeds[chain].marked;
    return most;
}

static ts_config config_for(const ts_settings *settings, ts_strings names, size_t chains) {
    return (ts_config){.names = names,
                       .goals = ts_list_strings(&settings->goals),
                       .params = ts_list_strings(&settings->params),
                       .exclude = ts_list_strings(&settings->exclude),
                       .ranges = ts_list_strings(&settings->ranges),
                       .chains = chains,
                       .ensemble = settings->ensemble,
                       .confidence = settings->confidence,
                       .certificate = &settings->certificate,
                       .seed = settings->seed,
                       .burn_in_distance = !settings->reversible ? 0
                                           : settings->tv > 0    ? settings->tv
                                                                 : 0.01,
                       .min_draws = settings->min_draws,
                       .max_draws = settings->max_draws,
                       .allow_divergences = settings->allow_divergences,
                       .divergence_limit = settings->divergence_limit,
                       .max_memory = settings->max_memory,
                       .threads = ts_pool_threads()};
}

size_t ts_analysis_size(const ts_settings *settings, ts_strings names, size_t chains,
                        ts_error *error) {
    ts_config config = config_for(settings, names, chains);
    /* Whether there are regenerations is known only from the draws. */
    config.regenerations = settings->certificate.steps &&
                           (settings->regen || ts_name_find(names, regen_column) != SIZE_MAX);
    if (settings->regen && !settings->certificate.steps) config.burn_in_distance = 0;
    return ts_engine_size(&config, error);
}

static int open_regenerator(ts_attempt *attempt, const ts_regenerator *rule,
                            const ts_regenerator_setup *setup, ts_error *error) {
    if (!rule) return 0;
    if (rule->open(setup, &attempt->plan, &attempt->regenerator_state, error)) {
        ts_error_set(error, error->code, "--regen %s: %s", rule->name, error->message);
        return error->code;
    }
    attempt->regenerator = rule;
    return 0;
}

static int open_given_regenerator(ts_attempt *attempt, const ts_settings *settings,
                                  ts_regenerator_setup setup, ts_error *error) {
    const ts_regenerator *rule;
    if (ts_settings_regenerator(settings, &rule, &setup.arguments, error)) return error->code;
    return open_regenerator(attempt, rule, &setup, error);
}

int ts_analysis_check(const ts_settings *settings, ts_strings names, ts_error *error) {
    ts_attempt trial = {0};
    ts_regenerator_setup setup = {.names = names, .chains = 1};
    bool bad = ts_settings_check(settings, error) || !ts_analysis_size(settings, names, 1, error) ||
               open_given_regenerator(&trial, settings, setup, error);
    ts_attempt_free(&trial);
    return bad ? error->code : 0;
}

static ts_regenerator_setup regenerator_setup(const ts_analysis *analysis) {
    return (ts_regenerator_setup){regen_column, ts_list_strings(&analysis->now.names),
                                  analysis->now.chains, analysis->source->thinned,
                                  .certified = analysis->settings->certificate.steps > 0};
}

static int take_columns(ts_analysis *analysis, ts_error *error) {
    ts_attempt *now = &analysis->now;
    const ts_source *source = analysis->source;
    const ts_settings *settings = analysis->settings;
    if (!ts_analysis_size(settings, source->names, source->chains, error)) return error->code;
    for (size_t i = 0; i < source->names.count; i++) {
        char shown[TS_NAME_MAX];
        ts_name_shown(source->names.items[i], shown);
        if (ts_list_add(&now->names, shown, error)) return error->code;
    }
    for (size_t i = 0; i < settings->exclude.count; i++)
        if (ts_list_add(&now->exclude, settings->exclude.items[i], error)) return error->code;
    if (!(now->feeds = calloc(source->chains, sizeof *now->feeds))) return ts_fail_memory(error);
    now->chains = source->chains;
    ts_analysis_mark_cuts(analysis);
    if (open_given_regenerator(now, settings, regenerator_setup(analysis), error))
        return error->code;
    bool from_column = now->regenerator && !strcmp(now->regenerator->name, "column");
    return from_column ? ts_list_add(&now->exclude, settings->regen + strlen("column:"), error) : 0;
}

ts_step ts_analysis_take_columns(ts_analysis *analysis) {
    const ts_source *source = analysis->source;
    if (source->chains == 0) {
        if (!analysis->halted_as && !source->complete) return TS_STEP_WAIT;
        analysis->now.stage = TS_CONCLUDED;
        return TS_STEP_AGAIN;
    }
    if (take_columns(analysis, &analysis->error)) return ts_analysis_failed(analysis);
    analysis->now.stage = TS_AWAITING_START;
    return TS_STEP_AGAIN;
}

static ts_step find_start(ts_analysis *analysis, size_t chain) {
    ts_attempt *now = &analysis->now;
    ts_feed *feed = &now->feeds[chain];
    for (int i = 0; i < SPANS_IN_A_STEP && !feed->started; i++) {
        ts_span span;
        bool cut;
        if (ts_analysis_read(analysis, chain, feed->scanned - feed->marked + 1, &span, &cut))
            return ts_analysis_failed(analysis);
        if (span.kind == TS_SPAN_WAIT) return TS_STEP_WAIT;
        bool marked = span.kind == TS_SPAN_DRAWS && span.warmup;
        if (marked || span.kind == TS_SPAN_GAP) {
            feed->scanned += span.count;
            if (marked) feed->marked = feed->scanned;
            continue;
        }
        feed->started = true;
        size_t column = ts_name_find(ts_list_strings(&now->names), regen_column);
        if (span.kind == TS_SPAN_DRAWS && column != SIZE_MAX)
            now->has_chances |= !isnan(span.values[column]);
    }
    return feed->started ? TS_STEP_DONE : TS_STEP_AGAIN;
}

static int shortest_chain(ts_analysis *analysis, uint64_t *shortest) {
    *shortest = analysis->settings->max_draws ? analysis->settings->max_draws : UINT64_MAX;
    for (size_t chain = 0; chain < analysis->now.chains; chain++) {
        ts_span span;
        bool cut;
        if (ts_analysis_read(analysis, chain, UINT64_MAX / 2, &span, &cut))
            return analysis->error.code;
        uint64_t length = span.count - analysis->now.feeds[chain].marked;
        if (length > 0 && length < *shortest) *shortest = length;
    }
    if (*shortest == UINT64_MAX) *shortest = 0;
    return 0;
}

/* What the user asked for, as far as it goes beyond the marked draws, which never count. */
static int resolve_warmup(ts_analysis *analysis) {
    ts_attempt *now = &analysis->now;
    ts_warmup_setting *warmup = &now->warmup;
    uint64_t marked = ts_attempt_marked(now), shortest;
    *warmup = analysis->settings->warmup;
    warmup->draws = warmup->draws > marked ? warmup->draws - marked : 0;
    bool marks = marked > 0 || analysis->source->marks_warmup;
    if (!warmup->given && !marks) warmup->rule = TS_WARMUP_AUTO;
    now->warmup_rule = warmup->rule == TS_WARMUP_AUTO       ? "auto"
                       : warmup->rule == TS_WARMUP_FRACTION ? "fraction"
                       : warmup->draws || !marks            ? "fixed"
                                                            : "marked";
    if (warmup->rule != TS_WARMUP_FRACTION || !analysis->source->complete ||
        analysis->settings->goals.count)
        return 0;
    if (shortest_chain(analysis, &shortest)) return analysis->error.code;
    warmup->rule = TS_WARMUP_FIXED;
    warmup->draws = (uint64_t)(warmup->fraction * (double)shortest * (1 + 1e-15));
    return 0;
}

static int prepare_regenerator(ts_analysis *analysis, ts_error *error) {
    ts_attempt *now = &analysis->now;
    /* A certificate with no draw to go by is not yet a mistake. */
    bool expected = analysis->settings->certificate.steps &&
                    ts_name_find(ts_list_strings(&now->names), regen_column) != SIZE_MAX;
    if (!analysis->settings->regen && (now->has_chances || expected)) {
        ts_regenerator_setup setup = regenerator_setup(analysis);
        if (open_regenerator(now, ts_find_regenerator("column", error), &setup, error))
            return error->code;
    }
    if (!now->regenerator || !now->plan.needs_every_step) return 0;
    now->previous_draws = calloc(now->chains * now->names.count + 1, sizeof(double));
    return now->previous_draws ? 0 : ts_fail_memory(error);
}

ts_step ts_analysis_find_starts(ts_analysis *analysis) {
    ts_attempt *now = &analysis->now;
    ts_step overall = TS_STEP_DONE;
    for (size_t chain = 0; chain < now->chains && !analysis->error.code; chain++) {
        ts_step step = find_start(analysis, chain);
        if (step < overall) overall = step;
    }
    if (overall != TS_STEP_DONE) return overall;
    if (resolve_warmup(analysis) || prepare_regenerator(analysis, &analysis->error))
        return ts_analysis_failed(analysis);
    now->learning_next = now->warmup.draws + 1;
    now->stage = TS_LEARNING;
    return TS_STEP_AGAIN;
}

static void use_regenerations(ts_attempt *now, ts_config *config) {
    config->regenerations = true;
    /* Draws that only checked given constants still count. */
    bool checked = now->plan.constants_given && !now->verdict.certificate.steps;
    uint64_t spent = checked ? 0 : now->plan.learn;
    config->warmup += spent;
    if (spent)
        now->warmup_rule = "learning";
    else if (config->warmup_rule == TS_WARMUP_AUTO)
        now->warmup_rule = "none";
    if (config->warmup_rule == TS_WARMUP_AUTO) config->warmup_rule = TS_WARMUP_FIXED;
}

static int start_engine(ts_analysis *analysis, ts_error *error) {
    ts_attempt *now = &analysis->now;
    ts_config config = config_for(analysis->settings, ts_list_strings(&now->names), now->chains);
    config.exclude = ts_list_strings(&now->exclude);
    config.warmup_rule = now->warmup.rule;
    config.warmup = now->warmup.draws;
    config.warmup_fraction = now->warmup.fraction;
    config.max_treedepth = analysis->source->max_treedepth;
    config.unwatched = analysis->source->complete;
    if (now->regenerator) {
        if (now->regenerator->settle(now->regenerator_state, &now->verdict, error))
            return error->code;
        now->settled = true;
        if (now->verdict.useful) use_regenerations(now, &config);
        /* The user's certificate cannot be one for constants that were learnt just now. */
        bool replaced = (now->plan.learn && !now->plan.constants_given) || !now->verdict.useful;
        if (replaced || now->verdict.certificate.steps)
            config.certificate = now->verdict.useful ? &now->verdict.certificate : NULL;
        if (replaced && !(config.certificate && config.certificate->steps))
            config.burn_in_distance = 0;
    }
    config.ensemble |= analysis->source->ensemble && !config.regenerations;
    now->config = config;
    if (!(now->engine_size = ts_engine_size(&config, error))) return error->code;
    /* Most of it is never touched by a short run, so it must not count against the system. */
    void *memory = mmap(NULL, now->engine_size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return ts_fail(error, "out of memory: the run needs %.0f MB; try --max-memory or --params",
                       (double)now->engine_size / 0x1p20);
    now->engine = ts_engine_init(memory, &config, error);
    return 0;
}

static ts_step learn_from_chain(ts_analysis *analysis) {
    ts_attempt *now = &analysis->now;
    size_t chain = now->learning_chain;
    uint64_t first = now->learning_next, left = now->warmup.draws + now->plan.learn + 1 - first;
    ts_span span;
    bool cut;
    if (ts_analysis_read(analysis, chain, first, &span, &cut)) return ts_analysis_failed(analysis);
    if (span.kind == TS_SPAN_WAIT) return TS_STEP_WAIT;
    bool goes_on = span.kind == TS_SPAN_DRAWS || span.kind == TS_SPAN_GAP;
    uint64_t count = goes_on && span.count < left ? span.count : left;
    if (span.kind == TS_SPAN_DRAWS) {
        ts_block block = {span.values, count, now->names.count};
        if (now->regenerator->learn(now->regenerator_state, chain,
                                    ts_analysis_previous(analysis, chain, first), &block,
                                    &analysis->error))
            return ts_analysis_failed(analysis);
        ts_analysis_used(analysis, chain, first, &block);
    }
    now->learning_next = count < left ? first + count : now->warmup.draws + 1;
    now->learning_chain += count == left;
    return TS_STEP_AGAIN;
}

ts_step ts_analysis_learn(ts_analysis *analysis) {
    ts_attempt *now = &analysis->now;
    if (now->plan.learn && now->learning_chain < now->chains) return learn_from_chain(analysis);
    if (start_engine(analysis, &analysis->error)) return ts_analysis_failed(analysis);
    now->stage = TS_ANALYSING;
    return TS_STEP_AGAIN;
}
