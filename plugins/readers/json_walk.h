/* Visits the values in a JSON object. jansson cannot: it refuses the NaN and Infinity that Python
   writes. */
#ifndef TS_PLUGINS_JSON_WALK_H
#define TS_PLUGINS_JSON_WALK_H

#include <tourstop/reader.h>

/* `name` is a path such as theta[1,2] or fit.mu, with a zero byte after it. `value` is as written,
   but for its quotes. */
typedef int (*ts_json_leaf)(void *context, ts_text name, ts_text value, bool quoted,
                            ts_error *error);

int ts_json_walk(ts_text text, ts_json_leaf leaf, void *context, ts_error *error);

#endif
