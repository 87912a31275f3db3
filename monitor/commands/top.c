#include <unistd.h>

#include "monitor/cli/text.h"
#include "monitor/commands/command.h"
#include "monitor/daemon/control.h"
#include "monitor/views/fields.h"
#include "monitor/views/terminal.h"
#include "monitor/views/web.h"

enum { FRAME_MS = 500, LINE_MS = 5000, CONTROL_C = 3 };

typedef struct top {
    ts_control control;
    ts_web_setting web_setting;
    const char *wanted; /* the name of the run to show first, until it is found */
    json_int_t chosen;  /* its id, or 0 */
    bool pinned;        /* the user chose it, so it stays after it has ended */
    json_t *runs, *digest;
    ts_error *error;
    int result;

    uv_loop_t loop;
    uv_timer_t timer;
    uv_signal_t signals[2];
    uv_tty_t keyboard;
    char keys[64];
    ts_terminal terminal;
    ts_web *web;
} top;

static json_t *ask(const top *self, const json_t *query, ts_error *error) {
    json_t *request = json_pack("{s:s, s:O}", "request", "views", "query", query);
    return ts_control_request(&self->control, request, error);
}

static json_t *answer_page(void *self, const json_t *query) {
    return ask(self, query, &(ts_error){0});
}

/* Replaces `*answer`. */
static int fetch(top *self, const char *view, json_t **answer) {
    json_t *query = json_pack("{s:s, s:I}", "view", view, "id", self->chosen);
    json_decref(*answer);
    *answer = ask(self, query, self->error);
    json_decref(query);
    return *answer ? 0 : self->error->code;
}

static json_int_t id_at(const top *self, size_t place) {
    return json_integer_value(json_object_get(json_array_get(self->runs, place), "id"));
}

/* The chosen run's place in the list; failing that, the newest that is running. */
static size_t chosen_place(const top *self) {
    size_t place = 0;
    for (size_t i = json_array_size(self->runs); i-- > 0;) {
        if (id_at(self, i) == self->chosen) return i;
        if (ts_field_is(json_array_get(self->runs, i), "status", "running")) place = i;
    }
    return place;
}

static void choose(top *self) {
    for (size_t i = 0; self->wanted && i < json_array_size(self->runs); i++) {
        if (!ts_field_is(json_array_get(self->runs, i), "run", self->wanted)) continue;
        self->chosen = id_at(self, i);
        self->wanted = NULL;
        self->pinned = true;
    }
    const json_t *shown = json_array_get(self->runs, chosen_place(self));
    if (!self->pinned && !ts_field_is(shown, "status", "running")) self->chosen = 0;
    self->chosen = id_at(self, chosen_place(self));
}

static void draw(ts_pen *pen, void *context) {
    const top *self = context;
    ts_frame_list(pen, self->runs, chosen_place(self));
    ts_pen_end_line(pen);
    ts_frame_run(pen, self->digest);
}

/* Prints the line of each run that has one which `before` lacks. */
static void print_news(const top *self, const json_t *before) {
    for (size_t i = 0; i < json_array_size(self->runs); i++) {
        const json_t *run = json_array_get(self->runs, i);
        bool known = false;
        for (size_t j = 0; j < json_array_size(before); j++)
            known |= json_equal(run, json_array_get(before, j));
        if (!known) ts_print(stdout, "%s\n", ts_field_text(run, "line"));
    }
    fflush(stdout);
}

static void on_timer(uv_timer_t *timer) {
    top *self = timer->data;
    json_t *before = json_incref(self->runs);
    self->result = fetch(self, "runs", &self->runs);
    if (!self->terminal.active) print_news(self, before);
    json_decref(before);
    choose(self);
    if (!self->result && self->terminal.active && self->chosen)
        self->result = fetch(self, "run", &self->digest);
    ts_terminal_refresh(&self->terminal);
    if (self->result) uv_stop(&self->loop);
    uv_update_time(&self->loop);
    uv_timer_start(timer, on_timer, self->terminal.active ? FRAME_MS : LINE_MS, 0);
}

static void lend_keys(uv_handle_t *keyboard, size_t wanted, uv_buf_t *buffer) {
    (void)wanted;
    top *self = keyboard->data;
    *buffer = uv_buf_init(self->keys, sizeof self->keys);
}

