#include <stdio.h>
#include <stdlib.h>

#include "core/engine/state.h"
#include "examples/models/pump.h"
#include "tests/support/check.h"
#include "tests/support/trial.h"

/* A chain of independent uniform draws, each a tour of its own, but for what its fields say. */
typedef struct script {
    uint64_t long_from, long_to; /* these draws start no tour */
    uint64_t lost_from, lost_to;
    uint64_t length; /* 0 for endless */
    bool dies, copies_the_first;
    uint64_t ahead; /* it has the draws from so many places later */
    uint64_t odd_at;
    double odd_value, offset;
} script;

static void answer(ts_engine *engine, const script *chains) {
    ts_request next = ts_engine_next(engine);
    const script *own = &chains[next.chain];
    rng random = rng_seeded(next.first + own->ahead, own->copies_the_first ? 0 : next.chain);
    double x = next.first == own->odd_at ? own->odd_value : own->offset + rng_uniform(&random);
    double regen = next.first < own->long_from || next.first > own->long_to;
    if (next.want == TS_WANT_TIME)
        ts_engine_work(engine);
    else if (own->length && next.first > own->length)
        ts_engine_end(engine, !own->dies);
    else if (next.first >= own->lost_from && next.first <= own->lost_to)
        ts_engine_skip(engine, own->lost_to - next.first + 1);
    else
        ts_engine_feed(engine, &(ts_block){&x, 1, 1, &regen, 1});
}

static ts_engine *scripted(ts_config config, const script *chains) {
    config.names = (ts_strings){walk_model.columns, 1};
    ts_engine *engine = trial_engine(&config);
    while (ts_engine_next(engine).want != TS_WANT_NOTHING) answer(engine, chains);
    while (!ts_engine_survey(engine)) continue;
    return engine;
}

static ts_tour_counts counts_at_look(const script *chains, size_t count, uint64_t look) {
    ts_config config = {.names = STRINGS("x"), .chains = count, .regenerations = true};
    ts_engine *engine = trial_engine(&config);
    while (engine->look < look || engine->phase != TS_LOOKING) answer(engine, chains);
    assert_int_equal(engine->look, look);
    ts_tour_counts counts = ts_tours_counts(engine->tours);
    free(engine);
    return counts;
}

static void assert_counts(ts_tour_counts counts, double finished, double charged, double length) {
    assert_near(counts.finished, finished, 0);
    assert_near(counts.charged, charged, 0);
    assert_near(counts.length, length, 0);
}

static void a_look_counts_the_tours_that_have_started(void **state) {
    (void)state;
    /* The looks are at 100, 102, 104, … */
    script finishes_in_time[] = {{0}, {.long_from = 91, .long_to = 101}};
    assert_counts(counts_at_look(finishes_in_time, 2, 100), 100 + 90, 0, 100 + 101);
    script too_long[] = {{0}, {.long_from = 91, .long_to = 105}};
    assert_counts(counts_at_look(too_long, 2, 100), 100 + 89, 1, 100 + 89);
    assert_counts(counts_at_look(too_long, 2, 104), 104 + 90, 0, 104 + 105);
    assert_counts(counts_at_look(&too_long[1], 1, 100), 89, 0, 89);
    script starts_late[] = {{.long_from = 1, .long_to = 10}};
    assert_counts(counts_at_look(starts_late, 1, 100), 90, 0, 90);
}

static void a_tour_that_cannot_finish_is_charged_for_good(void **state) {
    (void)state;
    script gap[] = {{.lost_from = 51, .lost_to = 60, .long_from = 61, .long_to = 62}};
    assert_counts(counts_at_look(gap, 1, 110), 49 + 48, 1, 49 + 48);
    script ended[] = {{0}, {.length = 30}};
    assert_counts(counts_at_look(ended, 2, 110), 110 + 29, 1, 110 + 29);
}

static ts_status status_of(ts_config config, const script *chains, const char *obstacle) {
    config.max_draws = 20000;
    ts_engine *engine = scripted(config, chains);
    ts_status status = ts_engine_run(engine).status;
    if (obstacle) assert_contains(ts_engine_goal(engine, 0).obstacle, obstacle);
    free(engine);
    return status;
}

