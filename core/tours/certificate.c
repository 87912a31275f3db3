#include <tourstop/certificate.h>

#include <math.h>

static int add_decay(ts_certificate *certificate, double log_scale, double rate, ts_error *error) {
    if (certificate->decay_count == TS_CERTIFICATE_DECAYS)
        return ts_fail_usage(error, "too many certificates: give each kind once");
    certificate->decays[certificate->decay_count].log_scale = log_scale;
    certificate->decays[certificate->decay_count++].rate = rate;
    if (certificate->steps == 0) certificate->steps = 1;
    return 0;
}

int ts_certificate_add_tail(ts_certificate *certificate, double A, double a, ts_error *error) {
    if (!(a > 0 && A > 0 && isfinite(a) && isfinite(A)))
        return ts_fail_usage(error, "A and a must be positive, not %g and %g", A, a);
    if (log(A) < a * (1 - 1e-12))
        return ts_fail_usage(error,
                             "impossible certificate: every tour has at least one draw, so "
                             "A exp(-a) must be at least 1, but with A=%g and a=%g it is %g",
                             A, a, A * exp(-a));
    return add_decay(certificate, log(A) - log(a), a, error);
}

int ts_certificate_add_table(ts_certificate *certificate, const double *x, const double *beta,
                             size_t count, double ratio, ts_error *error) {
    if (certificate->knot_count)
        return ts_fail_usage(error, "give one minorization, matrix or table, not several");
    if (count == 0 || count > TS_CERTIFICATE_KNOTS || x[0] != 0 || !(ratio >= 0 && ratio <= 1))
        return ts_fail_usage(error,
                             "a table has up to %d points, the first at 0, and a ratio from 0 to 1",
                             TS_CERTIFICATE_KNOTS);
    for (size_t i = 0; i < count; i++) {
        if (!(beta[i] >= 1 - x[i] && beta[i] >= 0 && isfinite(beta[i])) || (i && x[i] <= x[i - 1]))
            return ts_fail_usage(error, "impossible certificate: the point %g:%g", x[i], beta[i]);
        certificate->knots[i].x = x[i];
        certificate->knots[i].beta = beta[i];
    }
    certificate->knot_count = count;
    certificate->ratio_beyond = ratio;
    if (certificate->steps == 0) certificate->steps = 1;
    return 0;
}

int ts_certificate_add_minorization(ts_certificate *certificate, double eps, ts_error *error) {
    if (!(eps > 0 && eps <= 1))
        return ts_fail_usage(
            error, "impossible certificate: eps is a chance above 0 and at most 1, not %g", eps);
    return ts_certificate_add_table(certificate, &(double){0}, &(double){1 / eps}, 1, 1 - eps,
                                    error);
}

/* h(v): a bound on E rho^(time to reach the small set) from a start whose mean of V is v. */
static double hitting_moment(const ts_drift *drift, double log_rho, double v) {
    double by_jensen = pow(v, log_rho / -log(drift->lambda));
    double slack = 1 - exp(log_rho) * drift->lambda;
    return slack > 0 ? fmin(by_jensen, 1 + expm1(log_rho) * v / (drift->v_outside * slack))
                     : by_jensen;
}

/* G(rho): a bound on E rho^tau, summed over the failed tries to regenerate. */
static double tour_moment(const ts_drift *drift, const ts_drift_constants *constants,
                          double log_rho) {
    double rho = exp(log_rho), retry = 0;
    if (drift->eps < 1)
        retry = (1 - drift->eps) * rho * hitting_moment(drift, log_rho, constants->L);
    if (retry >= 1 - 1e-9) return INFINITY;
    return drift->eps * rho * hitting_moment(drift, log_rho, constants->J) / (1 - retry);
}

/* Since (tau - x)+ <= rho^(tau - x) / (e log rho), each rho with a finite G gives a decay. */
static int add_moment_decays(ts_certificate *certificate, const ts_drift *drift,
                             const ts_drift_constants *constants, ts_error *error) {
    double finite = 0, infinite = -log(drift->lambda);
    for (int i = 0; i < 60; i++) {
        double middle = (finite + infinite) / 2;
        *(isfinite(tour_moment(drift, constants, middle)) ? &finite : &infinite) = middle;
    }
    for (int i = 1; i <= 40 && finite > 0; i++) {
        double log_rho = finite * (1 - exp2(-i / 4.0));
        double log_scale = log(tour_moment(drift, constants, log_rho)) - 1 - log(log_rho);
        if (add_decay(certificate, log_scale, log_rho, error)) return error->code;
    }
    return 0;
}

int ts_certificate_add_drift(ts_certificate *certificate, const ts_drift *drift, ts_error *error) {
    ts_drift_constants constants;
    if (ts_drift_solve(drift, &constants, error) ||
        ts_certificate_add_tail(certificate, constants.A, constants.a, error))
        return error->code;
    if (drift->m > certificate->steps) certificate->steps = drift->m;
    if (drift->m > 1 || drift->v_outside == 0) return 0;
    return add_moment_decays(certificate, drift, &constants, error);
}

static double excess_by_knots(const ts_certificate *certificate, double x) {
    size_t k = 0;
    while (k + 1 < certificate->knot_count && certificate->knots[k + 1].x <= x) k++;
    double past = x - certificate->knots[k].x, beta = certificate->knots[k].beta;
    if (k + 1 == certificate->knot_count) {
        double ratio = certificate->ratio_beyond, steps = floor(past);
        return beta * pow(ratio, steps) * (1 - (past - steps) * (1 - ratio));
    }
    double share = past / (certificate->knots[k + 1].x - certificate->knots[k].x);
    return (1 - share) * beta + share * certificate->knots[k + 1].beta;
}

double ts_certificate_excess(const ts_certificate *certificate, double x) {
    double least = INFINITY;
    for (size_t i = 0; i < certificate->decay_count; i++) {
        double log_beta = certificate->decays[i].log_scale - certificate->decays[i].rate * x;
        if (log_beta < least) least = log_beta;
    }
    return certificate->knot_count ? fmin(exp(least), excess_by_knots(certificate, x)) : exp(least);
}
