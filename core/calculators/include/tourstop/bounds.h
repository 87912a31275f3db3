/* Bounds on the distance from stationarity, and those that drift and minorization give.

   "Jerison" is D. Jerison, The Drift and Minorization Method for Reversible Markov Chains (2016).
   A figure that does not exist is NaN. Numbers of steps are whole, but held in doubles. */
#ifndef TOURSTOP_BOUNDS_H
#define TOURSTOP_BOUNDS_H

#include <stdbool.h>

#include <tourstop/certificate.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ts_question {
    double tv; /* the distance to reach */
    double at; /* the step at which to give distances; NaN for the one that reaches `tv` */
} ts_question;

/* Its strings are constants. */
typedef struct ts_bound {
    const char *name, *theorem;
    const char *norm, *start, *assumes;
    const char *why_not; /* why it gives no figure here, or NULL */
    double steps;        /* after so many, the distance is at most `tv` */
    double distance;     /* after `at` steps, it is at most this */
} ts_bound;

enum { TS_MOST_BOUNDS = 12 };

typedef struct ts_bounds {
    double at;
    size_t count;
    ts_bound items[TS_MOST_BOUNDS];
} ts_bounds;

/* NULL if there is none of that name. */
const ts_bound *ts_bounds_find(const ts_bounds *bounds, const char *name);

typedef enum {
    TS_SMALL_SET,      /* Jerison, Definitions 4.1 and 4.2 */
    TS_SINGLE_ELEMENT, /* Definition 4.3: the small set is one state, so eps and m are not used */
    TS_PAIR /* Theorem 4.13: V is a function of two copies, and K bounds its mean after a failed
               attempt to couple them */
} ts_drift_kind;

typedef struct ts_drift_problem {
    ts_drift_kind kind;
    ts_drift drift;
    double v_most;  /* M, if V <= M everywhere; else 0 */
    double v_start; /* the mean of V at the start; 0 means 1 */
    double beta;    /* m-step minorizations have masses 1 - O(beta^m); 0 if unknown */
    bool monotone;  /* the chain is stochastically monotone in V, and the small set is {V <= d} */
} ts_drift_problem;

/* Theorem 4.4's total variation from the start, as (scale + slope t) rate^t with short constants
   that are rounded up, which is how Jerison's Theorems 5.2 and 5.3 state it. */
typedef struct ts_short_bound {
    double scale, slope, rate, steps;
} ts_short_bound;

typedef struct ts_drift_report {
    ts_drift_constants constants;
    double gap;             /* the spectral gap is at least this, by Theorem 4.4, 4.5 or 4.6 */
    double limit_gap;       /* by Theorem 4.6 alone */
    ts_bounds bounds;       /* the first is the burn-in: total variation, from the given start */
    ts_short_bound rounded; /* for TS_SMALL_SET */
} ts_drift_report;

int ts_drift_bounds(const ts_drift_problem *problem, ts_question question, ts_drift_report *report,
                    ts_error *error);

#ifdef __cplusplus
}
#endif
#endif
