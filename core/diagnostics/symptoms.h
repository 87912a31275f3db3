/* Signs that a column's figures should not be trusted. */
#ifndef TS_DIAGNOSTICS_SYMPTOMS_H
#define TS_DIAGNOSTICS_SYMPTOMS_H

#include "core/diagnostics/view.h"

/* Each needs finite draws that are not all equal. */
bool ts_has_stuck_chain(const ts_view *view, size_t *chain);
/* The scores must be the function that was loaded last. */
bool ts_chains_disagree(ts_view *view, size_t *chain);
bool ts_has_heavy_tails(ts_view *view);

#endif
