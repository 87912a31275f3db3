/* Each rule is right: the first draws of tours have the law that the rule implies, they owe nothing
   to the draw before, and successive tours are uncorrelated. */
#include <stdlib.h>

#include <tourstop/regenerate.h>

#include "core/metropolis.h"
#include "examples/models/hmo.h"
#include "examples/models/pump.h"
#include "examples/models/trap.h"
#include "tests/support/check.h"
#include "tests/support/metropolis.h"
#include "tests/support/rules.h"

enum { DRAWS = 400000, NODES = 2000 };
static double values[DRAWS], chances[DRAWS];
static size_t starts[DRAWS], start_count;

static void flip_coins(void) {
    rng random = rng_seeded(99, 0);
    start_count = 0;
    for (size_t i = 1; i < DRAWS; i++)
        if (rng_uniform(&random) < chances[i]) starts[start_count++] = i;
    assert_at_least(start_count, 3000);
}

/* Keeps the first column, and finds the tours. */
static ts_regenerator_verdict apply(const model *sampler, const char *name, const char *arguments) {
    double *draws = sample_model(sampler, DRAWS, 1);
    rule_trial trial = {name,  arguments, {sampler->columns, sampler->count},
                        draws, DRAWS,     .chances = chances};
    if (try_rule(&trial)) fail_msg("%s", trial.error.message);
    for (size_t i = 0; i < DRAWS; i++) values[i] = draws[i * sampler->count];
    free(draws);
    flip_coins();
    return trial.verdict;
}

static double first_draw(size_t tour) {
    return values[starts[tour]];
}

static double last_draw(size_t tour) {
    return values[starts[tour + 1] - 1];
}

static double tour_length(size_t tour) {
    return (double)(starts[tour + 1] - starts[tour]);
}

static double tour_sum(size_t tour) {
    double sum = 0;
    for (size_t i = starts[tour]; i < starts[tour + 1]; i++) sum += values[i];
    return sum;
}

/* In standard errors, between one tour's `earlier` and the next one's `later`. */
static double dependence(double (*earlier)(size_t), double (*later)(size_t)) {
    size_t pairs = start_count - 2;
    double mean[2] = {0}, sum = 0, squares = 0;
    for (size_t j = 0; j < pairs; j++) {
        mean[0] += earlier(j);
        mean[1] += later(j + 1);
    }
    for (size_t j = 0; j < pairs; j++) {
        double product = (earlier(j) - mean[0] / pairs) * (later(j + 1) - mean[1] / pairs);
        sum += product;
        squares += product * product;
    }
    return squares > 0 ? fabs(sum) / sqrt(squares) : 0;
}

static void assert_tours_are_independent(void) {
    assert_at_most(dependence(last_draw, first_draw), 4);
    assert_at_most(dependence(tour_length, tour_length), 4);
    assert_at_most(dependence(tour_sum, tour_sum), 4);
}

/* Kolmogorov's statistic for the first draws against a density known up to a constant. It passes 2
   with chance 0.0007. */
static double misfit(double (*density)(double), double low, double high) {
    double expected[NODES], seen[NODES] = {0}, width = (high - low) / NODES, mass = 0;
    for (int k = 0; k < NODES; k++) expected[k] = mass += density(low + (k + 0.5) * width);
    for (size_t j = 0; j < start_count; j++)
        seen[(int)fmin(fmax((first_draw(j) - low) / width, 0), NODES - 1)]++;
    double below = 0, worst = 0;
    for (int k = 0; k < NODES; k++) {
        below += seen[k] / start_count;
        worst = fmax(worst, fabs(below - expected[k] / mass));
    }
    return worst * sqrt(start_count);
}

static double constant_in(const ts_regenerator_verdict *verdict, const char *key) {
    assert_contains(verdict->description, key);
    return strtod(strstr(verdict->description, key) + strlen(key), NULL);
}

static double level, radius, centre[2];

static double laplace_law(double x) {
    return exp(-fabs(x) + fmin(0, fabs(x) - x * x / 2 + LAPLACE_OFFSET - level));
}

static double standard_normal(double x) {
    return exp(-x * x / 2);
}

static void test_independence(void **state) {
    (void)state;
    static const char *const cases[] = {"", "log_c=-1000.5"};
    for (int i = 0; i < 2; i++) {
        ts_regenerator_verdict verdict = apply(&laplace_independence, "independence", cases[i]);
        level = constant_in(&verdict, "log_c=");
        assert_at_most(misfit(laplace_law, -8, 8), 2);
        assert_tours_are_independent();
        assert_int_equal(verdict.certificate.steps, 0);
    }
    assert_at_least(misfit(standard_normal, -8, 8), 5);
}

