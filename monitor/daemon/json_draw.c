#include "monitor/daemon/json_draw.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/cli/text.h"
#include "plugins/readers/fields.h"
#include "plugins/readers/json_walk.h"
#include "transport/wire/message.h"

typedef struct parse {
    ts_json_draw *draw;
    uint64_t most_values;
} parse;

static int make_room(ts_json_draw *draw, size_t name_size, ts_error *error) {
    if (draw->text_size + name_size > draw->text_capacity) {
        size_t capacity = 2 * (draw->text_size + name_size);
        char *text = realloc(draw->text, capacity);
        if (!text) return ts_fail_memory(error);
        draw->text = text;
        draw->text_capacity = capacity;
    }
    if (draw->count < draw->capacity) return 0;
    size_t capacity = 2 * draw->capacity + 16;
    double *values = realloc(draw->values, capacity * sizeof *values);
    if (values) draw->values = values;
    const char **names = realloc(draw->names, capacity * sizeof *names);
    if (names) draw->names = names;
    if (!values || !names) return ts_fail_memory(error);
    draw->capacity = capacity;
    return 0;
}

static int take_value(const parse *state, ts_text name, ts_text value, ts_error *error) {
    ts_json_draw *draw = state->draw;
    if (draw->count > state->most_values) /* regen__ is free */
        return ts_fail(error,
                       "it has more values than the limit of %" PRIu64
                       "; raise it with serve --max-columns",
                       state->most_values);
    size_t length = strnlen(name.begin, ts_text_size(name));
    if (make_room(draw, length + 1, error)) return TS_FAILED;
    if (ts_cell_read(value, '.', NULL, &draw->values[draw->count]) == TS_CELL_TEXT)
        return ts_fail(error, "'%.*s' in '%.*s' is not a number", TS_TEXT_SHOWN(value),
                       TS_TEXT_SHOWN(name));
    memcpy(draw->text + draw->text_size, name.begin, length);
    draw->text_size += length;
    draw->text[draw->text_size++] = '\0';
    draw->count++;
    return 0;
}

static int take_label(char *label, ts_text name, ts_text value, bool quoted, ts_error *error) {
    json_t *plain = NULL;
    if (quoted && memchr(value.begin, '\\', ts_text_size(value))) {
        plain = ts_json_load(value.begin - 1, ts_text_size(value) + 2);
        if (!plain) return ts_fail(error, "cannot decode \"%.*s\"", TS_TEXT_SHOWN(name));
        value = ts_text_of(json_string_value(plain));
    }
    bool fits = ts_text_size(value) < TS_JSON_LABEL_MAX;
    if (fits) snprintf(label, TS_JSON_LABEL_MAX, "%.*s", (int)ts_text_size(value), value.begin);
    json_decref(plain);
    if (fits) return 0;
    return ts_fail(error, "\"%.*s\" is longer than the limit of %d bytes", TS_TEXT_SHOWN(name),
                   TS_JSON_LABEL_MAX - 1);
}

static int take_count(uint64_t *count, ts_text name, ts_text value, ts_error *error) {
    double number;
    ts_cell_read(value, '.', NULL, &number);
    if (!(number >= 1 && number <= TS_WIRE_LAST_DRAW && number == floor(number)))
        return ts_fail(error, "\"%.*s\" is %.*s, but must be a whole number, counting from 1",
                       TS_TEXT_SHOWN(name), TS_TEXT_SHOWN(value));
    *count = (uint64_t)number;
    return 0;
}

static int take_flag(bool *flag, ts_text name, ts_text value, ts_error *error) {
    double number;
    ts_cell_read(value, '.', NULL, &number);
    *flag = number == 1;
    if (*flag || number == 0) return 0;
    return ts_fail(error, "\"%.*s\" must be true or false", TS_TEXT_SHOWN(name));
}

static int take_leaf(void *context, ts_text name, ts_text value, bool quoted, ts_error *error) {
    ts_json_draw *draw = ((parse *)context)->draw;
    if (ts_text_starts(name, "values.")) {
        name.begin += strlen("values.");
        return take_value(context, name, value, error);
    }
    /* R's jsonlite writes one value as an array of one, unless told not to. */
    if (ts_text_size(name) > 3 && !memcmp(name.end - 3, "[1]", 3)) name.end -= 3;
    if (!quoted && ts_text_is(value, "null")) return 0;
    if (ts_text_is(name, "draw")) return take_count(&draw->draw, name, value, error);
    if (ts_text_is(name, "chain")) return take_count(&draw->chain, name, value, error);
    if (ts_text_is(name, "chains")) return take_count(&draw->chains, name, value, error);
    if (ts_text_is(name, "run")) return take_label(draw->run, name, value, quoted, error);
    if (ts_text_is(name, "token")) return take_label(draw->token, name, value, quoted, error);
    if (ts_text_is(name, "end")) return take_flag(&draw->end, name, value, error);
    if (!ts_text_is(name, "warmup")) return 0;
    draw->marks_warmup = true;
    return take_flag(&draw->warmup, name, value, error);
}

int ts_json_draw_parse(ts_json_draw *draw, const char *message, size_t size, uint64_t most_values,
                       ts_error *error) {
    draw->run[0] = draw->token[0] = '\0';
    draw->chain = draw->chains = draw->draw = draw->count = draw->text_size = 0;
    draw->marks_warmup = draw->warmup = draw->end = false;
    if (size && !message[size - 1]) size--; /* as C programs often send it */
    if (ts_json_walk((ts_text){message, message + size}, take_leaf, &(parse){draw, most_values},
                     error))
        return TS_FAILED;
    if (!draw->count && !draw->end)
        return ts_fail(error, "it needs \"values\", an object such as {\"mu\": 0.3}");
    const char *name = draw->text;
    for (size_t i = 0; i < draw->count; i++, name += strlen(name) + 1) draw->names[i] = name;
    return 0;
}

typedef struct named_value {
    const char *name;
    double value;
} named_value;

static int by_name(const void *first, const void *second) {
    return strcmp(((const named_value *)first)->name, ((const named_value *)second)->name);
}

static int reorder(ts_json_draw *draw, ts_strings names, named_value *sorted, ts_error *error) {
    for (size_t i = 0; i < draw->count; i++)
        sorted[i] = (named_value){draw->names[i], draw->values[i]};
    qsort(sorted, draw->count, sizeof *sorted, by_name);
    for (size_t i = 0; i < names.count; i++) {
        named_value wanted = {.name = names.items[i]};
        const named_value *found = bsearch(&wanted, sorted, draw->count, sizeof wanted, by_name);
        if (!found) return ts_fail(error, "it lacks '%s', which its run has", wanted.name);
        if (draw->count != names.count) continue;
        draw->names[i] = found->name;
        draw->values[i] = found->value;
    }
    if (draw->count == names.count) return 0;
    return ts_fail(error, "it has %zu values, but its run has %zu", draw->count, names.count);
}

int ts_json_draw_arrange(ts_json_draw *draw, ts_strings names, ts_error *error) {
    size_t same = 0;
    while (same < names.count && same < draw->count &&
           !strcmp(names.items[same], draw->names[same]))
        same++;
    if (same == names.count && same == draw->count) return 0;
    named_value *sorted = malloc((draw->count + 1) * sizeof *sorted);
    if (!sorted) return ts_fail_memory(error);
    int result = reorder(draw, names, sorted, error);
    free(sorted);
    return result;
}

void ts_json_draw_free(ts_json_draw *draw) {
    free(draw->names);
    free(draw->values);
    free(draw->text);
}
