#include "monitor/views/views.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "monitor/cli/text.h"
#include "monitor/views/outlets.h"
#include "monitor/views/page.h"
#include "monitor/views/terminal.h"
#include "monitor/views/web.h"
#include "monitor/views/words.h"
#include "transport/wire/clock.h"

enum { ENDED_RUNS_KEPT = 8, SPARK_STRETCHES = 128 };

struct ts_views {
    uv_loop_t *loop;
    const ts_view_options *options;
    ts_views_mode mode;
    ts_run_view *newest;
    json_int_t last_id;
    ts_outlets outlets;
    ts_terminal terminal;
    ts_web *web;
    ts_error failure; /* the first result that could not be written */
};

static void draw_frame(ts_pen *pen, void *context) {
    ts_views *views = context;
    if (views->newest && views->newest->snapshot)
        ts_frame_run(pen, ts_run_view_digest(views->newest));
    if (!views->web) return;
    ts_pen_end_line(pen);
    ts_pen_put(pen, TS_DIM, ts_web_address(views->web));
    ts_pen_end_line(pen);
}

static json_t *answer_page(void *views, const json_t *request) {
    return ts_views_answer(views, request);
}

static int start(ts_views *views, ts_error *error) {
    const ts_view_options *options = views->options;
    if (options->json && options->csv)
        return ts_fail_usage(error, "--json and --csv both write to standard output; choose one");
    if (options->report && views->mode == TS_VIEWS_DAEMON)
        return ts_fail_usage(error, "--report is for one run; give a daemon --record, and "
                                    "`tourstop report` the recording");
    if (options->report && ts_report_check(options->report, error)) return error->code;
    if (ts_outlets_open(&views->outlets, error)) return error->code;
    if (options->web.given) {
        views->web = ts_web_open(views->loop, options->web.port, answer_page, views, error);
        if (!views->web) return error->code;
        ts_views_say(views, "the page is at %s", ts_web_address(views->web));
    }
    if (views->mode == TS_VIEWS_LIVE && !options->quiet)
        ts_terminal_open(&views->terminal, views->loop);
    return 0;
}

ts_views *ts_views_open(uv_loop_t *loop, const ts_view_options *options, ts_views_mode mode,
                        ts_error *error) {
    ts_views *views = calloc(1, sizeof *views);
    if (!views) {
        (void)ts_fail_memory(error);
        return NULL;
    }
    *views = (ts_views){loop, options, mode, .outlets = {views, loop, options, .log = -1},
                        .terminal = {draw_frame, views}};
    if (start(views, error) == 0) return views;
    ts_outlets_close(&views->outlets);
    free(views);
    return NULL;
}

static void free_view(ts_run_view *view) {
    json_decref(view->snapshot);
    json_decref(view->digest);
    json_decref(view->listing);
    json_decref(view->announced);
    ts_traces_clear(&view->traces);
    ts_history_clear(&view->history);
    free(view);
}

static void close_web(ts_views *views) {
    const ts_run_view *view = views->newest;
    bool worth_seeing = view && view->final && !ts_field_is(view->snapshot, "status", "failed");
    if (worth_seeing && (views->mode == TS_VIEWS_FINISHED || views->options->keep_page)) {
        ts_views_say(views, "until Ctrl-C, the page stays at %s", ts_web_address(views->web));
        ts_web_linger(views->web);
    }
    ts_web_close(views->web, true);
}

int ts_views_close(ts_views *views, ts_error *error) {
    ts_terminal_close(&views->terminal);
    while (views->outlets.commands || views->terminal.open_handles)
        uv_run(views->loop, views->terminal.open_handles ? UV_RUN_NOWAIT : UV_RUN_ONCE);
    ts_outlets_close(&views->outlets);
    if (views->web) close_web(views);
    for (ts_run_view *view = views->newest, *next; view; view = next) {
        next = view->next;
        free_view(view);
    }
    int result = views->failure.code;
    if (result) *error = views->failure;
    free(views);
    return result;
}

/* A daemon's runs can be asked for by `top --web` at any time. */
static bool will_plot(const ts_views *views) {
    return views->web || views->options->report || views->mode == TS_VIEWS_DAEMON;
}

ts_run_view *ts_views_add(ts_views *views, void (*stop)(void *context), void *context) {
    ts_run_view *view = malloc(sizeof *view);
    if (!view) return NULL;
    double now = ts_now();
    *view = (ts_run_view){views->newest,      views,        ++views->last_id,    .stop = stop,
                          .context = context, .added = now, .next_line = now + 2};
    if (views->terminal.active) view->traces.detail = SPARK_STRETCHES;
    if (will_plot(views)) view->traces.detail = TS_STRETCHES_MAX;
    return views->newest = view;
}

void ts_run_view_set_id(ts_run_view *view, uint64_t id) {
    view->id = (json_int_t)id;
}

ts_tap ts_run_view_tap(ts_run_view *view) {
    return view->traces.detail ? (ts_tap){ts_traces_add, &view->traces} : (ts_tap){0};
}

void ts_run_view_rehearse(ts_run_view *view, const ts_settings *settings, ts_source *source) {
    if (will_plot(view->views) && source->complete && view->views->mode == TS_VIEWS_FINISHED)
        ts_history_rehearse(&view->history, settings, source);
}

