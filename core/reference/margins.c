/* Theorems 6.2 to 6.5. */
#include <math.h>

#include <tourstop/reference.h>

static bool is_chance(double delta) {
    return delta > 0 && delta < 1;
}

double ts_bernstein_margin(double count, double square, double scale, double delta) {
    if (!(count >= 1 && scale >= 0 && is_chance(delta))) return NAN;
    return sqrt(-2 * square * log(delta) / count) - scale * log(delta) / count;
}

double ts_bennett_margin(double count, double variance, double delta) {
    return ts_bernstein_margin(count, variance, 1.0 / 3, delta);
}

double ts_empirical_margin(double count, double sample_variance, double length, double delta) {
    if (!(count >= 2 && length >= 0 && is_chance(delta))) return NAN;
    double surprise = log(2 / delta);
    return sqrt(2 * sample_variance * surprise / count) + 7 * length * surprise / (3 * (count - 1));
}

static bool is_tail(double A, double a, double delta) {
    return A >= 1 && a > 0 && is_chance(delta);
}

/* As in its proof: cut Z off where half of delta pays for any copy beyond. */
double ts_subexponential_margin(double count, double sample_variance, double A, double a,
                                double delta) {
    if (!is_tail(A, a, delta)) return NAN;
    double cut = log(2 * A * count / delta) / a;
    return ts_empirical_margin(count, sample_variance, 2 * cut, delta / 2) +
           delta / (2 * count) * (1 / a + cut);
}

ts_margin_constants ts_subexponential_constants(double A, double a, double delta) {
    if (!is_tail(A, a, delta)) return (ts_margin_constants){NAN, NAN, NAN};
    double surprise = log(4 / delta), beyond = delta / (2 * a);
    double logarithm = 14 * surprise / (3 * a) + beyond;
    return (ts_margin_constants){sqrt(2 * surprise), logarithm * log(2 * A / delta) + beyond,
                                 logarithm};
}
