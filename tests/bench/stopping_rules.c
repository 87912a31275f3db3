/* Coverage and draws at the stop, for tourstop's goals and for the rules that people use today.
   Each rule is tried at the same looks, on four chains, and gives a 95% interval for a mean. */
#include <stdio.h>
#include <stdlib.h>

#include "examples/models/pump.h"
#include "examples/models/trap.h"
#include "tests/support/trial.h"

enum { RUNS = 400, CHAINS = 4, MOST_DRAWS = 2000000 };

typedef struct problem {
    const model *model;
    const char *goal, *range;
    double truth;
    ts_certificate certificate;
} problem;

typedef enum { RHAT_AND_ESS, HUNDRED_TIMES, ASYMPTOTIC, REGENERATIVE, CERTIFIED, RULES } rule;

static const char *const titles[RULES] = {
    "R-hat < 1.01 and ESS ≥ 400", "100 autocorrelation times, settled to 1%",
    "tourstop, `asymptotic`", "tourstop, `regenerative`", "tourstop, `certified`"};

static ts_parameter first_parameter(ts_engine *engine) {
    while (!ts_engine_survey(engine)) continue;
    return ts_engine_parameter(engine, 0);
}

/* The rule of emcee's tutorial, which looks again after each 100 steps. */
static bool has_a_hundred_times(ts_engine *engine) {
    static double last_time, last_length;
    double length = (double)ts_engine_run(engine).draws / CHAINS;
    if (length < last_length) last_length = 0;
    if (length < last_length + 100) return false;
    ts_parameter figures = first_parameter(engine);
    double time = CHAINS * length * pow(figures.mcse_mean / figures.sd, 2);
    bool settled = last_length > 0 && fabs(time - last_time) < 0.01 * time;
    last_time = time;
    last_length = length;
    return settled && length > 100 * time;
}

static trial plan_for(const problem *task, rule which) {
    static const char *const usual[] = {"rhat < 1.01", "ess >= 400"};
    trial plan = {task->model,
                  {.params = {task->model->columns, 1}, .chains = CHAINS, .max_draws = MOST_DRAWS},
                  .without_tours = which < REGENERATIVE};
    if (which == RHAT_AND_ESS) plan.config.goals = (ts_strings){usual, 2};
    if (which == HUNDRED_TIMES) plan.is_done = has_a_hundred_times;
    if (which >= ASYMPTOTIC) plan.config.goals = (ts_strings){&task->goal, 1};
    if (which == CERTIFIED) {
        plan.config.certificate = &task->certificate;
        plan.config.ranges = (ts_strings){&task->range, 1};
    }
    return plan;
}

static void print_row(const problem *task, rule which) {
    trial plan = plan_for(task, which);
    double covered = 0, draws = 0, half_width = 0;
    for (plan.seed = 1; plan.seed <= RUNS; plan.seed++) {
        outcome result = trial_run(&plan);
        ts_goal_figures interval;
        if (which >= ASYMPTOTIC) {
            interval = ts_engine_goal(result.engine, 0);
        } else {
            ts_parameter figures = first_parameter(result.engine);
            interval.lower = figures.mean - 1.959964 * figures.mcse_mean;
            interval.upper = figures.mean + 1.959964 * figures.mcse_mean;
        }
        covered += interval.lower <= task->truth && task->truth <= interval.upper;
        half_width += (interval.upper - interval.lower) / 2;
        draws += (double)result.run.draws;
        free(result.engine);
    }
    printf("| %s, `%s` | %s | %.1f%% | %.0f | %.3f |\n", task->model->name, task->goal,
           titles[which], 100 * covered / RUNS, draws / RUNS, half_width / RUNS);
    fflush(stdout);
}

int main(void) {
    double matrix[WALK_STATES * WALK_STATES], walk_mean = 0;
    walk_matrix(matrix);
    for (int x = 0; x < WALK_STATES; x++) walk_mean += x * walk_stationary(x);
    const problem tasks[] = {{&pump_model, "mean(beta) +- 0.05", "beta=0,10", PUMP_BETA_MEAN,
                              certificate_of_drift(PUMP_DRIFT)},
                             {&walk_model, "mean(x) +- 0.1", "x=0,5", walk_mean,
                              certificate_of_matrix(matrix, WALK_STATES, 0)},
                             {&trap_model, "mean(x) +- 0.02", "x=0,1", TRAP_MEAN,
                              certificate_of_matrix(trap_matrix, TRAP_STATES, TRAP_HOME)}};
    puts("| chain and goal | rule | covered | mean draws | mean half width |\n"
         "| --- | --- | --- | --- | --- |");
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++)
        for (rule which = 0; which < RULES; which++) print_row(&tasks[i], which);
    return 0;
}
