#include <stdlib.h>
#include <string.h>

#include "plugins/readers/table.h"

static bool make_room(ts_columns *columns) {
    if (columns->count < columns->capacity) return true;
    size_t capacity = 2 * columns->capacity + 32;
    char **names = realloc(columns->names, capacity * sizeof *names);
    if (!names) return false;
    columns->names = names;
    ts_field_role *roles = realloc(columns->roles, capacity * sizeof *roles);
    if (!roles) return false;
    columns->roles = roles;
    columns->capacity = capacity;
    return true;
}

int ts_columns_add(void **state, ts_text name, ts_field_role role, ts_layout *layout,
                   ts_error *error) {
    if (!*state) *state = calloc(1, sizeof(ts_columns));
    ts_columns *columns = *state;
    char *copy = columns && make_room(columns) ? strndup(name.begin, ts_text_size(name)) : NULL;
    if (!copy) return ts_fail_memory(error);
    columns->names[columns->count] = copy;
    columns->roles[columns->count++] = role;
    layout->names = (ts_strings){(const char *const *)columns->names, columns->count};
    layout->roles = columns->roles;
    return 0;
}

void ts_columns_close(void *state) {
    ts_columns *columns = state;
    for (size_t i = 0; i < columns->count; i++) free(columns->names[i]);
    free(columns->names);
    free(columns->roles);
    free(columns);
}

ts_field_role ts_role_of_name(ts_text name) {
    static const char *const chains[] = {".chain",       "chain",  "chain__", "chain_id",
                                         "Replicate_ID", "walker", NULL};
    static const char *const steps[] = {".iteration", "iteration", "iter",   "iter__",
                                        ".draw",      "draw",      "draw__", NULL};
    if (ts_text_among(name, chains)) return TS_FIELD_CHAIN;
    return ts_text_among(name, steps) ? TS_FIELD_STEP : TS_FIELD_VALUE;
}
