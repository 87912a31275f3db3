#include "monitor/run/run.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/cli/text.h"
#include "monitor/run/rates.h"
#include "transport/wire/clock.h"

/* A refresh is followed by a rest this many times as long as it took. */
enum { REST_PER_REFRESH = 30, REST_PER_CROWD = 10 };
static const double SHORTEST_TICK = 0.1, LONGEST_TICK = 1; /* seconds */

struct ts_run {
    ts_run_options options;
    ts_analysis *analysis; /* NULL once closed */
    ts_run_view *view;
    json_t *snapshot;
    json_t *notes; /* ts_run_warn's messages, by code */
    ts_rates rates;
    ts_error error;
    ts_status status, halt;
    int exit_status;

    uv_idle_t work;
    uv_timer_t tick, limit;
    int open_handles, holds;

    double started, refreshed, surveyed; /* by ts_now */
    double refresh_cost, survey_cost;    /* the seconds that the last took, or this one has taken */
    bool has_input;                      /* a step may find work */
    bool stale;                          /* the snapshot is behind the analysis */
    bool surveying, stopping, finished, published;
    char name[];
};

static void add_notes(const ts_run *run, json_t *warnings) {
    const char *code;
    json_t *message;
    json_object_foreach(run->notes, code, message) {
        ts_warn(warnings, code, "%s", json_string_value(message));
    }
}

static bool take_snapshot(ts_run *run) {
    unsigned long failures = ts_json_failures();
    json_t *snapshot = ts_analysis_snapshot(run->analysis, run->name);
    if (!snapshot) return false;
    json_t *warnings = json_object_get(snapshot, "warnings");
    add_notes(run, warnings);
    if (run->options.warnings) run->options.warnings(warnings, run->options.context);
    if (!run->finished) {
        /* To a view any other status means "final", and the last draws are still being read. */
        json_object_set_new(snapshot, "status", json_string("running"));
        ts_rates_stamp(&run->rates, snapshot, ts_run_elapsed(run));
    }
    if (!ts_json_if_whole(snapshot, failures)) return false;
    json_decref(run->snapshot);
    run->snapshot = snapshot;
    return true;
}

/* Others may have the snapshot, so it is a copy that changes. */
void ts_run_annotate(ts_run *run, const char *field, json_t *value) {
    unsigned long failures = ts_json_failures();
    json_t *copy = ts_json_if_whole(json_copy(run->snapshot), failures);
    if (json_object_set_new(copy, field, value)) {
        json_decref(copy);
        return;
    }
    json_decref(run->snapshot);
    run->snapshot = copy;
}

static void amend_warnings(ts_run *run) {
    json_t *warnings = json_copy(json_object_get(run->snapshot, "warnings"));
    add_notes(run, warnings);
    ts_run_annotate(run, "warnings", warnings);
}

static void on_handle_closed(uv_handle_t *handle) {
    ts_run *run = handle->data;
    if (--run->open_handles) return;
    json_decref(run->snapshot);
    json_decref(run->notes);
    ts_rates_free(&run->rates);
    free(run);
}

static void dispose(ts_run *run) {
    if (run->view) ts_run_view_remove(run->view);
    uv_close((uv_handle_t *)&run->work, on_handle_closed);
    uv_close((uv_handle_t *)&run->tick, on_handle_closed);
    uv_close((uv_handle_t *)&run->limit, on_handle_closed);
}

static void rest(ts_run *run) {
    uv_idle_stop(&run->work);
    uv_timer_stop(&run->tick);
    uv_timer_stop(&run->limit);
}

static void finish(ts_run *run) {
    rest(run);
    run->finished = true;
    run->exit_status = ts_analysis_exit_status(run->analysis);
    if (!take_snapshot(run)) {
        run->status = TS_BROKEN;
        run->exit_status = -ts_fail_memory(&run->error);
        run->published = true;
        /* What is left is an earlier snapshot, which must not pass for the result. */
        ts_run_annotate(run, "status", json_string(ts_status_name(run->status)));
        ts_run_annotate(run, "error", ts_json_text(run->error.message));
    }
    json_object_clear(run->notes);
    ts_run_hold(run);
    if (run->options.on_finish) run->options.on_finish(run, run->options.context);
    ts_run_release(run);
}

