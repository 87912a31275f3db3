/* Intervals from the central limit theorem, with an estimated effective sample size. */
#include <math.h>

#include "core/diagnostics/symptoms.h"
#include "core/special.h"

/* A stop on the width favours looks at which the variance is underestimated. Student's quantile
   makes up for that when it is given this share of the estimate's degrees of freedom. */
static const double DEGREES_SHARE = 0.25;
/* A width is also as uncertain as the effective draws that it rests on are few: the rarer outcomes
   of an event, or the draws between a quantile's ends. Each adds this many degrees. */
static const double EVENT_DEGREES = 2, SPACING_DEGREES = 1.5;

static const char TOO_FEW[] = "too few draws";
static const char RARE_EVENT[] = "fewer than 10 effective draws with the event, or without it";
static const char RARE_SIDE[] = "fewer than 10 effective draws on one side of the quantile";

typedef struct confidence {
    double alpha;
    bool sequential;
} confidence;

/* The half width in standard errors. */
static double critical_value(confidence wanted, ts_effective effective) {
    double student = ts_student_critical(wanted.alpha, fmax(effective.degrees * DEGREES_SHARE, 1));
    if (!wanted.sequential || wanted.alpha >= 0.5) return student;
    double margin = student / -ts_normal_quantile(wanted.alpha);
    return margin * ts_sequence_critical(wanted.alpha, effective.size);
}

/* Wilson's (1927) interval, which unlike p +- z se keeps its coverage for rare events. */
static ts_interval share_interval(double share, confidence wanted, ts_effective effective) {
    double z = critical_value(wanted, effective), pull = z * z / effective.size;
    double middle = share + pull / 2, reach = sqrt(pull * (share * (1 - share) + pull / 4));
    return (ts_interval){share, fmax((middle - reach) / (1 + pull), 0),
                         fmin((middle + reach) / (1 + pull), 1)};
}

static ts_effective limited_by(ts_effective effective, double degrees) {
    return (ts_effective){effective.size, 1 / (1 / effective.degrees + 1 / degrees)};
}

/* One long visit to an event is one piece of evidence, however many draws it lasts. */
static bool is_rare(double draws, double count, ts_effective effective) {
    return !(draws * fmin(effective.size / count, 1) >= TS_EVENTS_NEEDED);
}

static ts_interval mean_interval(ts_view *view, confidence wanted) {
    double mean = ts_moments_mean(&view->moments);
    ts_view_load(view, TS_TRACK_VALUE);
    ts_effective effective = ts_view_effective(view);
    if (isnan(effective.size)) return (ts_interval){mean, NAN, NAN, TOO_FEW};
    double reach =
        critical_value(wanted, effective) * ts_moments_sd(&view->moments) / sqrt(effective.size);
    return (ts_interval){mean, mean - reach, mean + reach,
                         ts_has_heavy_tails(view) ? "its tails are too heavy for a mean" : NULL};
}

static ts_interval probability_interval(ts_view *view, size_t slot, confidence wanted) {
    ts_view_load_slot(view, slot);
    double events = ts_view_events(view), count = view->moments.count;
    ts_effective effective = ts_view_effective(view);
    if (isnan(effective.size)) return (ts_interval){events / count, 0, 1, RARE_EVENT};
    double rarer = fmin(events, count - events),
           degrees = EVENT_DEGREES * effective.size * rarer / count;
    ts_interval interval = share_interval(events / count, wanted, limited_by(effective, degrees));
    if (is_rare(rarer, count, effective)) interval.obstacle = RARE_EVENT;
    return interval;
}

/* Draws that equal the quantile count for both sides, or a discrete column's largest value could
   never be one. */
static ts_interval quantile_interval(ts_view *view, size_t slot, double level, confidence wanted) {
    double quantile = ts_view_quantile(view, level), count = view->moments.count;
    ts_view_load_slot(view, slot);
    ts_effective effective = ts_view_effective(view);
    if (isnan(effective.size)) return (ts_interval){quantile, NAN, NAN, RARE_SIDE};
    ts_interval shares = share_interval(level, wanted, effective);
    double between = fmin(effective.size, count) * (shares.upper - shares.lower);
    shares = share_interval(level, wanted, limited_by(effective, SPACING_DEGREES * between));
    ts_standing standing = ts_view_standing(view, quantile);
    bool rare = is_rare(fmin(standing.up_to, count - standing.below), count, effective);
    return (ts_interval){quantile, ts_view_value(view, floor(count * shares.lower)),
                         ts_view_value(view, ceil(count * shares.upper) + 1),
                         rare ? RARE_SIDE : NULL};
}

ts_interval ts_diagnostics_interval(const ts_diagnostics *diagnostics, const ts_quantity *quantity,
                                    size_t slot, double alpha, bool sequential, size_t worker) {
    ts_place place = diagnostics->places[quantity->parameter];
    if (place.brief) return (ts_interval){NAN, NAN, NAN, "only its mean and sd are kept"};
    ts_view view = ts_view_open(diagnostics, place.index, worker);
    if (view.moments.count == 0) return (ts_interval){NAN, NAN, NAN, TOO_FEW};
    if (!ts_moments_finite(&view.moments))
        return (ts_interval){NAN, NAN, NAN, "it has values that are not finite"};
    if (view.moments.least == view.moments.most) {
        double value = view.moments.least;
        if (quantity->kind == TS_PROBABILITY) value = ts_quantity_happens(quantity, value);
        return (ts_interval){value, NAN, NAN, "it has never moved"};
    }
    confidence wanted = {alpha, sequential};
    if (quantity->kind == TS_MEAN) return mean_interval(&view, wanted);
    if (quantity->kind == TS_PROBABILITY) return probability_interval(&view, slot, wanted);
    return quantile_interval(&view, slot, quantity->level, wanted);
}
