/* Which of two samplers is the more efficient, from their draws. The intervals are asymptotic.
   A figure that does not exist is NaN. */
#ifndef TOURSTOP_COMPARE_H
#define TOURSTOP_COMPARE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tourstop/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a comparison needs of one run. Its size does not grow with the run's length. */
typedef struct ts_profile ts_profile;

/* For `draws` draws in all. `centres` has a typical value of each parameter, such as its median,
   and must be the same for both runs. */
int ts_profile_create(size_t parameters, const double *centres, uint64_t draws,
                      ts_profile **profile, ts_error *error);
/* Takes the next draw, whose parameter i is draw[columns[i]]. Give the chains one after another. */
void ts_profile_add(ts_profile *profile, const double *draw, const size_t *columns);
void ts_profile_free(ts_profile *profile);

typedef struct ts_estimate {
    double value, lower, upper;
} ts_estimate;

/* Fewer effective draws give no ratio and no test, and nor does a run that is seen to span fewer
   autocorrelation times of some slow part. */
enum { TS_COMPARE_LEAST_ESS = 50, TS_COMPARE_LEAST_SPAN = 75 };

typedef struct ts_comparison {
    ts_estimate ratio; /* B's asymptotic variance over A's: above 1, a draw of A is worth more */
    ts_estimate difference; /* A's mean less B's */
    double means[2], sds[2], ess[2];
    double p_value; /* that mean, spread and the chance of lying below the centre all agree */
    bool agree;     /* one in 1000 comparisons of runs that do agree has any parameter without it */
    const char *why_not;
} ts_comparison;

/* Fills a comparison for each parameter, with intervals that each hold with `confidence`. Fills
   `weights` with the combination of parameters on which A does worst, scaled so that the one that
   matters most has weight 1, and `witness` with that combination's ratio. The weights are all
   0 if no parameter has a ratio; the ratio alone is NaN if a run is too short for it. Call it once.
 */
int ts_compare_runs(ts_profile *a, ts_profile *b, double confidence, ts_comparison *comparisons,
                    double *weights, ts_estimate *witness, ts_error *error);

#ifdef __cplusplus
}
#endif
#endif
