/* Runs the engine on simulated chains, with no monitor. */
#ifndef TS_TESTS_TRIAL_H
#define TS_TESTS_TRIAL_H

#include <tourstop/engine.h>

#include "examples/models/model.h"

#define STRINGS(...)                                                                               \
    (ts_strings) {                                                                                 \
        (const char *const[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *) \
    }

typedef struct trial {
    const model *model;
    ts_config config; /* the names come from the model */
    uint64_t seed;
    size_t batch;                       /* the most draws in one feed; by default 256 */
    const double *truths;               /* one for each entry of the goals, or NULL */
    void (*prepare)(ts_engine *engine); /* sees the new engine, or is NULL */
    bool (*is_done)(ts_engine *engine); /* a rule of its own, asked after each look, or NULL */
    bool without_tours;
} trial;

typedef struct outcome {
    ts_engine *engine; /* the caller frees it */
    ts_run_figures run;
    bool ever_missed; /* at some look, an interval did not hold its truth */
    bool missed_at_end;
} outcome;

ts_engine *trial_engine(const ts_config *config);
outcome trial_run(const trial *plan);
/* The median of the draws at the stop, over seeds from 1. Fails unless every run meets its goals.
 */
double trial_median_draws(trial plan, size_t seeds);
bool trial_is_refuted(const ts_run_figures *run, const char *code);

ts_certificate certificate_of_drift(const char *text);
ts_certificate certificate_of_tail(double A, double a);
ts_certificate certificate_of_matrix(const double *matrix, size_t states, size_t atom);

/* A lazy walk on 0 to 5 that drifts down, with the one column x. Tours start at 0. */
enum { WALK_STATES = 6 };
extern const model walk_model;
void walk_matrix(double matrix[WALK_STATES * WALK_STATES]);
double walk_stationary(int state);

#endif
