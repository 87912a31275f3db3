/* The thesis's fixed-size methods, against its own figures. */
#include <tourstop/certificate.h>
#include <tourstop/reference.h>

#include "examples/models/hmo.h"
#include "tests/support/check.h"

static ts_tail_claim hmo_claim(void) {
    ts_drift_constants solved;
    ts_error error;
    assert_int_equal(ts_drift_solve(&(ts_drift){0.36, 5250, 0.631}, &solved, &error), 0);
    return (ts_tail_claim){solved.A, solved.a, 0.01};
}

static void test_the_constants_of_6_13(void **state) {
    (void)state;
    ts_tail_claim claim = hmo_claim();
    ts_margin_constants found = ts_subexponential_constants(claim.A, claim.a, 1.0 / 300);
    assert_near(found.root, 3.77, 0.005);
    assert_near(found.constant, 2525, 0.5);
    assert_near(found.logarithm, 344, 0.5);
    for (int power = 1; power < 10; power++) {
        double n = pow(10, power);
        double form =
            found.root * sqrt(2 / n) + (found.constant + found.logarithm * log(n)) / (n - 1);
        double margin = ts_subexponential_margin(n, 2, claim.A, claim.a, 1.0 / 300);
        assert_at_most(margin, form * (1 + 1e-14));
        assert_near(margin / form, 1, 1e-5);
    }
}

static void test_the_margins_by_hand(void **state) {
    (void)state;
    assert_near(ts_bennett_margin(100, 0.25, exp(-2)), 0.1 + 2.0 / 300, 1e-15);
    assert_near(ts_bernstein_margin(100, 4, 5, exp(-2)), 0.4 + 0.1, 1e-15);
    assert_near(ts_empirical_margin(100, 0.25, 3, 2 * exp(-2)), 0.1 + 14.0 / 99, 1e-15);
    assert_true(isnan(ts_bennett_margin(100, 0.25, 1)));
    assert_true(isnan(ts_empirical_margin(1, 0.25, 1, 0.1)));
    assert_true(isnan(ts_subexponential_margin(100, 1, 2, 0, 0.1)));
}

static void test_the_margins_hold(void **state) {
    (void)state;
    enum { RUNS = 2000, N = 300 };
    rng random = rng_seeded(1, 0);
    double misses[4] = {0};
    for (int run = 0; run < RUNS; run++) {
        double hits = 0, sum = 0, squares = 0;
        for (int i = 0; i < N; i++) {
            double z = -log(rng_uniform(&random));
            hits += z > 1;
            sum += z;
            squares += z * z;
        }
        double p = exp(-1), share = hits / N, spread = (squares - sum * sum / N) / (N - 1);
        misses[0] += share - p > ts_bennett_margin(N, p * (1 - p), 0.1);
        misses[1] += sum / N - 1 > ts_bernstein_margin(N, 2, 1, 0.1);
        misses[2] += share - p > ts_empirical_margin(N, hits * (1 - share) / (N - 1), 1, 0.1);
        misses[3] += sum / N - 1 > ts_subexponential_margin(N, spread, 1, 1, 0.1);
    }
    for (int k = 0; k < 4; k++) assert_at_most(misses[k], 0.1 * RUNS);
    assert_at_least(misses[0], 1);
}

static void test_tours_by_hand(void **state) {
    (void)state;
    ts_tail_tours run = {0, 5};
    static const double values[] = {-9, 0, 1, 5, -1, -2, 7, 9};
    for (int i = 0; i < 8; i++) ts_tail_tours_add(&run, values[i], i == 1 || i == 3 || i == 7);
    assert_true(run.tours == 2 && run.length.mean == 3 && run.length.squares == 2);
    assert_true(run.below.mean == 1.5 && run.above.mean == 1);
    assert_true(ts_tail_tours_bounds(&run, 2, hmo_claim()).below == 1);
    assert_true(isinf(ts_tail_tours_needed(&run, 0.4, hmo_claim())));
}

/* The thesis's pilot asked for 458,153 tours, and its run then gave 0.023 and 0.022. */
static void test_the_procedure_of_section_6_3(void **state) {
    (void)state;
    ts_tail_claim claim = hmo_claim();
    ts_tail_tours run = {0.51, 7.52};
    double draw[MODEL_STATE];
    rng random = rng_seeded(1, 0);
    hmo_init(draw);
    while (run.tours < 458153) {
        double chance = hmo_step(draw, &random);
        ts_tail_tours_add(&run, draw[HMO_BETA1], rng_uniform(&random) < chance);
    }
    ts_tail_bounds bounds = ts_tail_tours_bounds(&run, run.tours, claim);
    assert_near(bounds.below, 0.02, 0.001);
    assert_near(bounds.above, 0.02, 0.001);
    double needed = ts_tail_tours_needed(&run, 0.02, claim);
    assert_near(needed, 458153, 25000);
    bounds = ts_tail_tours_bounds(&run, needed - 1, claim);
    assert_near(fmax(bounds.below, bounds.above), 0.02 + 1e-7, 1e-7);
}

static void test_subsampling_equals_its_definition(void **state) {
    (void)state;
    enum { N = 200, WINDOW = 14, WINDOWS = N - WINDOW + 1 };
    double values[N], work[N], sum = 0, squares = 0;
    for (int i = 0; i < N; i++) values[i] = N - i;
    assert_true(ts_order_quantile(values, N, 0.035, work) == 7);
    rng random = rng_seeded(1, 0);
    for (int i = 0; i < N; i++) values[i] = round(5 * rng_normal(&random));
    for (int i = 0; i < WINDOWS; i++) {
        double quantile = ts_order_quantile(values + i, WINDOW, 0.3, work);
        sum += quantile;
        squares += quantile * quantile;
    }
    assert_near(ts_subsample_quantile(values, N, 0.3, 0, work).standard_error,
                sqrt(WINDOW * (squares - sum * sum / WINDOWS) / WINDOWS / N), 1e-12);
    values[3] = NAN;
    assert_true(isnan(ts_subsample_quantile(values, N, 0.3, 0, work).estimate));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_constants_of_6_13),
        cmocka_unit_test(test_the_margins_by_hand),
        cmocka_unit_test(test_the_margins_hold),
        cmocka_unit_test(test_tours_by_hand),
        cmocka_unit_test(test_the_procedure_of_section_6_3),
        cmocka_unit_test(test_subsampling_equals_its_definition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