static void note_status(ts_run *run) {
    run->status = ts_analysis_status(run->analysis);
    const ts_error *error = ts_analysis_error(run->analysis);
    if (error) run->error = *error;
}

static void refresh(ts_run *run) {
    double before = ts_now();
    if (take_snapshot(run) && run->view) ts_run_view_publish(run->view, run->snapshot);
    run->refreshed = ts_now();
    run->refresh_cost = run->refreshed - before;
}

static void set_survey_cost(ts_run *run, double seconds) {
    if (run->options.crowd) run->options.crowd->survey_cost += seconds - run->survey_cost;
    run->survey_cost = seconds;
}

/* All of a crowd's surveys take a small share of the time, and a wide run's delay no others. */
static double rest_after_survey(const ts_run *run) {
    const ts_crowd *crowd = run->options.crowd;
    double shared = crowd ? fmin(crowd->survey_cost, (double)crowd->count * run->survey_cost) : 0;
    return fmax(REST_PER_REFRESH * run->survey_cost, REST_PER_CROWD * shared);
}

static void end_slice(const ts_crowd *crowd) {
    if (crowd && crowd->after_slice) crowd->after_slice(crowd->context);
}

static void survey_slice(ts_run *run) {
    double before = ts_now();
    run->surveying = !ts_analysis_survey(run->analysis);
    run->surveyed = ts_now();
    set_survey_cost(run, run->survey_cost + run->surveyed - before);
    if (!run->surveying) refresh(run);
}

static void on_work(uv_idle_t *work) {
    ts_run *run = work->data;
    if (run->has_input) {
        ts_step step = ts_analysis_step(run->analysis);
        run->has_input = step == TS_STEP_AGAIN;
        run->stale = true;
        note_status(run);
        if (run->status != TS_RUNNING && !run->stopping) {
            run->stopping = true;
            if (run->options.on_stop) run->options.on_stop(run, run->options.context);
            if (!run->analysis) return;
        }
        if (step == TS_STEP_DONE) {
            finish(run);
            return;
        }
    }
    if (run->surveying) survey_slice(run);
    if (!run->has_input && !run->surveying) uv_idle_stop(work);
    end_slice(run->options.crowd);
}

static void on_tick(uv_timer_t *tick) {
    ts_run *run = tick->data;
    double due = run->view ? ts_run_view_due(run->view) : INFINITY;
    double age = ts_now() - run->refreshed;
    bool outdated = run->stale || run->rates.moving;
    /* Nobody asks for the status of files that are all there. */
    bool wanted = due <= 0 || (outdated && age >= LONGEST_TICK && !run->options.source->complete);
    /* A wide run's surveys are rare, and its counts and goals move on between them. */
    if (wanted && age >= REST_PER_REFRESH * run->refresh_cost) {
        if (run->stale && !run->surveying && ts_now() - run->surveyed >= rest_after_survey(run)) {
            run->stale = false;
            set_survey_cost(run, 0);
            survey_slice(run);
            if (run->surveying) uv_idle_start(&run->work, on_work);
        } else {
            refresh(run);
        }
    }
    if (!outdated && !run->has_input && isinf(due)) return;
    uv_timer_start(tick, on_tick, (uint64_t)(1e3 * fmin(fmax(due, SHORTEST_TICK), LONGEST_TICK)),
                   0);
    end_slice(run->options.crowd);
}

static void on_limit(uv_timer_t *limit) {
    ts_run_halt(limit->data, TS_LIMIT);
}

static void on_stop_button(void *run) {
    ts_run_halt(run, TS_STOPPED);
}

