#include "core/special.h"

#include <float.h>
#include <math.h>

static const double LOG_ROOT_TWO_PI = 0.91893853320467274178;
static const double ROOT_HALF = 0.70710678118654752440;
static const double STIRLING_FROM = 16;
enum { MOST_TERMS = 10000000, MOST_STEPS = 200 };

/* log Γ(x) less Stirling's approximation, for x >= STIRLING_FROM. */
static double stirling_remainder(double x) {
    double r = 1 / (x * x);
    return (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680 - r / 1188)))) / x;
}

double ts_log_gamma(double x) {
    if (!(x > 0)) return x == 0 ? INFINITY : NAN;
    if (x < STIRLING_FROM) return log(tgamma(x + 1)) - log(x);
    return (x - 0.5) * log(x) - x + LOG_ROOT_TWO_PI + stirling_remainder(x);
}

/* Abramowitz and Stegun 26.2.23. */
double ts_normal_quantile_roughly(double p) {
    double t = sqrt(-2 * log(p < 0.5 ? p : 1 - p));
    double z = t - (2.515517 + t * (0.802853 + t * 0.010328)) /
                       (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
    return p < 0.5 ? -z : z;
}

/* Two steps of Halley's method give full precision. */
double ts_normal_quantile(double p) {
    if (!(p > 0 && p < 1)) return p == 0 ? -INFINITY : p == 1 ? INFINITY : NAN;
    if (p == 0.5) return 0;
    double tail = fmin(p, 1 - p), z = -ts_normal_quantile_roughly(tail);
    for (int step = 0; step < 2 && tail >= DBL_MIN; step++) {
        double excess = tail > 0.25 ? (0.5 - tail) - 0.5 * erf(z * ROOT_HALF)
                                    : 0.5 * erfc(z * ROOT_HALF) - tail;
        double newton = excess / exp(-0.5 * z * z - LOG_ROOT_TWO_PI);
        z += newton / (1 - 0.5 * z * newton);
    }
    return p < 0.5 ? -z : z;
}

/* log(x^a e^-x / Γ(a)), without the cancellation of its three terms when a is large. */
static double log_gamma_kernel(double a, double x) {
    if (a < STIRLING_FROM) return a * log(x) - x - ts_log_gamma(a);
    double excess = (x - a) / a;
    double log_ratio = fabs(excess) < 0.5 ? log1p(excess) : log(x / a);
    return a * (log_ratio - excess) + 0.5 * log(a) - LOG_ROOT_TWO_PI - stirling_remainder(a);
}

/* log(x^a y^b / B(a, b)) for y = 1 - x. */
static double log_beta_kernel(double x, double y, double a, double b) {
    double sum = a + b;
    return log_gamma_kernel(a, sum * x) + log_gamma_kernel(b, sum * y) - log_gamma_kernel(sum, sum);
}

/* A continued fraction b0 + a1 / (b1 + a2 / (b2 + ...)) under way, by Lentz's method. */
typedef struct fraction {
    double value, upper, lower;
} fraction;

static double nonzero(double x) {
    return fabs(x) < 1e-300 ? 1e-300 : x;
}

static fraction fraction_start(double b0) {
    return (fraction){nonzero(b0), nonzero(b0), 0};
}

/* Returns the relative change. */
static double fraction_extend(fraction *f, double a, double b) {
    f->upper = nonzero(b + a / f->upper);
    f->lower = 1 / nonzero(b + a * f->lower);
    f->value *= f->upper * f->lower;
    return fabs(f->upper * f->lower - 1);
}

/* DLMF 8.17.22, which converges quickly below the mean. */
static double beta_lower_tail(double x, double y, double a, double b) {
    fraction f = fraction_start(1);
    for (int term = 0; term < MOST_TERMS; term++) {
        double m = term, base = a + 2 * m;
        double change = fraction_extend(&f, -(a + m) * (a + b + m) * x / (base * (base + 1)), 1);
        change += fraction_extend(&f, (m + 1) * (b - m - 1) * x / ((base + 1) * (base + 2)), 1);
        if (!(change > 4 * DBL_EPSILON)) break;
    }
    return exp(log_beta_kernel(x, y, a, b)) / (a * f.value);
}

double ts_beta_cdf(double x, double a, double b) {
    if (isnan(x) || !(a > 0 && b > 0)) return NAN;
    if (x <= 0 || x >= 1) return x <= 0 ? 0 : 1;
    if (x < (a + 1) / (a + b + 2)) return beta_lower_tail(x, 1 - x, a, b);
    return 1 - beta_lower_tail(1 - x, x, b, a);
}

/* From the first three cumulants of the logit, by Cornish and Fisher's expansion. */
static double beta_logit_guess(double p, double a, double b) {
    double z = ts_normal_quantile(p);
    if (a < 8 || b < 8) return log(a / b) + fmax(z * sqrt(1 / a + 1 / b), -30);
    double u = 1 / (a - 0.5), v = 1 / (b - 0.5);
    return log(v / u) + z * sqrt(u + v) + (v - u) * (z * z - 1) / 6;
}

/* Newton's method on log I against logit x. That curve is concave, so from the first step on the
   iterates rise to the root, and each squares the error. For p <= 1/2. */
static double beta_quantile_logit(double p, double a, double b) {
    double logit = beta_logit_guess(p, a, b), close = 1e-6 * fmin(sqrt(1 / a + 1 / b), 1);
    for (int i = 0; i < MOST_STEPS; i++) {
        double x = 1 / (1 + exp(-logit)), y = 1 / (1 + exp(logit));
        double cdf = x < (a + 1) / (a + b + 2) ? beta_lower_tail(x, y, a, b)
                                               : 1 - beta_lower_tail(y, x, b, a);
        if (!(cdf > 0)) {
            if (x == 0 && i > 0) break;
            logit = 0.5 * (logit + log(a / b));
            continue;
        }
        double step = log(cdf / p) * exp(log(cdf) - log_beta_kernel(x, y, a, b));
        logit -= fmax(fmin(step, 50), -50);
        if (fabs(step) < close) break;
    }
    return logit;
}

double ts_beta_quantile(double p, double a, double b) {
    if (!(p >= 0 && p <= 1 && a > 0 && b > 0)) return NAN;
    if (p == 0 || p == 1) return p;
    double logit = p <= 0.5 ? beta_quantile_logit(p, a, b) : -beta_quantile_logit(1 - p, b, a);
    return 1 / (1 + exp(-logit));
}

double ts_gamma_tail(double shape, double x) {
    if (isnan(x) || !(shape > 0)) return NAN;
    if (x <= 0 || isinf(x)) return x <= 0 ? 1 : 0;
    double kernel = exp(log_gamma_kernel(shape, x));
    if (x < shape + 1) { /* DLMF 8.7.1 */
        double term = 1 / shape, sum = term;
        for (int n = 1; n < MOST_TERMS && term > sum * DBL_EPSILON; n++) {
            term *= x / (shape + n);
            sum += term;
        }
        return 1 - kernel * sum;
    }
    fraction f = fraction_start(x + 1 - shape); /* the even part of DLMF 8.9.2 */
    for (int n = 1; n < MOST_TERMS; n++) {
        if (!(fraction_extend(&f, n * (shape - n), x + 1 - shape + 2 * n) > 2 * DBL_EPSILON)) break;
    }
    return kernel / f.value;
}

double ts_student_critical(double alpha, double degrees) {
    if (!(alpha > 0 && alpha < 1 && degrees > 0)) return alpha == 0 ? INFINITY : NAN;
    if (alpha == 0.5) return 0;
    if (degrees > 1e5) { /* Abramowitz and Stegun 26.7.5 */
        double z = -ts_normal_quantile(alpha), s = z * z;
        return z * (1 + ((s + 1) / 4 + ((5 * s + 16) * s + 3) / (96 * degrees)) / degrees);
    }
    /* degrees / (degrees + T²) is Beta(degrees / 2, 1/2), and its odds are degrees / T². */
    double both = 2 * fmin(alpha, 1 - alpha);
    double logit = both <= 0.5 ? beta_quantile_logit(both, degrees / 2, 0.5)
                               : -beta_quantile_logit(1 - both, 0.5, degrees / 2);
    return copysign(sqrt(degrees) * exp(-0.5 * logit), 0.5 - alpha);
}

/* The sequence is narrowest near eight times this size, and widens only slowly on either side. */
static const double SEQUENCE_SCALE = 100;

double ts_sequence_critical(double alpha, double size) {
    if (!(size > 0)) return INFINITY;
    double s = size / SEQUENCE_SCALE;
    /* Their one-sided boundary: the 1 that is added makes each side's chance alpha on its own. */
    return sqrt(2 * (1 + 1 / s) * log(1 + sqrt(1 + s) / (2 * alpha)));
}
