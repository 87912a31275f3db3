/* Jerison, chapter 4. */
#include <math.h>

#include "core/calculators/curves.h"

typedef struct {
    ts_drift_constants c;
    double lambda, K, m, v;
    double D;      /* the L2 distance of nu from pi is at most this */
    double mean_v; /* Lemma 4.8: pi(V) is at most this */
} drift_data;

/* Solves (4.3) for a given L, by way of the K that Corollary 4.11 would turn into it. */
static int solve_with(ts_drift drift, double L, ts_drift_constants *constants, ts_error *error) {
    double after_m = pow(drift.lambda, drift.m), B = drift.eps + (1 - drift.eps) * L;
    drift.K = fmax(1, drift.lambda + (B - after_m) * (1 - drift.lambda) / (1 - after_m));
    return ts_drift_solve(&drift, constants, error);
}

/* Theorem 4.9, for a start at which V has mean v. */
static ts_decay tail_from(const ts_drift_constants *c, double m, double v) {
    return (ts_decay){c->r * log(v) + c->a * (m - 1), -c->a};
}

static double tv_scale(const drift_data *d) {
    return fmax(d->D / 2, 1) * exp(d->c.a * d->m);
}

static double tv_slope(const drift_data *d) {
    return -expm1(-d->c.a) * pow(d->v, d->c.r);
}

static double tv_from_start(void *context, double t) {
    const drift_data *d = context;
    return tv_scale(d) * (1 + tv_slope(d) * t) * exp(-d->c.a * t);
}

/* The sum over n from 1 to t of lambda^(n-1) rate^(t-n) (1 + slope (t-n)), through which Lemma 4.18
   turns total variation into the V-norm. Where the closed form would cancel, the rate stands for
   lambda, which can only raise the sum. */
static double convolved(const drift_data *d, double slope, double t) {
    double rate = d->c.rate, power = exp(-d->c.a * t), apart = rate - d->lambda;
    if (apart * t < 1e-4 * rate) return power / rate * t * (1 + slope * (t - 1) / 2);
    double plain = -power * expm1(t * log1p(-apart / rate)) / apart;
    return plain + slope * (t * power - rate * plain) / apart;
}

static double v_norm_from_start(void *context, double t) {
    const drift_data *d = context;
    return 2 * d->K * tv_scale(d) * convolved(d, tv_slope(d), t) +
           (d->v + d->mean_v) * pow(d->lambda, t);
}

static double v_norm_from_nu(void *context, double t) {
    const drift_data *d = context;
    return d->K * d->D * convolved(d, 0, t) + (d->c.J + d->mean_v) * pow(d->lambda, t);
}

static double v_norm_single(void *context, double t) {
    const drift_data *d = context;
    return (4 * d->K * d->v * t + d->v + d->mean_v) * pow(d->lambda, t);
}

/* Rounds up to so many significant digits of `size`. */
static double round_up(double value, double size, int digits) {
    double scale = pow(10, digits - 1 - floor(log10(size)));
    return ceil(value * scale) / scale;
}

static double short_bound_at(void *context, double t) {
    const ts_short_bound *bound = context;
    return (bound->scale + bound->slope * t) * pow(bound->rate, t);
}

static ts_short_bound shorten(const drift_data *d, double tv) {
    double scale = tv_scale(d), slope = scale * tv_slope(d);
    ts_short_bound bound = {round_up(scale, scale, 3), round_up(slope, slope, 2),
                            round_up(d->c.rate, -expm1(-d->c.a), 2)};
    bound.steps = ts_first_time(short_bound_at, &bound, tv, 0);
    return bound;
}

static ts_bound reversible(const char *name, const char *theorem, const char *norm,
                           const char *start) {
    return (ts_bound){name, theorem, norm, start, TS_NEEDS_POSITIVE};
}

static void add_theorem_4_4(drift_data *d, double tv, ts_bounds *bounds) {
    const char *theorem = "Jerison, Theorem 4.4", *nu = "a regeneration";
    ts_decay l2 = {log(d->D), -d->c.a}, half = {log(d->D / 2), -d->c.a};
    ts_bounds_add(bounds, reversible("tv", theorem, TS_TOTAL_VARIATION, "the start"), tv_from_start,
                  d, tv);
    ts_bounds_add(bounds, reversible("tv_from_nu", theorem, TS_TOTAL_VARIATION, nu), ts_decay_at,
                  &half, tv);
    ts_bounds_add(bounds, reversible("l2_from_nu", theorem, "L2", nu), ts_decay_at, &l2, tv);
    ts_bounds_add(bounds, reversible("v_norm", theorem, "V-norm", "the start"), v_norm_from_start,
                  d, tv);
    ts_bounds_add(bounds, reversible("v_norm_from_nu", theorem, "V-norm", nu), v_norm_from_nu, d,
                  tv);
}

static void add_theorem_4_5(drift_data *d, double tv, ts_bounds *bounds) {
    const char *theorem = "Jerison, Theorem 4.5";
    double log_lambda = log(d->lambda);
    ts_decay from_start = {log(2 * d->v) + log_lambda, log_lambda};
    ts_decay from_element = {log_lambda, log_lambda};
    ts_bounds_add(bounds, reversible("tv", theorem, TS_TOTAL_VARIATION, "the start"), ts_decay_at,
                  &from_start, tv);
    ts_bounds_add(bounds, reversible("tv_from_element", theorem, TS_TOTAL_VARIATION, "the element"),
                  ts_decay_at, &from_element, tv);
    ts_bounds_add(bounds, reversible("v_norm", theorem, "V-norm", "the start"), v_norm_single, d,
                  tv);
}

