#include "monitor/views/pen.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "monitor/cli/text.h"

enum { TEXT_MAX = 4096 };

static const char *const INK_CODES[] = {
    [TS_BOLD] = "1",  [TS_DIM] = "2",  [TS_GOOD] = "32",
    [TS_WARN] = "33", [TS_BAD] = "31", [TS_BUSY] = "36",
};

ts_pen ts_pen_for(FILE *stream) {
    const char *type = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    ts_pen pen = {.stream = stream, .width = 80, .height = 24};
    pen.terminal = isatty(fileno(stream)) && type && strcmp(type, "dumb") != 0;
    pen.colour = pen.terminal && !(no_colour && *no_colour);
    struct winsize size;
    if (pen.terminal && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
        pen.width = size.ws_col;
        pen.height = size.ws_row;
    }
    return pen;
}

ts_ink ts_ink_for(const char *name) {
    static const struct {
        const char *name;
        ts_ink ink;
    } INKS[] = {{"good", TS_GOOD}, {"met", TS_GOOD},    {"warn", TS_WARN}, {"open", TS_WARN},
                {"bad", TS_BAD},   {"refuted", TS_BAD}, {"busy", TS_BUSY}};
    for (size_t i = 0; i < sizeof INKS / sizeof *INKS; i++)
        if (strcmp(name, INKS[i].name) == 0) return INKS[i].ink;
    return TS_PLAIN;
}

/* Steps over one character and gives its width. */
static int pass_character(const char **text) {
    static locale_t utf8;
    const char *start = (*text)++;
    if ((unsigned char)*start < 0x80) return 1;
    while (((unsigned char)**text & 0xc0) == 0x80) ++*text;
    if (!utf8) utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    wchar_t wide = L'?';
    mbrtowc(&wide, start, *text - start, &(mbstate_t){0});
    int columns = wcwidth(wide);
    uselocale(before);
    return columns < 0 ? 1 : columns;
}

int ts_text_columns(const char *text) {
    int columns = 0;
    while (*text) columns += pass_character(&text);
    return columns;
}

/* The bytes of `text` that fit in `columns`. */
static size_t fitting(const char *text, int columns) {
    const char *end = text, *next = text;
    while (*next && (columns -= pass_character(&next)) >= 0) end = next;
    return end - text;
}

static bool below_frame(const ts_pen *pen) {
    return pen->frame && pen->row >= pen->height;
}

static void put_part(ts_pen *pen, ts_ink ink, const char *text, size_t size) {
    if (below_frame(pen)) return;
    char copy[TEXT_MAX];
    *(char *)mempcpy(copy, text, size < TEXT_MAX ? size : TEXT_MAX - 1) = '\0';
    ts_text_clean(copy);
    if (pen->frame) copy[fitting(copy, pen->width - pen->column)] = '\0';
    pen->column += ts_text_columns(copy);
    if (pen->colour && ink != TS_PLAIN)
        fprintf(pen->stream, "\033[%sm%s\033[m", INK_CODES[ink], copy);
    else
        fputs(copy, pen->stream);
}

void ts_pen_put(ts_pen *pen, ts_ink ink, const char *text) {
    put_part(pen, ink, text, strlen(text));
}

void ts_pen_print(ts_pen *pen, ts_ink ink, const char *format, ...) {
    char text[TEXT_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ts_pen_put(pen, ink, text);
}

void ts_pen_move_to(ts_pen *pen, int column) {
    if (below_frame(pen)) return;
    if (pen->frame && column > pen->width) column = pen->width;
    for (; pen->column < column; pen->column++) putc(' ', pen->stream);
}

void ts_pen_left(ts_pen *pen, ts_ink ink, int columns, const char *text) {
    int end = pen->column + columns;
    bool cut = text[fitting(text, columns)] != '\0';
    put_part(pen, ink, text, fitting(text, columns - cut));
    if (cut) ts_pen_put(pen, ink, "…");
    ts_pen_move_to(pen, end);
}

void ts_pen_right(ts_pen *pen, ts_ink ink, int columns, const char *text) {
    ts_pen_move_to(pen, pen->column + columns - ts_text_columns(text));
    ts_pen_put(pen, ink, text);
}

void ts_pen_end_line(ts_pen *pen) {
    if (below_frame(pen)) return;
    fputs(pen->frame ? "\033[K\n" : "\n", pen->stream);
    pen->column = 0;
    pen->row++;
}

void ts_pen_wrap(ts_pen *pen, ts_ink ink, const char *text) {
    int indent = pen->column;
    do {
        size_t size = pen->terminal ? fitting(text, pen->width - indent) : strlen(text);
        if (text[size]) {
            const char *space = memrchr(text, ' ', size + 1);
            size = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        ts_pen_move_to(pen, indent);
        put_part(pen, ink, text, size);
        ts_pen_end_line(pen);
        text += size + strspn(text + size, " ");
    } while (*text);
}
