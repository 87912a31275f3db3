#include "tests/support/metropolis.h"

#include <stdlib.h>
#include <string.h>

static bool accepts(double from, double to, rng *random) {
    return to >= from || rng_uniform(random) < exp(to - from);
}

static void start_at_zero(double *state) {
    state[0] = 0;
}

static double poisson_step(double *state, rng *random) {
    bool up = rng_uniform(random) < 0.5;
    if (rng_uniform(random) < (up ? 3 / (state[0] + 1) : state[0] / 3)) state[0] += up ? 1 : -1;
    return 0;
}

const model poisson_walk = {"poisson", (const char *const[]){"k"}, 1, start_at_zero, poisson_step};

static void start_outside(double *state) {
    memcpy(state, (double[]){0, -INFINITY, 0}, 3 * sizeof *state);
}

static double offer(double *state, double value, double log_weight, rng *random) {
    state[2] = accepts(state[1], log_weight, random);
    if (state[2] == 1) memcpy(state, (double[]){value, log_weight}, 2 * sizeof *state);
    return 0;
}

static double laplace_step(double *state, rng *random) {
    double size = -log(rng_uniform(random)), x = rng_bits(random) & 1 ? size : -size;
    return offer(state, x, size - x * x / 2 + LAPLACE_OFFSET, random);
}

static double dice_step(double *state, rng *random) {
    double k = ceil(4 * rng_uniform(random));
    return offer(state, k, log(k), random);
}

const model laplace_independence = {"laplace",
                                    (const char *const[]){"x", "log_weight__", "accepted__"}, 3,
                                    start_outside, laplace_step};
const model dice_independence = {"dice", (const char *const[]){"k", "log_weight__", "accepted__"},
                                 3, start_outside, dice_step};

double normal_log_density(const double *point, void *unused) {
    (void)unused;
    double a = point[0] - 3, b = point[1] + 1;
    return -(a * a - 1.2 * a * b + b * b) / 1.28;
}

static void normal_init(double *state) {
    state[0] = state[1] = 10;
    state[2] = normal_log_density(state, NULL);
}

static double normal_step(double *state, rng *random) {
    double u = rng_normal(random), v = rng_normal(random);
    double next[3] = {state[0] + 2 * u, state[1] + 0.5 * u + 1.5 * v};
    next[2] = normal_log_density(next, NULL);
    if (accepts(state[2], next[2], random)) memcpy(state, next, sizeof next);
    return 0;
}

const model normal_walk = {"normal", (const char *const[]){"a", "b", "lp__"}, 3, normal_init,
                           normal_step};

/* Eight trials in each cell of a design with four factors at -1 or 1, the cell's bits. The priors
   are normal with sd 2.5. */
enum { CELLS = 16, TRIALS = 8 };
static const double successes[CELLS] = {3, 6, 2, 4, 4, 7, 2, 5, 2, 6, 1, 5, 5, 7, 3, 4};

double logistic_log_density(const double *coefficients, void *unused) {
    (void)unused;
    double logit[CELLS] = {coefficients[0]}, odds[CELLS] = {exp(coefficients[0])};
    double sum = -coefficients[0] * coefficients[0] / 12.5, product = 1;
    for (int j = 1, known = 1; j < LOGISTIC_TERMS; j++, known *= 2) {
        double effect = coefficients[j], factor = exp(effect), inverse = 1 / factor;
        sum -= effect * effect / 12.5;
        for (int cell = 0; cell < known; cell++) {
            logit[known + cell] = logit[cell] + effect;
            logit[cell] -= effect;
            odds[known + cell] = odds[cell] * factor;
            odds[cell] *= inverse;
        }
    }
    for (int cell = 0; cell < CELLS; cell++) {
        sum += successes[cell] * logit[cell];
        product *= 1 + odds[cell];
    }
    return sum - TRIALS * log(product);
}

/* The trapezoid rule, with nodes about one sd apart, is exact to many digits for such a density. */
double logistic_mean(void) {
    enum { SIDE = 15 };
    static const double centre[LOGISTIC_TERMS] = {0.1, 0.8, -0.5, 0.3, 0};
    double mass = 0, moment = 0, point[LOGISTIC_TERMS];
    for (int node = 0; node < SIDE * SIDE * SIDE * SIDE * SIDE; node++) {
        for (int j = 0, rest = node; j < LOGISTIC_TERMS; j++, rest /= SIDE)
            point[j] = centre[j] + 0.2 * (rest % SIDE - (SIDE - 1) / 2.0);
        double density = exp(logistic_log_density(point, NULL));
        mass += density;
        moment += density * point[1];
    }
    return moment / mass;
}

static void logistic_init(double *state) {
    memset(state, 0, LOGISTIC_TERMS * sizeof *state);
    state[LOGISTIC_TERMS] = logistic_log_density(state, NULL);
}

static double logistic_step(double *state, rng *random) {
    double next[LOGISTIC_TERMS + 1];
    for (int j = 0; j < LOGISTIC_TERMS; j++) next[j] = state[j] + 0.22 * rng_normal(random);
    next[LOGISTIC_TERMS] = logistic_log_density(next, NULL);
    if (accepts(state[LOGISTIC_TERMS], next[LOGISTIC_TERMS], random))
        memcpy(state, next, sizeof next);
    return 0;
}

const model logistic_walk = {"logistic",
                             (const char *const[]){"b[1]", "b[2]", "b[3]", "b[4]", "b[5]", "lp__"},
                             LOGISTIC_TERMS + 1, logistic_init, logistic_step};

double *sample_model(const model *sampler, size_t rows, uint64_t seed) {
    double *draws = malloc(rows * sampler->count * sizeof *draws), state[MODEL_STATE];
    if (!draws) abort();
    rng random = rng_seeded(seed, 0);
    sampler->init(state);
    for (size_t i = 0; i < rows; i++) {
        sampler->step(state, &random);
        memcpy(draws + i * sampler->count, state, sampler->count * sizeof *draws);
    }
    return draws;
}
