/* Tail certificates: upper bounds beta(x) on E (tau - x)+, where tau is a tour's length. */
#ifndef TOURSTOP_CERTIFICATE_H
#define TOURSTOP_CERTIFICATE_H

#include <stddef.h>

#include <tourstop/error.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TS_CERTIFICATE_DECAYS = 64, TS_CERTIFICATE_KNOTS = 160 };

/* The least of several bounds. All zero is no certificate; each function below adds to it, so
   several true claims about the same tours may be combined. */
typedef struct ts_certificate {
    unsigned steps; /* m of the minorization; above 1, tours are 1-dependent */
    size_t decay_count;
    struct {
        double log_scale, rate; /* beta(x) <= exp(log_scale - rate x) */
    } decays[TS_CERTIFICATE_DECAYS];
    size_t knot_count;
    struct {
        double x, beta; /* beta is convex, so it lies below the chords between these */
    } knots[TS_CERTIFICATE_KNOTS];
    double ratio_beyond; /* past the last knot, beta falls by this factor with each step */
} ts_certificate;

/* V >= 1, PV <= lambda V outside a small set and PV <= K on it, where P^m >= eps nu. */
typedef struct ts_drift {
    double lambda, K, eps;
    unsigned m;       /* 0 means 1 */
    double v_outside; /* V is at least this outside the small set; 0 if unknown */
} ts_drift;

/* The constants of Jerison (2016), Theorem 4.9 and Corollary 4.11: P(tau >= t) <= A exp(-a t). */
typedef struct ts_drift_constants {
    double B, J, L, rate, r, A, a; /* rate is lambda*; L is NaN when eps is 1 */
} ts_drift_constants;

/* Reads "lambda=0.61,K=3.05,eps=0.287[,m=1][,v_outside=4.1]". */
int ts_drift_parse(const char *text, ts_drift *drift, ts_error *error);
int ts_drift_solve(const ts_drift *drift, ts_drift_constants *constants, ts_error *error);

/* P(tau >= t) <= A exp(-a t) for every t >= 0. */
int ts_certificate_add_tail(ts_certificate *certificate, double A, double a, ts_error *error);
/* Every step, from any state, starts a tour with chance at least eps. */
int ts_certificate_add_minorization(ts_certificate *certificate, double eps, ts_error *error);
int ts_certificate_add_drift(ts_certificate *certificate, const ts_drift *drift, ts_error *error);
/* Tours start at each visit to `atom` (from 0) of the chain whose transition matrix, by rows, is
   `matrix`. `work` holds states * (states + 3) doubles. */
int ts_certificate_add_finite_chain(ts_certificate *certificate, const double *matrix,
                                    size_t states, size_t atom, double *work, ts_error *error);

/* beta(x[i]) <= beta[i], where x rises from 0; each step past the last multiplies it by `ratio`. */
int ts_certificate_add_table(ts_certificate *certificate, const double *x, const double *beta,
                             size_t count, double ratio, ts_error *error);

/* beta(x), for x >= 0. Infinite for an empty certificate. */
double ts_certificate_excess(const ts_certificate *certificate, double x);

#ifdef __cplusplus
}
#endif
#endif
