/* Independence Metropolis, split as by Mykland, Tierney and Yu (1995). */
#include <stdlib.h>

#include "core/metropolis.h"
#include "plugins/regenerators/early.h"
#include "plugins/regenerators/regenerators.h"

enum { USUAL_LEARN = 1000, LEVELS = 16 };
enum { WEIGHT, ACCEPTED }; /* the early draws' columns */

typedef struct independence_rule {
    ts_early early;
    ts_strings names;
    size_t weight, accepted; /* columns, or SIZE_MAX */
    double level, bound;     /* log c and the vouched log sup w, or NaN */
    double excess;           /* the first log weight seen above that bound, or NaN */
} independence_rule;

static void close_rule(void *state) {
    ts_early_free(state);
    free(state);
}

static int take(void *state, ts_strings names, const ts_rule_item *item, ts_error *error) {
    independence_rule *rule = state;
    if (ts_early_owns(item)) return ts_early_take(&rule->early, item, error);
    if (!item->value || ts_item_is(item, "log_weight"))
        return ts_item_column(item, names, &rule->weight, error);
    if (ts_item_is(item, "accepted")) return ts_item_column(item, names, &rule->accepted, error);
    if (ts_item_is(item, "log_c")) return ts_item_number(item, &rule->level, error);
    if (ts_item_is(item, "log_bound")) return ts_item_number(item, &rule->bound, error);
    return ts_item_unknown(item, &ts_independence_regenerator, error);
}

static int configure(void *state, const ts_regenerator_setup *setup, ts_regenerator_plan *plan,
                     ts_error *error) {
    independence_rule *rule = state;
    *rule = (independence_rule){.names = setup->names,
                                .weight = ts_name_find(setup->names, "log_weight__"),
                                .accepted = ts_name_find(setup->names, "accepted__"),
                                .level = NAN,
                                .bound = NAN,
                                .excess = NAN};
    if (ts_early_init(&rule->early, 2, error) || ts_rule_parse(setup, take, rule, error))
        return error->code;
    if (rule->weight == SIZE_MAX)
        return ts_fail_usage(error, "the rule needs log(target / proposal) at each "
                                    "draw: send log_weight__, or add log_weight=COLUMN");
    bool vouched = !isnan(rule->bound), reported = rule->accepted != SIZE_MAX;
    if (vouched && !isnan(rule->level))
        return ts_fail_usage(error, "log_bound sets log_c; give only one");
    if (vouched) rule->level = rule->bound;
    rule->early.columns[WEIGHT] = rule->weight;
    rule->early.columns[ACCEPTED] = rule->accepted;
    rule->early.width = 1 + reported;
    *plan = (ts_regenerator_plan){.needs_every_step = true, .constants_given = !isnan(rule->level)};
    bool nothing_to_learn = plan->constants_given && setup->certified && reported && !vouched;
    int status =
        ts_early_plan(&rule->early, setup, nothing_to_learn ? 0 : USUAL_LEARN, plan, error);
    rule->early.only_checks &= !vouched; /* the certificate is drawn from them */
    return status;
}

static int open_rule(const ts_regenerator_setup *setup, ts_regenerator_plan *plan, void **state,
                     ts_error *error) {
    return ts_rule_open(&ts_independence_regenerator, sizeof(independence_rule), configure, setup,
                        plan, state, error);
}

/* `accepted` is NULL where the sampler does not report it. */
static int check_draw(const independence_rule *rule, double weight, const double *accepted,
                      ts_error *error) {
    const char *name = rule->names.items[rule->weight];
    if (!(weight < INFINITY))
        return ts_fail(error, "column '%s' holds %g, which is not a log weight", name, weight);
    if (accepted && *accepted != 0 && *accepted != 1)
        return ts_fail(error, "column '%s' holds %g, where 1 means accepted and 0 rejected",
                       rule->names.items[rule->accepted], *accepted);
    return 0;
}

static void note_excess(independence_rule *rule, const double *weights, size_t rows,
                        size_t stride) {
    for (size_t i = 0; i < rows && isnan(rule->excess); i++)
        if (weights[i * stride] > rule->bound + TS_WEIGHT_ROUNDING)
            rule->excess = weights[i * stride];
}

static double step_chance(double from, double to, const double *accepted, double level) {
    bool moved = accepted ? *accepted == 1 : to != from;
    return moved ? exp(ts_log_split(from, to, level)) : 0;
}

static const double *early_acceptance(const ts_early *early, size_t row) {
    return early->width > ACCEPTED ? ts_early_row(early, row) + ACCEPTED : NULL;
}

/* The sum of the chances of the early steps that have all these marks. */
static double early_chances(const ts_early *early, unsigned marks, double level, size_t *steps) {
    double sum = 0;
    *steps = 0;
    for (size_t i = 0; i < early->rows; i++) {
        if ((early->marks[i] & marks) != marks) continue;
        sum += step_chance(ts_early_row(early, i - 1)[WEIGHT], ts_early_row(early, i)[WEIGHT],
                           early_acceptance(early, i), level);
        ++*steps;
    }
    return sum;
}

