/* Reading a snapshot. A field that is absent or null reads as NaN, "" or an empty list. */
#ifndef TS_VIEWS_FIELDS_H
#define TS_VIEWS_FIELDS_H

#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

static inline double ts_field_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline const char *ts_field_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline bool ts_field_is(const json_t *object, const char *key, const char *text) {
    return strcmp(ts_field_text(object, key), text) == 0;
}

static inline bool ts_field_true(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static inline size_t ts_field_length(const json_t *object, const char *key) {
    return json_array_size(json_object_get(object, key));
}

static inline json_t *ts_field_item(const json_t *object, const char *key, size_t index) {
    return json_array_get(json_object_get(object, key), index);
}

/* Declares `item`, and runs the next statement for each member of the list `key`. */
#define ts_field_each(item, object, key)                                                           \
    for (size_t item##_index = 0; item##_index < ts_field_length(object, key); item##_index++)     \
        for (json_t * (item) = ts_field_item(object, key, item##_index); item; (item) = NULL)

#endif
