/* One message from a sampler that publishes plain JSON. */
#ifndef TS_MONITOR_JSON_DRAW_H
#define TS_MONITOR_JSON_DRAW_H

#include <tourstop/engine.h>

enum { TS_JSON_LABEL_MAX = 256 };

/* All zero is empty. Each message reuses the memory of the last. */
typedef struct ts_json_draw {
    char run[TS_JSON_LABEL_MAX], token[TS_JSON_LABEL_MAX]; /* empty if absent */
    uint64_t chain, chains, draw;                          /* 0 if absent */
    bool marks_warmup, warmup, end;
    size_t count, capacity; /* of names and values */
    const char **names;
    double *values;
    char *text; /* the names, one after another */
    size_t text_size, text_capacity;
} ts_json_draw;

/* Refuses more than `most_values`. */
int ts_json_draw_parse(ts_json_draw *draw, const char *message, size_t size, uint64_t most_values,
                       ts_error *error);
/* Puts the values in the order of `names`, since many languages keep none among an object's keys.
   Fails unless the draw has just those names. */
int ts_json_draw_arrange(ts_json_draw *draw, ts_strings names, ts_error *error);
void ts_json_draw_free(ts_json_draw *draw);

#endif
