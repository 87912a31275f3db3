#include "monitor/views/words.h"

#include <stdarg.h>

#include "monitor/views/table.h"

void ts_words_add(ts_words *words, const char *format, ...) {
    size_t used = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + used, sizeof words->text - used, format, arguments);
    va_end(arguments);
}

static ts_words saying(const char *tone, const char *text) {
    ts_words words = {.tone = tone};
    ts_words_add(&words, "%s", text);
    return words;
}

typedef struct tally {
    size_t all, open, refuted;
    ts_goal_group furthest; /* among the open ones */
} tally;

static tally count_goals(const json_t *snapshot) {
    tally goals = {0};
    double least = INFINITY;
    for (ts_goal_group group = {0}; ts_goal_next(snapshot, &group); goals.all++) {
        double progress = ts_goal_group_progress(snapshot, &group);
        goals.open += progress < 1;
        goals.refuted += group.refuted > 0;
        if (progress >= 1 || progress >= least) continue;
        least = progress;
        goals.furthest = group;
    }
    return goals;
}

/* "the goal is met", "both goals are met", "1 of 3 goals is open" */
static void add_share(ts_words *words, size_t part, size_t all, const char *state) {
    if (all == 1)
        ts_words_add(words, "the goal is %s", state);
    else if (part < all)
        ts_words_add(words, "%zu of %zu goals %s %s", part, all, part == 1 ? "is" : "are", state);
    else if (all == 2)
        ts_words_add(words, "both goals are %s", state);
    else
        ts_words_add(words, "all %zu goals are %s", all, state);
}

static ts_words unfinished(const tally *goals, const char *cause, const char *without_goals) {
    if (!goals->all) return saying(NULL, without_goals);
    ts_words words = {.tone = "warn"};
    ts_words_add(&words, "Not done: %s", cause);
    if (goals->open) {
        ts_words_add(&words, ", and ");
        add_share(&words, goals->open, goals->all, "still open");
    }
    ts_words_add(&words, ".");
    return words;
}

static ts_words suspect(const json_t *snapshot, const tally *goals) {
    double divergences = ts_field_number(snapshot, "divergences");
    ts_words words = saying("warn", "Suspect: ");
    if (goals->all && !goals->open && !goals->refuted) {
        add_share(&words, goals->all, goals->all, "met");
        ts_words_add(&words, ", but ");
    }
    if (divergences > 0)
        ts_words_add(&words, "%s draw%s diverged, so ", ts_figure_count(divergences).text,
                     ts_plural(divergences));
    ts_words_add(&words, "the figures may be biased.");
    return words;
}

static ts_words standing(const char *tone, const char *lead, size_t part, size_t all,
                         const char *state) {
    ts_words words = saying(tone, lead);
    add_share(&words, part, all, state);
    ts_words_add(&words, ".");
    return words;
}

static ts_words before_any_count(const json_t *snapshot) {
    ts_field_each(chain, snapshot, "chain_states") {
        if (ts_field_is(chain, "state", "missing")) return saying("warn", "Waiting for chains.");
    }
    return saying("busy", "Warming up.");
}

ts_words ts_words_verdict(const json_t *snapshot) {
    tally goals = count_goals(snapshot);
    if (ts_field_is(snapshot, "status", "met"))
        return standing("good", "Done: ", goals.all, goals.all, "met");
    if (ts_field_is(snapshot, "status", "refuted"))
        return standing("bad", "Refuted: ", goals.refuted, goals.all, "shown to be false");
    if (ts_field_is(snapshot, "status", "suspect")) return suspect(snapshot, &goals);
    if (ts_field_is(snapshot, "status", "ended"))
        return unfinished(&goals, "the draws ran out", "Summary of the draws; no goal was set.");
    if (ts_field_is(snapshot, "status", "limit"))
        return unfinished(&goals, "a limit was reached", "Stopped at a limit; no goal was set.");
    if (ts_field_is(snapshot, "status", "stopped"))
        return unfinished(&goals, "stopped by hand", "Stopped by hand; no goal was set.");
    if (ts_field_is(snapshot, "status", "failed")) {
        ts_words words = {.tone = "bad"};
        ts_words_add(&words, "Failed: %s.", ts_field_text(snapshot, "error"));
        return words;
    }
    if (!(ts_field_number(snapshot, "received") > 0)) return saying("busy", "Waiting for draws.");
    if (!(ts_field_number(snapshot, "draws") > 0)) return before_any_count(snapshot);
    if (!goals.open) return saying("busy", "Sampling.");
    return standing("busy", "Sampling: ", goals.open, goals.all, "still open");
}

