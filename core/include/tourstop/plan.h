/* How many draws a certified goal will take, before any is drawn. */
#ifndef TOURSTOP_PLAN_H
#define TOURSTOP_PLAN_H

#include <tourstop/certificate.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The guesses are NaN where there is none. ts_plan_draws fills in those that it used. */
typedef struct ts_plan {
    const char *goal; /* as --until takes it */
    const ts_certificate *certificate;
    double confidence;
    size_t intervals; /* of all the goals that share that confidence; 0 for this goal's alone */
    double low, high; /* the range, which a mean needs */

    /* The probability or the mean; for a quantile's threshold, the chance of lying below it.
       By default half way from a threshold to the nearer of 0 and 1, or else the middle. */
    double truth;
    double sd;                   /* of the parameter; a quantile +- w needs it unless w is in sd */
    double tour_length;          /* its mean; by default 2, or less if the certificate says so */
    double autocorrelation_time; /* by default 1 */
} ts_plan;

/* The draws, summed over chains, at which the bound's expected evidence settles the goal. A
   quantile's width is converted as for a normal law. */
int ts_plan_draws(ts_plan *plan, double *draws, ts_error *error);

#ifdef __cplusplus
}
#endif
#endif
