/* With each rule, 95% intervals at the stop hold the truth in at least 94% of runs. The draws take
   the monitor's own path: the rule learns from them, and the engine flips the coins. */
#include <stdio.h>
#include <stdlib.h>

#include <tourstop/regenerate.h>

#include "monitor/analysis/analysis.h"
#include "tests/support/check.h"
#include "tests/support/metropolis.h"

enum { MOST_CHAINS = 4, BLOCK = 256 };

/* Samples each chain as far as it is read. */
typedef struct live_source {
    ts_source base;
    const model *sampler;
    struct live_chain {
        rng random;
        double state[MODEL_STATE], *draws;
        size_t rows, capacity;
    } chains[MOST_CHAINS];
} live_source;

static int read_draws(ts_source *base, size_t index, uint64_t first, ts_span *span,
                      ts_error *error) {
    live_source *source = (live_source *)base;
    struct live_chain *chain = &source->chains[index];
    size_t width = base->names.count, end = chain->rows < first ? first + BLOCK : chain->rows;
    if (end > chain->capacity) {
        double *grown = realloc(chain->draws, 2 * end * width * sizeof *grown);
        if (!grown) return ts_fail_memory(error);
        chain->draws = grown;
        chain->capacity = 2 * end;
    }
    for (; chain->rows < end; chain->rows++) {
        source->sampler->step(chain->state, &chain->random);
        memcpy(chain->draws + chain->rows * width, chain->state, width * sizeof(double));
    }
    *span = (ts_span){TS_SPAN_DRAWS, end - first + 1, chain->draws + (first - 1) * width};
    return 0;
}

static ts_chain_progress progress(const ts_source *base, size_t index) {
    return (ts_chain_progress){NULL, "running", ((const live_source *)base)->chains[index].rows};
}

typedef struct study {
    const model *sampler;
    size_t chains;
    const char *guarantee;
    double truth;
    const char *options[4];
    void (*prepare)(struct study *plan, int run);
} study;

static json_t *run_once(const study *plan, int run) {
    static const ts_source_methods methods = {.read = read_draws, .progress = progress};
    const model *sampler = plan->sampler;
    live_source source = {
        {.methods = &methods, .chains = plan->chains, .names = {sampler->columns, sampler->count}},
        sampler};
    for (size_t c = 0; c < plan->chains; c++) {
        source.chains[c].random = rng_seeded((uint64_t)run, c);
        sampler->init(source.chains[c].state);
    }
    ts_strings options = {plan->options, 0};
    while (plan->options[options.count]) options.count++;
    ts_settings settings = {.seed = (uint64_t)run, .max_draws = 3000000};
    ts_error error;
    if (ts_settings_apply(&settings, options, &error)) fail_msg("%s", error.message);
    ts_analysis *analysis = ts_analysis_create(&settings, &source.base, (ts_tap){0});
    while (ts_analysis_step(analysis) != TS_STEP_DONE) continue;
    if (ts_analysis_error(analysis)) fail_msg("%s", ts_analysis_error(analysis)->message);
    assert_int_equal(ts_analysis_status(analysis), TS_MET);
    json_t *snapshot = ts_analysis_snapshot(analysis, sampler->name);
    ts_analysis_free(analysis);
    ts_settings_free(&settings);
    for (size_t c = 0; c < plan->chains; c++) free(source.chains[c].draws);
    return snapshot;
}

static void assert_coverage(study plan, int runs) {
    double held = 0, draws = 0;
    for (int run = 1; run <= runs; run++) {
        if (plan.prepare) plan.prepare(&plan, run);
        json_t *snapshot = run_once(&plan, run);
        const char *guarantee;
        double lower, upper, used;
        assert_int_equal(json_unpack(snapshot, "{s:F,s:[{s:s,s:F,s:F}]}", "draws", &used, "goals",
                                     "guarantee", &guarantee, "lower", &lower, "upper", &upper),
                         0);
        assert_string_equal(guarantee, plan.guarantee);
        held += lower <= plan.truth && plan.truth <= upper;
        draws += used;
        json_decref(snapshot);
    }
    printf("%s, %s: held in %.1f%% of %d runs, with %.0f draws on average\n", plan.sampler->name,
           plan.guarantee, 100 * held / runs, runs, draws / runs);
    assert_at_least(held / runs, strcmp(plan.guarantee, "certified") ? 0.94 : 0.95);
}

