/* A calculator's answer. Each figure is given once, and becomes a line of text or a JSON field. */
#ifndef TS_MONITOR_CALCULATORS_SHEET_H
#define TS_MONITOR_CALCULATORS_SHEET_H

#include <tourstop/markov.h>

#include "monitor/cli/text.h"

typedef struct ts_sheet {
    bool json, failed, started;
    json_t *root, *object; /* `object` takes the next field */
} ts_sheet;

ts_sheet ts_sheet_open(bool json);
/* Prints the JSON, if `status` is 0, and frees it. */
int ts_sheet_close(ts_sheet *sheet, int status, ts_error *error);

/* Starts a section. Its fields go in the object `key`, or at the top if that is NULL. */
void ts_sheet_section(ts_sheet *sheet, const char *key, const char *title);
/* A field that has no line. It takes over `value`, which is NULL if memory ran out. */
void ts_sheet_put(ts_sheet *sheet, const char *key, json_t *value);
/* Text that has no field. */
void ts_sheet_print(const ts_sheet *sheet, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A NULL label gives no line, and nor does a NaN or a NULL text. */
void ts_sheet_number(ts_sheet *sheet, const char *key, const char *label, double value);
void ts_sheet_whole(ts_sheet *sheet, const char *key, const char *label, double value);
void ts_sheet_answer(ts_sheet *sheet, const char *key, const char *label, ts_answer answer);
void ts_sheet_text(ts_sheet *sheet, const char *key, const char *label, const char *text);
/* The line shows the first few values. */
void ts_sheet_vector(ts_sheet *sheet, const char *key, const char *label, const double *values,
                     size_t count);
/* With `exact`, each bound stands beside the exact distance from its own start. */
void ts_sheet_bounds(ts_sheet *sheet, const ts_bounds *bounds, double tv, const ts_mixing *exact);
/* A list that ts_warn has filled; the caller keeps it. */
void ts_sheet_warnings(ts_sheet *sheet, json_t *warnings);

json_t *ts_json_whole(double value);
/* For a table's cell: "-" for NaN. */
typedef struct ts_cell {
    char text[32];
} ts_cell;
ts_cell ts_cell_of(double value, int digits);

/* Sets a double to a whole number of steps, from 0. */
int ts_set_steps(void *field, const char *text, ts_error *error);

#endif
