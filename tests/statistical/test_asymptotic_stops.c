/* Counts how often stops on asymptotic goals go wrong, and how many draws they take. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/check.h"
#include "tests/support/trial.h"

enum { RUNS = 2000, MOST_CHAINS = 4, ROWS = 1024 };

/* x becomes rho * x + noise, and is seen with a trend added. With rho = 1 it is a random walk. */
typedef struct process {
    size_t chains;
    double rho, start; /* a start of 0 is drawn from N(0, 1) */
    double (*trend)(double draw);
} process;

typedef struct walker {
    rng random;
    double x;
    uint64_t done;
} walker;

static walker walker_new(const process *kind, uint64_t seed, size_t chain) {
    walker fresh = {rng_seeded(seed, chain), kind->start};
    if (kind->start == 0) fresh.x = rng_normal(&fresh.random);
    return fresh;
}

static void walk(walker *chain, const process *kind, double *draws, size_t count) {
    double noise = kind->rho < 1 ? sqrt(1 - kind->rho * kind->rho) : 1;
    for (size_t i = 0; i < count; i++) {
        draws[i] = chain->x + (kind->trend ? kind->trend((double)(chain->done + i)) : 0);
        chain->x = kind->rho * chain->x + noise * rng_normal(&chain->random);
    }
    chain->done += count;
}

typedef struct stop {
    bool settled;
    ts_goal_figures goal;
    double draws; /* over all chains, with their warm-up */
} stop;

static stop run(const process *kind, ts_config config, uint64_t seed) {
    config.names = STRINGS("x");
    config.chains = kind->chains;
    ts_engine *engine = trial_engine(&config);
    walker chains[MOST_CHAINS];
    for (size_t chain = 0; chain < MOST_CHAINS; chain++)
        chains[chain] = walker_new(kind, seed, chain);
    double draws[ROWS];
    for (ts_request next; (next = ts_engine_next(engine)).want != TS_WANT_NOTHING;) {
        if (next.want == TS_WANT_TIME) {
            ts_engine_work(engine);
            continue;
        }
        walker *chain = &chains[next.chain];
        if (next.first <= chain->done) *chain = walker_new(kind, seed, next.chain);
        while (chain->done + 1 < next.first) walk(chain, kind, draws, 1);
        size_t rows = next.count < ROWS ? next.count : ROWS;
        walk(chain, kind, draws, rows);
        ts_engine_feed(engine, &(ts_block){draws, rows, 1});
    }
    ts_run_figures figures = ts_engine_run(engine);
    stop result = {figures.status == TS_MET || figures.status == TS_REFUTED,
                   ts_engine_goal(engine, 0),
                   (double)(figures.draws + figures.warmup * kind->chains)};
    free(engine);
    return result;
}

typedef struct tally {
    double covered, settled, draws; /* means over the runs */
} tally;

static tally count(process kind, const char *goal, ts_config config, double truth, int runs) {
    static uint64_t seed = 0;
    config.goals = STRINGS(goal);
    tally sum = {0};
    for (int i = 0; i < runs; i++) {
        stop result = run(&kind, config, ++seed);
        sum.covered += result.goal.lower <= truth && truth <= result.goal.upper;
        sum.settled += result.settled;
        sum.draws += result.draws;
    }
    return (tally){sum.covered / runs, sum.settled / runs, sum.draws / runs};
}

static void check_mean(process kind, double coverage, double excess) {
    ts_config config = {.warmup_rule = TS_WARMUP_AUTO};
    tally seen = count(kind, "mean(x) +- 0.05sd", config, 0, RUNS);
    double needed = pow(1.959964 / 0.05, 2) * (1 + kind.rho) / (1 - kind.rho);
    printf("%zu chains from %2g, rho %-5g: covered %.4f, at %.3f times the draws\n", kind.chains,
           kind.start, kind.rho, seen.covered, seen.draws / needed);
    assert_near(seen.settled, 1, 0);
    assert_at_least(seen.covered, coverage);
    assert_at_most(seen.draws / needed, excess);
}

static const process AUTOREGRESSIONS[] = {{1, 0},   {4, 0},    {4, 0.5},  {1, 0.9},
                                          {4, 0.9}, {1, 0.98}, {4, 0.995}};
enum { AUTOREGRESSION_COUNT = sizeof AUTOREGRESSIONS / sizeof *AUTOREGRESSIONS };

static void a_stop_on_width_keeps_its_coverage(void **state) {
    (void)state;
    for (size_t i = 0; i < AUTOREGRESSION_COUNT; i++) check_mean(AUTOREGRESSIONS[i], 0.94, 1.15);
}

static void a_far_start_is_dropped(void **state) {
    (void)state;
    for (size_t i = 0; i < AUTOREGRESSION_COUNT; i++)
        check_mean((process){AUTOREGRESSIONS[i].chains, AUTOREGRESSIONS[i].rho, 50}, 0.93, 1.5);
}

static void quantiles_and_probabilities_keep_their_coverage(void **state) {
    (void)state;
    static const struct {
        const char *goal;
        double truth;
    } cases[] = {{"quantile(x, 0.975) +- 0.1", 1.959964}, {"prob(x <= -1.959964) +- 0.006", 0.025}};
    for (size_t i = 0; i < 4; i++) {
        process kind = {i % 2 ? 1 : 4, i % 2 ? 0.8 : 0};
        tally seen = count(kind, cases[i / 2].goal, (ts_config){0}, cases[i / 2].truth, 1000);
        printf("%s, rho %g: covered %.3f\n", cases[i / 2].goal, kind.rho, seen.covered);
        assert_near(seen.settled, 1, 0);
        assert_at_least(seen.covered, 0.935);
    }
}

static void a_truth_on_the_threshold_is_seldom_settled(void **state) {
    (void)state;
    static const char *const goals[] = {"mean(x) > 0", "prob(x <= 0) < 0.5",
                                        "quantile(x, 0.5) > 0"};
    for (size_t i = 0; i < 3; i++) {
        process kind = {i == 1 ? 4 : 1, i == 0 ? 0 : 0.8};
        tally seen = count(kind, goals[i], (ts_config){.max_draws = 100000 / kind.chains}, 0,
                           i ? 200 : 1000);
        printf("%s: settled in %.3f\n", goals[i], seen.settled);
        assert_at_most(seen.settled, 0.05);
    }
}

static double linear_drift(double draw) {
    return draw / 100;
}

static double slowing_drift(double draw) {
    return sqrt(draw) / 5;
}

static void wandering_chains_are_seldom_called_met(void **state) {
    (void)state;
    static const char *const goals[] = {"ess >= 400", "rhat < 1.01"};
    static const char *const names[] = {"random walk", "linear drift", "slowing drift"};
    const process kinds[] = {{4, 1}, {4, 0.5, 0, linear_drift}, {4, 0.5, 0, slowing_drift}};
    for (size_t i = 0; i < 6; i++) {
        ts_config config = {.warmup_rule = TS_WARMUP_AUTO, .max_draws = 12000};
        tally seen = count(kinds[i / 2], goals[i % 2], config, 0, 200);
        printf("%s, %s: met in %.3f\n", names[i / 2], goals[i % 2], seen.settled);
        assert_at_most(seen.settled, 0.01);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stop_on_width_keeps_its_coverage),
        cmocka_unit_test(a_far_start_is_dropped),
        cmocka_unit_test(quantiles_and_probabilities_keep_their_coverage),
        cmocka_unit_test(a_truth_on_the_threshold_is_seldom_settled),
        cmocka_unit_test(wandering_chains_are_seldom_called_met),
    };
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