static void only_a_certificate_settles_a_goal_without_every_chain(void **state) {
    (void)state;
    ts_certificate tail = certificate_of_tail(3, 1);
    script died[] = {{0}, {.length = 50, .dies = true}}, ended[] = {{0}, {.length = 50}};
    ts_config config = {.goals = STRINGS("prob(x<0.5) +- 0.05"), .chains = 2};
    assert_int_equal(status_of(config, ended, NULL), TS_MET);
    assert_int_equal(status_of(config, died, "has died"), TS_LIMIT);
    config.regenerations = true;
    assert_int_equal(status_of(config, ended, NULL), TS_MET);
    assert_int_equal(status_of(config, died, "has died"), TS_LIMIT);
    config.certificate = &tail;
    assert_int_equal(status_of(config, died, NULL), TS_MET);
}

static void a_chain_that_is_caught_holds_a_regenerative_goal_open(void **state) {
    (void)state;
    ts_config config = {.goals = STRINGS("mean(x) +- 0.02"), .chains = 2, .regenerations = true};
    script never[] = {{0}, {.long_from = 1, .long_to = UINT64_MAX}};
    script caught[] = {{0}, {.long_from = 20, .long_to = UINT64_MAX}};
    assert_int_equal(status_of(config, never, "never regenerated"), TS_LIMIT);
    assert_int_equal(status_of(config, caught, "have not finished"), TS_LIMIT);

    /* Nor may finished files leave it out, among many chains that mix. */
    script finished[16];
    for (size_t i = 0; i < 16; i++) finished[i] = (script){.length = 2000};
    config.chains = 16;
    assert_int_equal(status_of(config, finished, NULL), TS_MET);
    finished[3] = (script){.length = 2000, .long_from = 50, .long_to = UINT64_MAX};
    assert_int_equal(status_of(config, finished, "have not finished"), TS_ENDED);
}

static void copies_of_a_chain_settle_nothing(void **state) {
    (void)state;
    ts_certificate tail = certificate_of_tail(3, 1);
    script twins[] = {{0}, {.copies_the_first = true}};
    ts_config config = {.goals = STRINGS("prob(x<0.5) +- 0.05"), .chains = 2};
    assert_int_equal(status_of(config, twins, "copies"), TS_LIMIT);
    config.regenerations = true;
    config.certificate = &tail;
    assert_int_equal(status_of(config, twins, "copies"), TS_LIMIT);
    twins[1].ahead = 7;
    assert_int_equal(status_of(config, twins, "copies"), TS_LIMIT);
}

static void a_goal_has_the_same_estimate_among_many(void **state) {
    (void)state;
    ts_config config = {.goals = STRINGS("prob(x<0.2) +- 1e-9", "mean(x) +- 1e-9sd",
                                         "prob(x>0.7) +- 1e-9", "quantile(x,0.1) +- 1e-9",
                                         "prob(x<0.5) +- 1e-9", "mean(x) +- 1e-9"),
                        .regenerations = true,
                        .max_draws = 3000};
    script chain = {.long_from = 100, .long_to = 500};
    ts_engine *together = scripted(config, &chain);
    config.goals.count = 1;
    static const double truths[] = {0.2, 0.5, 0.3, 0.1, 0.5, 0.5};
    for (size_t i = 0; i < 6; i++, config.goals.items++) {
        ts_engine *alone = scripted(config, &chain);
        assert_near(ts_engine_goal(together, i).estimate, truths[i], 0.04);
        assert_near(ts_engine_goal(together, i).estimate, ts_engine_goal(alone, 0).estimate,
                    i == 3 ? 0.01 : 0);
        free(alone);
    }
    free(together);
}

