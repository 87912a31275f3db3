/* How many draws a certified answer takes, and how wide it is. docs/bounds.md quotes the output. */
#include <stdlib.h>

#include <tourstop/plan.h>

#include "core/engine/state.h"
#include "examples/models/hmo.h"
#include "examples/models/pump.h"
#include "tests/support/check.h"
#include "tests/support/trial.h"

static double benchmark(const ts_certificate *certificate) {
    trial plan = {&hmo_model,
                  {.goals = STRINGS("prob(beta1 <= 0.51) < 0.025", "prob(beta1 >= 7.52) < 0.025"),
                   .params = STRINGS("beta1"),
                   .confidence = 0.99,
                   .certificate = certificate}};
    return trial_median_draws(plan, 21);
}

static void the_hmo_benchmark(void **state) {
    (void)state;
    ts_certificate thesis = certificate_of_tail(2.5765, 0.09623);
    ts_certificate outside = certificate_of_drift(HMO_DRIFT);
    double by_thesis = benchmark(&thesis), by_outside = benchmark(&outside);
    print_message("median draws: %.0f with (A, a), %.0f with v_outside\n", by_thesis, by_outside);
    assert_at_most(by_thesis, 53000);
    assert_at_most(by_outside, 15500);

    ts_plan guess = {
        "prob(beta1 <= 0.51) < 0.025", &thesis, 0.99, 2, NAN, NAN, 0.01, NAN, 1.6, NAN};
    double planned;
    ts_error error;
    assert_int_equal(ts_plan_draws(&guess, &planned, &error), 0);
    assert_near(planned / by_thesis, 1, 0.1);
}

static void unaim(ts_engine *engine) {
    for (size_t i = 0; i < engine->target_count; i++)
        for (int end = 0; end < 2; end++)
            ts_bets_choose((ts_bets *)&engine->targets[i].bets[end], &engine->certificate,
                           engine->alpha, (ts_aim){TS_AIM_NOWHERE, NAN, NAN});
}

static void assert_gains(const model *chain, const char *drift, const char *column,
                         const char *goal) {
    ts_certificate certificate = certificate_of_drift(drift);
    trial plan = {chain,
                  {.goals = {&goal, 1}, .params = {&column, 1}, .certificate = &certificate}};
    double aimed = trial_median_draws(plan, 21);
    plan.prepare = unaim;
    double unaimed = trial_median_draws(plan, 21);
    print_message("%s %-32s %7.0f draws, %7.0f unaimed\n", chain->name, goal, aimed, unaimed);
    assert_true(aimed < unaimed);
}

static void aimed_bets_gain_on_other_goals(void **state) {
    (void)state;
    assert_gains(&hmo_model, HMO_DRIFT, "beta1", "prob(beta1 <= 0) < 0.01");
    assert_gains(&hmo_model, HMO_DRIFT, "beta1", "prob(beta1 <= 1.5) < 0.06");
    assert_gains(&hmo_model, HMO_DRIFT, "beta1", "prob(beta1 > 4) > 0.45");
    assert_gains(&hmo_model, HMO_DRIFT, "beta1", "quantile(beta1, 0.025) > 0");
    assert_gains(&hmo_model, HMO_DRIFT, "beta1", "prob(beta1 <= 3) +- 0.01");
    assert_gains(&pump_model, PUMP_DRIFT, "beta", "prob(beta <= 1.15) < 0.025");
    assert_gains(&pump_model, PUMP_DRIFT, "beta", "prob(beta >= 4) < 0.05");
    assert_gains(&pump_model, PUMP_DRIFT, "beta", "prob(beta <= 2) < 0.3");
    assert_gains(&pump_model, PUMP_DRIFT, "beta", "quantile(beta, 0.5) +- 0.03sd");
}

static void at_ten_million_draws_a_certificate_costs_little_width(void **state) {
    (void)state;
    static const char *const goals[] = {"prob(beta1 <= 1.07) +- 1e-9", "prob(beta1 <= 4) +- 1e-9",
                                        "quantile(beta1, 0.975) +- 1e-9", "mean(beta1) +- 1e-9"};
    ts_certificate certificate = certificate_of_drift(HMO_DRIFT);
    for (size_t i = 0; i < sizeof goals / sizeof *goals; i++) {
        double widths[2];
        for (int certified = 0; certified < 2; certified++) {
            trial plan = {&hmo_model,
                          {.goals = {&goals[i], 1},
                           .params = STRINGS("beta1"),
                           .ranges = STRINGS("beta1=-10,18"),
                           .certificate = certified ? &certificate : NULL,
                           .max_draws = 10000000},
                          i};
            ts_engine *engine = trial_run(&plan).engine;
            widths[certified] = ts_engine_goal(engine, 0).upper - ts_engine_goal(engine, 0).lower;
            free(engine);
        }
        print_message("%-32s %.2f times as wide\n", goals[i], widths[1] / widths[0]);
        assert_at_most(widths[1] / widths[0], 1.8);
    }
}

static void the_pump_chains_burn_in(void **state) {
    (void)state;
    ts_certificate certificate = certificate_of_drift(PUMP_DRIFT);
    trial plan = {&pump_model,
                  {.params = STRINGS("beta"),
                   .certificate = &certificate,
                   .burn_in_distance = 0.01,
                   .max_draws = 39000000},
                  1};
    outcome result = trial_run(&plan);
    print_message("burn-in %.0f from %.0f tours\n", result.run.burn_in, (double)result.run.tours);
    assert_at_most((double)result.run.tours, 1e7);
    assert_at_most(result.run.burn_in, 20);
    free(result.engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hmo_benchmark), cmocka_unit_test(aimed_bets_gain_on_other_goals),
        cmocka_unit_test(at_ten_million_draws_a_certificate_costs_little_width),
        cmocka_unit_test(the_pump_chains_burn_in)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
