#include <string.h>

#include "monitor/files/file.h"
#include "plugins/decimal.h"

int ts_row_fields(const ts_contents *contents, ts_text line, double *fields, ts_error *error) {
    if (contents->reader->row) return contents->reader->row(contents->state, line, fields, error);
    return ts_table_row(&contents->layout, line, fields, contents->layout.names.count, error);
}

/* posterior puts the chain and the step last, where they are quicker to find from the right. */
static bool read_last_fields(const ts_layout *layout, ts_text line, size_t first, double *fields) {
    size_t count = layout->names.count - first;
    const char *at = line.end;
    for (size_t i = 0; at && i < count; i++)
        at = memrchr(line.begin, layout->separator, (size_t)(at - line.begin));
    if (!at) return false;
    at++;
    return ts_decimal_fields(&at, line.end, layout->separator, '.', fields + first, count) == count;
}

int ts_row_keys(const ts_contents *contents, ts_text line, double *fields, ts_error *error) {
    const ts_layout *layout = &contents->layout;
    if (contents->reader->row) return ts_row_fields(contents, line, fields, error);
    if (layout->separator != ' ' && 2 * contents->first_key >= layout->names.count &&
        read_last_fields(layout, line, contents->first_key, fields))
        return 0;
    return ts_table_row(layout, line, fields, contents->key_end, error);
}

int ts_row_pair(ts_text line, double pair[2], ts_error *error) {
    static const char *const names[] = {"iteration", "value"};
    static const ts_layout layout = {.names = {names, 2}, .separator = ' '};
    return ts_table_row(&layout, line, pair, 2, error);
}
