#include "pump.h"

#include <tourstop/regenerate.h>

enum { PUMPS = 10, THETA = 1, SUM = THETA + PUMPS };

static const double failures[PUMPS] = {5, 1, 5, 14, 3, 19, 1, 1, 4, 22};
static const double kilohours[PUMPS] = {94.32, 15.72, 62.88, 125.76, 5.24,
                                        31.44, 1.048, 1.048, 2.096,  10.48};
static const double alpha = 1.802;

void pump_init(double *state) {
    state[PUMP_BETA] = 1;
    for (int j = 0; j < PUMPS; j++) state[THETA + j] = 0.65;
    state[SUM] = 6.5;
}

double pump_step(double *state, rng *random) {
    double shape = 0.01 + PUMPS * alpha, rate = 1 + state[SUM];
    double beta = rng_gamma(random, shape, rate), sum = 0;
    for (int j = 0; j < PUMPS; j++) {
        state[THETA + j] = rng_gamma(random, alpha + failures[j], beta + kilohours[j]);
        sum += state[THETA + j];
    }
    state[PUMP_BETA] = beta;
    state[SUM] = sum;
    /* The small set holds the sums from 4.74 to 8.5. */
    return ts_gamma_gibbs_chance(beta, shape, rate, 1 + 4.74, 1 + 8.5);
}

static const char *const columns[] = {"beta",     "theta[1]", "theta[2]", "theta[3]",
                                      "theta[4]", "theta[5]", "theta[6]", "theta[7]",
                                      "theta[8]", "theta[9]", "theta[10]"};
const model pump_model = {"pump", columns, 1 + PUMPS, pump_init, pump_step};
