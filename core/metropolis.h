/* What the Metropolis rules of Mykland, Tierney and Yu (1995) share, on the monitor's side and on
   the sampler's. It is all inline, since the client does not link the core. */
#ifndef TS_CORE_METROPOLIS_H
#define TS_CORE_METROPOLIS_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* The chance that a bound drawn from early draws is wrong. */
#define TS_EARLY_RISK 1e-9
/* How far rounding may take a log weight past its true bound. */
#define TS_WEIGHT_ROUNDING 1e-9

/* log( min(1, c/x) min(1, y/c) / min(1, y/x) ), from the logarithms of x, y and c. */
static inline double ts_log_split(double from, double to, double level) {
    double low = from < to ? from : to, high = from < to ? to : from;
    if (low > level) return level - low;
    return high < level ? high - level : 0;
}

/* A lower bound on the expectation that `count` values in [0, 1] share, each given those before it,
   from their mean: Hoeffding (1963), Theorem 1, inverted. */
static inline double ts_least_expectation(double mean, double count) {
    double low = 0, high = mean;
    for (int i = 0; i < 60 && mean > 0; i++) {
        double p = (low + high) / 2, divergence = mean * log(mean / p);
        if (mean < 1) divergence += (1 - mean) * (log1p(-mean) - log1p(-p));
        *(count * divergence > -log(TS_EARLY_RISK) ? &low : &high) = p;
    }
    return low;
}

/* Overwrites the lower triangle of a covariance with its Cholesky factor. False if singular. */
static inline bool ts_factor_covariance(double *matrix, size_t order) {
    for (size_t i = 0; i < order; i++) {
        double *row = matrix + i * order;
        for (size_t j = 0; j <= i; j++) {
            const double *above = matrix + j * order;
            double rest = row[j];
            for (size_t k = 0; k < j; k++) rest -= row[k] * above[k];
            if (j == i && !(rest > 1e-12 * row[i])) return false;
            row[j] = j == i ? sqrt(rest) : rest / above[j];
        }
    }
    return true;
}

/* Replaces `point` by L^-1 (point - centre), and returns its squared length. */
static inline double ts_whiten(double *point, const double *centre, const double *factor,
                               size_t order) {
    double square = 0;
    for (size_t i = 0; i < order; i++) {
        const double *row = factor + i * order;
        double rest = point[i] - centre[i];
        for (size_t k = 0; k < i; k++) rest -= row[k] * point[k];
        point[i] = rest / row[i];
        square += point[i] * point[i];
    }
    return square;
}

/* For qsort. */
static inline int ts_ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

#endif
