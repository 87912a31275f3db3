/* 1000 seeded random chains against brute force. */
#include "tests/support/check.h"

#include "tests/support/finite_chains.h"

enum { CHAINS = 1000, MOST_STEPS = 400 };

static ts_error error;

static small_chain numbered_chain(size_t number, rng *random) {
    *random = rng_seeded(6, number);
    return random_chain(random, number % CHAIN_KINDS, 2 + rng_bits(random) % 8);
}

static small_chain power_of(small_chain base, uint64_t t) {
    small_chain power = identity_chain(base.n);
    for (; t; t /= 2, base = chain_product(&base, &base))
        if (t % 2) power = chain_product(&power, &base);
    return power;
}

static double distance_for(const ts_bound *bound, const small_chain *power,
                           const small_chain *limit, size_t atom) {
    return strcmp(bound->name, "hitting") == 0 ? row_distance(power, limit, atom)
                                               : worst_distance(power, limit);
}

static void check_distances(ts_markov *markov, const small_chain *chain, const small_chain *limit,
                            double t, size_t *figures) {
    ts_mixing mixing;
    assert_int_equal(ts_markov_mixing(markov, (ts_question){0.1, t}, &mixing, &error), 0);
    small_chain power = power_of(*chain, (uint64_t)t);
    size_t atom = ts_markov_atom(markov).state;
    assert_near(mixing.distance, worst_distance(&power, limit), 1e-9);
    assert_near(mixing.atom_distance, row_distance(&power, limit, atom), 1e-9);
    for (size_t b = 0; b < mixing.bounds.count; b++) {
        const ts_bound *bound = &mixing.bounds.items[b];
        figures[b] += !bound->why_not;
        if (bound->why_not)
            assert_true(isnan(bound->distance) && isnan(bound->steps));
        else
            assert_at_least(bound->distance, distance_for(bound, &power, limit, atom) - 1e-13);
    }
}

static void check_times(ts_markov *markov, const small_chain *chain, const small_chain *limit,
                        double tv) {
    ts_mixing mixing;
    assert_int_equal(ts_markov_mixing(markov, (ts_question){tv, NAN}, &mixing, &error), 0);
    small_chain before = power_of(*chain, (uint64_t)mixing.time - 1),
                after = chain_product(&before, chain);
    assert_at_least(worst_distance(&before, limit), tv);
    assert_at_most(worst_distance(&after, limit), tv);
    assert_at_most(mixing.least_time, mixing.time);
    for (const ts_bound *bound = mixing.bounds.items;
         bound < mixing.bounds.items + mixing.bounds.count; bound++) {
        if (bound->why_not) continue;
        small_chain power = power_of(*chain, (uint64_t)bound->steps);
        assert_at_most(distance_for(bound, &power, limit, ts_markov_atom(markov).state), tv + 1e-9);
    }
}

static void no_bound_is_below_the_exact_distance(void **state) {
    (void)state;
    size_t figures[TS_MOST_BOUNDS] = {0};
    for (size_t number = 0; number < CHAINS; number++) {
        rng random;
        small_chain chain = numbered_chain(number, &random), limit = chain_limit(&chain);
        ts_markov *markov = markov_of(&chain);
        for (size_t i = 0; i < chain.n; i++)
            assert_near(ts_markov_details_of(markov).stationary[i], limit.P[0][i], 1e-12);
        check_times(markov, &chain, &limit, 0.4 * pow(1e-4, rng_uniform(&random)));
        for (size_t t = number % 3; t < MOST_STEPS; t = 3 * t + 1 + number % 2)
            check_distances(markov, &chain, &limit, t, figures);
        ts_markov_free(markov);
    }
    for (size_t b = 0; b < 8; b++) assert_at_least(figures[b], CHAINS);
}

/* The growth of (P - limit)^t, whose t-th root tends to the slowest eigenvalue's modulus. */
static double slowest_modulus(const small_chain *chain) {
    small_chain limit = chain_limit(chain), rest = {chain->n};
    for (size_t i = 0; i < chain->n; i++)
        for (size_t j = 0; j < chain->n; j++) rest.P[i][j] = chain->P[i][j] - limit.P[0][j];
    long double log_modulus = 0;
    for (int round = 0; round < 48; round++) {
        long double size = 0;
        for (size_t k = 0; k < rest.n * rest.n; k++) size += fabsl(rest.P[k / rest.n][k % rest.n]);
        for (size_t k = 0; k < rest.n * rest.n; k++) rest.P[k / rest.n][k % rest.n] /= size;
        log_modulus += ldexpl(logl(size), -round);
        rest = chain_product(&rest, &rest);
    }
    return (double)expl(log_modulus);
}

static void gaps_and_variances_agree_with_brute_force(void **state) {
    (void)state;
    for (size_t number = 0; number < CHAINS; number++) {
        rng random;
        small_chain chain = numbered_chain(number, &random);
        ts_markov *markov = markov_of(&chain);
        ts_markov_facts facts = ts_markov_facts_of(markov);
        assert_true(facts.irreducible && facts.period == 1);
        if (number % CHAIN_KINDS != GENERAL) assert_int_equal(facts.reversible, TS_YES);
        assert_near(facts.gap, 1 - slowest_modulus(&chain), 1e-9);
        double f[SMALL_STATES];
        for (size_t i = 0; i < chain.n; i++) f[i] = 5 + rng_normal(&random);
        ts_moments moments;
        assert_int_equal(ts_markov_moments(markov, f, &moments, &error), 0);
        double expected = summed_variance(&chain, f);
        assert_near(moments.asymptotic_variance, expected, 1e-9 * fmax(1, expected));
        ts_markov_free(markov);
    }
}

