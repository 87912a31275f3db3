/* The rules' arguments, guards and verdicts, and the registry. */
#include <stdlib.h>

#include "core/metropolis.h"
#include "core/tours/bets.h"
#include "plugins/regenerators/regenerators.h"
#include "plugins/registry.h"
#include "tests/support/check.h"
#include "tests/support/metropolis.h"
#include "tests/support/rules.h"

enum { DRAWS = 20000 };
static double chances[DRAWS];

static rule_trial trial_of(const model *sampler, const char *name, const char *arguments) {
    return (rule_trial){name,
                        arguments,
                        {sampler->columns, sampler->count},
                        sample_model(sampler, DRAWS, 1),
                        DRAWS,
                        .chances = chances};
}

static void assert_refused(rule_trial trial, int code, const char *message) {
    assert_int_equal(try_rule(&trial), code);
    assert_contains(trial.error.message, message);
    free((void *)trial.draws);
}

static ts_regenerator_verdict verdict_of(rule_trial trial) {
    if (try_rule(&trial)) fail_msg("%s", trial.error.message);
    free((void *)trial.draws);
    return trial.verdict;
}

static void test_bad_arguments(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"walk", "", "column, atom, independence, random-walk"},
        {"column", "", "needs a name"},
        {"column", "lp_", "the nearest is 'lp__'"},
        {"column", "a,b", "'b' is out of place"},
        {"atom", "a=one", "takes one number, not 'one'"},
        {"atom", "c*", "no column is called 'c*'"},
        {"atom", "learn=5", "at least 100"},
        {"atom", "learn=1e12", "past the limit"},
        {"independence", "", "send log_weight__"},
        {"independence", "a,log_c=1,log_bound=2", "give only one"},
        {"independence", "a,c=1", "the form is independence["},
        {"random-walk", "", "add scale=SD"},
        {"random-walk", "scale=1,2,3", "3 numbers, but the state has 2"},
        {"random-walk", "scale=", "takes up to 32 numbers"},
        {"random-walk", "scale=0", "above 0"},
        {"random-walk", "scale=1,radius=-1", "above 0"},
        {"random-walk", "scale=1,covariance=1", "one scale or one covariance"},
        {"random-walk", "covariance=1,0,1", "2 columns need 4"},
        {"random-walk", "covariance=2,0,0.5,1.5", "not symmetric"},
        {"random-walk", "covariance=1,2,2,1", "not positive definite"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused((rule_trial){cases[i][0], cases[i][1], {normal_walk.columns, 3}},
                       TS_BAD_USAGE, cases[i][2]);
}

static void test_thinned_streams_are_refused(void **state) {
    (void)state;
    static const char *const names[] = {"column", "atom", "independence", "random-walk"};
    for (int i = 0; i < 4; i++)
        assert_refused((rule_trial){names[i], "a", {normal_walk.columns, 3}, .thinned = true},
                       TS_BAD_USAGE, "thinned");
}

static rule_trial spoiled(rule_trial trial, size_t row, size_t column, double value) {
    ((double *)trial.draws)[row * trial.names.count + column] = value;
    return trial;
}

static void test_bad_values(void **state) {
    (void)state;
    const model *laplace = &laplace_independence;
    for (size_t row = 500; row < DRAWS; row += 15000) { /* an early draw and a later one */
        assert_refused(spoiled(trial_of(laplace, "column", "accepted__"), row, 2, 1.5), TS_FAILED,
                       "'accepted__' holds 1.5");
        assert_refused(spoiled(trial_of(laplace, "column", "accepted__"), row, 2, NAN), TS_FAILED,
                       "holds nan");
        assert_refused(spoiled(trial_of(laplace, "independence", ""), row, 1, NAN), TS_FAILED,
                       "not a log weight");
        assert_refused(spoiled(trial_of(laplace, "independence", ""), row, 2, 0.5), TS_FAILED,
                       "1 means accepted");
        assert_refused(
            spoiled(trial_of(&normal_walk, "random-walk", NORMAL_WALK_COVARIANCE), row, 1, NAN),
            TS_FAILED, "'b' holds nan");
    }
}

