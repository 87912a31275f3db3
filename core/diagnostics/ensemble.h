/* Chains that interact, such as an ensemble's walkers, are one Markov chain. The error of a mean
   over all of them is that of one series: their average at each draw. */
#ifndef TS_DIAGNOSTICS_ENSEMBLE_H
#define TS_DIAGNOSTICS_ENSEMBLE_H

#include "core/diagnostics/autocovariance.h"

typedef struct ts_ensemble {
    double *average;
    ts_autocovariance lags;
} ts_ensemble;

typedef struct ts_mean_error {
    double variance; /* NaN if the average is constant, or the draws are too few */
    double degrees;  /* of freedom of that estimate */
} ts_mean_error;

ts_ensemble ts_ensemble_layout(ts_arena *arena, size_t longest_half);
/* `halves` are those of each chain in turn, within `values`. */
ts_mean_error ts_ensemble_error(ts_ensemble *ensemble, const double *values,
                                const ts_segment *halves, size_t count);

#endif
