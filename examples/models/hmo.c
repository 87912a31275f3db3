#include "hmo.h"

#include <tourstop/regenerate.h>

enum { TERMS = 3, SQUARED_ERROR = HMO_LAMBDA + 1 };

/* Sufficient statistics of the data in J. Hodges, "Some algebra and geometry for hierarchical
   models, applied to diagnostics", JRSS B 60 (1998), by way of the R package gamlss.data. The
   columns of X are 1, the cost of an admission (centred, in thousands) and New England. */
static const double plans = 341, yy = 9681849.4409;
static const double xx[TERMS][TERMS] = {
    {341, 0, 17}, {0, 252.5660120175953, 7.6247038123167155}, {17, 7.6247038123167155, 17}};
static const double xy[TERMS] = {56818.91, 1237.739026392962, 3392.21};

static const double prior_precision = 0.01, prior_shape = 3.122e-6, prior_rate = 0.00177;
/* The small set, in terms of |y - X beta|^2, from its least possible value. */
static const double least_error = 191240.24, most_error = 205840;

static double squared_error(const double *beta) {
    double sum = yy;
    for (int i = 0; i < TERMS; i++) {
        sum -= 2 * beta[i] * xy[i];
        for (int j = 0; j < TERMS; j++) sum += beta[i] * xx[i][j] * beta[j];
    }
    return sum;
}

/* With L L' = lambda X'X + prior, beta = L'^-1 (L^-1 lambda X'y + noise). */
static void draw_coefficients(double *beta, double lambda, rng *random) {
    double lower[TERMS][TERMS], solved[TERMS];
    for (int i = 0; i < TERMS; i++) {
        solved[i] = lambda * xy[i];
        for (int j = 0; j <= i; j++) {
            double rest = lambda * xx[i][j] + (i == j ? prior_precision : 0);
            for (int k = 0; k < j; k++) rest -= lower[i][k] * lower[j][k];
            lower[i][j] = i == j ? sqrt(rest) : rest / lower[j][j];
            if (j < i) solved[i] -= lower[i][j] * solved[j];
        }
        solved[i] /= lower[i][i];
    }
    for (int i = TERMS - 1; i >= 0; i--) {
        double rest = solved[i] + rng_normal(random);
        for (int k = i + 1; k < TERMS; k++) rest -= lower[k][i] * beta[k];
        beta[i] = rest / lower[i][i];
    }
}

void hmo_init(double *state) {
    state[HMO_BETA0] = 165;
    state[HMO_BETA1] = 4;
    state[HMO_BETA2] = 30;
    state[SQUARED_ERROR] = squared_error(state);
    state[HMO_LAMBDA] = plans / state[SQUARED_ERROR];
}

double hmo_step(double *state, rng *random) {
    double shape = prior_shape + plans / 2, rate = prior_rate + state[SQUARED_ERROR] / 2;
    double lambda = rng_gamma(random, shape, rate);
    draw_coefficients(state, lambda, random);
    state[HMO_LAMBDA] = lambda;
    state[SQUARED_ERROR] = squared_error(state);
    return ts_gamma_gibbs_chance(lambda, shape, rate, prior_rate + least_error / 2,
                                 prior_rate + most_error / 2);
}

static const char *const columns[] = {"beta0", "beta1", "beta2", "lambda"};
const model hmo_model = {"hmo", columns, TERMS + 1, hmo_init, hmo_step};
