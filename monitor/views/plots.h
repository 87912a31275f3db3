/* One parameter's plots, from the traces. */
#ifndef TS_VIEWS_PLOTS_H
#define TS_VIEWS_PLOTS_H

#include "monitor/views/traces.h"

/* Its trace, histogram, ranks and autocorrelation by chain, the last three past `warmup`. */
json_t *ts_plots_of(const ts_traces *traces, size_t column, uint64_t warmup);
/* For each of the first few chains a string of digits from 0 to 7, all on one scale. */
json_t *ts_plots_sparks(const ts_traces *traces, size_t column, uint64_t warmup);

#endif
