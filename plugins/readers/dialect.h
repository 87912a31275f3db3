/* Finds a table in the start of a file: its separator, its header and its first rows. */
#ifndef TS_PLUGINS_DIALECT_H
#define TS_PLUGINS_DIALECT_H

#include "plugins/readers/fields.h"

enum { TS_SAMPLED_ROWS = 16 };

typedef struct ts_dialect {
    char separator;
    ts_text header; /* begins at NULL if there is none */
    size_t names;   /* in the header, up to the last that is not empty */
    size_t width;   /* the same of the first rows' cells */
    const char *body;
    ts_text rows[TS_SAMPLED_ROWS];
    size_t row_count;
} ts_dialect;

/* 0, a failure, or TS_READER_MORE if there is no row yet, or nothing at all in a whole file. */
int ts_dialect_find(const ts_file_start *start, ts_dialect *dialect, ts_error *error);
/* Of the line that holds `at`, from 1. */
size_t ts_line_number(const ts_file_start *start, const char *at);

#endif
