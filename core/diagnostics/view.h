/* One column as a query sees it, whether its draws are kept or batched. A view lives in a worker's
   scratch space, and sorts or ranks only when first asked to. */
#ifndef TS_DIAGNOSTICS_VIEW_H
#define TS_DIAGNOSTICS_VIEW_H

#include "core/diagnostics/batching.h"
#include "core/diagnostics/mixing.h"

typedef struct ts_view {
    const ts_diagnostics *diagnostics;
    size_t index; /* among the full columns */
    ts_scratch *scratch;
    bool batched;
    ts_intake intake; /* of the unbatched draws */
    ts_moments moments;
    const ts_ordered *sorted, *split;

    /* Of the function that was loaded last. */
    ts_spread spread; /* over half chains, which are in scratch->segments */
    size_t halves;
    ts_spread batch_spread; /* of what the autocovariances are of: batch means, or again draws */
    double batch_size;
} ts_view;

ts_view ts_view_open(const ts_diagnostics *diagnostics, size_t index, size_t worker);

/* These need a view with order. */
bool ts_view_has_order(const ts_view *view);
/* The draw with this rank, from 1, or the nearest that there is. */
double ts_view_value(ts_view *view, double rank);
/* Type 7 of Hyndman and Fan (1996). */
double ts_view_quantile(ts_view *view, double level);
ts_standing ts_view_standing(ts_view *view, double x);

void ts_view_load(ts_view *view, ts_track_name name);
void ts_view_load_slot(ts_view *view, size_t slot);

typedef struct ts_effective {
    double size;    /* the effective sample size */
    double degrees; /* of freedom of its estimate */
} ts_effective;

/* Of the function that was loaded last. */
ts_effective ts_view_effective(ts_view *view);
/* The same, but blind to differences between the half chains' means. */
ts_effective ts_view_effective_within(ts_view *view);
/* How many draws have the slot's event, once that has been loaded. */
double ts_view_events(const ts_view *view);

/* Chains with fewer draws have no halves, and count only in moments and quantiles. */
enum { TS_DRAWS_TO_SPLIT = 4 };

#endif