static void the_atoms_tail_and_hitting_time_are_right(void **state) {
    (void)state;
    for (size_t number = 0; number < CHAINS; number++) {
        rng random;
        small_chain chain = numbered_chain(number, &random), limit = chain_limit(&chain);
        ts_markov *markov = markov_of(&chain);
        ts_atom atom = ts_markov_atom(markov);
        assert_null(atom.why_not);
        assert_near(atom.mean_tour, 1 / limit.P[0][atom.state], 1e-9);
        small_chain killed = chain, survival = identity_chain(chain.n);
        for (size_t i = 0; i < chain.n; i++) killed.P[i][atom.state] = 0;
        for (int t = 0; t < 60; t++, survival = chain_product(&survival, &killed)) {
            double longer = 0, unhit = 0; /* P(tau > t), from the atom and from stationarity */
            for (size_t j = 0; j < chain.n; j++) {
                longer += survival.P[atom.state][j];
                for (size_t i = 0; i < chain.n; i++)
                    unhit += i == atom.state ? 0 : limit.P[0][i] * survival.P[i][j];
            }
            assert_at_most(longer, atom.A * exp(-atom.a * (t + 1)));
            if (t != 7 || number % CHAIN_KINDS != LAZY_REVERSIBLE) continue;
            ts_mixing mixing;
            assert_int_equal(ts_markov_mixing(markov, (ts_question){0.1, t}, &mixing, &error), 0);
            double bound = ts_bounds_find(&mixing.bounds, "hitting")->distance;
            assert_at_least(bound, unhit - 1e-12);
            if (!ts_markov_details_of(markov).birth_death) assert_near(bound, unhit, 1e-9);
        }
        ts_markov_free(markov);
    }
}

static ts_dominance dominance_of(const small_chain *P, const small_chain *Q, double *witness) {
    ts_markov *p = markov_of(P), *q = markov_of(Q);
    ts_dominance dominance;
    if (ts_markov_dominance(p, q, &dominance, witness, &error)) fail_msg("%s", error.message);
    ts_markov_free(p);
    ts_markov_free(q);
    return dominance;
}

static void every_witness_is_better_under_q(void **state) {
    (void)state;
    size_t witnesses = 0, dominating = 0;
    for (size_t number = 0; number < CHAINS; number++) {
        rng random = rng_seeded(7, number);
        small_chain P = random_chain(&random, number % GENERAL, 2 + rng_bits(&random) % 7);
        small_chain Q = random_rival(&random, &P), R = random_rival(&random, &P);
        if (number % 10 == 0) { /* independent draws beat a square, but seldom in Peskun's order */
            Q = chain_product(&P, &P);
            P = chain_limit(&P);
        }
        double f[SMALL_STATES];
        ts_dominance dominance = dominance_of(&P, &Q, f);
        if (dominance.dominates == TS_YES)
            for (size_t i = 0; i < P.n; i++) f[i] = rng_normal(&random);
        double under_p = summed_variance(&P, f), under_q = summed_variance(&Q, f);
        dominating += dominance.dominates == TS_YES && !dominance.peskun;
        witnesses += dominance.dominates == TS_NO;
        assert_int_equal(under_q < under_p, dominance.dominates == TS_NO);
        if (dominance.dominates == TS_NO) {
            assert_false(dominance.peskun);
            assert_near(dominance.witness_variance_p, under_p, 1e-9 * under_p);
            assert_near(dominance.witness_variance_q, under_q, 1e-9 * fmax(1, under_q));
        }
        small_chain mixed_p = chain_mixture(0.3, &P, &R), mixed_q = chain_mixture(0.3, &Q, &R);
        assert_int_equal(dominance_of(&mixed_p, &mixed_q, f).dominates, dominance.dominates);
    }
    assert_at_least(witnesses, 300);
    assert_at_least(dominating, 20);
}

static void a_lazy_version_is_dominated_along_shared_eigenvectors(void **state) {
    (void)state;
    rng random = rng_seeded(8, 0);
    small_chain P = random_chain(&random, REVERSIBLE, 6), identity = identity_chain(6);
    small_chain lazy = chain_mixture(0.5, &P, &identity);
    double f[SMALL_STATES];
    ts_dominance forward = dominance_of(&P, &lazy, f), backward = dominance_of(&lazy, &P, f);
    assert_true(forward.dominates == TS_YES && forward.peskun && forward.dominated == TS_NO);
    assert_true(backward.dominated == TS_YES && backward.shared_eigenvectors);
    assert_int_equal(backward.worse_dimensions, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_bound_is_below_the_exact_distance),
        cmocka_unit_test(gaps_and_variances_agree_with_brute_force),
        cmocka_unit_test(the_atoms_tail_and_hitting_time_are_right),
        cmocka_unit_test(every_witness_is_better_under_q),
        cmocka_unit_test(a_lazy_version_is_dominated_along_shared_eigenvectors)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
