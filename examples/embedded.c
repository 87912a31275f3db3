/* The engine inside a sampler: no daemon, no socket, no thread. It shows, at 99% confidence, that
   0.51 to 7.52 holds the HMO model's 95% credible interval for beta1. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <tourstop/engine.h>

#include "models/hmo.h"

static ts_status sample(ts_engine *engine) {
    rng random = rng_seeded(1, 1);
    double state[MODEL_STATE], regen;
    hmo_init(state);
    do regen = hmo_step(state, &random);
    while (!ts_engine_push(engine, state, regen));

    ts_run_figures run = ts_engine_run(engine);
    printf("%s after %" PRIu64 " draws\n", ts_status_name(run.status), run.draws);
    for (size_t i = 0; i < run.goals; i++) {
        ts_goal_figures goal = ts_engine_goal(engine, i);
        const char *guarantee = ts_guarantee_name(goal.guarantee);
        printf("%s: %.4f to %.4f, %s\n", goal.goal, goal.lower, goal.upper,
               guarantee ? guarantee : "no guarantee");
    }
    return run.status;
}

static int fail(const char *message) {
    fprintf(stderr, "embedded: %s\n", message);
    return 1;
}

int main(void) {
    static const char *const goals[] = {"prob(beta1 <= 0.51) < 0.025",
                                        "prob(beta1 >= 7.52) < 0.025"};
    ts_error error;
    ts_drift drift;
    ts_certificate certificate = {0};
    if (ts_drift_parse(HMO_DRIFT, &drift, &error) ||
        ts_certificate_add_drift(&certificate, &drift, &error))
        return fail(error.message);

    ts_config config = {.names = {hmo_model.columns, hmo_model.count},
                        .goals = {goals, 2},
                        .confidence = 0.99,
                        .regenerations = true,
                        .certificate = &certificate,
                        .max_draws = 1000000};
    size_t size = ts_engine_size(&config, &error);
    if (!size) return fail(error.message);
    void *memory = calloc(1, size);
    if (!memory) return fail("out of memory");
    ts_engine *engine = ts_engine_init(memory, &config, &error);
    int status = !engine ? fail(error.message) : sample(engine) == TS_MET ? 0 : 3;
    free(memory);
    return status;
}
