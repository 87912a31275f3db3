#include <tourstop/certificate.h>

#include <math.h>
#include <string.h>

#include "core/scan.h"

enum { LAMBDA, K, EPS, M, V_OUTSIDE, KEYS };

static bool scan_key(const char **cursor, const char *name) {
    const char *rest = *cursor;
    if (!ts_scan_word(&rest, name) || !ts_scan_word(&rest, "=")) return false;
    *cursor = rest;
    return true;
}

int ts_drift_parse(const char *text, ts_drift *drift, ts_error *error) {
    static const char *const names[KEYS] = {"lambda", "K", "eps", "m", "v_outside"};
    double values[KEYS] = {NAN, NAN, NAN, NAN, NAN};
    const char *rest = text;
    do {
        if (rest[strspn(rest, " \t")] == 'M')
            return ts_fail_usage(error, "the number of steps is m. For a bound M on V, give K=M");
        int key = 0;
        while (key < KEYS && !scan_key(&rest, names[key])) key++;
        if (key == KEYS)
            return ts_fail_usage(error, "expected lambda=, K=, eps=, m= or v_outside= at '%s'",
                                 rest);
        if (!isnan(values[key])) return ts_fail_usage(error, "%s is given twice", names[key]);
        if (!ts_scan_number(&rest, &values[key]))
            return ts_fail_usage(error, "%s needs a number, not '%s'", names[key], rest);
    } while (ts_scan_word(&rest, ","));
    if (*rest) return ts_fail_usage(error, "expected a comma at '%s'", rest);
    for (int key = LAMBDA; key <= EPS; key++)
        if (isnan(values[key])) return ts_fail_usage(error, "%s is missing", names[key]);
    double m = isnan(values[M]) ? 1 : values[M];
    if (m < 1 || m > 1e9 || m != floor(m))
        return ts_fail_usage(error, "m is a number of steps, from 1, not %g", m);
    *drift = (ts_drift){values[LAMBDA], values[K], values[EPS], (unsigned)m,
                        isnan(values[V_OUTSIDE]) ? 0 : values[V_OUTSIDE]};
    return 0;
}

static int check(const ts_drift *drift, ts_error *error) {
    if (!(drift->lambda > 0 && drift->lambda < 1))
        return ts_fail_usage(error, "lambda must lie above 0 and below 1, not at %g",
                             drift->lambda);
    if (!(drift->K >= 1))
        return ts_fail_usage(error, "K must be at least 1, because V is, not %g", drift->K);
    if (!(drift->eps > 0 && drift->eps <= 1))
        return ts_fail_usage(error, "eps is a chance above 0 and at most 1, not %g", drift->eps);
    if (!(drift->v_outside == 0 || drift->v_outside >= 1))
        return ts_fail_usage(error, "v_outside must be at least 1, because V is, not %g",
                             drift->v_outside);
    return 0;
}

int ts_drift_solve(const ts_drift *drift, ts_drift_constants *constants, ts_error *error) {
    if (check(drift, error))
        return ts_fail_usage(error, "impossible certificate: %s", error->message);
    double lambda = drift->lambda, eps = drift->eps, m = drift->m ? drift->m : 1;
    double log_lambda = log(lambda), after_m = pow(lambda, m);
    double B = m == 1 ? drift->K : (1 - after_m) * (drift->K - lambda) / (1 - lambda) + after_m;
    double J = 1 + (B - 1) / eps, L = eps < 1 ? (B - eps) / (1 - eps) : NAN;
    double a = -log_lambda;
    if (eps < 1) a = fmin(a, log1p(-eps) * log_lambda / (log(L) - m * log_lambda)); /* (4.3) */
    double r = a / -log_lambda, A = pow(J, r) * exp(a * m);
    if (!(isfinite(A) && a > 0))
        return ts_fail_usage(error, "these constants are too extreme to give a tail bound");
    *constants =
        (ts_drift_constants){.B = B, .J = J, .L = L, .rate = exp(-a), .r = r, .A = A, .a = a};
    return 0;
}