/* The escapes of the up and down arrows end in A and B. */
static void on_keys(uv_stream_t *keyboard, ssize_t count, const uv_buf_t *buffer) {
    top *self = keyboard->data;
    if (count < 0) uv_stop(&self->loop);
    for (ssize_t i = 0; i < count; i++) {
        char key = buffer->base[i];
        size_t place = chosen_place(self) + (key == 'B' || key == 'j') - (key == 'A' || key == 'k');
        if (key == 'q' || key == CONTROL_C) uv_stop(&self->loop);
        if (!id_at(self, place) || id_at(self, place) == self->chosen) continue;
        self->chosen = id_at(self, place);
        self->wanted = NULL;
        self->pinned = true;
        uv_timer_start(&self->timer, on_timer, 0, 0);
    }
}

static void on_signal(uv_signal_t *handle, int signal) {
    (void)signal;
    uv_stop(handle->loop);
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    if (!uv_is_closing(handle)) uv_close(handle, NULL);
}

static void watch(top *self) {
    self->terminal = (ts_terminal){draw, self};
    if (isatty(STDOUT_FILENO)) ts_terminal_open(&self->terminal, &self->loop);
    if (self->terminal.active && isatty(STDIN_FILENO) &&
        uv_tty_init(&self->loop, &self->keyboard, STDIN_FILENO, 1) == 0) {
        uv_tty_set_mode(&self->keyboard, UV_TTY_MODE_RAW);
        uv_read_start((uv_stream_t *)&self->keyboard, lend_keys, on_keys);
    }
    for (int i = 0; i < 2; i++)
        if (uv_signal_init(&self->loop, &self->signals[i]) == 0)
            uv_signal_start(&self->signals[i], on_signal, i ? SIGTERM : SIGINT);
    uv_timer_init(&self->loop, &self->timer);
    self->timer.data = self->keyboard.data = self;
    uv_timer_start(&self->timer, on_timer, 0, 0);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    uv_timer_stop(&self->timer);
    uv_tty_reset_mode();
    ts_terminal_close(&self->terminal);
}

static const ts_option OPTIONS[] = {{"web", "[PORT]",
                                     "serve the daemon's runs as a live page too, on 127.0.0.1",
                                     ts_set_web, offsetof(top, web_setting)},
                                    {0}};

static int top_main(ts_call *call, ts_error *error) {
    top self = {.error = error};
    ts_option_group groups[] = {{"Output", OPTIONS, &self}, ts_control_group(&self.control)};
    int result = ts_command_parse(call, groups, 2, error);
    if (result) return result;
    const ts_list *operands = &call->arguments.operands;
    if (operands->count > 1) return ts_fail_usage(error, "top takes one run's name at most");
    self.wanted = operands->count ? operands->items[0] : NULL;
    result = uv_loop_init(&self.loop);
    if (result) return ts_fail(error, "cannot start: %s", uv_strerror(result));

    if (self.web_setting.given) {
        self.web = ts_web_open(&self.loop, self.web_setting.port, answer_page, &self, error);
        if (self.web) ts_print(stderr, "tourstop: the page is at %s\n", ts_web_address(self.web));
        self.result = self.web ? 0 : error->code;
    }
    if (!self.result) watch(&self);
    if (self.web) ts_web_close(self.web, false);
    uv_walk(&self.loop, close_handle, NULL);
    uv_run(&self.loop, UV_RUN_DEFAULT);
    uv_loop_close(&self.loop);
    json_decref(self.runs);
    json_decref(self.digest);
    return self.result;
}

const ts_command ts_command_top = {
    .name = "top",
    .summary = "watch a daemon's runs, live",
    .usage = "[OPTION]... [RUN]",
    .description =
        "Lists the runs, and shows one of them in full: RUN once it appears, or else the newest. "
        "The arrow keys choose another, and q quits. Quitting stops no run.\n"
        "In a pipe it prints a line for each run that has changed, every five seconds.",
    .examples = (const ts_example[]){{"Watch your own daemon", "tourstop top"},
                                     {"Watch it in a browser too", "tourstop top --web"},
                                     {0}},
    .main = top_main};
