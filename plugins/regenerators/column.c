/* The sampler has worked out each draw's chance itself. */
#include <math.h>
#include <stdlib.h>

#include "plugins/regenerators/early.h"
#include "plugins/regenerators/regenerators.h"

typedef struct column_rule {
    size_t column;
    ts_rule_item item;
    bool certified;
} column_rule;

static int take(void *state, ts_strings names, const ts_rule_item *item, ts_error *error) {
    column_rule *rule = state;
    if (item->value || *rule->item.key) return ts_item_unknown(item, &ts_column_regenerator, error);
    rule->item = *item;
    return ts_item_column(item, names, &rule->column, error);
}

static int configure(void *state, const ts_regenerator_setup *setup, ts_regenerator_plan *plan,
                     ts_error *error) {
    column_rule *rule = state;
    rule->certified = setup->certified;
    *plan = (ts_regenerator_plan){.constants_given = true};
    if (ts_rule_parse(setup, take, state, error)) return error->code;
    if (*rule->item.key) return 0;
    return ts_fail_usage(error, "the rule needs a name, as in column:regen__");
}

static int open_rule(const ts_regenerator_setup *setup, ts_regenerator_plan *plan, void **state,
                     ts_error *error) {
    return ts_rule_open(&ts_column_regenerator, sizeof(column_rule), configure, setup, plan, state,
                        error);
}

static int settle(void *state, ts_regenerator_verdict *verdict, ts_error *error) {
    (void)error;
    const column_rule *rule = state;
    *verdict = (ts_regenerator_verdict){.useful = true};
    ts_describe(verdict, "column:%s", rule->item.key);
    return 0;
}

static int find_chances(void *state, const double *previous, const ts_block *block, double *chances,
                        ts_error *error) {
    (void)previous;
    const column_rule *rule = state;
    for (size_t i = 0; i < block->rows; i++) {
        chances[i] = block->values[i * block->stride + rule->column];
        if (rule->certified && chances[i] == INFINITY) chances[i] = 0;
        if (!(chances[i] >= 0 && chances[i] <= 1))
            return ts_fail(error, "column '%s' holds %.15g, which is not a chance from 0 to 1",
                           rule->item.key, chances[i]);
    }
    return 0;
}

/* Infinity is how ts_independence_step reports a weight above the vouched bound. */
static bool refutes(void *state, const ts_block *block, ts_error *why) {
    const column_rule *rule = state;
    for (size_t i = 0; i < block->rows; i++) {
        if (block->values[i * block->stride + rule->column] != INFINITY) continue;
        ts_error_set(why, TS_FAILED,
                     "Column '%s' holds inf, by which the sampler says that it met a weight above "
                     "the bound that was vouched for, so no certified goal can be met. Correct the "
                     "bound and run again.",
                     rule->item.key);
        return true;
    }
    return false;
}

const ts_regenerator ts_column_regenerator = {.name = "column",
                                              .usage = "column:NAME",
                                              .open = open_rule,
                                              .settle = settle,
                                              .chances = find_chances,
                                              .close = free,
                                              .refutes = refutes};
