/* Everything that shows a run: the terminal, the log, the web page, the report and users' sinks.
   Every call comes from the loop's thread. */
#ifndef TS_MONITOR_VIEWS_H
#define TS_MONITOR_VIEWS_H

#include <uv.h>

#include "monitor/analysis/analysis.h"

typedef struct ts_web_setting {
    bool given;
    uint16_t port; /* 0 for any that is free */
} ts_web_setting;

/* All zero is the default. */
typedef struct ts_view_options {
    bool json, csv, quiet;
    const char *log, *on_stop, *report;
    ts_web_setting web;
    /* For commands to set. */
    bool keep_page;    /* serve the page after the run, until Ctrl-C */
    bool verdict_only; /* print no goals and no table */
} ts_view_options;

ts_option_group ts_views_group(ts_view_options *options);
int ts_set_web(void *field, const char *text, ts_error *error); /* ts_web_setting */

typedef enum {
    TS_VIEWS_FINISHED, /* one run whose draws are all there: no progress is shown */
    TS_VIEWS_LIVE,     /* one run: progress on standard error, the result on standard output */
    TS_VIEWS_DAEMON    /* many runs: a line on standard error as each ends */
} ts_views_mode;

typedef struct ts_views ts_views;
typedef struct ts_run_view ts_run_view;

/* Call it after plugins are loaded and before any sampler starts, since it may refuse the options.
   They must outlive it. Only a running --on-stop command keeps the loop alive. */
ts_views *ts_views_open(uv_loop_t *loop, const ts_view_options *options, ts_views_mode mode,
                        ts_error *error);
/* Call it outside uv_run: it runs the loop until --on-stop has ended and its own handles have
   closed, then frees everything, run views too. Fails if a result could not be written. */
int ts_views_close(ts_views *views, ts_error *error);

/* `stop` is the page's Stop button, and may be NULL. NULL without memory. */
ts_run_view *ts_views_add(ts_views *views, void (*stop)(void *context), void *context);
/* Runs count from 1 unless their owner numbers them, as a daemon does for `stop`. */
void ts_run_view_set_id(ts_run_view *view, uint64_t id);
/* For ts_analysis_create. Its `draws` is NULL if nothing will plot. */
ts_tap ts_run_view_tap(ts_run_view *view);
/* Call it before the first step. If finished draws are to be plotted, it reads them once, and
   releases none, to learn how the figures would have changed. */
void ts_run_view_rehearse(ts_run_view *view, const ts_settings *settings, ts_source *source);
/* The seconds until someone wants this run's running figures: 0 for now, INFINITY for never. The
   log, sinks and plain lines take their turns among snapshots that come about once a second. */
double ts_run_view_due(const ts_run_view *view);
/* Takes a reference to a snapshot, clock fields included, which must not change afterwards. One
   whose status is not "running" is final: it is printed, starts --on-stop, and must come once,
   after the samplers have stopped. A failed run's `error` is the caller's to print. */
void ts_run_view_publish(ts_run_view *view, json_t *snapshot);
/* `stop` and the tap are not called after this. A page goes on listing the latest ended runs. */
void ts_run_view_remove(ts_run_view *view);

/* Whether children must write to pipes whose bytes go to ts_views_output, because the terminal is
   being redrawn. If not, they can inherit standard error and ts_views_child_stdout. */
bool ts_views_want_output(const ts_views *views);
int ts_views_child_stdout(const ts_views *views);
/* Passes on what a child wrote to its descriptor `fd`, 1 or 2, in pieces of any size. */
void ts_views_output(ts_views *views, int fd, const char *bytes, size_t size);
/* Prints "tourstop: ", the text made harmless, and a newline on standard error, clear of the live
   view. Use it for every message while the views are open. */
void ts_views_say(ts_views *views, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Answers one of `top`'s requests, which a daemon passes through unread. A new reference, or NULL
   if the request makes no sense. */
json_t *ts_views_answer(ts_views *views, const json_t *request);

/* Prints a snapshot, or a list of them, on standard output: as text, or as --json or --csv ask. */
int ts_views_print(const json_t *snapshots, const ts_view_options *options, ts_error *error);

#endif
