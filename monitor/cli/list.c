#include "monitor/cli/list.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int ts_list_addf(ts_list *list, ts_error *error, const char *format, ...) {
    if (list->count + 2 > list->capacity) {
        size_t capacity = 2 * list->capacity + 8;
        char **items = realloc(list->items, capacity * sizeof *items);
        if (!items) return ts_fail_memory(error);
        list->items = items;
        list->capacity = capacity;
    }
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&list->items[list->count], format, arguments);
    va_end(arguments);
    if (length >= 0) list->count++;
    list->items[list->count] = NULL;
    return length < 0 ? ts_fail_memory(error) : 0;
}

int ts_list_add(ts_list *list, const char *text, ts_error *error) {
    return ts_list_addf(list, error, "%s", text);
}

void ts_list_free(ts_list *list) {
    for (size_t i = 0; i < list->count; i++) free(list->items[i]);
    free(list->items);
    *list = (ts_list){0};
}
