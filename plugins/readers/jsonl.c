/* JSON Lines: an object for each draw, with its values at the top or under "values". Arrays and
   objects become columns such as theta[1,2] and fit.mu.

   jansson cannot walk these lines: it refuses the NaN and Infinity that Python writes. */
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/names.h"
#include "plugins/readers/readers.h"
#include "plugins/readers/table.h"

enum { DEEPEST = 16 };

typedef struct entry {
    const char *name;
    size_t field;
} entry;

typedef struct jsonl {
    void *columns; /* named by their whole path, "values." included */
    entry *sorted;
    const char **shown;
} jsonl;

typedef struct walk walk;
struct walk {
    const char *at, *end;
    char path[TS_NAME_MAX];
    int (*leaf)(walk *walk, ts_text name, ts_text value, bool quoted);
    ts_error *error;
    jsonl *opening; /* on the first line */
    ts_layout *layout;
    const jsonl *file; /* on the rest */
    double *fields;
    size_t next, found;
};

static char peek(walk *json) {
    while (json->at < json->end && (*json->at == ' ' || *json->at == '\t')) json->at++;
    return json->at < json->end ? *json->at : '\0';
}

static bool take(walk *json, char sign) {
    if (peek(json) != sign) return false;
    json->at++;
    return true;
}

static int expected(walk *json, const char *what) {
    ts_text rest = {json->at, json->end};
    if (!peek(json))
        return ts_fail(json->error, "the line ends before %s; each must hold a whole JSON object",
                       what);
    return ts_fail(json->error, "expected %s in the JSON at '%.*s'", what, TS_TEXT_SHOWN(rest));
}

static int take_string(walk *json, ts_text *text) {
    if (!take(json, '"')) return expected(json, "a name in double quotes");
    text->begin = json->at;
    for (; json->at < json->end && *json->at != '"'; json->at++)
        if (*json->at == '\\' && json->at + 1 < json->end) json->at++;
    text->end = json->at;
    return take(json, '"') ? 0 : expected(json, "a closing quote");
}

/* Adds to the path, which is `*length` long, and keeps room for a closing bracket. */
static int extend(walk *json, size_t *length, char joint, ts_text part) {
    if (*length + ts_text_size(part) + 3 > sizeof json->path)
        return ts_fail(json->error, "a name is longer than the limit of %d bytes", TS_NAME_MAX - 3);
    if (*length) json->path[(*length)++] = joint;
    memcpy(json->path + *length, part.begin, ts_text_size(part));
    *length += ts_text_size(part);
    return 0;
}

static int extend_by_key(walk *json, size_t *length) {
    ts_text key;
    if (take_string(json, &key)) return TS_FAILED;
    if (!take(json, ':')) return expected(json, "a colon");
    if (!memchr(key.begin, '\\', ts_text_size(key))) return extend(json, length, '.', key);
    json_t *plain = json_loadb(key.begin - 1, ts_text_size(key) + 2, JSON_DECODE_ANY, NULL);
    if (!plain) return ts_fail(json->error, "cannot decode the name '%.*s'", TS_TEXT_SHOWN(key));
    int status = extend(json, length, '.', ts_text_of(json_string_value(plain)));
    json_decref(plain);
    return status;
}

static int walk_value(walk *json, size_t length, bool in_array, int depth);

static int walk_object(walk *json, size_t length, int depth) {
    if (take(json, '}')) return 0;
    do {
        size_t longer = length;
        if (extend_by_key(json, &longer) || walk_value(json, longer, false, depth)) return TS_FAILED;
    } while (take(json, ','));
    return take(json, '}') ? 0 : expected(json, "a comma or a closing brace");
}

static int walk_array(walk *json, size_t length, bool in_array, int depth) {
    if (take(json, ']')) return 0;
    size_t index = 0;
    do {
        char digits[24], *first = digits + sizeof digits;
        for (size_t rest = ++index; rest; rest /= 10) *--first = (char)('0' + rest % 10);
        size_t longer = length;
        if (extend(json, &longer, in_array ? ',' : '[', (ts_text){first, digits + sizeof digits}) ||
            walk_value(json, longer, true, depth))
            return TS_FAILED;
    } while (take(json, ','));
    return take(json, ']') ? 0 : expected(json, "a comma or a closing bracket");
}

