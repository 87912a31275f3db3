#include "monitor/cli/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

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
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) return;
    bool ends_line = length > 0 && format[strlen(format) - 1] == '\n';
    ts_text_clean(text);
    if (ends_line) text[length - 1] = '\n';
    fputs(text, stream);
    free(text);
}

json_t *ts_json_text(const char *text) {
    char *copy = text ? strdup(text) : NULL;
    if (!copy) return json_null();
    json_t *string = json_string(replace_bad(copy, false));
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
