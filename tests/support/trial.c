#include "tests/support/trial.h"

#include <stdlib.h>

#include "tests/support/check.h"

enum { AHEAD = 256 };

typedef struct stream {
    rng random;
    double state[MODEL_STATE];
    uint64_t first, count; /* of the draws in `rows` */
    double rows[AHEAD][MODEL_STATE + 1];
} stream;

static ts_block draws_from(stream *chain, const model *kind, uint64_t first) {
    while (first >= chain->first + chain->count) {
        chain->first += chain->count;
        chain->count = AHEAD;
        for (size_t i = 0; i < AHEAD; i++) {
            chain->rows[i][MODEL_STATE] = kind->step(chain->state, &chain->random);
            memcpy(chain->rows[i], chain->state, sizeof chain->state);
        }
    }
    const double *row = chain->rows[first - chain->first];
    return (ts_block){row, chain->first + AHEAD - first, MODEL_STATE + 1, row + MODEL_STATE,
                      MODEL_STATE + 1};
}

static bool misses(const ts_engine *engine, const double *truths) {
    for (size_t i = 0; truths && i < ts_engine_run(engine).goals; i++) {
        ts_goal_figures goal = ts_engine_goal(engine, i);
        if (goal.lower > truths[i] || goal.upper < truths[i]) return true;
    }
    return false;
}

ts_engine *trial_engine(const ts_config *config) {
    ts_error error;
    size_t size = ts_engine_size(config, &error);
    if (size == 0) fail_msg("%s", error.message);
    ts_engine *engine = ts_engine_init(calloc(1, size + 1), config, &error);
    assert_non_null(engine);
    return engine;
}

outcome trial_run(const trial *plan) {
    ts_config config = plan->config;
    config.names = (ts_strings){plan->model->columns, plan->model->count};
    config.regenerations = !plan->without_tours;
    config.seed = plan->seed;
    config.chains += config.chains == 0;
    outcome result = {.engine = trial_engine(&config)};
    if (plan->prepare) plan->prepare(result.engine);
    stream *chains = calloc(config.chains, sizeof *chains);
    if (!chains) abort();
    for (size_t chain = 0; chain < config.chains; chain++) {
        chains[chain].random = rng_seeded(plan->seed, chain);
        chains[chain].first = 1;
        plan->model->init(chains[chain].state);
    }
    for (ts_request next; (next = ts_engine_next(result.engine)).want != TS_WANT_NOTHING;) {
        if (next.want == TS_WANT_TIME) {
            ts_engine_work(result.engine);
            result.ever_missed |= misses(result.engine, plan->truths);
            if (plan->is_done && plan->is_done(result.engine)) break;
            continue;
        }
        ts_block block = draws_from(&chains[next.chain], plan->model, next.first);
        if (plan->batch && block.rows > plan->batch) block.rows = plan->batch;
        ts_engine_feed(result.engine, &block);
    }
    free(chains);
    result.missed_at_end = misses(result.engine, plan->truths);
    result.run = ts_engine_run(result.engine);
    return result;
}

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double trial_median_draws(trial plan, size_t seeds) {
    double draws[101];
    assert_in_range(seeds, 1, 101);
    for (plan.seed = 1; plan.seed <= seeds; plan.seed++) {
        outcome result = trial_run(&plan);
        assert_int_equal(result.run.status, TS_MET);
        draws[plan.seed - 1] = (double)result.run.draws;
        free(result.engine);
    }
    qsort(draws, seeds, sizeof *draws, by_size);
    return draws[seeds / 2];
}

bool trial_is_refuted(const ts_run_figures *run, const char *code) {
    for (size_t i = 0; i < run->refutation_count; i++)
        if (!strcmp(run->refutations[i].code, code)) return true;
    return false;
}

ts_certificate certificate_of_drift(const char *text) {
    ts_certificate certificate = {0};
    ts_drift drift;
    ts_error error;
    assert_int_equal(ts_drift_parse(text, &drift, &error), 0);
    assert_int_equal(ts_certificate_add_drift(&certificate, &drift, &error), 0);
    return certificate;
}

ts_certificate certificate_of_tail(double A, double a) {
    ts_certificate certificate = {0};
    ts_error error;
    assert_int_equal(ts_certificate_add_tail(&certificate, A, a, &error), 0);
    return certificate;
}

ts_certificate certificate_of_matrix(const double *matrix, size_t states, size_t atom) {
    ts_certificate certificate = {0};
    ts_error error;
    double *work = calloc(states * (states + 3), sizeof *work);
    int result = ts_certificate_add_finite_chain(&certificate, matrix, states, atom, work, &error);
    free(work);
    assert_int_equal(result, 0);
    return certificate;
}

static const double walk_up = 0.2, walk_down = 0.3;

static void walk_init(double *state) {
    state[0] = WALK_STATES - 1;
}

static double walk_step(double *state, rng *random) {
    double u = rng_uniform(random);
    state[0] += (u < walk_up && state[0] < WALK_STATES - 1) - (u > 1 - walk_down && state[0] > 0);
    return state[0] == 0;
}

const model walk_model = {"walk", (const char *const[]){"x"}, 1, walk_init, walk_step};

void walk_matrix(double matrix[WALK_STATES * WALK_STATES]) {
    for (int i = 0; i < WALK_STATES; i++) {
        double *row = matrix + i * WALK_STATES;
        memset(row, 0, WALK_STATES * sizeof *row);
        row[i] = 1 - walk_up - walk_down;
        row[i + (i < WALK_STATES - 1)] += walk_up;
        row[i - (i > 0)] += walk_down;
    }
}

double walk_stationary(int state) {
    double ratio = walk_up / walk_down;
    return pow(ratio, state) * (1 - ratio) / (1 - pow(ratio, WALK_STATES));
}
