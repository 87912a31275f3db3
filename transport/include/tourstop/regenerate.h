/* Regenerations on the sampler's side. Each rule gives the chance that a draw starts a tour, to be
   passed on with that draw. */
#ifndef TOURSTOP_REGENERATE_H
#define TOURSTOP_REGENERATE_H

#include <math.h>
#include <stdint.h>

#include <tourstop/client.h>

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

/* An independence Metropolis step to mix into any sampler with a log density, which then
   regenerates (Mykland, Tierney and Yu, 1995). Its proposal is Student's t with four degrees of
   freedom, whose centre and scale matrix are the mean and covariance of early draws.

   Push none of those early draws, and give every chain the same ones: the fit depends on them
   alone. A step changes nothing in the object, so chains and threads may share it. */
typedef struct ts_independence ts_independence;

enum { TS_INDEPENDENCE_MOST = 256 }; /* coordinates */

typedef struct ts_independence_options {
    size_t dimension;
    const double *draws; /* one after another; they need not outlive the fit */
    size_t rows;
    /* Of all the coordinates, which are continuous, up to a constant. -INFINITY or NaN outside the
       target's support. */
    double (*log_density)(const double *state, void *context);
    void *context;
} ts_independence_options;

/* On failure, NULL, and `problem` points to a text that lasts. */
TS_CLIENT_API ts_independence *ts_independence_fit(const ts_independence_options *options,
                                                   const char **problem);
TS_CLIENT_API void ts_independence_free(ts_independence *step);

/* Makes one step, in place, and returns the chance to push with the new state. `log_density` holds
   the state's, before and after, or is NULL. `random` is 64 fresh bits from the chain's own
   generator. Make the step on a fixed or random schedule that ignores the state, and push 0 with
   other draws. A weight above a vouched bound gives INFINITY, which refutes the certificate. */
TS_CLIENT_API double ts_independence_step(const ts_independence *step, double *state,
                                          double *log_density, uint64_t random);

/* log_density minus the logarithm of the proposal's normalised density. */
TS_CLIENT_API double ts_independence_log_weight(const ts_independence *step, const double *state);
/* The proposal's centre, and the lower triangular L, by rows, whose L L' is its scale matrix. */
TS_CLIENT_API const double *ts_independence_centre(const ts_independence *step);
TS_CLIENT_API const double *ts_independence_factor(const ts_independence *step);

/* Vouches, before any step, that no state has a log weight above `log_bound`, and returns the eps
   of --minorization for a sampler that makes the step before every draw; divide it by k for one
   draw in k. It is a lower bound from 20,000 proposals, wrong with chance 1e-9. On failure, 0 and
   a `problem`, and the step stays as it was. */
TS_CLIENT_API double ts_independence_vouch(ts_independence *step, double log_bound,
                                           const char **problem);

#ifdef __cplusplus
}
#endif
#endif
