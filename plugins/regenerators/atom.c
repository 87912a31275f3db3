/* Each visit to one state of a discrete chain starts a tour. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/regenerators/early.h"
#include "plugins/regenerators/regenerators.h"

enum { USUAL_LEARN = 1000 };

typedef struct atom_rule {
    ts_early early; /* its columns are the atom's */
    ts_strings names;
    /* For each column. `value` is NaN until it is given, learnt or, outside the atom, seen. */
    bool *in_atom, *ignored, *matched;
    double *value;
    bool visited;
} atom_rule;

static void close_rule(void *state) {
    atom_rule *rule = state;
    ts_early_free(&rule->early);
    free(rule->in_atom);
    free(rule->value);
    free(rule);
}

static int take(void *state, ts_strings names, const ts_rule_item *item, ts_error *error) {
    atom_rule *rule = state;
    if (ts_name_find(names, item->key) == SIZE_MAX) {
        if (ts_early_owns(item)) return ts_early_take(&rule->early, item, error);
        if (ts_item_is(item, "ignore")) return ts_item_mark(item, names, rule->ignored, error);
    }
    ts_rule_item pattern = *item;
    pattern.value = NULL;
    memset(rule->matched, 0, names.count);
    double value = NAN;
    if (ts_item_mark(&pattern, names, rule->matched, error) ||
        (item->value && ts_item_number(item, &value, error)))
        return error->code;
    for (size_t j = 0; j < names.count; j++) {
        if (!rule->matched[j]) continue;
        rule->in_atom[j] = true;
        rule->value[j] = value;
    }
    return 0;
}

static int configure(void *state, const ts_regenerator_setup *setup, ts_regenerator_plan *plan,
                     ts_error *error) {
    atom_rule *rule = state;
    size_t count = setup->names.count;
    if (ts_early_init(&rule->early, count, error)) return error->code;
    rule->names = setup->names;
    rule->in_atom = calloc(3 * count + 1, sizeof(bool));
    rule->value = calloc(count + 1, sizeof(double));
    if (!rule->in_atom || !rule->value) return ts_fail_memory(error);
    rule->ignored = rule->in_atom + count;
    rule->matched = rule->ignored + count;
    for (size_t j = 0; j < count; j++) rule->value[j] = NAN;
    if (ts_rule_parse(setup, take, rule, error)) return error->code;

    bool all = !memchr(rule->in_atom, true, count), given = true;
    for (size_t j = 0; j < count; j++) {
        rule->ignored[j] |= !ts_column_is_state(setup->names.items[j]);
        rule->in_atom[j] |= all && !rule->ignored[j];
        if (!rule->in_atom[j]) continue;
        rule->early.columns[rule->early.width++] = j;
        given &= !isnan(rule->value[j]);
    }
    if (!rule->early.width) return ts_fail_usage(error, "no column holds a state");
    *plan = (ts_regenerator_plan){.constants_given = given};
    return ts_early_plan(&rule->early, setup, given && setup->certified ? 0 : USUAL_LEARN, plan,
                         error);
}

static int open_rule(const ts_regenerator_setup *setup, ts_regenerator_plan *plan, void **state,
                     ts_error *error) {
    return ts_rule_open(&ts_atom_regenerator, sizeof(atom_rule), configure, setup, plan, state,
                        error);
}

typedef struct visit {
    const double *state;
    size_t width;
} visit;

static int by_state(const void *a, const void *b) {
    const visit *x = a, *y = b;
    for (size_t k = 0; k < x->width; k++)
        if (x->state[k] != y->state[k]) return x->state[k] < y->state[k] ? -1 : 1;
    return 0;
}

static bool fits_given_values(const atom_rule *rule, const double *state) {
    for (size_t k = 0; k < rule->early.width; k++) {
        double given = rule->value[rule->early.columns[k]];
        if (isnan(state[k]) || (!isnan(given) && state[k] != given)) return false;
    }
    return true;
}

