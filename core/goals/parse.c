#include "core/goals/goal.h"

#include <math.h>
#include <string.h>

#include "core/scan.h"

typedef enum { MEAN, PROB, QUANTILE, INTERVAL, ESS, RHAT, FUNCTIONS } function;
static const char *const function_names[FUNCTIONS] = {"mean",     "prob", "quantile",
                                                      "interval", "ess",  "rhat"};
static const char *const examples[FUNCTIONS] = {
    "mean(mu) +- 0.01",          "prob(mu <= 0) < 0.025", "quantile(mu, 0.975) +- 0.1",
    "interval(mu, 0.95) +- 0.1", "ess >= 1000",           "rhat < 1.01"};

/* Part of a text. */
typedef struct span {
    const char *start, *end;
} span;

static span trimmed(span text) {
    while (text.start < text.end && strchr(" \t'\"`", *text.start)) text.start++;
    while (text.start < text.end && strchr(" \t'\"`", text.end[-1])) text.end--;
    return text;
}

static int copy_name(span name, char pattern[TS_NAME_MAX], ts_error *error) {
    size_t length = (size_t)(name.end - name.start);
    if (length == 0) return ts_fail_usage(error, "the parameter's name is missing");
    if (length >= TS_NAME_MAX)
        return ts_fail_usage(error, "a name has at most %d bytes", TS_NAME_MAX - 1);
    memcpy(pattern, name.start, length);
    pattern[length] = '\0';
    return 0;
}

/* Names such as r(A<->C) and m[1,2] hold our own signs, so look for those from the right. */
static const char *last_of(span text, const char *signs) {
    for (const char *at = text.end; at > text.start;)
        if (strchr(signs, *--at)) return at;
    return NULL;
}

static int parse_event(span *inside, ts_quantity *event, ts_error *error) {
    const char *sign = last_of(*inside, "<>=");
    if (!sign) return ts_fail_usage(error, "the event needs <, <=, >, >= or ==");
    const char *rest = sign + 1;
    bool or_equal = *sign == '=';
    if (or_equal && sign > inside->start && strchr("<>=", sign[-1])) sign--;
    double cut;
    if (!ts_scan_number(&rest, &cut) || rest != inside->end)
        return ts_fail_usage(error, "the event must compare a name with a number");
    *event = (ts_quantity){.kind = TS_PROBABILITY, .low = -INFINITY, .high = INFINITY};
    if (*sign != '<') event->low = or_equal ? cut : nextafter(cut, INFINITY);
    if (*sign != '>') event->high = or_equal ? cut : nextafter(cut, -INFINITY);
    inside->end = sign;
    return 0;
}

static int parse_level(span *inside, double *level, ts_error *error) {
    const char *comma = last_of(*inside, ",]");
    if (!comma || *comma != ',') return ts_fail_usage(error, "the level is missing");
    const char *rest = comma + 1;
    if (!ts_scan_fraction(&rest, level) || rest != inside->end)
        return ts_fail_usage(error, "the level must be a number between 0 and 1");
    inside->end = comma;
    return 0;
}

/* Leaves `inside` at the name. */
static int parse_quantities(function which, span *inside, ts_goal *goal, ts_error *error) {
    ts_quantity *first = &goal->quantities[0];
    goal->kind = which == ESS ? TS_GOAL_ESS : which == RHAT ? TS_GOAL_RHAT : TS_GOAL_ESTIMATE;
    goal->quantity_count = which == INTERVAL ? 2 : goal->kind == TS_GOAL_ESTIMATE;
    if (which == PROB) return parse_event(inside, first, error);
    if (which != QUANTILE && which != INTERVAL) return 0;
    first->kind = TS_QUANTILE;
    if (parse_level(inside, &first->level, error)) return error->code;
    if (which == INTERVAL) {
        /* Rounded, so that 0.95 gives the very levels that 0.025 and 0.975 do. */
        double tail = round((1 - first->level) / 2 * 1e15);
        if (tail < 1) return ts_fail_usage(error, "the level is too near 1");
        first->level = tail / 1e15;
        goal->quantities[1] = (ts_quantity){.kind = TS_QUANTILE, .level = (1e15 - tail) / 1e15};
    }
    return 0;
}