ts_run *ts_run_start(uv_loop_t *loop, const ts_run_options *options) {
    size_t name_size = strlen(options->name) + 1;
    ts_run *run = calloc(1, sizeof *run + name_size);
    if (!run) return NULL;
    memcpy(run->name, options->name, name_size);
    run->options = *options;
    if (options->crowd) options->crowd->count++;
    run->refreshed = ts_now();
    run->started = run->refreshed - options->elapsed;
    uv_idle_init(loop, &run->work);
    uv_timer_init(loop, &run->tick);
    uv_timer_init(loop, &run->limit);
    run->work.data = run->tick.data = run->limit.data = run;
    run->open_handles = 3;

    run->notes = json_object();
    if (options->views) run->view = ts_views_add(options->views, on_stop_button, run);
    if (run->view && options->id) ts_run_view_set_id(run->view, options->id);
    ts_tap tap = run->view ? ts_run_view_tap(run->view) : (ts_tap){0};
    run->analysis = ts_analysis_create(options->settings, options->source, tap);
    if (!run->notes || (options->views && !run->view) || !run->analysis || !take_snapshot(run)) {
        ts_run_close(run);
        return NULL;
    }
    if (run->view) ts_run_view_rehearse(run->view, options->settings, options->source);
    double max_time = options->settings->max_time;
    if (max_time > 0) {
        double seconds = fmin(fmax(max_time - options->elapsed, 0), 1e12);
        uv_update_time(loop);
        uv_timer_start(&run->limit, on_limit, (uint64_t)ceil(1e3 * seconds), 0);
    }
    ts_run_wake(run);
    return run;
}

void ts_run_close(ts_run *run) {
    set_survey_cost(run, 0);
    if (run->options.crowd) run->options.crowd->count--;
    rest(run);
    if (run->analysis) ts_analysis_free(run->analysis);
    run->analysis = NULL;
    if (!run->holds) dispose(run);
}

void ts_run_hold(ts_run *run) {
    run->holds++;
}

void ts_run_release(ts_run *run) {
    if (--run->holds) return;
    if (run->finished && !run->published) {
        run->published = true;
        if (json_object_size(run->notes)) amend_warnings(run);
        if (run->view) ts_run_view_publish(run->view, run->snapshot);
    }
    if (!run->analysis) dispose(run);
}

static bool is_active(const ts_run *run) {
    return run->analysis && !run->finished;
}

void ts_run_wake(ts_run *run) {
    if (!is_active(run)) return;
    run->has_input = true;
    uv_idle_start(&run->work, on_work);
    if (!uv_is_active((uv_handle_t *)&run->tick))
        uv_timer_start(&run->tick, on_tick, (uint64_t)(1e3 * SHORTEST_TICK), 0);
}

void ts_run_halt(ts_run *run, ts_status status) {
    if (!is_active(run)) return;
    if (run->halt == TS_RUNNING) run->halt = status;
    ts_analysis_halt(run->analysis, status);
    ts_run_wake(run);
}

void ts_run_fail(ts_run *run, const ts_error *error) {
    if (!is_active(run)) return;
    ts_analysis_fail(run->analysis, error);
    note_status(run);
    ts_run_wake(run);
}

void ts_run_warn(ts_run *run, const char *code, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    json_object_set_new(run->notes, code, json_string(ts_text_clean(message)));
    ts_run_wake(run);
}

const char *ts_run_late_warning(const ts_run *run, const char *code) {
    return run->finished ? json_string_value(json_object_get(run->notes, code)) : NULL;
}

ts_status ts_run_status(const ts_run *run) {
    return run->status;
}

ts_status ts_run_halted(const ts_run *run) {
    return run->halt;
}

bool ts_run_finished(const ts_run *run) {
    return run->finished;
}

const ts_error *ts_run_error(const ts_run *run) {
    return run->status == TS_BROKEN ? &run->error : NULL;
}

int ts_run_exit_status(const ts_run *run) {
    return run->exit_status;
}

double ts_run_elapsed(const ts_run *run) {
    return ts_now() - run->started;
}

json_t *ts_run_snapshot(const ts_run *run) {
    return run->snapshot;
}
