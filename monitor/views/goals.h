/* A snapshot's goal entries, gathered under the goals that the user gave. */
#ifndef TS_VIEWS_GOALS_H
#define TS_VIEWS_GOALS_H

#include "monitor/views/fields.h"

typedef struct ts_goal_group {
    size_t first, count; /* among the snapshot's entries */
    size_t met, refuted;
    const json_t *worst; /* a refuted entry, or else the one that is furthest off */
} ts_goal_group;

/* Moves to the next goal; false if there is none. Start from all zero. */
bool ts_goal_next(const json_t *snapshot, ts_goal_group *group);
/* Open while any entry is, then refuted if any is. */
const char *ts_goal_group_state(const ts_goal_group *group);
double ts_goal_group_progress(const json_t *snapshot, const ts_goal_group *group);
/* The weakest among its entries, or else "no guarantee" or "no draws". */
const char *ts_goal_group_guarantee(const json_t *snapshot, const ts_goal_group *group);
/* Writes the indices of up to `most` entries, the worst ones if not all fit, and says how many. */
size_t ts_goal_group_pick(const json_t *snapshot, const ts_goal_group *group, size_t *indices,
                          size_t most);

#endif
