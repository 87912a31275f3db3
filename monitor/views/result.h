/* A snapshot as text to keep: the verdict, the goals, the table and the warnings. */
#ifndef TS_VIEWS_RESULT_H
#define TS_VIEWS_RESULT_H

#include <jansson.h>

#include "monitor/views/pen.h"

/* False without memory. */
bool ts_result_print(ts_pen *pen, const json_t *snapshot);
/* A label, and beside it a sentence, unless that is empty. */
void ts_result_print_answer(ts_pen *pen, const char *label, const char *tone, const char *text);
void ts_result_print_warnings(ts_pen *pen, const json_t *snapshot);

#endif
