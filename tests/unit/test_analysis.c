#include <stdlib.h>

#include "monitor/analysis/analysis.h"
#include "tests/support/check.h"
#include "tests/support/trial.h"

enum { CHAINS = 3, DRAWS = 30000, COLUMNS = 2 };

/* Chains whose draws arrive when the test says so. */
typedef struct staged {
    ts_source source;
    uint64_t marked, arrived[CHAINS], released[CHAINS];
    const char *state[CHAINS];
    double rows[CHAINS][DRAWS][COLUMNS];
    ts_settings settings;
    ts_analysis *analysis;
    uint64_t tapped[CHAINS];
} staged;

static int read_staged(ts_source *source, size_t chain, uint64_t first, ts_span *span,
                       ts_error *error) {
    (void)error;
    const staged *run = (staged *)source;
    uint64_t last = run->arrived[chain];
    assert_true(first >= run->released[chain]);
    if (first <= run->marked && run->marked < last) last = run->marked;
    *span = (ts_span){strcmp(run->state[chain], "ended") ? TS_SPAN_WAIT : TS_SPAN_END, last};
    if (first <= last)
        *span = (ts_span){TS_SPAN_DRAWS, last - first + 1, run->rows[chain][first - 1],
                          first <= run->marked};
    return 0;
}

static void release_staged(ts_source *source, size_t chain, uint64_t first) {
    ((staged *)source)->released[chain] = first;
}

static ts_chain_progress staged_progress(const ts_source *source, size_t chain) {
    const staged *run = (const staged *)source;
    return (ts_chain_progress){NULL, run->state[chain], run->arrived[chain]};
}

static void tap(void *context, const ts_source *source, size_t chain, uint64_t first,
                const ts_block *block) {
    staged *run = context;
    assert_true(source->generation || first > run->tapped[chain]);
    assert_ptr_equal(block->values, run->rows[chain][first - 1]);
    run->tapped[chain] = first + block->rows - 1;
}

/* x is AR(1) from a start far away; with `regenerations`, it is redrawn now and then instead. */
static staged *stage(ts_strings options, bool regenerations) {
    static const ts_source_methods methods = {read_staged, release_staged, staged_progress};
    static const char *const names[COLUMNS] = {"x", "regen__"};
    staged *run = calloc(1, sizeof *run);
    if (!run) abort();
    run->source = (ts_source){&methods, .chains = CHAINS, .names = {names, COLUMNS}};
    for (size_t chain = 0; chain < CHAINS; chain++) {
        rng random = rng_seeded(1, chain);
        double x = 300;
        run->state[chain] = "running";
        for (size_t i = 0; i < DRAWS; i++) {
            bool redraws = rng_uniform(&random) < 0.3;
            x = (regenerations ? !redraws : 0.8) * x +
                (redraws || !regenerations) * rng_normal(&random);
            run->rows[chain][i][0] = x;
            run->rows[chain][i][1] = regenerations ? (double)redraws : NAN;
        }
    }
    ts_error error;
    if (ts_settings_apply(&run->settings, options, &error)) fail_msg("%s", error.message);
    run->analysis = ts_analysis_create(&run->settings, &run->source, (ts_tap){tap, run});
    return run;
}

static ts_step settle(staged *run) {
    ts_step step;
    while ((step = ts_analysis_step(run->analysis)) == TS_STEP_AGAIN) continue;
    return step;
}

static ts_step deliver(staged *run, uint64_t first, uint64_t second, uint64_t third) {
    memcpy(run->arrived, (uint64_t[]){first, second, third}, sizeof run->arrived);
    return settle(run);
}

/* The final snapshot, without what depends on how far the chains had got. */
static json_t *conclude(staged *run, const char *status) {
    assert_int_equal(settle(run), TS_STEP_DONE);
    json_t *snapshot = ts_analysis_snapshot(run->analysis, "test");
    assert_string_equal(json_string_value(json_object_get(snapshot, "status")), status);
    json_object_del(snapshot, "received");
    json_object_del(snapshot, "chain_states");
    ts_analysis_free(run->analysis);
    ts_settings_free(&run->settings);
    free(run);
    return snapshot;
}

static json_int_t take_count(json_t *snapshot, const char *key) {
    json_int_t count = json_integer_value(json_object_get(snapshot, key));
    json_decref(snapshot);
    return count;
}

static void arrival_order_changes_nothing(ts_strings options, bool regenerations) {
    staged *at_once = stage(options, regenerations);
    deliver(at_once, DRAWS, DRAWS, DRAWS);
    json_t *expected = conclude(at_once, "met");
    for (uint64_t seed = 0; seed < 3; seed++) {
        staged *run = stage(options, regenerations);
        rng random = rng_seeded(seed, 9);
        do {
            uint64_t *arrived = &run->arrived[rng_bits(&random) % CHAINS];
            *arrived += rng_bits(&random) % (3 << (4 * seed));
            if (*arrived > DRAWS) *arrived = DRAWS;
            if (rng_bits(&random) % 200 == 0) ts_analysis_survey(run->analysis);
        } while (settle(run) != TS_STEP_DONE);
        json_t *snapshot = conclude(run, "met");
        assert_true(json_equal(snapshot, expected));
        json_decref(snapshot);
    }
    json_decref(expected);
}

