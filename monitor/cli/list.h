#ifndef TS_MONITOR_LIST_H
#define TS_MONITOR_LIST_H

#include <tourstop/engine.h>

/* A growing list of strings, which it owns. All zero is empty. */
typedef struct ts_list {
    char **items; /* ends in NULL, as execvp wants, once it holds anything */
    size_t count, capacity;
} ts_list;

int ts_list_add(ts_list *list, const char *text, ts_error *error);
int ts_list_addf(ts_list *list, ts_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void ts_list_free(ts_list *list);

static inline ts_strings ts_list_strings(const ts_list *list) {
    return (ts_strings){(const char *const *)list->items, list->count};
}

#endif