static int parse_target(const char *rest, ts_goal *goal, ts_error *error) {
    if (ts_scan_word(&rest, "+-") || ts_scan_word(&rest, "+/-") || ts_scan_word(&rest, "±"))
        goal->relation = TS_WITHIN;
    else if (ts_scan_word(&rest, "<"))
        goal->relation = TS_BELOW;
    else if (ts_scan_word(&rest, ">"))
        goal->relation = TS_ABOVE;
    else
        return ts_fail_usage(error, "expected +-, < or > %s%s%s", *rest ? "at '" : "at the end",
                             rest, *rest ? "'" : "");
    goal->or_equal = goal->relation != TS_WITHIN && ts_scan_word(&rest, "=");
    if (!ts_scan_number(&rest, &goal->target))
        return ts_fail_usage(error, "expected a number, not '%s'", rest);
    goal->in_sd = goal->relation == TS_WITHIN && ts_scan_word(&rest, "sd");
    return *rest ? ts_fail_usage(error, "unexpected '%s' at the end", rest) : 0;
}

static int check_target(function which, const ts_goal *goal, ts_error *error) {
    if (which == ESS && !(goal->relation == TS_ABOVE && goal->target > 0))
        return ts_fail_usage(error, "ess needs a positive lower limit");
    if (which == RHAT && !(goal->relation == TS_BELOW && goal->target > 1))
        return ts_fail_usage(error, "rhat needs an upper limit above 1");
    if (goal->relation == TS_WITHIN && goal->target <= 0)
        return ts_fail_usage(error, "the half width must be positive");
    if (which == PROB && goal->relation != TS_WITHIN && !(goal->target > 0 && goal->target < 1))
        return ts_fail_usage(error, "a probability's threshold lies between 0 and 1");
    return 0;
}

static void copy_without_spaces(const char *text, span name, char *to) {
    bool in_brackets = false;
    for (; *text; text++) {
        if (*text == '[' || *text == ']') in_brackets = *text == '[';
        bool in_name = text >= name.start && text < name.end && !in_brackets;
        if (in_name || !strchr(" \t", *text)) *to++ = *text;
    }
    *to = '\0';
}

static int parse_call(function which, const char *text, const char *rest, ts_goal *goal,
                      ts_error *error) {
    static const char every[] = "*";
    span inside = {every, every + 1}, kept = {text, text};
    if (ts_scan_word(&rest, "(")) {
        inside = (span){rest, strrchr(rest, ')')};
        if (!inside.end) return ts_fail_usage(error, "the closing parenthesis is missing");
        rest = inside.end + 1;
    } else if (which != ESS && which != RHAT) {
        return ts_fail_usage(error, "expected '(' after %s", function_names[which]);
    }
    if (parse_quantities(which, &inside, goal, error) ||
        copy_name(trimmed(inside), goal->pattern, error) || parse_target(rest, goal, error))
        return error->code;
    copy_without_spaces(text, inside.start == every ? kept : trimmed(inside), goal->text);
    return check_target(which, goal, error);
}

int ts_goal_parse(const char *text, ts_goal *goal, ts_error *error) {
    *goal = (ts_goal){0};
    if (strlen(text) >= TS_GOAL_MAX)
        return ts_fail_usage(error, "goal '%.40s…' is longer than the limit of %d bytes", text,
                             TS_GOAL_MAX - 1);
    const char *start = text + strspn(text, " \t");
    size_t length = strcspn(start, " \t(<>=+");
    for (function which = MEAN; which < FUNCTIONS; which++) {
        const char *rest = start;
        if (length != strlen(function_names[which]) || !ts_scan_word(&rest, function_names[which]))
            continue;
        if (!parse_call(which, text, rest, goal, error)) return 0;
        return ts_fail_usage(error, "goal '%s': %s, as in '%s'", text, error->message,
                             examples[which]);
    }
    memcpy(goal->text, start, length);
    return ts_fail_usage(error,
                         "goal '%s': '%s' is not mean, prob, quantile, interval, ess or rhat; the "
                         "nearest is '%s'",
                         text, goal->text,
                         ts_name_nearest((ts_strings){function_names, FUNCTIONS}, goal->text));
}

int ts_range_parse(const char *text, ts_range *range, ts_error *error) {
    const char *equals = strrchr(text, '='), *rest = equals ? equals + 1 : "";
    if (!equals || !ts_scan_number(&rest, &range->low) || !ts_scan_word(&rest, ",") ||
        !ts_scan_number(&rest, &range->high) || *rest)
        return ts_fail_usage(error, "range '%s' is not NAME=LO,HI with two finite numbers", text);
    if (!(range->low < range->high && isfinite(range->high - range->low)))
        return ts_fail_usage(error, "range '%s': LO must be below HI", text);
    if (range->high - range->low < 1e-100)
        return ts_fail_usage(error, "range '%s' is too narrow to square: rescale the column", text);
    if (copy_name(trimmed((span){text, equals}), range->pattern, error))
        return ts_fail_usage(error, "range '%s': %s", text, error->message);
    return 0;
}
