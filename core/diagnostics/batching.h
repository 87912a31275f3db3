/* Turns staged draws into batch sums. A query does the same to copies, for the draws still staged.

   Ranks and quantiles are those of the draws so far, so a track's function changes as the run goes
   on. Left alone, that would hide a drift, since each draw would be measured against a standard
   that has drifted with it. So whenever a function changes, the earlier batches are moved and
   stretched to the mean and variance that the new function gives the earlier draws, which
   the sketch knows for each chain. A query always takes the latest ranks in this way. */
#ifndef TS_DIAGNOSTICS_BATCHING_H
#define TS_DIAGNOSTICS_BATCHING_H

#include "core/diagnostics/store.h"

/* The draws in a scratch space, on their way into a column's tracks. */
typedef struct ts_intake {
    ts_scratch *scratch;
    size_t chains, count;
    ts_moments before, after;
    const ts_sketch *sketch; /* with these draws in it, once they have been ranked */
} ts_intake;

/* For the `count` draws that have been gathered. */
ts_intake ts_intake_start(ts_scratch *scratch, size_t chains, size_t count,
                          const ts_moments *before);
void ts_intake_rank(ts_intake *intake, ts_sketch *sketch, bool rescore);
/* A ranked function needs ts_intake_rank first. */
void ts_intake_feed(const ts_intake *intake, ts_track *track);

/* Leaves room for at least one more draw of the chain. */
void ts_batching_make_room(ts_diagnostics *diagnostics, size_t chain);

#endif