static int walk_value(walk *json, size_t length, bool in_array, int depth) {
    if (depth > DEEPEST)
        return ts_fail(json->error, "the JSON is nested deeper than the limit of %d", DEEPEST);
    if (take(json, '[')) return walk_array(json, length, in_array, depth + 1);
    if (in_array) json->path[length++] = ']';
    if (take(json, '{')) return walk_object(json, length, depth + 1);
    bool quoted = peek(json) == '"';
    ts_text value = {json->at, json->at};
    if (quoted && take_string(json, &value)) return TS_FAILED;
    if (!quoted) {
        while (json->at < json->end && *json->at != ',' && *json->at != '}' && *json->at != ']')
            json->at++;
        value = ts_text_trim((ts_text){value.begin, json->at});
        if (value.begin == value.end) return expected(json, "a value");
    }
    json->path[length] = '\0';
    return json->leaf(json, (ts_text){json->path, json->path + length}, value, quoted);
}

static int walk_line(walk *json, ts_text line) {
    json->at = line.begin;
    json->end = line.end;
    if (!take(json, '{')) return expected(json, "an opening brace");
    if (walk_object(json, 0, 0)) return TS_FAILED;
    peek(json);
    return json->at == json->end ? 0 : expected(json, "the end of the line");
}

static int add_field(walk *json, ts_text name, ts_text value, bool quoted) {
    double number;
    ts_field_role role = ts_role_of_name(name);
    if (role != TS_FIELD_CHAIN && quoted && ts_cell_read(value, '.', NULL, &number) == TS_CELL_TEXT)
        role = TS_FIELD_TEXT;
    return ts_columns_add(&json->opening->columns, name, role, json->layout, json->error);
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

static int fill_field(walk *json, ts_text name, ts_text value, bool quoted) {
    (void)quoted;
    const ts_columns *columns = json->file->columns;
    size_t field = json->next;
    if (field >= columns->count || strcmp(columns->names[field], name.begin) != 0) {
        const entry *found = bsearch(&(entry){.name = name.begin}, json->file->sorted,
                                     columns->count, sizeof *found, compare_entries);
        if (!found) return ts_fail(json->error, "'%s' is not in the first line", name.begin);
        field = found->field;
    }
    json->next = field + 1;
    json->found++;
    double *to = &json->fields[field];
    if (!is_unset(to)) return ts_fail(json->error, "'%s' comes twice", name.begin);
    ts_field_role role = columns->roles[field];
    if (ts_cell_read(value, '.', NULL, to) != TS_CELL_TEXT) return 0;
    if (role == TS_FIELD_CHAIN) *to = ts_label_number(value);
    if (role != TS_FIELD_VALUE && role != TS_FIELD_STEP) return 0;
    return ts_fail(json->error, "'%.*s' in '%s' is not a number", TS_TEXT_SHOWN(value), name.begin);
}

static int read_row(const void *state, ts_text line, double *fields, ts_error *error) {
    walk json = {.leaf = fill_field, .error = error, .file = state, .fields = fields};
    const ts_columns *columns = json.file->columns;
    memset(fields, 0xff, columns->count * sizeof *fields);
    if (walk_line(&json, line)) return TS_FAILED;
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

static bool recognises(const ts_file_start *start) {
    ts_text rest = start->text, line;
    if (!ts_row_next(&rest, &line)) return false;
    line = ts_text_trim(line);
    return ts_text_starts(line, "{") || ts_text_starts(line, "[{") || ts_text_is(line, "[");
}

static int open_jsonl(const ts_file_start *start, ts_layout *layout, void **state,
                      ts_error *error) {
    ts_text rest = start->text, line;
    if (!ts_row_next(&rest, &line)) return TS_READER_MORE;
    jsonl *file = *state = calloc(1, sizeof *file);
    if (!file) return ts_fail_memory(error);
    walk json = {.leaf = add_field, .error = error, .opening = file, .layout = layout};
    if (walk_line(&json, line)) return ts_fail(error, "in its first object: %s", error->message);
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
