/* The sampler's own independence step: its proposal, its certificate and its refusals. */
#include <tourstop/regenerate.h>

#include "examples/models/random.h"
#include "tests/support/check.h"

enum { EARLY = 500 };

/* Gamma(3, 1), which is skewed, and NaN outside its support. */
static double log_gamma_density(const double *x, void *offset) {
    return 2 * log(*x) - *x + *(const double *)offset;
}

static double offset = -700, early[EARLY];

static ts_independence *fit(void) {
    rng random = rng_seeded(1, 0);
    for (int i = 0; i < EARLY; i++) early[i] = rng_gamma(&random, 3, 1);
    const char *problem;
    ts_independence *step = ts_independence_fit(
        &(ts_independence_options){1, early, EARLY, log_gamma_density, &offset}, &problem);
    assert_null(problem);
    return step;
}

static double highest_weight(const ts_independence *step) {
    double highest = -INFINITY;
    for (int k = 1; k < 50000; k++)
        highest = fmax(highest, ts_independence_log_weight(step, &(double){k / 1000.0}));
    return highest + 1e-6;
}

static void test_the_proposal_is_a_normalised_t(void **state) {
    (void)state;
    ts_independence *step = fit();
    double centre = *ts_independence_centre(step), scale = *ts_independence_factor(step);
    assert_near(centre, 3, 0.3);
    assert_near(scale, sqrt(3), 0.3);
    double x = centre + 2 * scale, density = 3 / (8 * scale) * pow(2, -2.5);
    assert_near(log_gamma_density(&x, &offset) - ts_independence_log_weight(step, &x), log(density),
                1e-10);
    ts_independence_free(step);
}

static void test_a_true_bound_gives_a_true_minorization(void **state) {
    (void)state;
    enum { STEPS = 50000 };
    ts_independence *step = fit();
    const char *problem;
    double bound = highest_weight(step), exact = 2 * exp(offset - bound);
    double mass = ts_independence_vouch(step, bound, &problem);
    assert_null(problem);
    assert_at_most(mass, exact);
    assert_at_least(mass, 0.9 * exact);
    rng random = rng_seeded(2, 0);
    static const double starts[] = {-1, 0.01, 2, 40};
    for (int k = 0; k < 4; k++) {
        double sum = 0, moment = 0;
        for (int i = 0; i < STEPS; i++) {
            double x = starts[k], chance = ts_independence_step(step, &x, NULL, rng_bits(&random));
            sum += chance;
            moment += chance * x;
        }
        assert_near(sum / STEPS, exact, 0.01);
        assert_near(moment / sum, 3, 0.05);
    }
    ts_independence_free(step);
}

static void test_a_false_bound_is_refused(void **state) {
    (void)state;
    ts_independence *step = fit();
    const char *problem;
    double bound = highest_weight(step);
    assert_true(ts_independence_vouch(step, bound - 0.01, &problem) == 0);
    assert_contains(problem, "refuted");
    assert_true(ts_independence_vouch(step, bound + 30, &problem) == 0);
    assert_contains(problem, "too rare");
    assert_true(ts_independence_vouch(step, NAN, &problem) == 0);
    assert_contains(problem, "finite");
    assert_true(ts_independence_vouch(step, bound, &problem) > 0);
    double x = 3, unforeseen = offset + 10;
    assert_true(isinf(ts_independence_step(step, &x, &unforeseen, 1)));
    ts_independence_free(step);
}

static void test_unfit_draws_are_refused(void **state) {
    (void)state;
    const char *problem;
    ts_independence_options options = {2, early, 19, log_gamma_density, &offset};
    assert_null(ts_independence_fit(&options, &problem));
    assert_contains(problem, "at least 10 early draws");
    options.rows = EARLY / 2;
    for (int i = 0; i < EARLY; i++) early[i] = -i;
    assert_null(ts_independence_fit(&options, &problem));
    assert_contains(problem, "every direction");
    options.dimension = 1;
    assert_null(ts_independence_fit(&options, &problem));
    assert_contains(problem, "not finite");
    early[7] = NAN;
    assert_null(ts_independence_fit(&options, &problem));
    assert_contains(problem, "NaN");
    options.dimension = TS_INDEPENDENCE_MOST + 1;
    assert_null(ts_independence_fit(&options, &problem));
    assert_contains(problem, "256 coordinates");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_proposal_is_a_normalised_t),
        cmocka_unit_test(test_a_true_bound_gives_a_true_minorization),
        cmocka_unit_test(test_a_false_bound_is_refused),
        cmocka_unit_test(test_unfit_draws_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