static void test_blocks_and_spelling_change_nothing(void **state) {
    (void)state;
    static double expected[DRAWS];
    const model *samplers[] = {&poisson_walk, &laplace_independence, &normal_walk, &logistic_walk};
    static const char *const cases[][3] = {
        {"atom", "", " k , LEARN = 1e3 ,"},
        {"independence", "", "log_weight__,accepted=accepted__"},
        {"random-walk", NORMAL_WALK_COVARIANCE, "Covariance = 4, 1, 1, 2.5, *, log_density=lp__"},
        {"random-walk", LOGISTIC_SCALE, "b[1],b.2,b,scale=0.22,0.22,.22,0.22,22e-2"}};
    for (int i = 0; i < 4; i++) {
        assert_true(verdict_of(trial_of(samplers[i], cases[i][0], cases[i][1])).useful);
        memcpy(expected, chances, sizeof chances);
        rule_trial trial = trial_of(samplers[i], cases[i][0], cases[i][2]);
        trial.block = 7;
        assert_true(verdict_of(trial).useful);
        assert_memory_equal(chances, expected, sizeof chances);
    }
}

static void test_the_draw_after_a_gap_gets_no_coin(void **state) {
    (void)state;
    const ts_regenerator *rule = &ts_independence_regenerator;
    ts_regenerator_setup setup = {
        "log_c=0", {laplace_independence.columns, 3}, 1, .certified = true};
    ts_regenerator_plan plan;
    ts_regenerator_verdict verdict;
    ts_error error;
    void *opened;
    assert_int_equal(rule->open(&setup, &plan, &opened, &error), 0);
    assert_true(plan.needs_every_step && plan.constants_given && !plan.learn);
    assert_int_equal(rule->settle(opened, &verdict, &error), 0);
    ts_block block = {(double[]){1, 0, 1, 2, 0, 1}, 2, 3};
    assert_int_equal(rule->chances(opened, NULL, &block, chances, &error), 0);
    assert_true(chances[0] == 0 && chances[1] == 1);
    rule->close(opened);
}

static rule_trial without_acceptance(const model *sampler) {
    static const char *const names[] = {"x", "log_weight__", "other"};
    rule_trial trial = trial_of(sampler, "independence", "");
    trial.names.items = names;
    return trial;
}

static void test_acceptance_is_inferred_only_for_continuous_proposals(void **state) {
    (void)state;
    static double reported[DRAWS];
    verdict_of(trial_of(&laplace_independence, "independence", ""));
    memcpy(reported, chances, sizeof chances);
    verdict_of(without_acceptance(&laplace_independence));
    assert_memory_equal(chances, reported, sizeof chances);
    assert_refused(without_acceptance(&dice_independence), TS_FAILED, "send accepted__");
}

static void test_an_atom_is_the_whole_state(void **state) {
    (void)state;
    rule_trial trial = trial_of(&dice_independence, "atom", "k=4");
    trial.names.items = (const char *const[]){"k", "log_k", "moved"};
    assert_int_equal(try_rule(&trial), TS_FAILED);
    assert_contains(trial.error.message, "whole state: 'moved'");
    trial.arguments = "k=4,ignore=moved";
    assert_contains(verdict_of(trial).description, "atom:k=4 (tours of about");
}

static void test_a_wrong_proposal_is_noticed(void **state) {
    (void)state;
    assert_refused(trial_of(&logistic_walk, "random-walk", "scale=1"), TS_FAILED, "too short");
    assert_refused(trial_of(&logistic_walk, "random-walk", "scale=0.11"), TS_FAILED, "too long");
    assert_refused(trial_of(&logistic_walk, "random-walk", "scale=0.22,0.22,0.08,0.22,0.22"),
                   TS_FAILED, "'b[3]' are too long");
    rule_trial trial = trial_of(&normal_walk, "random-walk", NORMAL_WALK_COVARIANCE);
    double *draws = (double *)trial.draws;
    for (size_t i = 1; i < DRAWS; i += 2) draws[3 * i] = draws[3 * i - 3];
    assert_refused(trial, TS_FAILED, "'a' stood still");
    trial = trial_of(&normal_walk, "random-walk", NORMAL_WALK_COVARIANCE);
    for (size_t i = 0; i < DRAWS; i += 2) ((double *)trial.draws)[3 * i + 2] += 0.1;
    assert_refused(trial, TS_FAILED, "'lp__' changes while the state does not");
}

