#include "monitor/views/history.h"

#include <stdlib.h>

#include "monitor/cli/text.h"
#include "monitor/views/fields.h"

enum { RUN, PARAMETER, ENTRY, KINDS, KEYS_MAX = 4 };

static const struct {
    const char *list;
    size_t width;
    const char *keys[KEYS_MAX];
} KEPT[KINDS] = {
    [RUN] = {NULL, 4, {"ess_bulk", "ess_tail", "rhat", "divergences"}},
    [PARAMETER] = {"parameters", 3, {"ess_bulk", "ess_tail", "rhat"}},
    [ENTRY] = {"goals", 4, {"estimate", "lower", "upper", "half_width"}},
};

struct ts_moment {
    double draws; /* summed over chains, warm-up included, so that it never falls */
    size_t counts[KINDS];
    double *rows[KINDS];
    double values[];
};

static void note_worst(ts_moment *moment, const json_t *snapshot) {
    double *run = moment->rows[RUN];
    run[0] = run[1] = run[2] = NAN;
    run[3] = ts_field_number(snapshot, "divergences");
    for (size_t i = 0; i < moment->counts[PARAMETER]; i++) {
        const double *row = moment->rows[PARAMETER] + i * KEPT[PARAMETER].width;
        run[0] = fmin(run[0], row[0]);
        run[1] = fmin(run[1], row[1]);
        run[2] = fmax(run[2], row[2]);
    }
}

static ts_moment *capture(const json_t *snapshot, double draws) {
    ts_moment head = {
        draws, {1, ts_field_length(snapshot, "parameters"), ts_field_length(snapshot, "goals")}};
    size_t total = 0;
    for (int kind = 0; kind < KINDS; kind++) total += head.counts[kind] * KEPT[kind].width;
    ts_moment *moment = calloc(1, sizeof head + total * sizeof(double));
    if (!moment) return NULL;
    *moment = head;
    moment->rows[RUN] = moment->values;
    double *next = moment->values + KEPT[RUN].width;
    for (int kind = PARAMETER; kind < KINDS; kind++) {
        moment->rows[kind] = next;
        ts_field_each(item, snapshot, KEPT[kind].list) {
            for (size_t key = 0; key < KEPT[kind].width; key++)
                *next++ = ts_field_number(item, KEPT[kind].keys[key]);
        }
    }
    note_worst(moment, snapshot);
    return moment;
}

/* Leaves the moments evenly spaced in the square root of the draws: closer where figures move. */
static void drop_most_crowded(ts_history *history) {
    size_t crowded = 1;
    double least = INFINITY;
    for (size_t i = 1; i + 1 < history->count; i++) {
        double gap = sqrt(history->moments[i + 1]->draws) - sqrt(history->moments[i - 1]->draws);
        if (gap < least) crowded = i;
        least = fmin(least, gap);
    }
    free(history->moments[crowded]);
    history->count--;
    for (size_t i = crowded; i < history->count; i++) history->moments[i] = history->moments[i + 1];
}

/* Counts move on between surveys of the parameters. Old figures would draw a false plateau. */
static bool is_stale(const ts_moment *last, const json_t *snapshot) {
    ptrdiff_t balance = 0;
    for (size_t i = 0; i < last->counts[PARAMETER]; i++) {
        double ess = ts_field_number(ts_field_item(snapshot, "parameters", i), "ess_bulk");
        if (!isnan(ess))
            balance += ess == last->rows[PARAMETER][i * KEPT[PARAMETER].width] ? 1 : -1;
    }
    return balance > 0 && ts_field_is(snapshot, "status", "running");
}

void ts_history_add(ts_history *history, const json_t *snapshot) {
    double draws = ts_field_number(snapshot, "draws");
    if (!(draws > 0)) return;
    if (history->count && is_stale(history->moments[history->count - 1], snapshot)) return;
    draws += ts_field_number(snapshot, "warmup") * ts_field_number(snapshot, "chains");
    while (history->count && history->moments[history->count - 1]->draws >= draws)
        free(history->moments[--history->count]);
    ts_moment *moment = capture(snapshot, draws);
    if (moment) history->moments[history->count++] = moment;
    history->lacked_memory |= !moment;
    if (history->count > TS_MOMENTS_MAX) drop_most_crowded(history);
}

void ts_history_clear(ts_history *history) {
    while (history->count) free(history->moments[--history->count]);
}

static json_t *series(const ts_history *history, int kind, size_t index) {
    json_t *result = json_object(), *draws = json_array();
    for (size_t i = 0; i < history->count; i++)
        json_array_append_new(draws, json_integer((json_int_t)history->moments[i]->draws));
    json_object_set_new(result, "draws", draws);
    for (size_t key = 0; key < KEPT[kind].width; key++) {
        json_t *values = json_array();
        for (size_t i = 0; i < history->count; i++) {
            const ts_moment *moment = history->moments[i];
            bool known = index < moment->counts[kind];
            double value = known ? moment->rows[kind][index * KEPT[kind].width + key] : NAN;
            json_array_append_new(values, ts_json_number(value));
        }
        json_object_set_new(result, KEPT[kind].keys[key], values);
    }
    return result;
}

json_t *ts_history_of_run(const ts_history *history) {
    return series(history, RUN, 0);
}

json_t *ts_history_of_parameter(const ts_history *history, size_t index) {
    return series(history, PARAMETER, index);
}

json_t *ts_history_of_entry(const ts_history *history, size_t index) {
    return series(history, ENTRY, index);
}
