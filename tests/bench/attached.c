/* What attaching costs the pump sampler in its own thread. Run it under `tourstop run`. */
#include <stdio.h>

#include <tourstop/client.h>

#include "examples/models/pump.h"
#include "tests/support/clock.h"

enum { STEPS = 100000, TURNS = 30 };

/* A chain that is NULL takes no draws. */
static double nanoseconds_a_step(ts_chain *chain, double *state, rng *random) {
    double start = cpu_nanoseconds();
    for (int i = 0; i < STEPS; i++) ts_push(chain, state, pump_step(state, random));
    return (cpu_nanoseconds() - start) / STEPS;
}

int main(void) {
    ts_chain *chain =
        ts_attach(&(ts_attach_options){.names = pump_model.columns, .count = pump_model.count});
    if (ts_wait(chain, 60) != TS_CLIENT_WATCHED) return 1;
    rng random = rng_seeded(1, 1);
    double state[MODEL_STATE], alone = 0, attached = 0;
    pump_init(state);
    for (int turn = 0; turn < TURNS; turn++) {
        alone += nanoseconds_a_step(NULL, state, &random) / TURNS;
        attached += nanoseconds_a_step(chain, state, &random) / TURNS;
    }
    ts_detach(chain);
    printf("a pump step: %.0f ns alone, and %.1f%% more attached\n", alone,
           100 * (attached / alone - 1));
    return 0;
}