/* The parameters with the highest R-hat and the lowest ESS, or NULL. */
static void find_extremes(const json_t *snapshot, const json_t **by_rhat, const json_t **by_ess) {
    double highest = -INFINITY, lowest = INFINITY;
    ts_field_each(parameter, snapshot, "parameters") {
        double rhat = ts_field_number(parameter, "rhat"), ess = ts_table_ess(parameter);
        if (rhat > highest) *by_rhat = parameter;
        if (ess < lowest) *by_ess = parameter;
        highest = fmax(highest, rhat);
        lowest = fmin(lowest, ess);
    }
}

ts_words ts_words_health(const json_t *snapshot) {
    const json_t *by_rhat = NULL, *by_ess = NULL;
    find_extremes(snapshot, &by_rhat, &by_ess);
    double rhat = ts_field_number(by_rhat, "rhat"), ess = ts_table_ess(by_ess);
    size_t warnings = ts_field_length(snapshot, "warnings");
    ts_words words = {.tone = "warn"};
    if (warnings) ts_words_add(&words, "%zu warning%s. ", warnings, ts_plural(warnings));
    if (!by_rhat || !by_ess) {
        ts_words_add(&words, "There is no R-hat or ESS to judge by.");
        if (!warnings) words.tone = NULL;
    } else if (rhat >= TS_RHAT_LIMIT) {
        ts_words_add(&words, "Not mixed: %s has R-hat %s.", ts_field_text(by_rhat, "name"),
                     ts_figure_rhat(rhat).text);
    } else if (ess < TS_ESS_LIMIT) {
        ts_words_add(&words, "Too few draws to trust: %s has ESS %s.",
                     ts_field_text(by_ess, "name"), ts_figure_ess(ess).text);
    } else {
        if (!warnings) words = saying("good", "No warnings. ");
        ts_words_add(&words, "Highest R-hat %s, lowest ESS %s.", ts_figure_rhat(rhat).text,
                     ts_figure_count(ess).text);
    }
    return words;
}

ts_words ts_words_holding_back(const json_t *snapshot) {
    ts_words words = {0};
    const json_t *entry = count_goals(snapshot).furthest.worst;
    if (!entry) return words;
    const char *parameter = ts_field_text(entry, "parameter");
    const char *obstacle = ts_field_text(entry, "obstacle");
    ts_words_add(&words, "%s%s%s%s%s.", parameter, *parameter ? ", for the goal " : "",
                 ts_field_text(entry, "goal"), *obstacle ? ": " : "", obstacle);
    return words;
}

ts_words ts_words_finish(const json_t *snapshot) {
    double seconds = ts_field_number(snapshot, "seconds_remaining");
    double draws = ts_field_number(snapshot, "draws_remaining");
    bool running = ts_field_is(snapshot, "status", "running");
    ts_words words = {0};
    if (running && !ts_field_length(snapshot, "goals"))
        return saying(NULL, "When the sampler does: no goal is set.");
    if (!count_goals(snapshot).open) return words;
    if (!(draws > 0)) return saying(NULL, running ? "No estimate yet." : "");
    if (running && seconds >= 0)
        ts_words_add(&words, "In about %s, after some %s more draws.",
                     ts_figure_duration(fmax(seconds, 0.1)).text, ts_figure_rough(draws).text);
    else
        ts_words_add(&words, "After some %s more draws.", ts_figure_rough(draws).text);
    return words;
}

static const char *warmup_reason(const json_t *snapshot) {
    if (ts_field_is(snapshot, "warmup_rule", "marked")) return "as marked by the sampler";
    if (ts_field_is(snapshot, "warmup_rule", "auto")) return "by an automatic rule";
    if (ts_field_is(snapshot, "warmup_rule", "learning"))
        return "having served to tune regenerations";
    return "as specified";
}

ts_words ts_words_draws(const json_t *snapshot) {
    double draws = ts_field_number(snapshot, "draws"), tours = ts_field_number(snapshot, "tours");
    double chains = ts_field_number(snapshot, "chains");
    double warmup = ts_field_number(snapshot, "warmup");
    ts_words words = {0};
    ts_words_add(&words, "%s draw%s from %s chain%s", ts_figure_count(draws).text, ts_plural(draws),
                 ts_figure_count(chains).text, ts_plural(chains));
    if (tours > 0)
        ts_words_add(&words, ", in %s tour%s", ts_figure_count(tours).text, ts_plural(tours));
    if (warmup > 0)
        ts_words_add(&words, ". The first %s%s were dropped as warm-up, %s.",
                     ts_figure_count(warmup).text, chains > 1 ? " of each chain" : "",
                     warmup_reason(snapshot));
    else if (ts_field_is(snapshot, "warmup_rule", "marked"))
        ts_words_add(&words, ". The sampler's output held no warm-up.");
    else
        ts_words_add(&words, ". No warm-up was dropped.");
    return words;
}