static void add_couplings(const ts_drift_problem *problem, const ts_drift *drift,
                          const drift_data *d, double tv, ts_bounds *bounds) {
    ts_bound monotone = {"coupling_monotone", "Jerison, Corollary 4.14", TS_TOTAL_VARIATION,
                         "the start", "stochastically monotone in V, with a small set {V <= d}"};
    if (!problem->monotone) monotone.why_not = "the chain is not said to be monotone";
    ts_decay decay = tail_from(&d->c, d->m, d->v + d->mean_v);
    ts_bounds_add(bounds, monotone, ts_decay_at, &decay, tv);

    ts_bound large = {"coupling_large_set", "Jerison, Corollary 4.15", TS_TOTAL_VARIATION,
                      "the start", "V >= v_outside > (K - 1) / (1 - lambda) outside the small set"};
    ts_drift pair = *drift;
    ts_drift_constants c;
    ts_error ignored;
    pair.lambda += (d->K - d->lambda) / (drift->v_outside + 1);
    if (drift->v_outside == 0)
        large.why_not = "v_outside is not given";
    else if (solve_with(pair, d->c.L, &c, &ignored))
        large.why_not = "v_outside is not above (K - 1) / (1 - lambda)";
    else
        decay = tail_from(&c, d->m, (d->v + d->mean_v) / 2);
    ts_bounds_add(bounds, large, ts_decay_at, &decay, tv);
}

static int check(const ts_drift_problem *problem, ts_error *error) {
    if (problem->v_start != 0 && !(problem->v_start >= 1))
        return ts_fail_usage(error, "V is at least 1, so it cannot start at %g", problem->v_start);
    if (problem->v_most != 0 && !(problem->v_most >= fmax(1, problem->v_start)))
        return ts_fail_usage(error, "M bounds V, so it must be at least %g, not %g",
                             fmax(1, problem->v_start), problem->v_most);
    if (!(problem->beta >= 0 && problem->beta < 1))
        return ts_fail_usage(error, "beta must lie above 0 and below 1, not at %g", problem->beta);
    if (problem->beta > 0 && problem->kind != TS_SMALL_SET)
        return ts_fail_usage(error, "beta needs a small set of one chain, of more than one state");
    return 0;
}

/* A bound on V itself caps the means J and L. */
static int solve(const ts_drift_problem *problem, const ts_drift *drift, ts_drift_constants *c,
                 ts_error *error) {
    if (ts_drift_solve(drift, c, error)) return error->code;
    if (problem->kind != TS_PAIR && problem->v_most == 0) return 0;
    double most = problem->v_most > 0 ? problem->v_most : INFINITY;
    double B = fmin(c->B, most), J = fmin(c->J, most);
    if (solve_with(*drift, fmin(problem->kind == TS_PAIR ? drift->K : c->L, most), c, error))
        return error->code;
    c->B = problem->kind == TS_PAIR ? NAN : B;
    c->J = problem->kind == TS_PAIR ? NAN : J;
    c->A = pow(c->J, c->r) * exp(c->a * drift->m);
    return 0;
}

/* Theorem 4.6 */
static double limit_gap(const ts_drift_problem *problem) {
    double log_beta = log(problem->beta), log_lambda = log(problem->drift.lambda);
    if (problem->beta == 0) return NAN;
    if (problem->v_most > 0) return 1 - fmax(problem->beta, problem->drift.lambda);
    return -expm1(log_beta * log_lambda / (log_beta + log_lambda));
}

int ts_drift_bounds(const ts_drift_problem *problem, ts_question question, ts_drift_report *report,
                    ts_error *error) {
    ts_drift drift = problem->drift;
    if (drift.m == 0 || problem->kind == TS_SINGLE_ELEMENT) drift.m = 1;
    if (problem->kind == TS_SINGLE_ELEMENT) drift.eps = 1;
    drift_data d = {.lambda = drift.lambda, .m = drift.m, .v = fmax(1, problem->v_start)};
    if (ts_question_check(question, 1e-300, error) || check(problem, error) ||
        solve(problem, &drift, &d.c, error))
        return error->code;
    d.K = problem->v_most > 0 ? fmin(drift.K, problem->v_most) : drift.K;
    d.mean_v = (d.K - d.lambda) / (1 - d.lambda);
    d.D = d.c.rate * sqrt(d.c.A / -expm1(-d.c.a));
    *report = (ts_drift_report){d.c, NAN, limit_gap(problem), {question.at}, {NAN, NAN, NAN, NAN}};
    ts_decay tail = tail_from(&d.c, d.m, d.v);
    if (problem->kind == TS_PAIR) {
        ts_bound coupling = {"coupling", "Jerison, Theorem 4.13", TS_TOTAL_VARIATION, "the start",
                             "the drift of two copies, of which one starts at stationarity"};
        ts_bounds_add(&report->bounds, coupling, ts_decay_at, &tail, question.tv);
        return 0;
    }
    report->gap = fmax(-expm1(-d.c.a), report->limit_gap);
    if (problem->kind == TS_SINGLE_ELEMENT)
        add_theorem_4_5(&d, question.tv, &report->bounds);
    else
        add_theorem_4_4(&d, question.tv, &report->bounds);
    if (problem->kind == TS_SMALL_SET) report->rounded = shorten(&d, question.tv);
    add_couplings(problem, &drift, &d, question.tv, &report->bounds);
    ts_bound regeneration = {"regeneration", "Jerison, Theorem 4.9", "P(no regeneration)",
                             "the start", "drift and minorization alone"};
    ts_bounds_add(&report->bounds, regeneration, ts_decay_at, &tail, question.tv);
    return 0;
}
