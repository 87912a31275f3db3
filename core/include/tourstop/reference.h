/* The fixed-size methods of Jerison (2016), chapter 6, to compare the engine with. Each holds for
   one sample size chosen in advance, so none may decide when to stop. Bad arguments give NaN. */
#ifndef TOURSTOP_REFERENCE_H
#define TOURSTOP_REFERENCE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each is how far the mean of `count` independent copies of Z lies above E Z, at most, but for a
   chance `delta`. */

/* Theorem 6.2 (Bennett): Z lies in [0, 1] and has this variance. */
double ts_bennett_margin(double count, double variance, double delta);
/* Theorem 6.3 (Bernstein): E Z^2 <= square, and E (Z+)^k <= k! square scale^(k-2) / 2. */
double ts_bernstein_margin(double count, double square, double scale, double delta);
/* Theorem 6.4 (Maurer and Pontil), as (6.9): Z lies in an interval of this length. */
double ts_empirical_margin(double count, double sample_variance, double length, double delta);
/* Theorem 6.5: P(|Z| >= z) <= A exp(-a z). */
double ts_subexponential_margin(double count, double sample_variance, double A, double a,
                                double delta);

/* Theorem 6.5 in the form of (6.13): its margin is at most
   root sqrt(V / N) + (constant + logarithm log N) / (N - 1). */
typedef struct ts_margin_constants {
    double root, constant, logarithm;
} ts_margin_constants;

ts_margin_constants ts_subexponential_constants(double A, double a, double delta);

/* Section 6.3: shows that [low, high] holds a credible interval, from a pilot run and then an
   independent run of a length that the pilot fixes. */

typedef struct ts_tour_moments {
    double open;          /* the sum over the open tour */
    double mean, squares; /* of the finished tours' sums; the squares are about their mean */
} ts_tour_moments;

/* The tours of one run. Set `low` and `high`, and leave the rest zero. */
typedef struct ts_tail_tours {
    double low, high;
    double tours;
    ts_tour_moments length, below, above;
} ts_tail_tours;

/* P(tau >= t) <= A exp(-a t), and the chance that either of the two bounds fails. */
typedef struct ts_tail_claim {
    double A, a, delta;
} ts_tail_claim;

typedef struct ts_tail_bounds {
    double below, above; /* on P(theta <= low) and P(theta >= high); at most 1 */
} ts_tail_bounds;

void ts_tail_tours_add(ts_tail_tours *run, double value, bool starts_tour);
/* (6.15) and (6.16), if `tours` is the run's own count. Otherwise, what a run of that many tours
   with the same means and variances would give. */
ts_tail_bounds ts_tail_tours_bounds(const ts_tail_tours *run, double tours, ts_tail_claim claim);
/* The fewest tours for which the pilot foresees both bounds at `target` or less; else infinity. */
double ts_tail_tours_needed(const ts_tail_tours *pilot, double target, ts_tail_claim claim);

/* (6.1): the value of rank ceil(count q). `work` holds `count` doubles. */
double ts_order_quantile(const double *values, size_t count, double q, double *work);

typedef struct ts_subsampled_quantile {
    double estimate, standard_error;
} ts_subsampled_quantile;

/* The subsampling of Doss, Flegal, Jones and Neath (2014), section 3.2.2, over every window of
   `window` successive draws; 0 means the root of `count`. `work` holds `count` doubles. */
ts_subsampled_quantile ts_subsample_quantile(const double *values, size_t count, double q,
                                             size_t window, double *work);

#ifdef __cplusplus
}
#endif
#endif
