/* Distances as functions of the number of steps. */
#ifndef TS_CALCULATORS_CURVES_H
#define TS_CALCULATORS_CURVES_H

#include <tourstop/bounds.h>

typedef double (*ts_curve)(void *context, double t);

/* Past this, doubles no longer hold every whole number. */
#define TS_LAST_STEP 0x1p53

/* The first whole t from `from` on at which a falling curve is at most `target`, or NaN. */
double ts_first_time(ts_curve curve, void *context, double target, double from);
/* The same, when the curve is known to be at most `target` at `high`. */
double ts_first_time_within(ts_curve curve, void *context, double target, double from, double high);
/* The target for an exact distance, so that rounding does not break a tie with `tv`. */
double ts_with_ties(double tv);

/* exp(log_scale + t log_rate), as a ts_curve. */
typedef struct ts_decay {
    double log_scale, log_rate;
} ts_decay;

double ts_decay_at(void *decay, double t);

/* The least of several decays, as a ts_curve. */
typedef struct ts_envelope {
    size_t count;
    ts_decay decays[128];
} ts_envelope;

double ts_envelope_at(void *envelope, double t);

int ts_question_check(ts_question question, double least_tv, ts_error *error);
/* Appends a bound, with its figures unless it has a `why_not`. If bounds->at is NaN, it becomes
   the bound's own number of steps. */
void ts_bounds_add(ts_bounds *bounds, ts_bound bound, ts_curve curve, void *context, double tv);

/* For a ts_bound's initialiser. */
#define TS_TOTAL_VARIATION "total variation"
#define TS_FROM_ANYWHERE TS_TOTAL_VARIATION, "any state"
#define TS_NEEDS_POSITIVE "reversible, with nonnegative eigenvalues"

#endif
