/* JSON Lines: an object for each draw, with its values at the top or under "values". Arrays and
   objects become columns such as theta[1,2] and fit.mu. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/readers/json_walk.h"
#include "plugins/readers/readers.h"
#include "plugins/readers/table.h"

typedef struct entry {
    const char *name;
    size_t field;
} entry;

typedef struct jsonl {
    void *columns; /* named by their whole path, "values." included */
    entry *sorted;
    const char **shown;
} jsonl;

typedef struct walk {
    jsonl *opening; /* on the first line */
    ts_layout *layout;
    const jsonl *file; /* on the rest */
    double *fields;
    size_t next, found;
} walk;

static int add_field(void *context, ts_text name, ts_text value, bool quoted, ts_error *error) {
    walk *json = context;
    double number;
    ts_field_role role = ts_text_is(name, "step") ? TS_FIELD_STEP : ts_role_of_name(name);
    ts_cell_kind kind = ts_cell_read(value, '.', NULL, &number);
    if (kind == TS_CELL_NUMBER && number != floor(number)) role = TS_FIELD_VALUE;
    if (ts_text_is(name, "step") && ts_text_has(value, ".")) role = TS_FIELD_VALUE; /* a size */
    if (role != TS_FIELD_CHAIN && quoted && kind == TS_CELL_TEXT) role = TS_FIELD_TEXT;
    return ts_columns_add(&json->opening->columns, name, role, json->layout, error);
}

static int compare_entries(const void *first, const void *second) {
    return strcmp(((const entry *)first)->name, ((const entry *)second)->name);
}

/* No decimal gives this NaN, so it marks the fields that a line has not yet filled. */
static const uint64_t UNSET = UINT64_MAX;

static bool is_unset(const double *field) {
    uint64_t bits;
    memcpy(&bits, field, sizeof bits);
    return bits == UNSET;
}

static int fill_field(void *context, ts_text name, ts_text value, bool quoted, ts_error *error) {
    walk *json = context;
    (void)quoted;
    const ts_columns *columns = json->file->columns;
    size_t field = json->next;
    if (field >= columns->count || strcmp(columns->names[field], name.begin) != 0) {
        const entry *found = bsearch(&(entry){.name = name.begin}, json->file->sorted,
                                     columns->count, sizeof *found, compare_entries);
        if (!found) return ts_fail(error, "'%s' is not in the first line", name.begin);
        field = found->field;
    }
    json->next = field + 1;
    json->found++;
    double *to = &json->fields[field];
    if (!is_unset(to)) return ts_fail(error, "'%s' comes twice", name.begin);
    ts_field_role role = columns->roles[field];
    if (ts_cell_read(value, '.', NULL, to) != TS_CELL_TEXT) return 0;
    if (role == TS_FIELD_CHAIN) *to = ts_label_number(value);
    if (role != TS_FIELD_VALUE && role != TS_FIELD_STEP) return 0;
    return ts_fail(error, "'%.*s' in '%s' is not a number", TS_TEXT_SHOWN(value), name.begin);
}

static int read_row(const void *state, ts_text line, double *fields, ts_error *error) {
    walk json = {.file = state, .fields = fields};
    const ts_columns *columns = json.file->columns;
    memset(fields, 0xff, columns->count * sizeof *fields);
    if (ts_json_walk(line, fill_field, &json, error)) return TS_FAILED;
    for (size_t i = 0; json.found < columns->count; i++)
        if (is_unset(&fields[i]))
            return ts_fail(error, "'%s' is missing; write null for no value", columns->names[i]);
    return 0;
}

/* Beside "values", only the chain and the step mean anything. */
static int index_names(jsonl *file, ts_layout *layout, ts_error *error) {
    static const char prefix[] = "values.";
    ts_columns *columns = file->columns;
    file->sorted = calloc(columns->count, sizeof *file->sorted);
    file->shown = calloc(columns->count, sizeof *file->shown);
    if (!file->sorted || !file->shown) return ts_fail_memory(error);
    bool wrapped = false;
    for (size_t i = 0; i < columns->count; i++) {
        bool inside = !strncmp(columns->names[i], prefix, strlen(prefix));
        file->sorted[i] = (entry){columns->names[i], i};
        file->shown[i] = columns->names[i] + (inside ? strlen(prefix) : 0);
        wrapped |= inside;
    }
    for (size_t i = 0; wrapped && i < columns->count; i++)
        if (file->shown[i] == columns->names[i] &&
            (columns->roles[i] == TS_FIELD_VALUE || columns->roles[i] == TS_FIELD_TEXT))
            columns->roles[i] = TS_FIELD_IGNORED;
    qsort(file->sorted, columns->count, sizeof *file->sorted, compare_entries);
    layout->names.items = file->shown;
    return 0;
}

/* RevBayes writes one above its draws. */
static bool is_mcon_header(ts_text line) {
    return ts_text_has(line, "\"format\":\"MCON\"");
}

/* The first line that opens an object or a list of them, below a short title at most. */
static bool find_json(const ts_file_start *start, ts_text *line) {
    ts_text rest = start->text;
    for (int i = 0; i < 4 && ts_row_next(&rest, line); i++) {
        ts_text bare = ts_text_trim(*line);
        if (i == 0 && is_mcon_header(bare)) continue;
        if (ts_text_starts(bare, i ? "{\"" : "{") || ts_text_starts(bare, "[{") ||
            ts_text_is(bare, "["))
            return true;
        if (i > 0 && ts_text_has(bare, ",")) break;
    }
    return false;
}

static bool recognises(const ts_file_start *start) {
    ts_text line;
    return find_json(start, &line);
}

static int open_jsonl(const ts_file_start *start, ts_layout *layout, void **state,
                      ts_error *error) {
    ts_text rest = start->text, line;
    if (!find_json(start, &line) && (!ts_row_next(&rest, &line) || is_mcon_header(line)))
        return TS_READER_MORE;
    if (ts_text_starts(ts_text_trim(line), "["))
        return ts_fail(error, "it is one JSON array; put each draw on a line, as jq -c '.[]' does");
    layout->phylogenetic = is_mcon_header((ts_text){start->text.begin, line.begin});
    layout->header_bytes = (size_t)(line.begin - start->text.begin);
    jsonl *file = *state = calloc(1, sizeof *file);
    if (!file) return ts_fail_memory(error);
    walk json = {.opening = file, .layout = layout};
    if (ts_json_walk(line, add_field, &json, error))
        return ts_fail(error, "in its first object: %s", error->message);
    if (!file->columns) return ts_fail(error, "its first object is empty");
    layout->self_delimiting = true;
    return index_names(file, layout, error);
}

static void close_jsonl(void *state) {
    jsonl *file = state;
    if (file->columns) ts_columns_close(file->columns);
    free(file->sorted);
    free(file->shown);
    free(file);
}

const ts_reader ts_reader_jsonl = {
    .name = "jsonl",
    .description = "JSON Lines, with an object for each draw",
    .recognises = recognises,
    .open = open_jsonl,
    .row = read_row,
    .close = close_jsonl,
};
