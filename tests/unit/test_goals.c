#include <math.h>

#include "core/goals/goal.h"
#include "tests/support/check.h"
#include "tests/support/trial.h"

static ts_goal parsed(const char *text) {
    ts_goal goal;
    ts_error error;
    if (ts_goal_parse(text, &goal, &error)) fail_msg("%s", error.message);
    return goal;
}

static void every_form_parses(void **state) {
    (void)state;
    ts_goal goal = parsed(" Mean( mu ) +- 0.05 sd ");
    assert_string_equal(goal.text, "Mean(mu)+-0.05sd");
    assert_true(goal.relation == TS_WITHIN && goal.in_sd && goal.target == 0.05);

    goal = parsed("prob(r(A<->C){1} >= -1e-3) <= 0.025");
    assert_string_equal(goal.pattern, "r(A<->C){1}");
    assert_true(goal.quantities[0].low == -1e-3 && goal.quantities[0].high == INFINITY);
    assert_true(goal.relation == TS_BELOW && goal.or_equal);

    goal = parsed("prob(k<3)>0.5");
    assert_false(ts_quantity_happens(&goal.quantities[0], 3));
    assert_true(ts_quantity_happens(&goal.quantities[0], 2.999999));
    goal = parsed("prob(k == 3) ± 0.01");
    assert_true(goal.quantities[0].low == 3 && goal.quantities[0].high == 3);

    goal = parsed("interval(m[1, 2], 95%) +/- 0.1");
    assert_string_equal(goal.text, "interval(m[1,2],95%)+/-0.1");
    assert_true(goal.quantities[0].level == 0.025 && goal.quantities[1].level == 0.975);

    goal = parsed("quantile(tree height, 0.5) > 0");
    assert_string_equal(goal.text, "quantile(tree height,0.5)>0");
    goal = parsed("ess >= 1000");
    assert_string_equal(goal.pattern, "*");
    goal = parsed("rhat(theta*)<1.01");
    assert_string_equal(goal.pattern, "theta*");
}

static void a_mistake_is_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"maen(mu) +- 1", "the nearest is 'mean'"},
        {"mean(mu +- 1", "closing parenthesis"},
        {"mean(mu)", "expected +-, < or > at the end"},
        {"mean() +- 1", "name is missing"},
        {"mean(mu) +- 0", "must be positive"},
        {"mean(mu) +- 0,1", "unexpected ',1'"},
        {"mean(mu) > nan", "expected a number"},
        {"prob(mu) +- 0.1", "the event needs"},
        {"prob(mu < tau) +- 0.1", "compare a name with a number"},
        {"prob(mu < 0) < 5", "between 0 and 1"},
        {"quantile(m[1,2]) +- 1", "level is missing"},
        {"quantile(mu, 97.5) +- 1", "between 0 and 1"},
        {"ess < 100", "lower limit"},
        {"rhat < 1", "above 1"},
        {"", "is not mean, prob"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ts_goal goal;
        ts_error error;
        assert_int_equal(ts_goal_parse(cases[i][0], &goal, &error), TS_BAD_USAGE);
        assert_contains(error.message, cases[i][1]);
    }
}

static ts_goal_state verdict(const char *text, double lower, double upper) {
    ts_goal goal = parsed(text);
    double progress;
    return ts_goal_judge(&goal, &(ts_interval){(lower + upper) / 2, lower, upper}, goal.target,
                         &progress);
}

static void intervals_settle_goals(void **state) {
    (void)state;
    assert_int_equal(verdict("mean(x) +- 0.5", 1, 2), TS_GOAL_MET);
    assert_int_equal(verdict("mean(x) +- 0.49", 1, 2), TS_GOAL_OPEN);
    assert_int_equal(verdict("mean(x) +- 0.5", 2, 1), TS_GOAL_OPEN);
    assert_int_equal(verdict("mean(x) +- 0.5", INFINITY, INFINITY), TS_GOAL_OPEN);
    assert_int_equal(verdict("mean(x) > 0", 1, 2), TS_GOAL_MET);
    assert_int_equal(verdict("mean(x) > 1.5", 1, 2), TS_GOAL_OPEN);
    assert_int_equal(verdict("mean(x) > 3", 1, 2), TS_GOAL_REFUTED);
    assert_int_equal(verdict("mean(x) > 3", NAN, NAN), TS_GOAL_OPEN);
    assert_int_equal(verdict("quantile(k, 0.5) < 3", 3, 3), TS_GOAL_REFUTED);
    assert_int_equal(verdict("quantile(k, 0.5) <= 3", 3, 3), TS_GOAL_MET);
}

static void names_have_one_spelling(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"theta.1.2", "theta[1,2]"},  {"theta[1, 2]", "theta[1,2]"},
        {"pair:2.1", "pair:2[1]"},    {"nested.1:1.real", "nested[1]:1.real"},
        {"clock.rate", "clock.rate"}, {"x[0.5]", "x[0.5]"},
        {"run.01", "run.01"},         {"y[New York]", "y[New York]"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char shown[TS_NAME_MAX];
        ts_name_shown(cases[i][0], shown);
        assert_string_equal(shown, cases[i][1]);
    }
    assert_true(ts_name_matches("theta[1,2]", "theta.1.2"));
    assert_true(ts_name_matches("theta[*,2]", "theta.1.2"));
    assert_true(ts_name_matches("theta.*", "theta[1,2]"));
    assert_true(ts_name_matches("theta", "theta.1.2"));
    assert_false(ts_name_matches("theta", "theta_raw[1]"));
    assert_false(ts_name_matches("theta[12]", "theta1"));
    assert_false(ts_name_matches("theta[1]", "theta[10]"));
}

static void refused(ts_config config, const char *part) {
    ts_error error;
    config.names = STRINGS("lp__", "divergent__", "sigma", "theta.1", "theta.2");
    assert_int_equal(ts_engine_size(&config, &error), 0);
    assert_contains(error.message, part);
}

static void a_configuration_is_checked_against_the_columns(void **state) {
    (void)state;
    ts_certificate tail = certificate_of_tail(2, 0.1);
    refused((ts_config){.goals = STRINGS("mean(Sigam) +- 1")}, "the nearest is 'sigma'");
    refused((ts_config){.goals = STRINGS("mean(theta[3]) +- 1")}, "the nearest is 'theta[1]'");
    refused((ts_config){.goals = STRINGS("ess(sigma) > 1"), .exclude = STRINGS("s*")},
            "not tracked");
    refused((ts_config){.params = STRINGS("tau")}, "--params: no column is named 'tau'");
    refused((ts_config){.exclude = STRINGS("*")}, "no column to track");
    refused((ts_config){.ranges = STRINGS("sigma=1,0")}, "LO must be below HI");
    refused((ts_config){.ranges = STRINGS("sigma=0,1", "*=2,3")}, "do not overlap");
    refused((ts_config){.ranges = STRINGS("sigma=0,1e-170")}, "rescale");
    refused((ts_config){.certificate = &tail}, "no regenerations");
    refused((ts_config){.regenerations = true, .burn_in_distance = 0.01}, "a tail certificate");
    refused((ts_config){.goals = STRINGS("ess>1"), .max_memory = 1000}, "--max-memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_parses), cmocka_unit_test(a_mistake_is_named),
        cmocka_unit_test(intervals_settle_goals), cmocka_unit_test(names_have_one_spelling),
        cmocka_unit_test(a_configuration_is_checked_against_the_columns)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
