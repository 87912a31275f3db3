#include "plugins/regenerators/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/scan.h"

int ts_rule_open(const ts_regenerator *rule, size_t size,
                 int (*configure)(void *, const ts_regenerator_setup *, ts_regenerator_plan *,
                                  ts_error *),
                 const ts_regenerator_setup *setup, ts_regenerator_plan *plan, void **state,
                 ts_error *error) {
    *state = calloc(1, size);
    if (!*state) return ts_fail_memory(error);
    if (!configure(*state, setup, plan, error)) return 0;
    rule->close(*state);
    *state = NULL;
    return error->code;
}

/* A comma ends an item unless it is in brackets or a number follows it. */
static const char *item_end(const char *cursor) {
    for (int depth = 0; *cursor; cursor++) {
        depth += (*cursor == '[') - (*cursor == ']');
        const char *next = cursor + 1;
        double number;
        if (*cursor == ',' && depth <= 0 && !ts_scan_number(&next, &number)) break;
    }
    return cursor;
}

static void copy_trimmed(char text[TS_NAME_MAX], const char *start, const char *end) {
    while (start < end && *start == ' ') start++;
    while (start < end && end[-1] == ' ') end--;
    snprintf(text, TS_NAME_MAX, "%.*s", (int)(end - start), start);
}

int ts_rule_parse(const ts_regenerator_setup *setup,
                  int (*take)(void *, ts_strings, const ts_rule_item *, ts_error *), void *state,
                  ts_error *error) {
    if (setup->thinned)
        return ts_fail_usage(
            error,
            "the rule needs every step of the sampler, but these draws are "
            "thinned or lack some steps; sample again without thinning, or give --regen none");
    for (const char *cursor = setup->arguments; cursor && *cursor;) {
        ts_rule_item item = {.end = item_end(cursor)};
        const char *equals = memchr(cursor, '=', (size_t)(item.end - cursor));
        copy_trimmed(item.key, cursor, equals ? equals : item.end);
        item.value = equals ? equals + 1 : NULL;
        if ((equals || *item.key) && take(state, setup->names, &item, error)) return error->code;
        cursor = item.end + (*item.end == ',');
    }
    return 0;
}

bool ts_item_is(const ts_rule_item *item, const char *key) {
    const char *cursor = item->key;
    return item->value && ts_scan_word(&cursor, key) && !*cursor;
}

int ts_item_numbers(const ts_rule_item *item, double *numbers, size_t most, size_t *count,
                    ts_error *error) {
    const char *cursor = item->value;
    for (*count = 0; *count < most && ts_scan_number(&cursor, &numbers[*count]);) {
        ++*count;
        if (cursor >= item->end) return 0;
        ts_scan_word(&cursor, ",");
    }
    int length = (int)(item->end - item->value);
    if (most == 1)
        return ts_fail_usage(error, "%s takes one number, not '%.*s'", item->key, length,
                             item->value);
    return ts_fail_usage(error, "%s takes up to %zu numbers with commas between, not '%.*s'",
                         item->key, most, length, item->value);
}

int ts_item_number(const ts_rule_item *item, double *number, ts_error *error) {
    size_t count;
    return ts_item_numbers(item, number, 1, &count, error);
}

static const char *named(const ts_rule_item *item, char buffer[TS_NAME_MAX]) {
    if (!item->value) return item->key;
    copy_trimmed(buffer, item->value, item->end);
    return buffer;
}

static int no_such_column(ts_strings names, const char *name, ts_error *error) {
    const char *nearest = ts_name_nearest(names, name);
    return ts_fail_usage(error, "no column is called '%s'; the nearest is '%s'", name,
                         nearest ? nearest : "");
}

int ts_item_column(const ts_rule_item *item, ts_strings names, size_t *column, ts_error *error) {
    char buffer[TS_NAME_MAX];
    const char *name = named(item, buffer);
    *column = ts_name_find(names, name);
    return *column == SIZE_MAX ? no_such_column(names, name, error) : 0;
}

int ts_item_mark(const ts_rule_item *item, ts_strings names, bool *flags, ts_error *error) {
    char buffer[TS_NAME_MAX];
    const char *pattern = named(item, buffer);
    bool wild = strpbrk(pattern, "*?"), found = false;
    for (size_t j = 0; j < names.count; j++)
        if (ts_name_matches(pattern, names.items[j]) &&
            (!wild || ts_column_is_state(names.items[j])))
            flags[j] = found = true;
    return found ? 0 : no_such_column(names, pattern, error);
}

int ts_item_unknown(const ts_rule_item *item, const ts_regenerator *rule, ts_error *error) {
    return ts_fail_usage(error, "'%s' is out of place; the form is %s", item->key, rule->usage);
}

bool ts_column_is_state(const char *name) {
    return !ts_name_is_sampler(name) && strcmp(name, "lp__") != 0;
}
