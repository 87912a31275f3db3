#include <tourstop/error.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ts_error_set(ts_error *error, int code, const char *format, ...) {
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(error->message, message, strlen(message) + 1);
    error->code = code;
}
