/* Drift data are read off small chains, and each bound is held against the true distance. */
#include "tests/support/check.h"

#include "tests/support/finite_chains.h"

static ts_error error;

static ts_drift_report report_for(const ts_drift_problem *problem, double at) {
    ts_drift_report report;
    if (ts_drift_bounds(problem, (ts_question){0.01, at}, &report, &error))
        fail_msg("%s", error.message);
    return report;
}

static double bound_at(const ts_drift_report *report, const char *name) {
    return ts_bounds_find(&report->bounds, name)->distance;
}

static void it_reproduces_theorems_5_2_and_5_3(void **state) {
    (void)state;
    ts_drift_report pump = report_for(&(ts_drift_problem){.drift = {0.61, 3.05, 0.287}}, NAN);
    ts_drift_report hmo = report_for(&(ts_drift_problem){.drift = {0.36, 5250, 0.631}}, NAN);
    assert_memory_equal(&pump.rounded, (&(ts_short_bound){2.16, 0.19, 0.914, 84}),
                        sizeof pump.rounded);
    assert_memory_equal(&hmo.rounded, (&(ts_short_bound){2.65, 0.25, 0.909, 82}),
                        sizeof hmo.rounded);
    assert_near(pump.bounds.items[0].steps, 83, 0);
    assert_near(hmo.bounds.items[0].steps, 81, 0);
    assert_near(ts_bounds_find(&pump.bounds, "tv_from_nu")->steps, 59, 0);
}

/* B5 and B6 as the thesis prints them, in both of its cases. */
static void the_v_norm_is_the_printed_one(void **state) {
    (void)state;
    for (int equal = 0; equal < 2; equal++) {
        double lambda = 0.7, K = 4, v = 9, t = 25;
        ts_drift_problem problem = {.drift = {lambda, K, equal ? 1 : 0.4, 2}, .v_start = v};
        ts_drift_report report = report_for(&problem, t);
        double rate = report.constants.rate, r = report.constants.r, apart = rate - lambda;
        double D = sqrt(pow(report.constants.J, r) / (1 - rate)), far = (1 - rate) * pow(v, r);
        double scale = 2 * K * fmax(D / 2, 1) / (rate * rate),
               rest = v + (K - lambda) / (1 - lambda);
        double B5 = equal ? 0 : scale * (1 / apart + far * (t / apart - rate / (apart * apart)));
        double B6 = rest + scale * (equal ? (t + far * (t * t - t) / 2) / lambda
                                          : far * rate / (apart * apart) - 1 / apart);
        assert_near(bound_at(&report, "v_norm") / (B5 * pow(rate, t) + B6 * pow(lambda, t)), 1,
                    1e-12);
    }
}

static void theorems_4_6_and_4_13_have_their_rates(void **state) {
    (void)state;
    ts_drift_problem problem = {.drift = {0.25, 3, 0.1}, .beta = 0.25};
    assert_near(report_for(&problem, 0).limit_gap, 0.5, 1e-15);
    problem.v_most = 5;
    assert_near(report_for(&problem, 0).limit_gap, 0.75, 1e-15);
    ts_drift_report pair =
        report_for(&(ts_drift_problem){TS_PAIR, {0.5, 4, 0.5, 2}, .v_start = 16}, 9);
    assert_near(pair.constants.rate, pow(2, -0.25), 1e-14);
    assert_near(bound_at(&pair, "coupling"), 0.5, 1e-14);
}

typedef struct {
    small_chain chain, limit;
    double V[SMALL_STATES], nu[SMALL_STATES];
    ts_drift_problem problem;
} example;

/* A lazy walk that leans toward 0, which is monotone, with V = growth^x and the small set x <= top.
 */