static void the_result_depends_on_the_draws_alone(void **state) {
    (void)state;
    arrival_order_changes_nothing(STRINGS("--until=mean(x)+-0.035sd", "--until=ess>1000"), false);
    arrival_order_changes_nothing(STRINGS("--until=quantile(x,0.3)+-0.08", "--warmup=10%"), false);
    arrival_order_changes_nothing(
        STRINGS("--until=interval(x,0.8)+-0.15", "--until=mean(x)+-0.05", "--minorization=0.3"),
        true);
}

static void marked_draws_never_count(void **state) {
    (void)state;
    static const struct {
        const char *option;
        json_int_t dropped;
    } cases[] = {{"--seed=0", 200}, {"--warmup=50", 200}, {"--warmup=300", 300}};
    for (size_t i = 0; i < 3; i++) {
        staged *run = stage(STRINGS(cases[i].option, "--max-draws=1000"), false);
        run->marked = 200;
        assert_int_equal(deliver(run, 1100, 150, 0), TS_STEP_WAIT);
        deliver(run, 2000, 2000, 2000);
        json_t *snapshot = conclude(run, "limit");
        assert_int_equal(take_count(json_incref(snapshot), "warmup"), cases[i].dropped);
        assert_int_equal(take_count(snapshot, "draws"), CHAINS * (1200 - cases[i].dropped));
    }
}

static void the_fastest_chain_reaches_the_limit(void **state) {
    (void)state;
    staged *run = stage(STRINGS("--max-draws=5000", "--warmup=0"), false);
    assert_int_equal(deliver(run, 10, 4999, 300), TS_STEP_WAIT);
    deliver(run, 10, 5100, 300);
    assert_int_equal(take_count(conclude(run, "limit"), "draws"), 10 + 5000 + 300);
}

/* The two fast chains would meet the goal if the slow one, which our stop ends, had ended itself.
 */
static void a_chain_that_we_stopped_has_not_ended(void **state) {
    (void)state;
    for (int halted = 0; halted < 2; halted++) {
        staged *run = stage(STRINGS("--until=mean(x)+-0.1"), true);
        assert_int_equal(deliver(run, DRAWS, 20, DRAWS), TS_STEP_WAIT);
        if (halted) ts_analysis_halt(run->analysis, TS_STOPPED);
        run->arrived[1] = 25;
        run->state[1] = "ended";
        json_decref(conclude(run, halted ? "stopped" : "met"));
    }
}

static void a_new_generation_starts_afresh(void **state) {
    (void)state;
    staged *run = stage(STRINGS("--max-draws=2000", "--warmup=0"), false);
    run->source.chains = 2;
    deliver(run, 1000, 1000, 0);
    run->source.chains = 3;
    run->source.generation++;
    memset(run->released, 0, sizeof run->released);
    deliver(run, 2000, 2000, 2000);
    assert_int_equal(take_count(conclude(run, "limit"), "draws"), 6000);
}

static void a_bad_chance_is_named_with_its_place(void **state) {
    (void)state;
    staged *run = stage(STRINGS("--until=mean(x)+-0.001"), true);
    run->rows[1][776][1] = 1.5;
    deliver(run, DRAWS, DRAWS, DRAWS);
    assert_contains(ts_analysis_error(run->analysis)->message, "draw 777 of chain 2");
    assert_int_equal(ts_analysis_exit_status(run->analysis), 1);
    json_decref(conclude(run, "failed"));
}

static void a_clients_goals_and_certificate_replace_the_defaults(void **state) {
    (void)state;
    ts_settings settings = {0};
    ts_error error;
    assert_int_equal(
        ts_settings_apply(&settings, STRINGS("--until", "ess>1", "--tail=9,1", "--seed=4"), &error),
        0);
    assert_int_equal(
        ts_settings_apply(&settings, STRINGS("--until=rhat<2", "--minorization=0.5"), &error), 0);
    assert_int_equal(settings.goals.count, 1);
    assert_int_equal(settings.certificate.decay_count, 0);
    assert_int_equal(settings.spelled.count, 3);
    assert_string_equal(settings.spelled.items[0], "--seed=4");
    assert_int_equal(ts_settings_apply(&settings, STRINGS("--matrix=P.csv"), &error), TS_BAD_USAGE);
    assert_contains(error.message, "unknown option");
    ts_settings_free(&settings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_result_depends_on_the_draws_alone),
        cmocka_unit_test(marked_draws_never_count),
        cmocka_unit_test(the_fastest_chain_reaches_the_limit),
        cmocka_unit_test(a_chain_that_we_stopped_has_not_ended),
        cmocka_unit_test(a_new_generation_starts_afresh),
        cmocka_unit_test(a_bad_chance_is_named_with_its_place),
        cmocka_unit_test(a_clients_goals_and_certificate_replace_the_defaults)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
