/* The rows of numbers in a small table, as people type it or a spreadsheet saves it. */
#ifndef TS_PLUGINS_NUMBER_TABLE_H
#define TS_PLUGINS_NUMBER_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tourstop/error.h>

/* How finely some numbers were written, which says how far rounding may have moved their sum. */
typedef struct ts_digits {
    int decimals, significant; /* the most that any of them has */
    size_t rounded;            /* how many have decimals */
} ts_digits;

#define TS_LEAST_SLACK 1e-6 /* enough for numbers that passed through single precision */
#define TS_MOST_SLACK 0.025 /* however few the decimals, more than this is a mistake */

/* How far from 1 rounding may have taken the sum of these chances. */
double ts_digits_slack(const ts_digits *digits);

typedef struct ts_table_entry {
    uint32_t column; /* from 0, after the row's label */
    double value;
} ts_table_entry;

typedef struct ts_table_row {
    size_t line;
    const char *label, *note;  /* the text before its numbers and after them, or NULL */
    size_t begin, end;         /* its entries, which leave out zeros */
    size_t first, last, cells; /* its numbers lie in cells first to last - 1; others are blank */
    bool whole, rising;        /* its numbers are all integers; each is above the one before */
    double sum;
    ts_digits digits;
} ts_table_row;

typedef struct ts_number_table {
    ts_table_row *rows;
    ts_table_entry *entries;
    const char **header; /* the cells of the last line of text above the numbers */
    size_t row_count, entry_count, header_count;
    size_t row_capacity, entry_capacity, header_capacity;
} ts_number_table;

/* Reads all of `cell` as 0.25, 0,25, 1/4 or 25%, and notes how finely it was written. */
bool ts_parse_cell(const char *cell, double *value, ts_digits *digits);
/* Ends the line at `*cursor`, moves the cursor past it and returns it; NULL after the last. */
char *ts_next_line(char **cursor);

/* Fills a zeroed table, which points into `text` and changes it. Free it even after a failure. */
int ts_number_table_parse(char *text, ts_number_table *table, ts_error *error);
int ts_number_table_add_row(ts_number_table *table, const ts_table_row *row, ts_error *error);
int ts_number_table_add_entry(ts_number_table *table, size_t column, double value, ts_error *error);
/* The same for a Matrix Market file. Its rows have no line. */
int ts_matrix_market_parse(char *text, ts_number_table *table, ts_error *error);
void ts_number_table_free(ts_number_table *table);

#endif
