/* Writes text for a terminal: harmless, measured in columns, and coloured where that is wanted. */
#ifndef TS_VIEWS_PEN_H
#define TS_VIEWS_PEN_H

#include <stdbool.h>
#include <stdio.h>

typedef enum { TS_PLAIN, TS_BOLD, TS_DIM, TS_GOOD, TS_WARN, TS_BAD, TS_BUSY } ts_ink;

typedef struct ts_pen {
    FILE *stream;
    bool terminal, colour;
    int width, height;
    bool frame; /* drawn over an earlier one: what does not fit is left out, never wrapped */
    int column, row;
} ts_pen;

/* A pen that suits the stream as it is now. Off a terminal it has 80 columns. */
ts_pen ts_pen_for(FILE *stream);
/* The ink for a tone or a goal's state, by name. */
ts_ink ts_ink_for(const char *name);
int ts_text_columns(const char *text);

void ts_pen_put(ts_pen *pen, ts_ink ink, const char *text);
void ts_pen_print(ts_pen *pen, ts_ink ink, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Fills just `columns`, from the left; text that is too long ends in an ellipsis. */
void ts_pen_left(ts_pen *pen, ts_ink ink, int columns, const char *text);
void ts_pen_right(ts_pen *pen, ts_ink ink, int columns, const char *text);
void ts_pen_move_to(ts_pen *pen, int column);
void ts_pen_end_line(ts_pen *pen);
/* Writes whole lines, each from the present column. Off a terminal it is one line, for grep. */
void ts_pen_wrap(ts_pen *pen, ts_ink ink, const char *text);

#endif
