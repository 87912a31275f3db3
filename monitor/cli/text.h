/* Users' text on its way into JSON or a terminal. */
#ifndef TS_MONITOR_TEXT_H
#define TS_MONITOR_TEXT_H

#include <jansson.h>
#include <stdio.h>

/* Replaces control characters, and bytes that are not UTF-8, with '?'. Returns `text`. */
char *ts_text_clean(char *text);
/* Prints, with every control character but the format's own final newline made harmless. */
void ts_print(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* How many of this thread's allocations for JSON have failed. jansson overlooks some of its own
   failures, and so does ts_warn: whoever builds a value asks this first, and then passes the value
   to ts_json_if_whole, which frees it and gives NULL if any part may be missing. */
unsigned long ts_json_failures(void);
json_t *ts_json_if_whole(json_t *value, unsigned long failures_before);
/* Compact text and its reverse, each whole or NULL. */
char *ts_json_dump(const json_t *value);
json_t *ts_json_load(const char *text, size_t size);

/* A string in which bytes that are not UTF-8 become '?', or null for NULL. */
json_t *ts_json_text(const char *text);
/* A number, or null if it is not finite. */
json_t *ts_json_number(double value);
/* Appends {"code": …, "message": …} to a snapshot's warnings. */
void ts_warn(json_t *warnings, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
