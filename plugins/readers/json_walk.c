#include "plugins/readers/json_walk.h"

#include <jansson.h>
#include <string.h>

#include "core/names.h"
#include "plugins/readers/fields.h"

enum { DEEPEST = 16 };

typedef struct walk {
    const char *at, *end;
    ts_json_leaf leaf;
    void *context;
    ts_error *error;
    char path[TS_NAME_MAX];
} walk;

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static char peek(walk *json) {
    while (json->at < json->end && is_blank(*json->at)) json->at++;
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
        if (extend_by_key(json, &longer) || walk_value(json, longer, false, depth))
            return TS_FAILED;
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
        value.end = json->at;
        while (value.end > value.begin && is_blank(value.end[-1])) value.end--;
        if (value.begin == value.end) return expected(json, "a value");
    }
    json->path[length] = '\0';
    return json->leaf(json->context, (ts_text){json->path, json->path + length}, value, quoted,
                      json->error);
}

int ts_json_walk(ts_text text, ts_json_leaf leaf, void *context, ts_error *error) {
    walk *json = &(walk){text.begin, text.end, leaf, context, error};
    if (!take(json, '{')) return expected(json, "an opening brace");
    if (walk_object(json, 0, 0)) return TS_FAILED;
    peek(json);
    return json->at == json->end ? 0 : expected(json, "the end of the line");
}
