/* False claims are refuted and true ones are not. docs/bounds.md quotes the output. */
#include <stdlib.h>

#include "tests/support/check.h"
#include "tests/support/trial.h"

static const double chance = 0.25;

static void start_at_zero(double *state) {
    state[0] = 0;
}

/* Redraws its state with that chance, so its tours are geometric. */
static double redraw_step(double *state, rng *random) {
    bool redraws = rng_uniform(random) < chance;
    if (redraws) state[0] = rng_uniform(random);
    return redraws;
}

/* An AR(1) chain whose flags have nothing to do with it. */
static double falsely_flagged_step(double *state, rng *random) {
    state[0] = 0.98 * state[0] + sqrt(1 - 0.98 * 0.98) * rng_normal(random);
    return 0.1;
}

static size_t count_refuted(trial plan, size_t runs, const char *code) {
    size_t refuted = 0;
    for (plan.seed = 1; plan.seed <= runs; plan.seed++) {
        outcome result = trial_run(&plan);
        bool caught = code ? trial_is_refuted(&result.run, code) : result.run.refutation_count > 0;
        if (caught) assert_int_equal(result.run.status, TS_LIMIT);
        refuted += caught;
        free(result.engine);
    }
    print_message("%s, %s: %zu of %zu runs\n", plan.model->name, code ? code : "any refutation",
                  refuted, runs);
    return refuted;
}

static void certificates(void **state) {
    (void)state;
    const model redraw = {"geometric tours", walk_model.columns, 1, start_at_zero, redraw_step};
    double rate = -log1p(-chance);
    ts_certificate too_good = certificate_of_tail(exp(4 * rate), 4 * rate), exact = {0};
    ts_error error;
    assert_int_equal(ts_certificate_add_minorization(&exact, chance, &error), 0);
    trial plan = {&redraw,
                  {.goals = STRINGS("prob(x < 0.5) +- 1e-9"),
                   .certificate = &too_good,
                   .max_draws = (uint64_t)(1e5 / chance)}};
    assert_in_range(count_refuted(plan, 100, "certificate-refuted"), 99, 100);
    plan.config.certificate = &exact;
    assert_in_range(count_refuted(plan, 1000, NULL), 0, 1);
}

static void flags_placed_at_random(void **state) {
    (void)state;
    const model slow = {"random flags", walk_model.columns, 1, start_at_zero, falsely_flagged_step};
    trial plan = {&slow, {.goals = STRINGS("mean(x) +- 0.05sd"), .max_draws = 60000}};
    assert_int_equal(count_refuted(plan, 200, "regeneration-refuted"), 200);
}

/* One event, in a tour with short neighbours, must not look like correlation. */
static void a_rare_event_refutes_nothing(void **state) {
    (void)state;
    const model redraw = {"rare event", walk_model.columns, 1, start_at_zero, redraw_step};
    trial plan = {&redraw,
                  {.goals = STRINGS("prob(x < 0.0005) +- 1e-9"), .chains = 16, .max_draws = 2000}};
    assert_int_equal(count_refuted(plan, 500, NULL), 0);
}

/* A burn-in is false if Theorem 1.1's own bound, with the exact tail, is above the distance. */
static void a_burn_in_is_never_too_short(void **state) {
    (void)state;
    double matrix[WALK_STATES * WALK_STATES];
    walk_matrix(matrix);
    ts_certificate exact = certificate_of_matrix(matrix, WALK_STATES, 0);
    ts_certificate loose = certificate_of_tail(1.1, 0.015);
    trial plan = {&walk_model,
                  {.certificate = &loose, .burn_in_distance = 0.1, .max_draws = 400000}};
    for (plan.seed = 1; plan.seed <= 40; plan.seed++) {
        outcome result = trial_run(&plan);
        assert_at_most(sqrt(ts_certificate_excess(&exact, 2 * result.run.burn_in + 1)) / 2, 0.1);
        assert_at_most(result.run.burn_in, 125); /* the certificate alone gives 250 */
        free(result.engine);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(certificates),
                                       cmocka_unit_test(flags_placed_at_random),
                                       cmocka_unit_test(a_rare_event_refutes_nothing),
                                       cmocka_unit_test(a_burn_in_is_never_too_short)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