static example leaning_walk(rng *random, size_t top, unsigned m) {
    example e = {identity_chain(8), .problem = {.drift = {0, 1, 0, m}, .monotone = true}};
    double growth = 1.2 + rng_uniform(random);
    for (size_t x = 0; x < 8; x++) {
        if (x > 0) e.chain.P[x][x] -= e.chain.P[x][x - 1] = 0.3 + 0.1 * rng_uniform(random);
        if (x < 7) e.chain.P[x][x] -= e.chain.P[x][x + 1] = 0.02 + 0.08 * rng_uniform(random);
        e.V[x] = pow(growth, x);
    }
    e.limit = chain_limit(&e.chain);
    small_chain power = e.chain;
    for (unsigned k = 1; k < m; k++) power = chain_product(&power, &e.chain);
    ts_drift *drift = &e.problem.drift;
    for (size_t x = 0; x < 8; x++) {
        double mean = 0;
        for (size_t y = 0; y < 8; y++) mean += e.chain.P[x][y] * e.V[y];
        if (x <= top) drift->K = fmax(drift->K, mean);
        if (x > top) drift->lambda = fmax(drift->lambda, mean / e.V[x]);
        e.nu[x] = 1;
        for (size_t c = 0; c <= top; c++) e.nu[x] = fmin(e.nu[x], power.P[c][x]);
        drift->eps += e.nu[x];
    }
    for (size_t x = 0; x < 8; x++) e.nu[x] /= drift->eps;
    drift->eps = fmin(1, drift->eps);
    drift->v_outside = e.V[top + 1];
    return e;
}

static double true_distance(const example *e, const small_chain *power, size_t start,
                            const ts_bound *bound) {
    double sum = 0;
    bool l2 = strcmp(bound->norm, "L2") == 0, weighted = strcmp(bound->norm, "V-norm") == 0;
    for (size_t y = 0; y < 8; y++) {
        double mass = power->P[strcmp(bound->start, "the element") == 0 ? 0 : start][y];
        if (strcmp(bound->start, "a regeneration") == 0) {
            mass = 0;
            for (size_t x = 0; x < 8; x++) mass += e->nu[x] * power->P[x][y];
        }
        double excess = fabs(mass - (double)e->limit.P[0][y]);
        sum += l2 ? excess * excess / e->limit.P[0][y] : excess * (weighted ? e->V[y] : 0.5);
    }
    return l2 ? sqrt(sum) : sum;
}

static void no_bound_is_below_the_true_distance(void **state) {
    (void)state;
    size_t large_sets = 0;
    for (size_t number = 0; number < 400; number++) {
        rng random = rng_seeded(9, number);
        size_t top = number % 4, start = rng_bits(&random) % 8;
        example e = leaning_walk(&random, top, top + 1 + rng_bits(&random) % 6);
        e.problem.v_start = e.V[start];
        if (number % 8 == 0) e.problem.kind = TS_SINGLE_ELEMENT;
        if (number % 3 == 0) e.problem.v_most = e.V[7];
        ts_markov *markov = markov_of(&e.chain);
        assert_at_most(report_for(&e.problem, 0).gap, ts_markov_facts_of(markov).gap);
        ts_markov_free(markov);
        small_chain power = e.chain;
        for (int t = 1; t <= 1024; t *= 2, power = chain_product(&power, &power)) {
            ts_drift_report report = report_for(&e.problem, t);
            large_sets += !isnan(bound_at(&report, "coupling_large_set"));
            for (const ts_bound *b = report.bounds.items;
                 b < report.bounds.items + report.bounds.count; b++)
                if (!b->why_not && strcmp(b->name, "regeneration") != 0)
                    assert_at_least(b->distance, true_distance(&e, &power, start, b) - 1e-12);
        }
    }
    assert_true(large_sets > 0 && large_sets < 4400);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_reproduces_theorems_5_2_and_5_3),
                                       cmocka_unit_test(the_v_norm_is_the_printed_one),
                                       cmocka_unit_test(theorems_4_6_and_4_13_have_their_rates),
                                       cmocka_unit_test(no_bound_is_below_the_true_distance)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
