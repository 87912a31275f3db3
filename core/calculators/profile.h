/* A run as batch means, and their slowest cosine waves. Each wave's coefficient is nearly an
   independent normal whose variance is the asymptotic one, so the mean square of k of them follows
   a chi-square law (Mueller, 2007), with far less bias than k batches would have. */
#ifndef TS_CALCULATORS_PROFILE_H
#define TS_CALCULATORS_PROFILE_H

#include <tourstop/compare.h>

#include "core/calculators/pool.h"

/* The series that are kept of each parameter x, with c its centre. */
enum { TS_VALUE /* x - c */, TS_SPREAD /* |x - c| */, TS_BELOW /* x <= c */, TS_FEATURES };

/* The search for a combination can bear some bias, so it takes this many times the usable waves. */
enum { TS_SEARCH_WAVES = 3 };

struct ts_profile {
    ts_pool pool;
    size_t parameters, capacity, batches, waves;
    uint64_t batch_length, filled; /* draws in a batch, and so far in the open one */
    double *centres, *squares;     /* `squares` sums (x - c)^2 over the closed batches */
    double *open;                  /* the open batch's sums: the features, then the squares */
    double *series;                /* `capacity` batch means for each feature of each parameter */
    double *coefficients;          /* `waves` for each of those series */
    double *means;                 /* which ts_profile_transform takes out of the series */
};

int ts_profile_transform(ts_profile *profile, ts_error *error);

typedef struct ts_usable {
    size_t waves;   /* how many are slow enough to use */
    bool too_short; /* a slow part shows, of which the run spans too little to measure it */
} ts_usable;

ts_usable ts_usable_waves(const ts_profile *profile, const double *series,
                          const double *coefficients);
/* The wave at which a slow part of the series has lost half its power, or infinity if the first
   `waves` show no such part. */
double ts_slow_corner(const double *coefficients, size_t waves);

/* An asymptotic variance for one draw, with its degrees of freedom. */
typedef struct ts_long_run {
    double variance, degrees;
    bool too_short;
} ts_long_run;

/* From the usable waves; if `held_out`, from only the second, fourth and so on. */
ts_long_run ts_long_run_of(const ts_profile *profile, const double *series,
                           const double *coefficients, bool held_out);
/* NaN if a run is too short. */
ts_estimate ts_variance_ratio(ts_long_run a, ts_long_run b, double confidence);

int ts_find_worst_combination(ts_profile *const runs[2], const ts_comparison *comparisons,
                              double confidence, double *weights, ts_estimate *ratio,
                              ts_error *error);

#endif
