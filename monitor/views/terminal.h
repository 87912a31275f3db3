/* A frame that is redrawn in place on standard error, below whatever else is printed. */
#ifndef TS_VIEWS_TERMINAL_H
#define TS_VIEWS_TERMINAL_H

#include <jansson.h>
#include <uv.h>

#include "monitor/views/pen.h"

typedef struct ts_terminal {
    void (*draw)(ts_pen *pen, void *context);
    void *context;
    uv_timer_t timer;
    uv_signal_t resize;
    int open_handles; /* run the loop after ts_terminal_close until this is 0 */
    bool active, drawn;
    /* A child's unfinished line, which is shown in the frame until it ends. */
    char held[4096];
    size_t held_size;
    int held_fd;
} ts_terminal;

/* Set `draw` and `context` first. It stays inactive if standard error is no terminal. */
void ts_terminal_open(ts_terminal *terminal, uv_loop_t *loop);
/* Erases the frame for good. Harmless twice. */
void ts_terminal_close(ts_terminal *terminal);
/* Draws a new frame soon. */
void ts_terminal_refresh(ts_terminal *terminal);
/* Erases the frame, so that whole lines can be printed, and draws it again soon. */
void ts_terminal_make_room(ts_terminal *terminal);
void ts_terminal_pass(ts_terminal *terminal, int fd, const char *bytes, size_t size);

/* Frames, from the answers to the requests "run" and "runs". */
void ts_frame_run(ts_pen *pen, const json_t *digest);
void ts_frame_list(ts_pen *pen, const json_t *runs, size_t chosen);

#endif
