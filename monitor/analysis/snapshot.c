/* The snapshot of docs/snapshot.md. */
#include <math.h>

#include "core/goals/goal.h"
#include "monitor/analysis/state.h"
#include "monitor/cli/text.h"

/* An object under construction. If any part of it cannot be made, none of it is kept. */
static void put(json_t **object, const char *key, json_t *value) {
    if (!json_object_set_new_nocheck(*object, key, value)) return;
    json_decref(*object);
    *object = NULL;
}

static void append(json_t **array, json_t *value) {
    if (!json_array_append_new(*array, value)) return;
    json_decref(*array);
    *array = NULL;
}

static void put_number(json_t **object, const char *key, double value) {
    put(object, key, ts_json_number(value));
}

static void put_count(json_t **object, const char *key, uint64_t value) {
    put(object, key, json_integer((json_int_t)value));
}

static void put_text(json_t **object, const char *key, const char *text) {
    put(object, key, ts_json_text(text));
}

static json_t *goal_entry(const ts_goal_figures *goal, const char *parameter) {
    json_t *entry = json_object();
    put_text(&entry, "goal", goal->goal);
    put_text(&entry, "parameter", parameter);
    put_text(&entry, "state", ts_goal_state_name(goal->state));
    put_text(&entry, "guarantee", ts_guarantee_name(goal->guarantee));
    put_number(&entry, "estimate", goal->estimate);
    put_number(&entry, "lower", goal->lower);
    put_number(&entry, "upper", goal->upper);
    put_number(&entry, "quantile", goal->quantile);
    put_number(&entry, "threshold", goal->threshold);
    put_number(&entry, "half_width", goal->half_width);
    put_number(&entry, "progress", goal->progress);
    put_text(&entry, "obstacle", goal->state == TS_GOAL_OPEN ? goal->obstacle : NULL);
    return entry;
}

static json_t *goals_before_draws(const ts_settings *settings) {
    json_t *goals = json_array();
    for (size_t i = 0; i < settings->goals.count; i++) {
        ts_goal goal;
        ts_error unused; /* it was parsed when it was set */
        ts_goal_parse(settings->goals.items[i], &goal, &unused);
        ts_goal_figures figures = {
            goal.text, 0, TS_GOAL_OPEN,        TS_NO_GUARANTEE, NAN, NAN, NAN, NAN, NAN,
            NAN,       0, "no draw counts yet"};
        append(&goals, goal_entry(&figures, NULL));
    }
    return goals;
}

static void put_goals(json_t **snapshot, const ts_analysis *analysis, const ts_run_figures *run) {
    const ts_attempt *now = &analysis->now;
    json_t *goals = now->engine ? json_array() : goals_before_draws(analysis->settings);
    double progress = analysis->settings->goals.count ? (now->engine != NULL) : NAN;
    const char *bottleneck = NULL;
    for (size_t i = 0; i < run->goals; i++) {
        ts_goal_figures goal = ts_engine_goal(now->engine, i);
        append(&goals, goal_entry(&goal, now->names.items[goal.column]));
        if (goal.progress >= progress) continue;
        progress = goal.progress;
        bottleneck = now->names.items[goal.column];
    }
    put(snapshot, "goals", goals);
    put_number(snapshot, "progress", progress);
    put_text(snapshot, "bottleneck", bottleneck);
    double remaining = ceil((double)run->draws * (1 / progress - 1));
    put(snapshot, "draws_remaining",
        remaining < 1e18 ? json_integer((json_int_t)remaining) : json_null());
}

static json_t *parameter_entry(const ts_parameter *figures, const char *name) {
    json_t *entry = json_object();
    put_text(&entry, "name", name);
    put_number(&entry, "mean", figures->mean);
    put_number(&entry, "sd", figures->sd);
    put_number(&entry, "mcse_mean", figures->mcse_mean);
    put_number(&entry, "mcse_sd", figures->mcse_sd);
    put_number(&entry, "q5", figures->q5);
    put_number(&entry, "q50", figures->q50);
    put_number(&entry, "q95", figures->q95);
    put_number(&entry, "mcse_q5", figures->mcse_q5);
    put_number(&entry, "mcse_q50", figures->mcse_q50);
    put_number(&entry, "mcse_q95", figures->mcse_q95);
    put_number(&entry, "ess_bulk", figures->ess_bulk);
    put_number(&entry, "ess_tail", figures->ess_tail);
    put_number(&entry, "rhat", figures->rhat);
    if (figures->flags & TS_CONSTANT) put(&entry, "constant", json_true());
    return entry;
}