static void test_unspent_weight_pays_for_a_certificate_from_early_draws(void **state) {
    (void)state;
    ts_certificate certificate = {0};
    assert_int_equal(ts_certificate_add_minorization(&certificate, 0.3, &(ts_error){0}), 0);
    for (int kind = TS_AIM_NOWHERE; kind <= TS_AIM_WIDTH; kind++) {
        ts_bets bets;
        ts_bets_choose(&bets, &certificate, 0.025, (ts_aim){kind, 0.1, 0.01, true});
        double spent = 0;
        for (size_t k = 0; k < bets.count; k++) spent += exp(bets.items[k].log_weight);
        assert_at_least((1 - spent) * (1 - 0.9999998), TS_EARLY_RISK);
    }
}

static void assert_too_rare(rule_trial trial, const char *reason) {
    ts_regenerator_verdict verdict = verdict_of(trial);
    assert_false(verdict.useful);
    assert_contains(verdict.description, "too rare");
    assert_contains(verdict.description, reason);
}

static void test_rare_tours_are_of_no_use(void **state) {
    (void)state;
    assert_too_rare(trial_of(&normal_walk, "atom", ""), "fewer than 3");
    assert_too_rare(trial_of(&poisson_walk, "atom", "k=40"), "fewer than 3");
    assert_too_rare(trial_of(&laplace_independence, "independence", "log_c=0"), "fewer than 3");
    assert_too_rare(trial_of(&laplace_independence, "independence", "log_bound=0"), "fewer than 3");
    assert_too_rare(trial_of(&logistic_walk, "random-walk", LOGISTIC_SCALE ",longest=20"),
                    "limit of 20 that longest=N raises");
    const char *names[100] = {"lp__"};
    for (int j = 1; j < 100; j++) names[j] = "x";
    assert_too_rare((rule_trial){"random-walk", "", {names, 100}}, "99 dimensions");
}

static void test_chains_shorter_than_the_early_draws_do_without(void **state) {
    (void)state;
    for (size_t rows = 0; rows < 10000; rows += 9999) {
        rule_trial trial = trial_of(&normal_walk, "random-walk", NORMAL_WALK_COVARIANCE);
        trial.rows = rows;
        ts_regenerator_verdict verdict = verdict_of(trial);
        assert_false(verdict.useful);
        assert_contains(verdict.description, "within the 10000 early draws");
    }
}

static void test_a_plugin_is_taken_whole_or_not_at_all(void **state) {
    (void)state;
    static ts_regenerator fresh, clash, hollow = {"hollow"};
    fresh = clash = ts_column_regenerator;
    fresh.name = "fresh";
    const ts_regenerator *rules[] = {&fresh, &clash, NULL};
    ts_plugin plugin = {TS_PLUGIN_VERSION, .regenerators = rules};
    ts_error error;
    assert_int_equal(ts_registry_add(&plugin, &error), TS_FAILED);
    assert_contains(error.message, "already called 'column'");
    rules[1] = &hollow;
    assert_int_equal(ts_registry_add(&plugin, &error), TS_FAILED);
    assert_contains(error.message, "'hollow' needs open");
    assert_null(ts_find_regenerator("fresh", &error));
    rules[1] = NULL;
    for (int i = 0; i < 2; i++) assert_int_equal(ts_registry_add(&plugin, &error), 0);
    assert_ptr_equal(ts_find_regenerator("Fresh", &error), &fresh);
    assert_non_null(ts_find_reader("table", &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bad_arguments),
        cmocka_unit_test(test_thinned_streams_are_refused),
        cmocka_unit_test(test_bad_values),
        cmocka_unit_test(test_blocks_and_spelling_change_nothing),
        cmocka_unit_test(test_the_draw_after_a_gap_gets_no_coin),
        cmocka_unit_test(test_acceptance_is_inferred_only_for_continuous_proposals),
        cmocka_unit_test(test_an_atom_is_the_whole_state),
        cmocka_unit_test(test_a_wrong_proposal_is_noticed),
        cmocka_unit_test(test_unspent_weight_pays_for_a_certificate_from_early_draws),
        cmocka_unit_test(test_rare_tours_are_of_no_use),
        cmocka_unit_test(test_chains_shorter_than_the_early_draws_do_without),
        cmocka_unit_test(test_a_plugin_is_taken_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
