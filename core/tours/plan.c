#include <tourstop/plan.h>

#include <math.h>

#include "core/special.h"
#include "core/tours/bets.h"

/* The quantity as a mean within [0, 1]. */
typedef struct scaled {
    double mean, variance;
    double level;      /* where a threshold or a quantile lies, or NaN */
    double half_width; /* of a precision goal */
} scaled;

static int scale_quantile(ts_plan *plan, const ts_goal *goal, double level, scaled *problem,
                          ts_error *error) {
    *problem = (scaled){.mean = level, .variance = level * (1 - level), .level = level};
    if (goal->relation != TS_WITHIN) return 0;
    if (!goal->in_sd && !(plan->sd > 0))
        return ts_fail_usage(error, "planning for '%s' needs a guess of the parameter's sd",
                             goal->text);
    double z = ts_normal_quantile(level);
    problem->half_width =
        goal->target / (goal->in_sd ? 1 : plan->sd) * exp(-z * z / 2) / sqrt(2 * M_PI);
    return 0;
}

static int scale(ts_plan *plan, const ts_goal *goal, const ts_quantity *quantity, double low,
                 double span, scaled *problem, ts_error *error) {
    if (quantity->kind == TS_QUANTILE) {
        if (scale_quantile(plan, goal, quantity->level, problem, error)) return error->code;
        if (goal->relation == TS_WITHIN) return 0;
    } else {
        problem->level = goal->relation == TS_WITHIN ? NAN : (goal->target - low) / span;
    }
    double level = problem->level, step = fmin(level, 1 - level) / 2;
    bool truth_is_lower = (goal->relation == TS_BELOW) != (quantity->kind == TS_QUANTILE);
    if (isnan(plan->truth))
        plan->truth = low + span * (isnan(level) ? 0.5 : level + (truth_is_lower ? -step : step));
    problem->mean = (plan->truth - low) / span;
    if (!(problem->mean >= 0 && problem->mean <= 1) || level <= 0 || level >= 1)
        return ts_fail_usage(error, "the truth and the threshold of '%s' must lie within %g to %g",
                             goal->text, low, low + span);
    problem->variance = problem->mean * (1 - problem->mean);
    if (quantity->kind == TS_MEAN && plan->sd > 0) problem->variance = pow(plan->sd / span, 2);
    problem->half_width = goal->target * (goal->in_sd ? sqrt(problem->variance) : 1 / span);
    return 0;
}

/* Whether the gains that this many draws are expected to bring show that a mean is below p. */
static bool shows(const ts_plan *plan, const ts_bets *bets, double variance, double mean, double p,
                  double draws) {
    double gain = (p - mean) / (1 - p), spread = 2 * plan->tour_length - 1; /* geometric tours */
    double square = plan->autocorrelation_time * variance / pow(1 - p, 2) + spread * gain * gain;
    double jump = plan->tour_length * fmax(1, p / (1 - p));
    return ts_bets_accept(bets, (ts_gains){draws * gain, draws * square, draws / plan->tour_length,
                                           0, 3 * jump * jump * draws * square});
}

/* How far from the mean one end of the interval lies, with that end turned upwards. */
static double reach(const ts_plan *plan, const ts_bets *bets, double variance, double mean,
                    double level, double draws) {
    double room = isnan(level) ? 1 - mean : level;
    for (int step = 2400; step > 0; step--) {
        double gap = room * pow(1.01, -step);
        if (isnan(level) ? shows(plan, bets, variance, mean, mean + gap, draws)
                         : shows(plan, bets, variance, level - gap, level, draws))
            return gap;
    }
    return isnan(level) ? room : INFINITY;
}

static bool settles(const ts_plan *plan, const ts_goal *goal, const scaled *problem,
                    const ts_bets bets[2], double draws) {
    double mean = problem->mean, level = problem->level, variance = problem->variance;
    if (goal->relation == TS_WITHIN)
        return reach(plan, &bets[0], variance, 1 - mean, 1 - level, draws) +
                   reach(plan, &bets[1], variance, mean, level, draws) <=
               2 * problem->half_width;
    return mean < level ? shows(plan, &bets[1], variance, mean, level, draws)
                        : shows(plan, &bets[0], variance, 1 - mean, 1 - level, draws);
}

static int plan_quantity(ts_plan *plan, const ts_goal *goal, const ts_quantity *quantity,
                         double *draws, ts_error *error) {
    bool ranged = quantity->kind == TS_MEAN;
    double low = ranged ? plan->low : 0, high = ranged ? plan->high : 1;
    if (!(low < high))
        return ts_fail_usage(error, "a certified '%s' needs its parameter's range", goal->text);
    scaled problem;
    if (scale(plan, goal, quantity, low, high - low, &problem, error)) return error->code;
    size_t intervals = plan->intervals ? plan->intervals : goal->quantity_count;
    ts_bets bets[2];
    for (int upper = 0; upper < 2; upper++) /* a quantile's upper end is its chance's lower one */
        ts_bets_choose(
            &bets[upper], plan->certificate, (1 - plan->confidence) / (2 * (double)intervals),
            ts_aim_for(goal, quantity, low, high, upper != (quantity->kind == TS_QUANTILE)));
    double too_few = 100, enough = 1e18;
    if (!settles(plan, goal, &problem, bets, enough))
        return ts_fail(error, "'%s' would take more than 10^18 draws", goal->text);
    while (enough > 1.002 * too_few) {
        double middle = sqrt(too_few * enough);
        *(settles(plan, goal, &problem, bets, middle) ? &enough : &too_few) = middle;
    }
    *draws = fmax(*draws, ceil(enough));
    return 0;
}

int ts_plan_draws(ts_plan *plan, double *draws, ts_error *error) {
    ts_goal goal;
    if (ts_goal_parse(plan->goal, &goal, error)) return error->code;
    if (goal.kind != TS_GOAL_ESTIMATE)
        return ts_fail_usage(error, "'%s' has no certified form", goal.text);
    if (isnan(plan->tour_length))
        plan->tour_length = fmin(2, ts_certificate_excess(plan->certificate, 0));
    if (isnan(plan->autocorrelation_time)) plan->autocorrelation_time = 1;
    if (!(plan->tour_length >= 1 && plan->autocorrelation_time > 0))
        return ts_fail_usage(error, "a tour has at least one draw, and an autocorrelation time is "
                                    "positive");
    *draws = 0;
    for (size_t i = 0; i < goal.quantity_count; i++)
        if (plan_quantity(plan, &goal, &goal.quantities[i], draws, error)) return error->code;
    return 0;
}