static void a_wide_run_reviews_its_warmup_in_slices(void **state) {
    (void)state;
    enum { COLUMNS = 5000 };
    static char names[COLUMNS][16];
    static const char *listed[COLUMNS];
    for (int j = 0; j < COLUMNS; j++)
        snprintf(names[j], sizeof *names, "x%d", j), listed[j] = names[j];
    ts_config config = {
        .names = {listed, COLUMNS}, .warmup_rule = TS_WARMUP_AUTO, .max_draws = 200};
    for (size_t far = 0; far < COLUMNS; far += COLUMNS - 1) {
        ts_engine *engine = trial_engine(&config);
        bool paused = false;
        for (ts_request next; (next = ts_engine_next(engine)).want != TS_WANT_NOTHING;) {
            paused |= engine->warmup_search.examined > 0;
            if (next.want == TS_WANT_TIME) {
                ts_engine_work(engine);
                continue;
            }
            double draw[COLUMNS];
            rng random = rng_seeded(next.first, 1);
            for (size_t j = 0; j < COLUMNS; j++) draw[j] = rng_uniform(&random);
            draw[far] += next.first <= 20 ? 50 : 0;
            ts_engine_feed(engine, &(ts_block){draw, 1, COLUMNS});
        }
        assert_true(paused);
        assert_int_equal(ts_engine_run(engine).warmup, 32);
        free(engine);
    }
}

static void an_unseen_event_is_certified_but_not_estimated(void **state) {
    (void)state;
    ts_certificate tail = certificate_of_tail(3, 1);
    ts_config config = {.goals = STRINGS("prob(x>2) < 0.01"), .regenerations = true};
    assert_int_equal(status_of(config, &(script){0}, "too few tours have the event"), TS_LIMIT);
    config.certificate = &tail;
    assert_int_equal(status_of(config, &(script){0}, NULL), TS_MET);
    config.goals = STRINGS("prob(x>2) > 0.01");
    assert_int_equal(status_of(config, &(script){0}, NULL), TS_REFUTED);
}

static void a_broken_claim_withdraws_the_label(void **state) {
    (void)state;
    ts_certificate tail = certificate_of_tail(3, 1);
    ts_config config = {.goals = STRINGS("mean(x) +- 0.05"),
                        .ranges = STRINGS("x=0,1"),
                        .regenerations = true,
                        .certificate = &tail,
                        .max_draws = 20000};
    assert_int_equal(status_of(config, &(script){0}, NULL), TS_MET);
    ts_engine *engine = scripted(config, &(script){.odd_at = 77, .odd_value = 1.5});
    assert_int_equal(ts_engine_goal(engine, 0).guarantee, TS_NO_GUARANTEE);
    assert_contains(ts_engine_run(engine).refutations[0].message, "x is 1.5 at draw 77 of chain 1");
    free(engine);
    script long_tour = {.long_from = 20, .long_to = 90}, nan = {.odd_at = 9, .odd_value = NAN};
    assert_int_equal(status_of(config, &long_tour, "certificate is refuted"), TS_LIMIT);
    config.goals = STRINGS("quantile(x, 0.5) +- 0.1");
    assert_int_equal(status_of(config, &nan, "not a finite number"), TS_LIMIT);
}

static void a_large_mean_with_a_small_spread_survives(void **state) {
    (void)state;
    ts_config config = {.goals = STRINGS("mean(x) +- 0.02sd"), .regenerations = true};
    ts_engine *near = scripted(config, &(script){0});
    ts_engine *far = scripted(config, &(script){.offset = 1e9});
    assert_int_equal(ts_engine_run(far).draws, ts_engine_run(near).draws);
    assert_near(ts_engine_goal(far, 0).upper - 1e9, ts_engine_goal(near, 0).upper, 1e-6);
    assert_near(ts_engine_goal(far, 0).half_width, 0.02 / sqrt(12), 1e-4);
    free(near);
    free(far);
}

static void a_halted_run_is_never_met(void **state) {
    (void)state;
    ts_config config = {.names = STRINGS("x"), .goals = STRINGS("mean(x) +- 0.1")};
    ts_engine *engine = trial_engine(&config);
    ts_engine_halt(engine, TS_STOPPED);
    while (ts_engine_next(engine).want != TS_WANT_NOTHING)
        answer(engine, &(script){.length = 3000});
    while (!ts_engine_survey(engine)) continue;
    assert_int_equal(ts_engine_run(engine).status, TS_STOPPED);
    assert_int_equal(ts_engine_run(engine).draws, 3000);
    assert_int_equal(ts_engine_goal(engine, 0).state, TS_GOAL_OPEN);
    free(engine);
}

