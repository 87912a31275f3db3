#include <stdlib.h>

#include "core/tours/bets.h"
#include "examples/models/hmo.h"
#include "examples/models/pump.h"
#include "tests/support/check.h"
#include "tests/support/trial.h"

enum { STATES = 8, HORIZON = 20000 };

static void drift_gives_the_thesis_constants(void **state) {
    (void)state;
    ts_drift_constants pump, hmo;
    ts_error error;
    assert_int_equal(ts_drift_solve(&(ts_drift){0.61, 3.05, 0.287}, &pump, &error), 0);
    assert_int_equal(ts_drift_solve(&(ts_drift){0.36, 5250, 0.631}, &hmo, &error), 0);
    assert_near(pump.rate, 0.9135, 5e-5);
    assert_near(pump.A, 1.6066, 5e-5);
    assert_near(pump.a, 0.09044, 5e-6);
    assert_near(hmo.rate, 0.9083, 5e-5);
    assert_near(hmo.A, 2.5765, 5e-5);
    assert_near(hmo.a, 0.09623, 5e-6);

    ts_certificate outside = certificate_of_drift(HMO_DRIFT);
    double fall = ts_certificate_excess(&outside, 600) / ts_certificate_excess(&outside, 601);
    assert_near(log(fall), 0.363, 0.003);
}

/* excess[k] = E (tau - k)+ for the returns to the atom, by stepping the law forward. */
static void exact_excess(const double *matrix, size_t atom, double excess[HORIZON]) {
    double law[STATES] = {0};
    law[atom] = 1;
    for (size_t k = 0; k < HORIZON; k++) {
        double next[STATES] = {0};
        excess[k] = 0;
        for (size_t i = 0; i < STATES; i++) {
            excess[k] += law[i];
            for (size_t j = 0; j < STATES && law[i] > 1e-200; j++)
                next[j] += law[i] * matrix[i * STATES + j];
        }
        next[atom] = 0;
        memcpy(law, next, sizeof law);
    }
    for (size_t k = HORIZON - 1; k-- > 0;) excess[k] += excess[k + 1];
}

static void random_matrix(rng *random, double *matrix) {
    for (size_t i = 0; i < STATES; i++) {
        double *row = matrix + i * STATES, total = 0;
        for (size_t j = 0; j < STATES; j++)
            total += row[j] = pow(rng_uniform(random), 4) + (j == (i + 1) % STATES) * 0.2;
        for (size_t j = 0; j < STATES; j++) row[j] /= total;
    }
}

static void a_finite_chains_certificate_is_tight_and_never_too_low(void **state) {
    (void)state;
    static double excess[HORIZON];
    for (uint64_t seed = 0; seed < 40; seed++) {
        rng random = rng_seeded(seed, 0);
        double matrix[STATES * STATES];
        random_matrix(&random, matrix);
        exact_excess(matrix, seed % STATES, excess);
        ts_certificate certificate = certificate_of_matrix(matrix, STATES, seed % STATES);
        for (size_t k = 0; excess[k] > 1e-60; k++) {
            assert_at_least(ts_certificate_excess(&certificate, (double)k), excess[k]);
            assert_at_least(ts_certificate_excess(&certificate, (double)k + 0.5),
                            (excess[k] + excess[k + 1]) / 2);
            if (excess[k] > 1e-12)
                assert_at_most(ts_certificate_excess(&certificate, (double)k), 1.05 * excess[k]);
        }
    }
}

/* A walk that drifts down to the atom 0 has V = 2^x, and regenerates on each step from there. Its
   tours are the returns to 0, moved on by one step. */
static void a_drift_certificate_bounds_a_chain_that_satisfies_it(void **state) {
    (void)state;
    static double excess[HORIZON];
    double matrix[STATES * STATES] = {0};
    for (size_t i = 0; i < STATES; i++) {
        matrix[i * STATES + i + (i + 1 < STATES)] += 0.15;
        matrix[i * STATES + i - (i > 0)] += 0.85;
    }
    exact_excess(matrix, 0, excess);
    ts_certificate plain = certificate_of_drift("lambda=0.725,K=1.15,eps=1");
    ts_certificate outside = certificate_of_drift("lambda=0.725, k=1.15, eps=1, v_outside=2");
    for (size_t k = 0; k < 200; k++) {
        assert_at_least(ts_certificate_excess(&outside, (double)k), excess[k]);
        assert_at_least(ts_certificate_excess(&plain, (double)k),
                        ts_certificate_excess(&outside, (double)k));
    }
}

