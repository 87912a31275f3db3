/* The early draws from which a rule learns its constants, and the verdict that rests on them. */
#ifndef TS_PLUGINS_EARLY_H
#define TS_PLUGINS_EARLY_H

#include "plugins/regenerators/arguments.h"

enum {
    TS_EARLY_FOLLOWS = 1, /* the row before it is the draw before it */
    TS_EARLY_SETTLED = 2  /* past the first quarter, in which a chain may still be on its way */
};

/* The first member of a rule's state, so that ts_early_learn can be its `learn`. */
typedef struct ts_early {
    double learn, longest; /* as given in --regen; NaN until then */
    size_t *columns;       /* the ones to keep, which the rule sets */
    size_t width, rows, capacity;
    double *values;
    unsigned char *marks;
    size_t chain, chain_rows; /* the chain being read, and how many rows it has given */
    bool lasted;              /* some chain gave all its early draws, or lost some */
    bool only_checks;         /* the constants are given, so the early draws count in tours too */
    bool certified;           /* and the user's certificate bounds the length of those tours */
} ts_early;

int ts_early_init(ts_early *early, size_t most_columns, ts_error *error);
void ts_early_free(ts_early *early);

/* Takes learn=N and longest=N. */
bool ts_early_owns(const ts_rule_item *item);
int ts_early_take(ts_early *early, const ts_rule_item *item, ts_error *error);

/* Asks for learn=N draws of each chain, or else `usual`, which may be 0. The plan must say already
   whether the constants are given. */
int ts_early_plan(ts_early *early, const ts_regenerator_setup *setup, double usual,
                  ts_regenerator_plan *plan, ts_error *error);
int ts_early_learn(void *state, size_t chain, const double *previous, const ts_block *block,
                   ts_error *error);

static inline double *ts_early_row(const ts_early *early, size_t row) {
    return early->values + row * early->width;
}

/* Whether the step into this row counts in the choice of constants. */
static inline bool ts_early_counts(const ts_early *early, size_t row) {
    return early->marks[row] == (TS_EARLY_FOLLOWS | TS_EARLY_SETTLED);
}

/* Sets `useful` from the sum of the chances of `steps` early steps. The description, which holds
   the rule with its constants, gains the length of a tour or gives way to the reason. */
void ts_early_judge(const ts_early *early, double chances, size_t steps,
                    ts_regenerator_verdict *verdict);

/* Appends to the description, as far as there is room. */
void ts_describe(ts_regenerator_verdict *verdict, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
