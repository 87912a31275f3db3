/* Regenerations on the sampler's side. Each rule gives the chance that a draw starts a tour, to be
   passed on with that draw. */
#ifndef TOURSTOP_REGENERATE_H
#define TOURSTOP_REGENERATE_H

#include <math.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For a two-block Gibbs sampler whose sweep first draws `value` from Gamma(shape, rate), where the
   previous draw enters through `rate` alone, and then the rest given `value`. The small set holds
   the states whose rate lies from `low` to `high`. Jerison (2016), (5.1) and (5.6).
   Needs only libm. */
static inline double ts_gamma_gibbs_chance(double value, double shape, double rate, double low,
                                           double high) {
    if (rate < low || rate > high) return 0;
    double at_low = shape * log(low / rate) - (low - rate) * value;
    double at_high = shape * log(high / rate) - (high - rate) * value;
    double least = at_low < at_high ? at_low : at_high;
    return least > 0 ? 1 : exp(least); /* only rounding takes it above 0 */
}

#ifdef __cplusplus
}
#endif
#endif
