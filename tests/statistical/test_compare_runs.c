/* Counts how often the intervals of a comparison hold the exact ratio of two finite chains. */
#include "tests/support/check.h"

#include <stdio.h>

#include <tourstop/compare.h>

#include "tests/support/finite_chains.h"

enum { RUNS = 400, STATES = 6, FUNCTIONS = 3 };

static const double VALUES[FUNCTIONS][SMALL_STATES] = {
    {0, 1, 2, 3, 4, 5}, {1, 0, 0, 1, 0, 0}, {2, -1, 0.5, 0, 7, 1}};

static ts_profile *run(const small_chain *chain, const small_chain *limit, size_t draws,
                       rng *random) {
    ts_profile *profile;
    ts_error error;
    assert_int_equal(ts_profile_create(FUNCTIONS, (double[]){2, 0, 1}, draws, &profile, &error), 0);
    for (size_t t = 0, x = 0; t < draws; t++) {
        const long double *row = t % (draws / 2) ? chain->P[x] : limit->P[0];
        long double left = rng_uniform(random);
        for (x = 0; x + 1 < STATES && (left -= row[x]) > 0;) x++;
        ts_profile_add(profile, (double[]){VALUES[0][x], VALUES[1][x], VALUES[2][x]},
                       (size_t[]){0, 1, 2});
    }
    return profile;
}

static bool holds(ts_estimate ratio, const small_chain *P, const small_chain *Q, const double *f) {
    double exact = summed_variance(Q, f) / summed_variance(P, f);
    return ratio.lower <= exact && exact <= ratio.upper;
}

static void count_coverage(const small_chain *P, const small_chain *Q, size_t draws,
                           uint64_t seed) {
    small_chain limit = chain_limit(P);
    size_t held[FUNCTIONS + 1] = {0}, alarms = 0;
    for (size_t number = 0; number < RUNS; number++) {
        rng random = rng_seeded(seed, number);
        ts_profile *a = run(P, &limit, draws, &random), *b = run(Q, &limit, draws * 3 / 2, &random);
        ts_comparison results[FUNCTIONS];
        double weights[FUNCTIONS], combined[SMALL_STATES] = {0};
        ts_estimate witness;
        ts_error error;
        assert_int_equal(ts_compare_runs(a, b, 0.95, results, weights, &witness, &error), 0);
        for (size_t i = 0; i < FUNCTIONS; i++) {
            held[i] += holds(results[i].ratio, P, Q, VALUES[i]);
            alarms += !results[i].agree && !results[i].why_not;
            for (size_t x = 0; x < STATES; x++) combined[x] += weights[i] * VALUES[i][x];
        }
        held[FUNCTIONS] += holds(witness, P, Q, combined);
        ts_profile_free(a);
        ts_profile_free(b);
    }
    printf("of %d: %zu, %zu and %zu held, %zu for the witness; %zu false alarms\n", RUNS, held[0],
           held[1], held[2], held[3], alarms);
    for (size_t i = 0; i <= FUNCTIONS; i++) assert_at_least(held[i], 0.93 * RUNS);
    assert_at_most(alarms, 3);
}

static void two_reversible_chains(void **state) {
    (void)state;
    rng random = rng_seeded(1, 0);
    small_chain P = random_chain(&random, REVERSIBLE, STATES), Q = random_rival(&random, &P);
    count_coverage(&P, &Q, 4000, 11);
}

static void a_chain_and_a_much_lazier_one(void **state) {
    (void)state;
    rng random = rng_seeded(2, 0);
    small_chain P = random_chain(&random, GENERAL, STATES), identity = identity_chain(STATES);
    small_chain Q = chain_mixture(0.05, &P, &identity);
    count_coverage(&Q, &P, 20000, 12);
}

static void two_birth_and_death_chains(void **state) {
    (void)state;
    rng random = rng_seeded(3, 0);
    small_chain P = random_chain(&random, LAZY_BIRTH_DEATH, STATES), Q = chain_product(&P, &P);
    count_coverage(&P, &Q, 40000, 13);
}

/* White noise, and an autoregression that adds `slow` to its asymptotic variance of 1. */
static ts_profile *noise_and_drift(double slow, double span, rng *random) {
    enum { DRAWS = 10000 };
    double time = DRAWS / span, kept = (time - 1) / (time + 1), drift = rng_normal(random);
    ts_profile *profile;
    ts_error error;
    assert_int_equal(ts_profile_create(1, (double[]){0}, DRAWS, &profile, &error), 0);
    for (size_t t = 0; t < DRAWS; t++) {
        drift = kept * drift + sqrt(1 - kept * kept) * rng_normal(random);
        double x = rng_normal(random) + sqrt(slow / time) * drift;
        ts_profile_add(profile, &x, (size_t[]){0});
    }
    return profile;
}

static void a_faint_slow_part_gets_no_confident_miss(void **state) {
    (void)state;
    static const struct {
        double slow, span, least_refused, most_refused;
    } cases[] = {{0, 50, 0, 0.03}, {4, 50, 0.7, 1}, {9, 20, 0.9, 1}, {4, 400, 0, 0.08}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        size_t refused = 0, missed = 0;
        for (size_t number = 0; number < RUNS; number++) {
            rng random = rng_seeded(20 + i, number);
            ts_profile *a = noise_and_drift(0, 50, &random);
            ts_profile *b = noise_and_drift(cases[i].slow, cases[i].span, &random);
            ts_comparison result;
            ts_error error;
            assert_int_equal(
                ts_compare_runs(a, b, 0.95, &result, &(double){0}, &(ts_estimate){0}, &error), 0);
            refused += result.why_not != NULL;
            missed +=
                result.ratio.lower > 1 + cases[i].slow || result.ratio.upper < 1 + cases[i].slow;
            ts_profile_free(a);
            ts_profile_free(b);
        }
        printf("slow part %g, spanned %g times: %zu of %d too short, %zu missed\n", cases[i].slow,
               cases[i].span, refused, RUNS, missed);
        assert_at_most(missed, 0.07 * RUNS);
        assert_at_least(refused, cases[i].least_refused * RUNS);
        assert_at_most(refused, cases[i].most_refused * RUNS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(two_reversible_chains),
                                       cmocka_unit_test(two_birth_and_death_chains),
                                       cmocka_unit_test(a_chain_and_a_much_lazier_one),
                                       cmocka_unit_test(a_faint_slow_part_gets_no_confident_miss)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
