/* The draws that each method needs to show, at 99%, that 0.51 to 7.52 holds the HMO model's 95%
   credible interval for beta1; then the coverage of subsampling, as in the thesis's Table 6.1. */
#include <stdio.h>
#include <stdlib.h>

#include <tourstop/engine.h>
#include <tourstop/reference.h>

#include "core/metropolis.h"
#include "core/special.h"
#include "examples/models/hmo.h"

enum { SEEDS = 21, PILOT_TOURS = 2000, SUBSAMPLED_RUNS = 2000, SUBSAMPLED_DRAWS = 3000 };
static const double low = 0.51, high = 7.52, tail = 0.025;
static const ts_tail_claim claim = {2.5765, 0.09623, 0.01};

typedef struct chain {
    rng random;
    double state[MODEL_STATE], draws;
} chain;

static chain start_chain(int seed, int stream) {
    chain started = {rng_seeded((uint64_t)seed, (uint64_t)stream)};
    hmo_init(started.state);
    return started;
}

static double advance(chain *sampler) {
    sampler->draws++;
    return hmo_step(sampler->state, &sampler->random);
}

static void run_tours(chain *sampler, ts_tail_tours *run, double tours) {
    while (run->tours < tours) {
        double chance = advance(sampler);
        ts_tail_tours_add(run, sampler->state[HMO_BETA1], rng_uniform(&sampler->random) < chance);
    }
}

static bool shows_the_claim(const ts_tail_tours *run) {
    ts_tail_bounds bounds = ts_tail_tours_bounds(run, run->tours, claim);
    return bounds.below < tail && bounds.above < tail;
}

/* Each method gives its draws, or infinity if it fails to show the claim. */

static double with_a_pilot(int seed) {
    chain first = start_chain(seed, 0), second = start_chain(seed, 1);
    ts_tail_tours pilot = {low, high}, run = pilot;
    run_tours(&first, &pilot, PILOT_TOURS);
    double tours = ts_tail_tours_needed(&pilot, 0.02, claim);
    if (isinf(tours)) return INFINITY;
    run_tours(&second, &run, tours);
    return shows_the_claim(&run) ? first.draws + second.draws : INFINITY;
}

static double with_hindsight(int seed) {
    chain sampler = start_chain(seed, 1);
    ts_tail_tours run = {low, high};
    while (!shows_the_claim(&run)) run_tours(&sampler, &run, run.tours + 500);
    return sampler.draws;
}

static void give_up(const ts_error *error) {
    fprintf(stderr, "thesis: %s\n", error->message);
    exit(1);
}

static double by_the_engine(int seed, const ts_certificate *certificate) {
    static const char *const goals[] = {"prob(beta1<=0.51)<0.025", "prob(beta1>=7.52)<0.025"};
    ts_config config = {.names = {hmo_model.columns, hmo_model.count},
                        .goals = {goals, 2},
                        .confidence = 1 - claim.delta,
                        .regenerations = true,
                        .certificate = certificate,
                        .seed = (uint64_t)seed};
    ts_error error = {TS_FAILED, "out of memory"};
    size_t size = ts_engine_size(&config, &error);
    void *memory = size ? calloc(1, size) : NULL;
    ts_engine *engine = memory ? ts_engine_init(memory, &config, &error) : NULL;
    if (!engine) give_up(&error);
    chain sampler = start_chain(seed, 1);
    while (!ts_engine_push(engine, sampler.state, advance(&sampler))) continue;
    bool met = ts_engine_run(engine).status == TS_MET;
    free(memory);
    return met ? sampler.draws : INFINITY;
}

static double with_the_tail(int seed) {
    ts_certificate certificate = {0};
    ts_error error;
    if (ts_certificate_add_tail(&certificate, claim.A, claim.a, &error)) give_up(&error);
    return by_the_engine(seed, &certificate);
}

static double with_v_outside(int seed) {
    ts_certificate certificate = {0};
    ts_drift drift;
    ts_error error;
    if (ts_drift_parse(HMO_DRIFT, &drift, &error) ||
        ts_certificate_add_drift(&certificate, &drift, &error))
        give_up(&error);
    return by_the_engine(seed, &certificate);
}

static void report(const char *method, double (*draws_for)(int seed)) {
    double draws[SEEDS];
    for (int i = 0; i < SEEDS; i++) draws[i] = draws_for(i + 1);
    qsort(draws, SEEDS, sizeof *draws, ts_ascending);
    printf("%-44s %9.0f %9.0f %9.0f\n", method, draws[SEEDS / 2], draws[0], draws[SEEDS - 1]);
}

static void report_subsampling(void) {
    static const double levels[] = {0.005, 0.01, 0.05, 0.1, 0.9, 0.95, 0.99, 0.995};
    enum { LEVELS = sizeof levels / sizeof *levels };
    static double values[SUBSAMPLED_DRAWS], work[SUBSAMPLED_DRAWS], held[LEVELS];
    for (int run = 0; run < SUBSAMPLED_RUNS; run++) {
        chain sampler = start_chain(run, 2);
        for (int i = 0; i < SUBSAMPLED_DRAWS; i++) {
            advance(&sampler);
            values[i] = sampler.state[HMO_BETA1];
        }
        ts_subsampled_quantile found =
            ts_subsample_quantile(values, SUBSAMPLED_DRAWS, tail, 0, work);
        for (int k = 0; k < LEVELS; k++)
            held[k] += HMO_BETA1_Q025 <=
                       found.estimate + ts_normal_quantile(levels[k]) * found.standard_error;
    }
    printf("\nSubsampling's upper bound on beta1's 2.5%% quantile, in %d runs of %d draws\n"
           "claimed   held\n",
           SUBSAMPLED_RUNS, SUBSAMPLED_DRAWS);
    for (int k = 0; k < LEVELS; k++) printf("%7.3f %6.3f\n", levels[k], held[k] / SUBSAMPLED_RUNS);
}

int main(void) {
    printf("%-44s %9s %9s %9s\n", "Draws, over 21 seeds", "median", "least", "most");
    report("section 6.3, with its pilot", with_a_pilot);
    report("Theorem 6.5, stopped with hindsight (invalid)", with_hindsight);
    report("the engine, with the same (A, a)", with_the_tail);
    report("the engine, with v_outside", with_v_outside);
    report_subsampling();
    return 0;
}