static void test_atom(void **state) {
    (void)state;
    assert_coverage(
        (study){&poisson_walk, 2, "regenerative", 3, {"--regen=atom", "--until=mean(k)+-0.12"}},
        3000);
}

static void test_independence(void **state) {
    (void)state;
    assert_coverage((study){&laplace_independence,
                            4,
                            "regenerative",
                            0,
                            {"--regen=independence:learn=200", "--until=mean(x)+-0.04"}},
                    3000);
    assert_coverage((study){&dice_independence,
                            1,
                            "regenerative",
                            3,
                            {"--regen=independence:learn=200", "--until=mean(k)+-0.05"}},
                    3000);
}

static void test_random_walk(void **state) {
    (void)state;
    assert_coverage((study){&normal_walk,
                            1,
                            "regenerative",
                            3,
                            {"--regen=random-walk:learn=1500," NORMAL_WALK_COVARIANCE,
                             "--until=mean(a)+-0.06", "--params=a"}},
                    2000);
}

static void test_logistic_regression_by_random_walk(void **state) {
    (void)state;
    assert_coverage((study){&logistic_walk,
                            1,
                            "regenerative",
                            logistic_mean(),
                            {"--regen=random-walk:" LOGISTIC_SCALE, "--until=mean(b[2])+-0.01",
                             "--params=b[2]"}},
                    1000);
}

static void test_an_independence_sampler_is_certified(void **state) {
    (void)state;
    assert_coverage(
        (study){&laplace_independence,
                2,
                "certified",
                erfc(-1 / sqrt(2)) / 2,
                {"--regen=independence:log_bound=" LAPLACE_BOUND, "--until=prob(x<=1)+-0.03"}},
        1000);
}

static ts_independence *fitted;

static void fit_to_a_pilot(study *plan, int run) {
    (void)plan;
    enum { EARLY = 1000 };
    double *draws = sample_model(&logistic_walk, EARLY, 1000000 + (uint64_t)run);
    for (size_t i = 0; i < EARLY; i++)
        memmove(draws + i * LOGISTIC_TERMS, draws + i * logistic_walk.count,
                LOGISTIC_TERMS * sizeof *draws);
    const char *problem;
    ts_independence_free(fitted);
    fitted = ts_independence_fit(
        &(ts_independence_options){LOGISTIC_TERMS, draws, EARLY, logistic_log_density}, &problem);
    assert_non_null(fitted);
    free(draws);
}

static double mixed_step(double *state, rng *random) {
    logistic_walk.step(state, random);
    return state[LOGISTIC_TERMS + 1] =
               ts_independence_step(fitted, state, &state[LOGISTIC_TERMS], rng_bits(random));
}

static void test_logistic_regression_with_the_independence_step(void **state) {
    (void)state;
    static const char *const columns[] = {"b[1]", "b[2]", "b[3]",   "b[4]",
                                          "b[5]", "lp__", "regen__"};
    model mixed = {"logistic with the step", columns, 7, logistic_walk.init, mixed_step};
    assert_coverage((study){&mixed,
                            1,
                            "regenerative",
                            logistic_mean(),
                            {"--until=mean(b[2])+-0.015", "--params=b[2]"},
                            fit_to_a_pilot},
                    2000);
    ts_independence_free(fitted);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_atom),
        cmocka_unit_test(test_independence),
        cmocka_unit_test(test_random_walk),
        cmocka_unit_test(test_logistic_regression_by_random_walk),
        cmocka_unit_test(test_logistic_regression_with_the_independence_step),
        cmocka_unit_test(test_an_independence_sampler_is_certified),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
