/* How a run's figures changed, at a fixed number of moments. */
#ifndef TS_VIEWS_HISTORY_H
#define TS_VIEWS_HISTORY_H

#include "monitor/analysis/analysis.h"

enum { TS_MOMENTS_MAX = 64 };

typedef struct ts_moment ts_moment;

/* All zero is empty. */
typedef struct ts_history {
    size_t count;
    bool lacked_memory; /* so some moments are missing */
    ts_moment *moments[TS_MOMENTS_MAX + 1];
} ts_history;

/* Forgets the moments that are not before this one. Without memory it adds nothing. */
void ts_history_add(ts_history *history, const json_t *snapshot);
/* Analyses a complete source a little at a time, for the moments that a live run would have had. */
void ts_history_rehearse(ts_history *history, const ts_settings *settings, ts_source *source);
void ts_history_clear(ts_history *history);

/* Each is a new object of lists, with an item for each moment. */
json_t *ts_history_of_run(const ts_history *history);
json_t *ts_history_of_parameter(const ts_history *history, size_t index);
json_t *ts_history_of_entry(const ts_history *history, size_t index);

#endif