double ts_run_view_due(const ts_run_view *view) {
    const ts_views *views = view->views;
    double now = ts_now(), interval = INFINITY;
    if (views->mode == TS_VIEWS_FINISHED) return INFINITY;
    /* The history of a run that is over in a second should still have a shape. */
    if (views->mode == TS_VIEWS_LIVE && will_plot(views) && now < view->added + 10)
        interval = (now - view->added) / 10;
    if (views->terminal.active || now < view->watched_until) interval = fmin(interval, 0.25);
    return fmax(view->published + interval - now, 0);
}

void ts_views_say(ts_views *views, const char *format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ts_terminal_make_room(&views->terminal);
    ts_print(stderr, "tourstop: %s\n", text);
}

/* One run's failure becomes its exit status; a daemon has to say so now. */
static void note_failure(ts_views *views, const ts_error *error) {
    if (views->failure.code || views->mode == TS_VIEWS_DAEMON)
        ts_views_say(views, "%s", error->message);
    else
        views->failure = *error;
}

/* Whether it is time, and if so when it next will be: later as the run grows older. */
static bool take_turn(const ts_run_view *view, double *next, double share, double longest) {
    if (view->published < *next) return false;
    *next = view->published + fmin(fmax((view->published - view->added) * share, 1), longest);
    return true;
}

static void print_plainly(ts_run_view *view) {
    ts_views *views = view->views;
    if (!view->announced) view->announced = json_object();
    ts_field_each(warning, view->snapshot, "warnings") {
        const char *code = ts_field_text(warning, "code");
        if (json_object_get(view->announced, code)) continue;
        if (json_object_set_new(view->announced, code, json_true())) continue;
        ts_views_say(views, "%s: warning: %s", ts_field_text(view->snapshot, "run"),
                     ts_field_text(warning, "message"));
    }
    if (views->mode == TS_VIEWS_LIVE && take_turn(view, &view->next_line, 1, 600))
        ts_views_say(views, "%s", ts_words_progress(view->snapshot).text);
}

static void show_running(ts_run_view *view) {
    ts_views *views = view->views;
    if (views->terminal.active)
        ts_terminal_refresh(&views->terminal);
    else if (views->mode != TS_VIEWS_FINISHED && !views->options->quiet)
        print_plainly(view);
}

static void show_final(ts_run_view *view) {
    ts_views *views = view->views;
    const ts_view_options *options = views->options;
    bool for_a_program = options->json || options->csv, daemon = views->mode == TS_VIEWS_DAEMON;
    bool failed = ts_field_is(view->snapshot, "status", "failed");
    bool worth_printing = !failed || ts_field_number(view->snapshot, "draws") > 0;
    ts_error error;
    ts_terminal_close(&views->terminal);
    if (daemon && !options->quiet)
        ts_views_say(views, "%s", ts_words_progress(view->snapshot).text);
    if (options->json || (daemon ? for_a_program : worth_printing))
        if (ts_views_print(view->snapshot, options, &error)) note_failure(views, &error);
    if (options->report && worth_printing) {
        if (ts_report_write(options->report, view, &error))
            note_failure(views, &error);
        else if (!options->quiet)
            ts_views_say(views, "wrote the report %s", options->report);
    }
    if (ts_outlets_start_command(&views->outlets, view->snapshot, &error))
        note_failure(views, &error);
}

void ts_run_view_publish(ts_run_view *view, json_t *snapshot) {
    ts_views *views = view->views;
    ts_error error;
    json_incref(snapshot);
    json_decref(view->snapshot);
    json_decref(view->digest);
    json_decref(view->listing);
    view->snapshot = snapshot;
    view->digest = view->listing = NULL;
    view->version++;
    view->published = ts_now();
    view->final = !ts_field_is(snapshot, "status", "running");
    if (will_plot(views)) ts_history_add(&view->history, snapshot);

    if (view->final || take_turn(view, &view->next_log, 0.1, 60))
        if (ts_outlets_log(&views->outlets, snapshot, &error)) note_failure(views, &error);
    if (view->final || take_turn(view, &view->next_sink, 0, 1))
        ts_outlets_feed_sinks(&views->outlets, snapshot, view->final);
    if (view->final)
        show_final(view);
    else
        show_running(view);
}

void ts_run_view_remove(ts_run_view *view) {
    size_t ended = 0;
    view->removed = true;
    view->stop = NULL;
    for (ts_run_view **link = &view->views->newest; *link;) {
        ts_run_view *other = *link;
        /* The run that has just ended stays, however long ago it began. */
        if (other->removed && (!other->final || (other != view && ++ended >= ENDED_RUNS_KEPT))) {
            *link = other->next;
            if (other == view) view = NULL;
            free_view(other);
        } else {
            link = &other->next;
        }
    }
}

bool ts_views_want_output(const ts_views *views) {
    return views->terminal.active;
}

int ts_views_child_stdout(const ts_views *views) {
    return views->options->json || views->options->csv ? STDERR_FILENO : STDOUT_FILENO;
}

void ts_views_output(ts_views *views, int fd, const char *bytes, size_t size) {
    ts_terminal_pass(&views->terminal, fd == STDOUT_FILENO ? ts_views_child_stdout(views) : fd,
                     bytes, size);
}

json_t *ts_views_answer(ts_views *views, const json_t *request) {
    return ts_answer(views->newest, request);
}