static json_t *parameter_list(const ts_attempt *now, size_t count) {
    json_t *parameters = json_array();
    for (size_t i = 0; i < count; i++) {
        ts_parameter figures = ts_engine_parameter(now->engine, i);
        append(&parameters, parameter_entry(&figures, now->names.items[figures.column]));
    }
    return parameters;
}

static json_t *chain_list(const ts_analysis *analysis, uint64_t *received) {
    const ts_source *source = analysis->source;
    const ts_attempt *now = &analysis->now;
    json_t *chains = json_array();
    for (size_t chain = 0; chain < source->chains; chain++) {
        ts_chain_progress progress = source->methods->progress(source, chain);
        ts_chain_figures figures = {.ebfmi = NAN};
        if (now->engine && chain < now->chains) figures = ts_engine_chain(now->engine, chain);
        json_t *entry = json_object();
        put_count(&entry, "chain", chain + 1);
        put_text(&entry, "label", progress.label);
        put_text(&entry, "state", progress.state);
        put_count(&entry, "received", progress.received);
        put_count(&entry, "draws", figures.draws);
        put_count(&entry, "lost", figures.lost);
        put_count(&entry, "tours", figures.tours);
        put_count(&entry, "divergences", figures.divergences);
        put_number(&entry, "ebfmi", figures.ebfmi);
        append(&chains, entry);
        *received += progress.received;
    }
    return chains;
}

static json_t *tour_lengths(const ts_attempt *now) {
    json_t *points = json_array();
    for (uint64_t x = 1;; x *= 2) {
        double observed = ts_engine_tour_excess(now->engine, (double)x);
        const ts_certificate *certificate = now->config.certificate;
        json_t *point = json_object();
        put_count(&point, "x", x);
        put_number(&point, "observed", observed);
        put_number(&point, "bound",
                   certificate ? ts_certificate_excess(certificate, (double)x) : NAN);
        append(&points, point);
        if (!(observed > 0)) return points;
    }
}

static void put_regenerations(json_t **snapshot, const ts_analysis *analysis,
                              const ts_run_figures *run) {
    const ts_attempt *now = &analysis->now;
    if (now->engine && now->config.regenerations) {
        put_text(snapshot, "regenerator", now->verdict.description);
        put(snapshot, "tour_lengths", tour_lengths(now));
    }
    if (!analysis->settings->reversible) return;
    put(snapshot, "burn_in",
        run->burn_in < 1e18 ? json_integer((json_int_t)run->burn_in) : json_null());
    put_number(snapshot, "tv",
               now->config.burn_in_distance > 0 ? now->config.burn_in_distance : NAN);
}

json_t *ts_analysis_snapshot(const ts_analysis *analysis, const char *run_name) {
    unsigned long failures = ts_json_failures();
    const ts_attempt *now = &analysis->now;
    double confidence = analysis->settings->confidence;
    ts_run_figures run = {.confidence = confidence > 0 ? confidence : 0.95, .burn_in = NAN};
    if (now->engine) run = ts_engine_run(now->engine);
    uint64_t received = 0;
    json_t *snapshot = json_object(), *chains = chain_list(analysis, &received);
    put_text(&snapshot, "run", run_name);
    put_text(&snapshot, "status", ts_status_name(ts_analysis_status(analysis)));
    if (analysis->error.code) put_text(&snapshot, "error", analysis->error.message);
    put_count(&snapshot, "chains", now->engine ? now->chains : analysis->source->chains);
    put_count(&snapshot, "draws", run.draws);
    put_count(&snapshot, "received", received);
    put_count(&snapshot, "warmup", ts_attempt_marked(now) + run.warmup);
    put_text(&snapshot, "warmup_rule",
             now->warmup_rule         ? now->warmup_rule
             : ts_attempt_marked(now) ? "marked"
                                      : "none");
    put_count(&snapshot, "tours", run.tours);
    put_regenerations(&snapshot, analysis, &run);
    put_count(&snapshot, "divergences", run.divergences);
    put_number(&snapshot, "confidence", run.confidence);
    put_goals(&snapshot, analysis, &run);
    put(&snapshot, "parameters", parameter_list(now, run.parameters));
    put(&snapshot, "chain_states", chains);
    json_t *warnings = json_array();
    if (warnings) ts_analysis_warnings(analysis, warnings);
    put(&snapshot, "warnings", warnings);
    return ts_json_if_whole(snapshot, failures);
}
