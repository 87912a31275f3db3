#include "core/goals/goal.h"

#include <math.h>

bool ts_goal_holds(const ts_goal *goal, double figure) {
    if (goal->or_equal && figure == goal->target) return true;
    return goal->relation == TS_BELOW ? figure < goal->target : figure > goal->target;
}

/* An interval narrows as the square root of the draws. */
static double share_of_draws(double room, double reach) {
    double ratio = room / reach;
    return ratio >= 0 ? fmin(1, ratio * ratio) : 0;
}

ts_goal_state ts_goal_judge(const ts_goal *goal, const ts_interval *interval, double half_width,
                            double *progress) {
    double lower = interval->lower, upper = interval->upper, estimate = interval->estimate;
    *progress = 0;
    if (!(lower <= upper)) return TS_GOAL_OPEN;
    if (goal->relation == TS_WITHIN) {
        *progress = share_of_draws(2 * half_width, upper - lower);
        return upper - lower <= 2 * half_width ? TS_GOAL_MET : TS_GOAL_OPEN;
    }
    if (ts_goal_holds(goal, lower) == ts_goal_holds(goal, upper)) {
        *progress = 1;
        return ts_goal_holds(goal, lower) ? TS_GOAL_MET : TS_GOAL_REFUTED;
    }
    double facing_end = estimate < goal->target ? upper : lower;
    *progress = share_of_draws(goal->target - estimate, facing_end - estimate);
    return TS_GOAL_OPEN;
}