static void test_a_true_bound_starts_tours_in_the_target(void **state) {
    (void)state;
    ts_regenerator_verdict verdict =
        apply(&laplace_independence, "independence", "log_bound=" LAPLACE_BOUND);
    assert_at_most(misfit(standard_normal, -8, 8), 2);
    assert_tours_are_independent();
    double mass = sqrt(M_PI / 2) * exp(-0.5);
    assert_near(start_count / (double)DRAWS, mass, 0.003);
    for (int x = 0; x < 20; x++)
        assert_at_least(ts_certificate_excess(&verdict.certificate, x), pow(1 - mass, x) / mass);
    assert_at_most(ts_certificate_excess(&verdict.certificate, 0), 1.2 / mass);
}

static void test_discrete_proposals(void **state) {
    (void)state;
    apply(&dice_independence, "independence", "log_c=1");
    double seen[5] = {0}, mass = 1 + 2 + M_E + M_E;
    for (size_t j = 0; j < start_count; j++) seen[(int)first_draw(j)]++;
    for (int k = 1; k <= 4; k++) assert_near(seen[k] / start_count, fmin(k, M_E) / mass, 0.004);
    assert_tours_are_independent();
}

/* The law of a = centre + 2 u, with the other whitened coordinate v summed out. */
static double walk_law(double a) {
    double u = (a - centre[0]) / 2, reach = sqrt(fmax(radius * radius - u * u, 0)), sum = 0;
    for (int k = 0; k < 100; k++) {
        double v = reach * (k - 49.5) / 50, point[2] = {a, centre[1] + 0.5 * u + 1.5 * v};
        sum += exp(-(u * u + v * v) / 2 + fmin(0, normal_log_density(point, NULL) - level));
    }
    return sum * reach;
}

static void test_random_walk(void **state) {
    (void)state;
    static const char *const cases[] = {NORMAL_WALK_COVARIANCE, NORMAL_WALK_COVARIANCE
                                        ",centre=3.5,-1.2,radius=1.1,log_c=-0.7"};
    for (int i = 0; i < 2; i++) {
        ts_regenerator_verdict verdict = apply(&normal_walk, "random-walk", cases[i]);
        level = constant_in(&verdict, "log_c=");
        radius = constant_in(&verdict, "radius=");
        centre[0] = constant_in(&verdict, "centre=");
        centre[1] = strtod(strrchr(verdict.description, ',') + 1, NULL);
        assert_at_most(misfit(walk_law, -3, 9), 2);
        assert_tours_are_independent();
    }
}

static void test_atom(void **state) {
    (void)state;
    ts_regenerator_verdict verdict = apply(&poisson_walk, "atom", "");
    double atom = constant_in(&verdict, "k=");
    assert_in_range(atom, 2, 3);
    for (size_t i = 0; i < DRAWS; i++) assert_true(chances[i] == (values[i] == atom));
    assert_near(start_count / (double)DRAWS, 4.5 * exp(-3), 0.005);
    assert_tours_are_independent();
}

static void test_false_flags_fail_these_tests(void **state) {
    (void)state;
    apply(&poisson_walk, "atom", "k=2");
    for (size_t i = 0; i < DRAWS; i++) chances[i] = 0.2;
    flip_coins();
    assert_at_least(dependence(last_draw, first_draw), 20);
    assert_at_least(dependence(tour_sum, tour_sum), 10);
}

/* Returns the column's mean. */
static double run_example(const model *sampler, size_t column, double *means) {
    double state[MODEL_STATE];
    rng random = rng_seeded(2, 0);
    sampler->init(state);
    memset(means, 0, sampler->count * sizeof *means);
    for (size_t i = 0; i < DRAWS; i++) {
        chances[i] = sampler->step(state, &random);
        values[i] = state[column];
        for (size_t j = 0; j < sampler->count; j++) means[j] += state[j] / DRAWS;
    }
    flip_coins();
    assert_tours_are_independent();
    return means[column];
}

static void assert_quantiles(const double *quantiles) {
    static const double levels[] = {0.025, 0.5, 0.975};
    for (int k = 0; k < 3; k++) {
        double below = 0;
        for (size_t i = 0; i < DRAWS; i++) below += values[i] <= quantiles[k];
        assert_near(below / DRAWS, levels[k], 6 * sqrt(levels[k] * (1 - levels[k]) / DRAWS));
    }
}

