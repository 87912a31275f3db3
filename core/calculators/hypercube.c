/* The lazy walk on the n-cube. Its eigenvalue 1 - j/n occurs (n choose j) times, and its distance
   is that of the number of ones from the binomial law. */
#include <math.h>

#include "core/calculators/chain.h"

enum { MOST_EXACT_DIMENSIONS = 10000 };

typedef struct {
    size_t n;
    double *log_counts, *log_eigenvalues;
} cube;

static double theorem_50(void *context, double t) {
    const cube *c = context;
    double sum = 0;
    for (size_t j = 1; j <= c->n && sum < 1e300; j++) {
        double exponent = c->log_counts[j] + (t > 0 ? 2 * t * c->log_eigenvalues[j] : 0);
        if (exponent > -700) sum += exp(exponent);
    }
    return sqrt(sum) / 2;
}

/* Moves the law of the number of ones by a step, and returns its distance from `binomial`. */
static double advance(size_t n, double *law, const double *binomial) {
    double below = 0, sum = 0, share = 0.5 / n;
    for (size_t j = 0; j <= n; j++) {
        double next = law[j] / 2 + share * (below * (n - j + 1) + law[j + 1] * (j + 1));
        below = law[j];
        law[j] = next < 1e-100 ? 0 : next;
        sum += fabs(next - binomial[j]);
    }
    return sum / 2;
}

static void find_exact(const cube *c, double *law, double *binomial, double tv, ts_mixing *mixing) {
    double at = mixing->bounds.at, distance = 1 - exp2(-(double)c->n);
    /* By then the distance is below 1e-20. */
    uint64_t last = (uint64_t)(c->n * (log(c->n) + 48));
    for (size_t j = 0; j <= c->n; j++) binomial[j] = exp(c->log_counts[j] - c->n * log(2));
    law[0] = 1;
    for (uint64_t t = 0; t <= last && (isnan(mixing->time) || t <= at); t++) {
        if (isnan(mixing->time) && distance <= ts_with_ties(tv)) mixing->time = t;
        if (t == (isnan(at) ? mixing->time : at)) mixing->distance = distance;
        distance = advance(c->n, law, binomial);
    }
    if (isnan(at)) mixing->bounds.at = mixing->time;
    if (at > last) mixing->distance = 0;
}

int ts_hypercube_mixing(size_t dimensions, ts_question question, ts_markov_facts *facts,
                        ts_mixing *mixing, ts_error *error) {
    size_t n = dimensions;
    if (ts_question_check(question, TS_LEAST_TV, error)) return error->code;
    if (n < 1 || n > TS_HYPERCUBE_MOST_DIMENSIONS)
        return ts_fail_usage(error, "a hypercube may have from 1 to %d dimensions, not %zu",
                             TS_HYPERCUBE_MOST_DIMENSIONS, n);
    ts_pool pool = {0};
    double *arrays = ts_pool_doubles(&pool, 4 * (n + 2));
    if (!arrays) return ts_fail_memory(error);
    cube c = {n, arrays, arrays + n + 2};
    long double log_count = 0;
    for (size_t j = 1; j <= n; j++) {
        c.log_counts[j] = (double)(log_count += logl((n - j + 1.0L) / j));
        c.log_eigenvalues[j] = log1p(-(double)j / n);
    }
    *facts = (ts_markov_facts){exp2(n), true, TS_YES, 1, 1.0 / n, 1 - 1.0 / n, 0};
    *mixing = ts_no_mixing(question, facts);
    if (n <= MOST_EXACT_DIMENSIONS)
        find_exact(&c, arrays + 2 * (n + 2), arrays + 3 * (n + 2), question.tv, mixing);
    else
        mixing->why_not = "it is computed for at most 10000 dimensions";
    const char *assumes = "the lazy walk on a hypercube";
    ts_decay drift = {(n / 2.0 - 1) * log(2), log1p(-0.5 / n)}; /* a gap of 1/2n, in (7.13) */
    ts_bounds_add(&mixing->bounds,
                  (ts_bound){"characters", "Theorem 50", TS_FROM_ANYWHERE, assumes}, theorem_50, &c,
                  question.tv);
    ts_bounds_add(&mixing->bounds,
                  (ts_bound){"hypercube_drift", "Jerison, Theorem 7.6", TS_FROM_ANYWHERE, assumes},
                  ts_decay_at, &drift, question.tv);
    return ts_pool_close(&pool, 0);
}