/* Enough digits to tell the interval's ends apart, and the nearer end from the threshold. */
static double resolution(const json_t *entry) {
    double lower = ts_field_number(entry, "lower"), upper = ts_field_number(entry, "upper");
    double threshold = ts_field_number(entry, "threshold"), width = upper - lower;
    double gap = fmin(fabs(upper - threshold), fabs(lower - threshold));
    if (isnan(width)) return fabs(ts_field_number(entry, "estimate")) / 100;
    return fmax(fmin(width / 10, gap), width / 1000);
}

ts_words ts_words_entry(const json_t *entry) {
    const char *goal = ts_field_text(entry, "goal"), *parameter = ts_field_text(entry, "parameter");
    double estimate = ts_field_number(entry, "estimate"), step = resolution(entry);
    double lower = ts_field_number(entry, "lower"), upper = ts_field_number(entry, "upper");
    double level = ts_field_number(entry, "quantile");
    double target = ts_field_number(entry, "half_width");
    ts_words words = {0};
    if (isnan(estimate)) {
        ts_words_add(&words, "%s%sno estimate", parameter, *parameter ? ": " : "");
    } else if (strncasecmp(goal, "ess", 3) == 0) {
        ts_words_add(&words, "lowest is %s, for %s", ts_figure_count(estimate).text, parameter);
    } else if (strncasecmp(goal, "rhat", 4) == 0) {
        ts_words_add(&words, "highest is %s, for %s", ts_figure_rhat(estimate).text, parameter);
    } else {
        ts_words_add(&words, "%s", strncasecmp(goal, "prob", 4) == 0 ? "probability" : parameter);
        if (level > 0) ts_words_add(&words, " at %g%%", 100 * level);
        if (strncasecmp(goal, "prob", 4) == 0) ts_words_add(&words, " for %s", parameter);
        ts_words_add(&words, ": %s in [%s, %s]", ts_figure_within(estimate, step).text,
                     isnan(lower) ? "-inf" : ts_figure_within(lower, step).text,
                     isnan(upper) ? "inf" : ts_figure_within(upper, step).text);
        double excess = (upper - lower) / (2 * target);
        if (excess > 1 && isfinite(excess))
            ts_words_add(&words, ", %s times too wide",
                         ts_figure_digits(fmax(excess, 1.01), excess < 1.1 ? 3 : 2).text);
    }
    return words;
}

ts_words ts_words_remaining(const json_t *snapshot, const ts_goal_group *group) {
    double progress = ts_goal_group_progress(snapshot, group);
    double slowest = fmin(ts_field_number(snapshot, "progress"), progress);
    /* A goal at progress p needs 1/p - 1 times the draws so far. */
    double seconds =
        ts_field_number(snapshot, "seconds_remaining") * (1 / progress - 1) / (1 / slowest - 1);
    if (!ts_field_is(snapshot, "status", "running") || !(seconds > 0) || isinf(seconds))
        return saying(NULL, ts_goal_group_state(group));
    return saying(NULL, ts_figure_duration(fmax(seconds, 0.1)).text);
}

ts_words ts_words_progress(const json_t *snapshot) {
    tally goals = count_goals(snapshot);
    double seconds = ts_field_number(snapshot, "seconds_remaining");
    ts_words words = {0};
    ts_words_add(&words, "%s: ", ts_field_text(snapshot, "run"));
    if (!ts_field_is(snapshot, "status", "running")) {
        ts_words_add(&words, "%s", ts_words_verdict(snapshot).text);
        return words;
    }
    ts_words_add(&words, "%s draws in %s",
                 ts_figure_count(ts_field_number(snapshot, "received")).text,
                 ts_figure_duration(ts_field_number(snapshot, "elapsed")).text);
    if (!goals.open) return words;
    ts_words_add(&words, "; %d%%", (int)(100 * ts_goal_group_progress(snapshot, &goals.furthest)));
    if (seconds > 0) ts_words_add(&words, ", about %s to go", ts_figure_duration(seconds).text);
    ts_words_add(&words, "; held back by %s", ts_words_holding_back(snapshot).text);
    return words;
}
