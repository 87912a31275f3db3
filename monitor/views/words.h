/* What every view says about a snapshot, in sentences. Those that do not apply are empty. */
#ifndef TS_VIEWS_WORDS_H
#define TS_VIEWS_WORDS_H

#include "monitor/views/goals.h"

typedef struct ts_words {
    char text[2048];
    const char *tone; /* good, warn, bad, busy, or NULL for none */
} ts_words;

/* Appends, as far as there is room. */
void ts_words_add(ts_words *words, const char *format, ...) __attribute__((format(printf, 2, 3)));

ts_words ts_words_verdict(const json_t *snapshot);
ts_words ts_words_health(const json_t *snapshot);
ts_words ts_words_holding_back(const json_t *snapshot);
ts_words ts_words_finish(const json_t *snapshot);
/* The draws that the figures rest on, and the warm-up that was dropped. */
ts_words ts_words_draws(const json_t *snapshot);
/* Where one entry of a goal stands. */
ts_words ts_words_entry(const json_t *entry);
/* The time that one goal still needs, or its state. */
ts_words ts_words_remaining(const json_t *snapshot, const ts_goal_group *group);
/* One line for a log. */
ts_words ts_words_progress(const json_t *snapshot);

#endif
