/* What the embedded engine costs a draw, under each guarantee, beside the HMO sampler's own step.
   Prints one JSON object. */
#include <stdio.h>
#include <stdlib.h>

#include "examples/models/hmo.h"
#include "tests/support/clock.h"
#include "tests/support/trial.h"

enum { DRAWS = 2000000, COLUMNS = 4, REPEATS = 3 };

static double draws[DRAWS][COLUMNS + 1];

static void sample(const ts_config *unused) {
    (void)unused;
    rng random = rng_seeded(1, 1);
    double state[MODEL_STATE];
    hmo_init(state);
    for (size_t i = 0; i < DRAWS; i++) {
        draws[i][COLUMNS] = hmo_step(state, &random);
        for (size_t j = 0; j < COLUMNS; j++) draws[i][j] = state[j];
    }
}

static void push(const ts_config *config) {
    ts_engine *engine = trial_engine(config);
    for (size_t i = 0; i < DRAWS; i++)
        if (ts_engine_push(engine, draws[i], draws[i][COLUMNS])) abort();
    free(engine);
}

static double cost(void (*work)(const ts_config *), const ts_config *config) {
    double least = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        double start = cpu_nanoseconds();
        work(config);
        least = fmin(least, (cpu_nanoseconds() - start) / DRAWS);
    }
    return least;
}

int main(void) {
    ts_certificate certificate = certificate_of_drift(HMO_DRIFT);
    ts_config config = {.names = {hmo_model.columns, COLUMNS}};
    printf("{\"sampler\": %.2f", cost(sample, NULL));
    printf(", \"diagnostics of 4 columns alone\": %.2f", cost(push, &config));
    config.goals = STRINGS("prob(beta1 <= 0.51) +- 1e-9", "prob(beta1 >= 7.52) +- 1e-9");
    printf(", \"two asymptotic probabilities\": %.2f", cost(push, &config));
    config.regenerations = true;
    printf(", \"two regenerative probabilities\": %.2f", cost(push, &config));
    config.certificate = &certificate;
    printf(", \"two certified probabilities\": %.2f", cost(push, &config));
    config.params = STRINGS("beta1");
    printf(", \"the same, tracking only their column\": %.2f", cost(push, &config));
    config.goals = STRINGS("interval(beta1, 0.95) +- 1e-9");
    printf(", \"a certified credible interval, likewise\": %.2f}\n", cost(push, &config));
    return 0;
}