static double least_gamma(double x, double shape, double low, double high) {
    return exp(fmin(shape * log(low * x) - low * x, shape * log(high * x) - high * x) -
               lgamma(shape)) /
           x;
}

static double pump_law(double beta) {
    return least_gamma(beta, 18.03, 5.74, 9.5);
}

static double hmo_law(double lambda) {
    return least_gamma(lambda, 170.5, 191240.246 / 2, 205840.0 / 2);
}

static void test_pump(void **state) {
    (void)state;
    double means[MODEL_STATE];
    assert_near(run_example(&pump_model, PUMP_BETA, means), PUMP_BETA_MEAN, 0.006);
    assert_quantiles((double[]){PUMP_BETA_Q025, PUMP_BETA_Q50, PUMP_BETA_Q975});
    assert_near(DRAWS / (double)start_count, PUMP_MEAN_TOUR, 0.05);
    assert_at_most(misfit(pump_law, 0, 8), 2);
}

static void test_hmo(void **state) {
    (void)state;
    double means[MODEL_STATE];
    assert_near(run_example(&hmo_model, HMO_BETA1, means), HMO_BETA1_MEAN, 0.01);
    assert_near(means[HMO_BETA0], HMO_BETA0_MEAN, 0.01);
    assert_near(means[HMO_BETA2], HMO_BETA2_MEAN, 0.04);
    assert_quantiles((double[]){HMO_BETA1_Q025, HMO_BETA1_Q50, HMO_BETA1_Q975});
    assert_near(DRAWS / (double)start_count, HMO_MEAN_TOUR, 0.01);
    run_example(&hmo_model, HMO_LAMBDA, means);
    assert_at_most(misfit(hmo_law, 0.001, 0.003), 2);
}

static void test_trap(void **state) {
    (void)state;
    double means[MODEL_STATE];
    assert_near(run_example(&trap_model, 0, means), TRAP_MEAN, 0.03);
    for (size_t i = 0; i < DRAWS; i++) assert_true(chances[i] == 1 - values[i]);
    char *rest;
    double scale = strtod(TRAP_TAIL, &rest), rate = strtod(rest + 1, NULL);
    for (int t = 1; t < 5000; t++) {
        double reaches = t == 1 ? 1 : 0.0005 * pow(0.995, t - 2) + (t == 2 ? 0.09995 : 0);
        assert_at_most(reaches, scale * exp(-rate * t));
    }
}

static ts_independence *fitted;

static double fitted_law(double a) {
    const double *middle = ts_independence_centre(fitted);
    double sum = 0;
    for (int k = -400; k <= 400; k++) {
        double point[2] = {a, middle[1] + 0.02 * k};
        double weight = ts_independence_log_weight(fitted, point);
        sum += exp(normal_log_density(point, NULL) - fmax(weight, level));
    }
    return sum;
}

static void test_the_step_mixed_into_a_random_walk(void **state) {
    (void)state;
    enum { EARLY = 400 };
    double point[MODEL_STATE], early[EARLY][2], weights[EARLY];
    rng random = rng_seeded(3, 0);
    normal_walk.init(point);
    for (int i = -EARLY; i < EARLY; i++) {
        normal_walk.step(point, &random);
        if (i >= 0) memcpy(early[i], point, sizeof early[i]);
    }
    const char *problem;
    fitted = ts_independence_fit(&(ts_independence_options){2, *early, EARLY, normal_log_density},
                                 &problem);
    assert_non_null(fitted);
    for (int i = 0; i < EARLY; i++) weights[i] = ts_independence_log_weight(fitted, early[i]);
    qsort(weights, EARLY, sizeof *weights, ts_ascending);
    level = weights[EARLY / 2];
    for (size_t i = 0; i < DRAWS; i++) {
        normal_walk.step(point, &random);
        chances[i] = i % 3 ? 0 : ts_independence_step(fitted, point, &point[2], rng_bits(&random));
        values[i] = point[0];
    }
    flip_coins();
    assert_at_most(misfit(fitted_law, -5, 11), 2);
    assert_tours_are_independent();
    ts_independence_free(fitted);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_independence),
        cmocka_unit_test(test_a_true_bound_starts_tours_in_the_target),
        cmocka_unit_test(test_discrete_proposals),
        cmocka_unit_test(test_random_walk),
        cmocka_unit_test(test_atom),
        cmocka_unit_test(test_false_flags_fail_these_tests),
        cmocka_unit_test(test_pump),
        cmocka_unit_test(test_hmo),
        cmocka_unit_test(test_trap),
        cmocka_unit_test(test_the_step_mixed_into_a_random_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
