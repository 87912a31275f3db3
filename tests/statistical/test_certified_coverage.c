/* Counts misses, at any look, over seeded runs. docs/bounds.md quotes the output. */
#include <stdlib.h>

#include "examples/models/hmo.h"
#include "examples/models/pump.h"
#include "examples/models/trap.h"
#include "tests/support/check.h"
#include "tests/support/trial.h"

enum { RUNS = 400 };

typedef struct tally {
    double ever, at_end; /* shares of the runs */
} tally;

/* The runs take turns at 1, 4 and 16 chains. */
static tally count_misses(const char *title, trial plan, size_t runs, uint64_t draws) {
    tally missed = {0};
    for (plan.seed = 1; plan.seed <= runs; plan.seed++) {
        plan.config.chains = (size_t)1 << (2 * (plan.seed % 3));
        plan.config.max_draws = draws / plan.config.chains;
        outcome result = trial_run(&plan);
        missed.ever += result.ever_missed;
        missed.at_end += result.missed_at_end;
        /* An interval that never narrowed would pass for nothing. */
        ts_goal_figures first = ts_engine_goal(result.engine, 0);
        assert_int_equal(result.run.refutation_count, 0);
        assert_at_most(first.upper - first.lower, 0.5);
        free(result.engine);
    }
    print_message("%-36s %4zu runs: %3.0f missed at some look, %3.0f at the end\n", title, runs,
                  missed.ever, missed.at_end);
    return (tally){missed.ever / (double)runs, missed.at_end / (double)runs};
}

static void the_pump_chain(void **state) {
    (void)state;
    ts_certificate certificate = certificate_of_drift(PUMP_DRIFT);
    trial plan = {
        &pump_model,
        {.goals = STRINGS("quantile(beta, 0.5) +- 1e-3", "interval(beta, 0.95) +- 1e-3",
                          "mean(beta) +- 1e-3", "prob(beta <= 2.389247) < 0.5"),
         .params = STRINGS("beta"),
         .ranges = STRINGS("beta=0,20"),
         .certificate = &certificate},
        .truths = (double[]){PUMP_BETA_Q50, PUMP_BETA_Q025, PUMP_BETA_Q975, PUMP_BETA_MEAN, 0.5}};
    assert_at_most(count_misses("pump, certified", plan, RUNS, 60000).ever, 0.05);
}

static void the_hmo_chain(void **state) {
    (void)state;
    ts_certificate certificate = certificate_of_drift(HMO_DRIFT);
    trial plan = {&hmo_model,
                  {.goals = STRINGS("quantile(beta1, 0.5) +- 1e-3", "interval(beta1, 0.95) +- 1e-3",
                                    "mean(beta*) +- 1e-3"),
                   .params = STRINGS("beta*"),
                   .ranges = STRINGS("beta0=140,185", "beta1=-10,18", "beta2=-20,70"),
                   .certificate = &certificate},
                  .truths = (double[]){HMO_BETA1_Q50, HMO_BETA1_Q025, HMO_BETA1_Q975,
                                       HMO_BETA0_MEAN, HMO_BETA1_MEAN, HMO_BETA2_MEAN}};
    assert_at_most(count_misses("HMO, certified", plan, 90, 100000).ever, 0.05);
}

/* The exact certificate and one goal leave the bound no slack to hide in. */
static void a_finite_chain(void **state) {
    (void)state;
    double matrix[WALK_STATES * WALK_STATES], mean = 0;
    walk_matrix(matrix);
    for (int x = 0; x < WALK_STATES; x++) mean += x * walk_stationary(x);
    ts_certificate certificate = certificate_of_matrix(matrix, WALK_STATES, 0);
    trial plan = {&walk_model,
                  {.goals = STRINGS("mean(x) +- 0.03"),
                   .ranges = STRINGS("x=0,5"),
                   .certificate = &certificate},
                  .truths = &mean};
    assert_at_most(count_misses("walk, certified mean", plan, RUNS, 100000).ever, 0.05);
    plan.config.confidence = 0.5;
    assert_at_most(count_misses("walk, certified mean at 50%", plan, RUNS, 100000).ever, 0.5);
    plan.config.confidence = 0.95;
    plan.config.goals = STRINGS("prob(x >= 5) < 0.048120300751879");
    plan.truths = &(double){walk_stationary(5)};
    assert_near(*plan.truths, 0.048120300751879, 1e-14);
    assert_at_most(count_misses("walk, certified on its threshold", plan, RUNS, 100000).ever, 0.05);
}

static void the_trap_catches_only_the_regenerative_interval(void **state) {
    (void)state;
    ts_certificate certificate = certificate_of_matrix(trap_matrix, TRAP_STATES, TRAP_HOME);
    trial plan = {&trap_model,
                  {.goals = STRINGS("prob(x > 0.5) +- 0.02"), .certificate = &certificate},
                  .truths = &(double){TRAP_MEAN}};
    assert_at_most(count_misses("trap, certified", plan, RUNS, 300000).ever, 0.05);
    plan.config.certificate = NULL;
    assert_at_least(count_misses("trap, regenerative", plan, RUNS, 300000).at_end, 0.25);
}

static void the_regenerative_interval_holds_at_its_stop(void **state) {
    (void)state;
    static const char *const goals[] = {"mean(beta) +- 0.05sd", "quantile(beta, 0.975) +- 0.15",
                                        "prob(beta <= 1.316498) +- 0.008"};
    static const double truths[] = {PUMP_BETA_MEAN, PUMP_BETA_Q975, 0.025};
    for (size_t i = 0; i < 3; i++) {
        trial plan = {&pump_model,
                      {.goals = {&goals[i], 1}, .params = STRINGS("beta")},
                      .truths = &truths[i]};
        assert_at_most(count_misses(goals[i], plan, 2000, 1000000).at_end, 0.06);
    }
}

/* x is the mean of two successive uniforms: after two steps the chain has forgotten everything, so
   every second draw starts a tour, and neighbouring tours share a uniform. */
static void overlap_init(double *state) {
    state[1] = 0.5;
    state[2] = 0;
}

static double overlap_step(double *state, rng *random) {
    double fresh = rng_uniform(random);
    state[0] = (state[1] + fresh) / 2;
    state[1] = fresh;
    return state[2] = 1 - state[2];
}

static void tours_that_depend_on_their_neighbours(void **state) {
    (void)state;
    const model overlap = {"overlap", walk_model.columns, 1, overlap_init, overlap_step};
    ts_certificate certificate = certificate_of_drift("lambda=0.01,K=1,eps=1,m=2");
    trial plan = {&overlap,
                  {.goals = STRINGS("mean(x) +- 0.01"), .certificate = &certificate},
                  .truths = &(double){0.5}};
    assert_at_most(count_misses("m = 2, regenerative", plan, 2000, 1000000).at_end, 0.06);
    plan.config.ranges = STRINGS("x=0,1");
    assert_at_most(count_misses("m = 2, certified", plan, RUNS, 1000000).ever, 0.05);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pump_chain),
        cmocka_unit_test(the_hmo_chain),
        cmocka_unit_test(a_finite_chain),
        cmocka_unit_test(the_trap_catches_only_the_regenerative_interval),
        cmocka_unit_test(the_regenerative_interval_holds_at_its_stop),
        cmocka_unit_test(tours_that_depend_on_their_neighbours)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
