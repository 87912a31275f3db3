#include <math.h>

#include "core/special.h"
#include "tests/support/check.h"

static void log_gamma_gives_factorials(void **state) {
    (void)state;
    double log_factorial = 0;
    for (int n = 1; n < 200; log_factorial += log(n++))
        assert_near(ts_log_gamma(n), log_factorial, 1e-11);
    assert_near(ts_log_gamma(0.5), log(M_PI) / 2, 1e-15);
}

static void normal_quantile_inverts_erfc(void **state) {
    (void)state;
    for (int step = -370; step <= 30; step++) {
        double z = step / 10.0, p = erfc(-z * M_SQRT1_2) / 2;
        assert_near(ts_normal_quantile(p), z, 1e-13);
        assert_near(ts_normal_quantile_roughly(p), z, 5e-4);
    }
    assert_true(ts_normal_quantile(0) == -INFINITY);
    assert_true(isnan(ts_normal_quantile(1.5)));
}

static double log_choose(int n, int k) {
    return ts_log_gamma(n + 1) - ts_log_gamma(k + 1) - ts_log_gamma(n - k + 1);
}

static void beta_cdf_is_a_binomial_tail(void **state) {
    (void)state;
    for (int n = 1; n < 3000; n *= 7) {
        double tail = 0;
        for (int k = n; k >= 1; k--) {
            tail += exp(log_choose(n, k) + k * log(0.3) + (n - k) * log(0.7));
            assert_near(ts_beta_cdf(0.3, k, n - k + 1), tail, 1e-10 * tail + 1e-290);
        }
    }
    assert_near(ts_beta_cdf(0.5, 1e9, 1e9), 0.5, 1e-9);
}

static void beta_quantile_inverts_the_cdf(void **state) {
    (void)state;
    static const double shapes[] = {0.5, 1, 2.5, 40, 1e4}, levels[] = {1e-4, 0.16, 0.5, 0.84, 0.99};
    for (size_t i = 0; i < 125; i++) {
        double a = shapes[i % 5], b = shapes[i / 5 % 5], p = levels[i / 25];
        assert_near(ts_beta_cdf(ts_beta_quantile(p, a, b), a, b), p, 1e-7 * p);
    }
}

static void gamma_tail_is_a_poisson_sum(void **state) {
    (void)state;
    for (int mean = 1; mean < 700; mean *= 5) {
        double sum = 0;
        for (int k = 0; k < 2 * mean + 10; k++) {
            sum += exp(k * log(mean) - mean - ts_log_gamma(k + 1));
            assert_near(ts_gamma_tail(k + 1, mean), sum, 1e-10 * sum);
        }
    }
}

static void student_critical_has_its_closed_forms(void **state) {
    (void)state;
    static const double levels[] = {1e-9, 0.025, 0.4, 0.9};
    for (size_t i = 0; i < 4; i++) {
        double alpha = levels[i], cauchy = 1 / tan(M_PI * alpha);
        double two = (1 - 2 * alpha) / sqrt(2 * alpha * (1 - alpha));
        assert_near(ts_student_critical(alpha, 1), cauchy, 1e-9 * fabs(cauchy));
        assert_near(ts_student_critical(alpha, 2), two, 1e-9 * fabs(two));
        assert_near(ts_student_critical(alpha, 99999.9), ts_student_critical(alpha, 100000.1),
                    1e-8);
        assert_near(ts_student_critical(alpha, 1e15), -ts_normal_quantile(alpha), 1e-12);
    }
}

/* At the boundary, the half-normal mixture of exp(λ S - λ² n / 2) must have reached 1 / alpha. */
static void the_sequence_satisfies_villes_inequality(void **state) {
    (void)state;
    for (int power = 0; power < 10; power++) {
        double size = pow(10, power), s = size / 100, z = ts_sequence_critical(0.025, size);
        double drift = z * sqrt(s / (1 + s));
        double mixture = erfc(-drift * M_SQRT1_2) * exp(drift * drift / 2) / sqrt(1 + s);
        assert_at_least(mixture, 1 / 0.025);
        assert_at_most(mixture, 1.1 / 0.025);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(log_gamma_gives_factorials),
        cmocka_unit_test(normal_quantile_inverts_erfc),
        cmocka_unit_test(beta_cdf_is_a_binomial_tail),
        cmocka_unit_test(beta_quantile_inverts_the_cdf),
        cmocka_unit_test(gamma_tail_is_a_poisson_sum),
        cmocka_unit_test(student_critical_has_its_closed_forms),
        cmocka_unit_test(the_sequence_satisfies_villes_inequality),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
