/* The table that most formats are, beneath their comments. */
#ifndef TS_PLUGINS_TABLE_H
#define TS_PLUGINS_TABLE_H

#include "plugins/readers/fields.h"

/* A reader's state: the names and roles that its layout points to. */
typedef struct ts_columns {
    char **names;
    ts_field_role *roles;
    size_t count, capacity;
} ts_columns;

/* Makes the state if *state is NULL, and keeps the layout up to date. */
int ts_columns_add(void **state, ts_text name, ts_field_role role, ts_layout *layout,
                   ts_error *error);
void ts_columns_close(void *state);
/* What the name alone says: a step, a chain or else a value. */
ts_field_role ts_role_of_name(ts_text name);

/* A reader's `open`; the state is a ts_columns. A sampler's own table needs only one row, and a
   table of unknown origin waits for more if the first leaves any doubt. */
int ts_table_open(const ts_file_start *start, bool from_sampler, ts_layout *layout, void **state,
                  ts_error *error);

#endif
