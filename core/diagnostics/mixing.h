/* R-hat and the autocorrelation time of Vehtari et al. (2021), with segments weighted by length. */
#ifndef TS_DIAGNOSTICS_MIXING_H
#define TS_DIAGNOSTICS_MIXING_H

#include "core/diagnostics/autocovariance.h"

typedef struct ts_spread {
    double count;  /* of values */
    double mean;   /* of them all */
    double within; /* W: the variance within a segment */
    double total;  /* var+: that and the variance between segments */
} ts_spread;

/* `squares` is the sum of squares about the segments' means. */
ts_spread ts_spread_of(const ts_segment *segments, size_t count, double squares);
/* As if the segments' means were equal. */
ts_spread ts_spread_within(const ts_spread *spread, size_t segments);
double ts_spread_rhat(const ts_spread *spread);

typedef struct ts_correlation {
    double time;    /* values for each effective one; NaN if they are constant or too few */
    double degrees; /* of freedom of that estimate */
} ts_correlation;

/* Geyer's (1992) initial monotone sequence, over the segments that `lags` has loaded. */
ts_correlation ts_correlation_of(ts_autocovariance *lags, const ts_spread *spread);

#endif