/* The weights that the chains moved to, in order. */
static size_t sort_arrivals(const ts_early *early, double *weights) {
    size_t count = 0;
    for (size_t i = 0; i < early->rows; i++) {
        if (!ts_early_counts(early, i)) continue;
        double weight = ts_early_row(early, i)[WEIGHT];
        const double *accepted = early_acceptance(early, i);
        if (accepted ? *accepted == 1 : weight != ts_early_row(early, i - 1)[WEIGHT])
            weights[count++] = weight;
    }
    qsort(weights, count, sizeof *weights, ts_ascending);
    return count;
}

/* Two proposals with one weight make an accepted step look rejected. Past this chance of a tie,
   the proposal is discrete or its weights are rounded too coarsely. */
static bool ties_are_common(const double *sorted, size_t count) {
    double pairs = 0;
    for (size_t i = 1, run = 0; i < count; i++) {
        run = sorted[i] == sorted[i - 1] ? run + 1 : 0;
        pairs += (double)run;
    }
    return pairs > 2 && pairs > 1e-3 * (double)count * (double)count / 2;
}

static double best_level(const ts_early *early, const double *sorted, size_t count) {
    double best = 0, most = -1;
    for (size_t k = 1; count && k < LEVELS; k++) {
        size_t steps;
        double level = sorted[k * count / LEVELS];
        double sum = early_chances(early, TS_EARLY_FOLLOWS | TS_EARLY_SETTLED, level, &steps);
        if (sum <= most) continue;
        most = sum;
        best = level;
    }
    return best;
}

static int study_weights(independence_rule *rule, ts_error *error) {
    const ts_early *early = &rule->early;
    for (size_t i = 0; i < early->rows; i++)
        if (check_draw(rule, ts_early_row(early, i)[WEIGHT], early_acceptance(early, i), error))
            return error->code;
    note_excess(rule, early->values + WEIGHT, early->rows, early->width);
    double *weights = calloc(early->rows + 1, sizeof *weights);
    if (!weights) return ts_fail_memory(error);
    size_t count = sort_arrivals(early, weights);
    bool ambiguous = rule->accepted == SIZE_MAX && ties_are_common(weights, count);
    if (isnan(rule->level)) rule->level = best_level(early, weights, count);
    free(weights);
    if (!ambiguous) return 0;
    return ts_fail(error,
                   "--regen independence cannot tell which steps were accepted, since the values "
                   "of '%s' recur, as those of a discrete proposal do: send accepted__, or add "
                   "accepted=COLUMN",
                   rule->names.items[rule->weight]);
}

static int settle(void *state, ts_regenerator_verdict *verdict, ts_error *error) {
    independence_rule *rule = state;
    if (study_weights(rule, error)) return error->code;
    bool vouched = !isnan(rule->bound);
    *verdict = (ts_regenerator_verdict){0};
    ts_describe(verdict, "independence:log_weight=%s,%s=%.15g", rule->names.items[rule->weight],
                vouched ? "log_bound" : "log_c", rule->level);
    if (rule->accepted != SIZE_MAX)
        ts_describe(verdict, ",accepted=%s", rule->names.items[rule->accepted]);
    size_t steps;
    unsigned marks = TS_EARLY_FOLLOWS | (vouched ? 0 : TS_EARLY_SETTLED);
    double sum = early_chances(&rule->early, marks, rule->level, &steps);
    ts_early_judge(&rule->early, sum, steps, verdict);
    if (!vouched || !verdict->useful) return 0;

    /* With c = sup w, every step from any state has the same expected chance, E_q w / c. It holds
       the target's unknown normalising constant, so the early steps bound it from below. */
    double mass = ts_least_expectation(sum / (double)steps, (double)steps);
    ts_describe(verdict, ", with a minorization of %.3g", mass);
    return ts_certificate_add_minorization(&verdict->certificate, mass, error);
}

static int find_chances(void *state, const double *previous, const ts_block *block, double *chances,
                        ts_error *error) {
    const independence_rule *rule = state;
    for (size_t i = 0; i < block->rows; i++) {
        const double *draw = block->values + i * block->stride;
        const double *accepted = rule->accepted == SIZE_MAX ? NULL : draw + rule->accepted;
        double weight = draw[rule->weight];
        if (check_draw(rule, weight, accepted, error)) return error->code;
        chances[i] =
            previous ? step_chance(previous[rule->weight], weight, accepted, rule->level) : 0;
        previous = draw;
    }
    return 0;
}

/* The tours stay real, since any constant splits the chain, but nothing bounds their length. */
static bool refutes(void *state, const ts_block *block, ts_error *why) {
    independence_rule *rule = state;
    if (isnan(rule->bound)) return false;
    note_excess(rule, block->values + rule->weight, block->rows, block->stride);
    if (isnan(rule->excess)) return false;
    ts_error_set(
        why, TS_FAILED,
        "The draws refute log_bound=%.15g: '%s' reaches %.15g, so no certified goal can be "
        "met. Correct the bound, or leave it out for the regenerative guarantee.",
        rule->bound, rule->names.items[rule->weight], rule->excess);
    return true;
}

const ts_regenerator ts_independence_regenerator = {
    .name = "independence",
    .usage = "independence[:log_weight=COLUMN][,accepted=COLUMN][,log_c=X|log_bound=X][,learn=N]"
             "[,longest=N]",
    .open = open_rule,
    .learn = ts_early_learn,
    .settle = settle,
    .chances = find_chances,
    .close = close_rule,
    .refutes = refutes};
