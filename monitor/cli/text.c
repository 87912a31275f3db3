#include "monitor/cli/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local unsigned long json_failures;

static void *allocate_for_json(size_t size) {
    void *memory = malloc(size);
    json_failures += !memory;
    return memory;
}

__attribute__((constructor)) static void watch_json_allocations(void) {
    json_set_alloc_funcs(allocate_for_json, free);
}

unsigned long ts_json_failures(void) {
    return json_failures;
}

json_t *ts_json_if_whole(json_t *value, unsigned long failures_before) {
    if (json_failures == failures_before) return value;
    json_decref(value);
    return NULL;
}

char *ts_json_dump(const json_t *value) {
    unsigned long before = json_failures;
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    if (json_failures == before) return text;
    free(text);
    return NULL;
}

json_t *ts_json_load(const char *text, size_t size) {
    unsigned long before = json_failures;
    return ts_json_if_whole(json_loadb(text, size, JSON_DECODE_ANY, NULL), before);
}

/* The length of the character at `text`, or 0 if jansson finds that it is not UTF-8. */
static size_t character_length(const char *text) {
    unsigned char lead = (unsigned char)*text;
    if (lead < 0x80) return 1;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    json_t *valid = json_stringn(text, strnlen(text, length));
    json_decref(valid);
    return valid ? length : 0;
}

static bool is_control(const char *text) {
    unsigned char lead = (unsigned char)*text;
    return lead < 0x20 || lead == 0x7f || (lead == 0xc2 && (unsigned char)text[1] < 0xa0);
}

static char *replace_bad(char *text, bool controls_too) {
    for (char *at = text; *at;) {
        size_t length = character_length(at);
        if (length == 0 || (controls_too && is_control(at)))
            *at++ = '?';
        else
            at += length;
    }
    return text;
}

char *ts_text_clean(char *text) {
    return replace_bad(text, true);
}

void ts_print(FILE *stream, const char *format, ...) {
    char brief[4096]; /* so that "out of memory" can be said */
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    char *text = brief;
    if (vsnprintf(brief, sizeof brief, format, arguments) >= (int)sizeof brief &&
        vasprintf(&text, format, again) < 0)
        text = brief;
    va_end(again);
    va_end(arguments);
    size_t length = strlen(text);
    bool ends_line = length > 0 && format[strlen(format) - 1] == '\n';
    ts_text_clean(text);
    if (ends_line) text[length - 1] = '\n';
    fputs(text, stream);
    if (text != brief) free(text);
}

json_t *ts_json_text(const char *text) {
    if (!text) return json_null();
    size_t size = strlen(text) + 1;
    char *copy = allocate_for_json(size);
    json_t *string = copy ? json_string(replace_bad(memcpy(copy, text, size), false)) : NULL;
    free(copy);
    return string;
}

json_t *ts_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

void ts_warn(json_t *warnings, const char *code, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    json_array_append_new(warnings,
                          json_pack("{s:s, s:o}", "code", code, "message", ts_json_text(message)));
}
