/* Between frames the cursor rests on an empty line above the frame. So erasing needs no count of
   lines, which a resize would upset, and a stray line from another program is kept, not drawn
   over. No mode of the terminal is changed, so there is none to restore after a crash. */
#include "monitor/views/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { REDRAW_DELAY_MS = 30 };

/* A job in the background would draw over the shell's prompt. */
static bool in_background(void) {
    pid_t owner = tcgetpgrp(STDERR_FILENO);
    return owner > 0 && owner != getpgrp();
}

/* As a terminal would leave it: what follows the last carriage return, without escapes. */
static void draw_held(const ts_terminal *terminal, ts_pen *pen) {
    char line[sizeof terminal->held + 1];
    size_t length = 0;
    const char *at = terminal->held, *end = at + terminal->held_size;
    for (; at < end; at++) {
        if (*at == '\033' && at + 1 < end && at[1] == '[') {
            for (at += 2; at < end && *at < '@';) at++;
        } else if (*at == '\r') {
            if (at + 1 < end) length = 0;
        } else if (*at == '\b') {
            length -= length > 0;
        } else {
            line[length++] = *at == '\t' ? ' ' : *at;
        }
    }
    line[length] = '\0';
    ts_pen_put(pen, TS_PLAIN, line);
    ts_pen_end_line(pen);
}

static void on_redraw(uv_timer_t *timer) {
    ts_terminal *terminal = timer->data;
    char *frame = NULL;
    size_t size = 0;
    ts_pen pen = ts_pen_for(stderr);
    if (in_background() || !(pen.stream = open_memstream(&frame, &size))) return;
    pen.frame = true;
    pen.width--; /* the last column would wrap */
    pen.height--;
    fputc('\r', pen.stream);
    ts_pen_end_line(&pen);
    if (terminal->held_size) draw_held(terminal, &pen);
    terminal->draw(&pen, terminal->context);
    fprintf(pen.stream, "\033[J\033[%dA", pen.row);
    if (fclose(pen.stream) == 0 && pen.row > 0) {
        fwrite(frame, 1, size, stderr);
        terminal->drawn = true;
    }
    free(frame);
}

static void erase(ts_terminal *terminal) {
    /* Erasing from a screen's very first cell would push the frame into tmux's history. */
    if (terminal->drawn && !in_background()) fputs("\r \033[J\r", stderr);
    terminal->drawn = false;
}

static void on_resize(uv_signal_t *resize, int signal) {
    (void)signal;
    ts_terminal_make_room(resize->data);
}

void ts_terminal_open(ts_terminal *terminal, uv_loop_t *loop) {
    if (!ts_pen_for(stderr).terminal || uv_signal_init(loop, &terminal->resize)) return;
    uv_timer_init(loop, &terminal->timer);
    terminal->timer.data = terminal->resize.data = terminal;
    uv_signal_start(&terminal->resize, on_resize, SIGWINCH);
    uv_unref((uv_handle_t *)&terminal->timer);
    uv_unref((uv_handle_t *)&terminal->resize);
    terminal->open_handles = 2;
    terminal->active = true;
}

void ts_terminal_refresh(ts_terminal *terminal) {
    if (terminal->active && !uv_is_active((uv_handle_t *)&terminal->timer))
        uv_timer_start(&terminal->timer, on_redraw, REDRAW_DELAY_MS, 0);
}

void ts_terminal_make_room(ts_terminal *terminal) {
    erase(terminal);
    ts_terminal_refresh(terminal);
}

static void write_through(int fd, const char *bytes, size_t size) {
    FILE *stream = fd == STDOUT_FILENO ? stdout : stderr;
    fwrite(bytes, 1, size, stream);
    fflush(stream);
}

static void release_held(ts_terminal *terminal, bool end_line) {
    if (!terminal->held_size) return;
    write_through(terminal->held_fd, terminal->held, terminal->held_size);
    if (end_line) write_through(terminal->held_fd, "\n", 1);
    terminal->held_size = 0;
}

/* A progress bar rewrites its line for ever, and only its latest state matters. */
static void hold(ts_terminal *terminal, char byte) {
    if (terminal->held_size == sizeof terminal->held) {
        char *last = memrchr(terminal->held + 1, '\r', terminal->held_size - 1);
        if (last) {
            terminal->held_size -= last - terminal->held;
            memmove(terminal->held, last, terminal->held_size);
        } else {
            erase(terminal);
            release_held(terminal, true);
        }
    }
    terminal->held[terminal->held_size++] = byte;
}

void ts_terminal_pass(ts_terminal *terminal, int fd, const char *bytes, size_t size) {
    if (!terminal->active || !isatty(fd)) {
        write_through(fd, bytes, size);
        return;
    }
    const char *last_newline = memrchr(bytes, '\n', size);
    size_t whole = last_newline ? (size_t)(last_newline + 1 - bytes) : 0;
    if (whole) {
        erase(terminal);
        release_held(terminal, false);
        write_through(fd, bytes, whole);
    }
    terminal->held_fd = fd;
    for (size_t i = whole; i < size; i++) hold(terminal, bytes[i]);
    ts_terminal_refresh(terminal);
}

static void on_closed(uv_handle_t *handle) {
    ((ts_terminal *)handle->data)->open_handles--;
}

void ts_terminal_close(ts_terminal *terminal) {
    if (!terminal->active) return;
    terminal->active = false;
    erase(terminal);
    release_held(terminal, true);
    uv_close((uv_handle_t *)&terminal->timer, on_closed);
    uv_close((uv_handle_t *)&terminal->resize, on_closed);
}