static void assert_same_figures(ts_engine *first, ts_engine *second) {
    while (!ts_engine_survey(first)) continue;
    while (!ts_engine_survey(second)) continue;
    assert_int_equal(ts_engine_run(first).draws, ts_engine_run(second).draws);
    assert_int_equal(ts_engine_run(first).tours, ts_engine_run(second).tours);
    for (size_t i = 0; i < ts_engine_run(first).goals; i++) {
        assert_near(ts_engine_goal(first, i).estimate, ts_engine_goal(second, i).estimate, 0);
        assert_near(ts_engine_goal(first, i).lower, ts_engine_goal(second, i).lower, 0);
        assert_near(ts_engine_goal(first, i).upper, ts_engine_goal(second, i).upper, 0);
    }
    assert_near(ts_engine_parameter(first, 0).ess_bulk, ts_engine_parameter(second, 0).ess_bulk, 0);
    free(first);
    free(second);
}

static void batches_change_no_digit(void **state) {
    (void)state;
    ts_certificate drift = certificate_of_drift(PUMP_DRIFT);
    trial plan = {&pump_model,
                  {.goals = STRINGS("interval(beta, 0.9) +- 0.2", "prob(beta<2) +- 0.03",
                                    "mean(theta[1]) +- 0.03sd", "ess(beta) > 3000"),
                   .params = STRINGS("beta", "theta[1]"),
                   .chains = 3,
                   .certificate = &drift},
                  7};
    for (size_t batch = 1; batch < 100; batch *= 7) {
        plan.batch = 0;
        outcome whole = trial_run(&plan);
        plan.batch = batch;
        assert_int_equal(whole.run.status, TS_MET);
        assert_same_figures(whole.engine, trial_run(&plan).engine);
    }
}

static void pushing_and_surveying_change_no_digit(void **state) {
    (void)state;
    ts_config config = {.names = {pump_model.columns, pump_model.count},
                        .goals = STRINGS("quantile(beta, 0.9) +- 0.03", "ess(beta) > 3000"),
                        .params = STRINGS("beta"),
                        .regenerations = true,
                        .seed = 3,
                        .warmup = 50};
    ts_engine *pushed = trial_engine(&config);
    rng random = rng_seeded(3, 0);
    double draw[MODEL_STATE];
    pump_init(draw);
    for (int i = 1; !ts_engine_push(pushed, draw, pump_step(draw, &random)); i++)
        if (i % 977 == 0) ts_engine_survey(pushed);
    assert_int_equal(ts_engine_run(pushed).status, TS_MET);
    assert_same_figures(pushed, trial_run(&(trial){&pump_model, config, 3}).engine);
}

static void an_infinite_chance_refutes_the_certificate(void **state) {
    (void)state;
    ts_certificate tail = certificate_of_tail(3, 1);
    ts_engine *engine = trial_engine(&(ts_config){.names = {walk_model.columns, 1},
                                                  .goals = STRINGS("prob(x<0) < 0.1"),
                                                  .regenerations = true,
                                                  .certificate = &tail,
                                                  .max_draws = 2000});
    for (int i = 0; !ts_engine_push(engine, &(double){i % 2}, i == 9 ? INFINITY : 1);) i++;
    assert_int_equal(ts_engine_run(engine).status, TS_LIMIT);
    assert_string_equal(ts_engine_run(engine).refutations[0].code, "certificate-refuted");
    free(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_look_counts_the_tours_that_have_started),
        cmocka_unit_test(a_tour_that_cannot_finish_is_charged_for_good),
        cmocka_unit_test(only_a_certificate_settles_a_goal_without_every_chain),
        cmocka_unit_test(a_chain_that_is_caught_holds_a_regenerative_goal_open),
        cmocka_unit_test(copies_of_a_chain_settle_nothing),
        cmocka_unit_test(a_goal_has_the_same_estimate_among_many),
        cmocka_unit_test(a_wide_run_reviews_its_warmup_in_slices),
        cmocka_unit_test(an_unseen_event_is_certified_but_not_estimated),
        cmocka_unit_test(a_broken_claim_withdraws_the_label),
        cmocka_unit_test(a_large_mean_with_a_small_spread_survives),
        cmocka_unit_test(a_halted_run_is_never_met),
        cmocka_unit_test(an_infinite_chance_refutes_the_certificate),
        cmocka_unit_test(batches_change_no_digit),
        cmocka_unit_test(pushing_and_surveying_change_no_digit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