static void a_minorization_gives_the_geometric_tail(void **state) {
    (void)state;
    ts_certificate geometric = {0}, independent = {0};
    ts_error error;
    assert_int_equal(ts_certificate_add_minorization(&geometric, 0.25, &error), 0);
    assert_near(ts_certificate_excess(&geometric, 0), 4, 1e-12);
    assert_near(ts_certificate_excess(&geometric, 10), 4 * pow(0.75, 10), 1e-12);
    assert_int_equal(ts_certificate_add_minorization(&independent, 1, &error), 0);
    assert_near(ts_certificate_excess(&independent, 1), 0, 0);
}

static void an_impossible_certificate_is_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"lambda=1,K=3,eps=0.2", "lambda must lie"},
                                           {"lambda=0.5,K=0.5,eps=0.2", "K must be at least 1"},
                                           {"lambda=0.5,K=3,eps=1.2", "eps is a chance"},
                                           {"lambda=0.5,K=3", "eps is missing"},
                                           {"lambda=0.5,K=3,eps=0.2,m=1.5", "m is a number"},
                                           {"lambda=0.5,lambda=0.6", "given twice"},
                                           {"lambda=0.5,M=10", "give K=M"},
                                           {"lamda=0.5", "at 'lamda=0.5'"}};
    ts_certificate certificate = {0};
    ts_error error;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ts_drift drift;
        assert_true(ts_drift_parse(cases[i][0], &drift, &error) ||
                    ts_certificate_add_drift(&certificate, &drift, &error));
        assert_contains(error.message, cases[i][1]);
    }
    assert_int_equal(ts_certificate_add_tail(&certificate, 1, 0.5, &error), TS_BAD_USAGE);
    assert_contains(error.message, "every tour has at least one draw");
    assert_int_equal(ts_certificate_add_minorization(&certificate, 0, &error), TS_BAD_USAGE);
    double absorbing[] = {0.5, 0.5, 0, 1}, work[10];
    assert_int_equal(ts_certificate_add_finite_chain(&certificate, absorbing, 2, 0, work, &error),
                     TS_BAD_USAGE);
    assert_contains(error.message, "cannot get from row 2");
    assert_int_equal(certificate.steps, 0);
}

static void assert_growth_is_understated(const ts_bet *bet, rng *random) {
    for (int trial_index = 0; trial_index < 12; trial_index++) {
        ts_gains gains = {0};
        double growth = 0, size = 0, scale = bet->x * pow(2, 2 - trial_index);
        for (int tour = 0; tour <= trial_index % 3; tour++) {
            double gain = trial_index == 3 ? -bet->x : scale * rng_normal(random);
            growth += log1p(bet->eta * fmax(gain, -bet->x));
            size += fabs(bet->eta * gain);
            gains.sum += gain;
            gains.squares += gain * gain;
            gains.fourths += pow(gain, 4);
        }
        assert_at_most(ts_bet_growth(bet, gains), growth + 1e-13 * size);
    }
}

/* These are all that Ville's inequality needs of the bets, however they were aimed. */
static void every_choice_of_bets_is_fair(void **state) {
    (void)state;
    ts_certificate certificates[] = {certificate_of_drift(PUMP_DRIFT),
                                     certificate_of_tail(1e6, 1e-5), certificate_of_tail(1e3, 6)};
    rng random = rng_seeded(1, 0);
    for (int i = 0; i < 300; i++) {
        const ts_certificate *certificate = &certificates[i % 3];
        double level = pow(rng_uniform(&random), 8), gap = pow(rng_uniform(&random), 8);
        ts_aim aim = {i / 3 % 3, i % 2 ? level : 1 - fmax(level, 1e-15), gap, i % 5 > 0};
        if (aim.kind == TS_AIM_WIDTH && i % 7 < 3) aim.level = NAN;
        if (aim.kind == TS_AIM_WIDTH && i % 7 > 1 && i % 7 < 5) aim.gap = NAN;
        ts_bets bets;
        ts_bets_choose(&bets, certificate, 0.01, aim);
        double weight = 0;
        for (const ts_bet *bet = bets.items; bet < bets.items + bets.count; bet++) {
            weight += exp(bet->log_weight);
            assert_true(bet->eta > 0 && bet->eta * bet->x < 1);
            assert_at_least(bet->excess, ts_certificate_excess(certificate, bet->x));
            assert_growth_is_understated(bet, &random);
        }
        assert_at_most(weight,
                       0.995); /* the rest pays for a certificate that is derived from draws */
        assert_at_least(weight, 0.9);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drift_gives_the_thesis_constants),
        cmocka_unit_test(a_finite_chains_certificate_is_tight_and_never_too_low),
        cmocka_unit_test(a_drift_certificate_bounds_a_chain_that_satisfies_it),
        cmocka_unit_test(a_minorization_gives_the_geometric_tail),
        cmocka_unit_test(an_impossible_certificate_is_named),
        cmocka_unit_test(every_choice_of_bets_is_fair)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
