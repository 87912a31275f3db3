#include "core/calculators/curves.h"

#include <math.h>
#include <string.h>

double ts_first_time_within(ts_curve curve, void *context, double target, double from,
                            double high) {
    while (from < high) {
        double middle = from + floor((high - from) / 2);
        if (curve(context, middle) <= target)
            high = middle;
        else
            from = middle + 1;
    }
    return high;
}

double ts_first_time(ts_curve curve, void *context, double target, double from) {
    double low = from;
    for (int doublings = 0; from + ldexp(1, doublings) <= TS_LAST_STEP; doublings++) {
        double high = from + ldexp(1, doublings) - 1, distance = curve(context, high);
        if (isnan(distance)) break;
        if (distance <= target) return ts_first_time_within(curve, context, target, low, high);
        low = high + 1;
    }
    return NAN;
}

double ts_with_ties(double tv) {
    return tv * (1 + 1e-12);
}

double ts_decay_at(void *decay, double t) {
    const ts_decay *line = decay;
    return exp(line->log_scale + (t > 0 ? t * line->log_rate : 0));
}

double ts_envelope_at(void *envelope, double t) {
    ts_envelope *lines = envelope;
    double least = INFINITY;
    for (size_t i = 0; i < lines->count; i++)
        least = fmin(least, ts_decay_at(&lines->decays[i], t));
    return least;
}

int ts_question_check(ts_question question, double least_tv, ts_error *error) {
    if (!(question.tv >= least_tv && question.tv < 1))
        return ts_fail_usage(error, "the distance must be from %g to below 1, not %g", least_tv,
                             question.tv);
    if (question.at < 0 || question.at >= TS_LAST_STEP || question.at > floor(question.at))
        return ts_fail_usage(error, "%g is not a number of steps below 2^53", question.at);
    return 0;
}

void ts_bounds_add(ts_bounds *bounds, ts_bound bound, ts_curve curve, void *context, double tv) {
    bound.steps = bound.distance = NAN;
    if (!bound.why_not) {
        bound.steps = ts_first_time(curve, context, ts_with_ties(tv), 0);
        if (isnan(bounds->at)) bounds->at = bound.steps;
        if (!isnan(bounds->at)) bound.distance = curve(context, bounds->at);
        if (bound.distance > 1 && strcmp(bound.norm, TS_TOTAL_VARIATION) == 0) bound.distance = 1;
        if (isnan(bound.steps) && isnan(bound.distance))
            bound.why_not = "it needs more than 2^53 steps";
    }
    bounds->items[bounds->count++] = bound;
}

const ts_bound *ts_bounds_find(const ts_bounds *bounds, const char *name) {
    for (size_t i = 0; i < bounds->count; i++)
        if (strcmp(bounds->items[i].name, name) == 0) return &bounds->items[i];
    return NULL;
}