/* A stay at a learnt atom does not count: a continuous Metropolis chain stays, but never comes
   back. */
static size_t list_arrivals(const atom_rule *rule, visit *arrivals, size_t *steps) {
    const ts_early *early = &rule->early;
    size_t count = 0;
    for (size_t i = 0; i < early->rows; i++) {
        if (!ts_early_counts(early, i)) continue;
        ++*steps;
        visit now = {ts_early_row(early, i), early->width};
        visit before = {ts_early_row(early, i - 1), early->width};
        bool arrived = early->only_checks || by_state(&now, &before);
        if (arrived && fits_given_values(rule, now.state)) arrivals[count++] = now;
    }
    return count;
}

/* Takes the state that is entered most often, and returns how often. */
static size_t choose_atom(atom_rule *rule, visit *arrivals, size_t count) {
    qsort(arrivals, count, sizeof *arrivals, by_state);
    size_t most = 0, best = 0;
    for (size_t i = 0, run = 0; i < count; i++) {
        run = i && !by_state(&arrivals[i], &arrivals[i - 1]) ? run + 1 : 1;
        if (run <= most) continue;
        most = run;
        best = i;
    }
    for (size_t k = 0; most && k < rule->early.width; k++)
        rule->value[rule->early.columns[k]] = arrivals[best].state[k];
    return most;
}

static int settle(void *state, ts_regenerator_verdict *verdict, ts_error *error) {
    atom_rule *rule = state;
    visit *arrivals = calloc(rule->early.rows + 1, sizeof *arrivals);
    if (!arrivals) return ts_fail_memory(error);
    size_t steps = 0, count = list_arrivals(rule, arrivals, &steps);
    size_t returns = choose_atom(rule, arrivals, count);
    free(arrivals);

    *verdict = (ts_regenerator_verdict){0};
    for (size_t k = 0; k < rule->early.width; k++) {
        size_t j = rule->early.columns[k];
        ts_describe(verdict, "%s%s=%.15g", k ? "," : "atom:", rule->names.items[j], rule->value[j]);
    }
    ts_early_judge(&rule->early, (double)returns, steps, verdict);
    return 0;
}

/* Whatever else the draw holds must follow from the atom, or else the past can leak through it. */
static int check_whole_state(atom_rule *rule, const double *draw, ts_error *error) {
    for (size_t j = 0; j < rule->names.count; j++) {
        if (rule->in_atom[j] || rule->ignored[j]) continue;
        if (!rule->visited) rule->value[j] = draw[j];
        if (draw[j] == rule->value[j] || (isnan(draw[j]) && isnan(rule->value[j]))) continue;
        const char *name = rule->names.items[j];
        return ts_fail(error,
                       "the atom is not the sampler's whole state: '%s' is %g at one visit and %g "
                       "at another; add it to the atom, or add ignore=%s if each draw makes it "
                       "afresh from the atom's columns",
                       name, rule->value[j], draw[j], name);
    }
    rule->visited = true;
    return 0;
}

static int find_chances(void *state, const double *previous, const ts_block *block, double *chances,
                        ts_error *error) {
    (void)previous;
    atom_rule *rule = state;
    const size_t *columns = rule->early.columns;
    for (size_t i = 0; i < block->rows; i++) {
        const double *draw = block->values + i * block->stride;
        size_t k = 0;
        while (k < rule->early.width && draw[columns[k]] == rule->value[columns[k]]) k++;
        chances[i] = k == rule->early.width;
        if (chances[i] > 0 && check_whole_state(rule, draw, error)) return error->code;
    }
    return 0;
}

const ts_regenerator ts_atom_regenerator = {
    .name = "atom",
    .usage = "atom[:COLUMN[=VALUE],…][,ignore=COLUMN][,learn=N][,longest=N]",
    .open = open_rule,
    .learn = ts_early_learn,
    .settle = settle,
    .chances = find_chances,
    .close = close_rule};
