/* Which columns a configuration tracks, and which of them each goal and range is about. */
#ifndef TS_CORE_SELECTION_H
#define TS_CORE_SELECTION_H

#include "core/goals/goal.h"

enum { TS_MOST_GOALS = 1000 };

typedef struct ts_census {
    size_t tracked, ranged; /* columns */
    size_t intervals;       /* on one parameter each */
    size_t means;           /* among those intervals */
    size_t diagnostics;     /* `ess` and `rhat` goals */
} ts_census;

/* Counts, and finds every mistake in the goals, globs and ranges. */
int ts_selection_count(const ts_config *config, ts_census *census, ts_error *error);

bool ts_selection_tracks(const ts_config *config, size_t column);
/* Whether any range is about the column; if so, what they all allow. */
bool ts_selection_range(const ts_config *config, size_t column, double *low, double *high);

#endif
