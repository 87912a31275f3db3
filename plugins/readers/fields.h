/* Lines, fields and cells of delimited text. */
#ifndef TS_PLUGINS_FIELDS_H
#define TS_PLUGINS_FIELDS_H

#include <string.h>
#include <tourstop/reader.h>

static inline size_t ts_text_size(ts_text text) {
    return (size_t)(text.end - text.begin);
}

/* For "%.*s": at most the first 60 bytes. */
#define TS_TEXT_SHOWN(text) (ts_text_size(text) < 60 ? (int)ts_text_size(text) : 60), (text).begin

ts_text ts_text_of(const char *string);
ts_text ts_text_trim(ts_text text);
bool ts_text_has(ts_text text, const char *part);
/* These ignore letter case. `words` ends in NULL. */
bool ts_text_is(ts_text text, const char *word);
bool ts_text_starts(ts_text text, const char *prefix);
bool ts_text_among(ts_text text, const char *const *words);

/* Takes the next line from `rest`, without its ending. */
static inline bool ts_line_next(ts_text *rest, ts_text *line) {
    const char *begin = rest->begin, *end = rest->end;
    if (begin == end) return false;
    const char *newline = memchr(begin, '\n', (size_t)(end - begin));
    rest->begin = newline ? newline + 1 : end;
    if (newline) end = newline;
    while (begin < end && end[-1] == '\r') end--;
    *line = (ts_text){begin, end};
    return true;
}

/* A line that does is a row. */
static inline bool ts_text_starts_number(ts_text text) {
    return text.begin < text.end &&
           ((*text.begin == '-') | ((unsigned char)(*text.begin - '0') < 10));
}

typedef enum { TS_LINE_ROW, TS_LINE_COMMENT, TS_LINE_BLANK } ts_line_kind;
/* A line that holds only separators is blank, as a spreadsheet's empty row is. */
ts_line_kind ts_line_classify(ts_text line);
/* Takes the next line that is neither blank nor a comment. */
bool ts_row_next(ts_text *rest, ts_text *line);
/* What a comment says, without its '#' and blanks. */
ts_text ts_comment_text(ts_text line);

/* Takes the next field from `rest`, without blanks and quotes; rest->begin is NULL after the last.
   A name, unlike a cell, may hold the separator within brackets. */
bool ts_field_next(ts_text *rest, char separator, ts_text *field);
bool ts_name_next(ts_text *rest, char separator, ts_text *name);

typedef enum { TS_CELL_NUMBER, TS_CELL_MISSING, TS_CELL_EMPTY, TS_CELL_TEXT } ts_cell_kind;
/* Sets `value` to NaN unless the cell is a number. TRUE and FALSE are 1 and 0. */
ts_cell_kind ts_cell_read(ts_text cell, char point, const char *missing, double *value);
/* A number that stands for a chain's label: itself, or else one beyond TS_LABEL_TEXT. */
double ts_label_number(ts_text label);
#define TS_LABEL_TEXT 0x1p52

/* Reads the first `count` fields of a table's row. If that is all of them, no more may follow. */
int ts_table_row(const ts_layout *layout, ts_text line, double *fields, size_t count,
                 ts_error *error);

#endif
