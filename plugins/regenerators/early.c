#include "plugins/regenerators/early.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_VALUES = 1 << 24,
    USUAL_LONGEST = 1000, /* the 200 tours that a stop needs then take 200,000 draws */
    FEWEST_TOURS = 3      /* fewer may be one lucky step, to which the constants were then fitted */
};

int ts_early_init(ts_early *early, size_t most_columns, ts_error *error) {
    *early = (ts_early){.learn = NAN, .longest = USUAL_LONGEST};
    early->columns = calloc(most_columns + 1, sizeof *early->columns);
    return early->columns ? 0 : ts_fail_memory(error);
}

void ts_early_free(ts_early *early) {
    free(early->columns);
    free(early->values);
    free(early->marks);
}

bool ts_early_owns(const ts_rule_item *item) {
    return ts_item_is(item, "learn") || ts_item_is(item, "longest");
}

int ts_early_take(ts_early *early, const ts_rule_item *item, ts_error *error) {
    bool learn = ts_item_is(item, "learn");
    double *field = learn ? &early->learn : &early->longest, least = learn ? 100 : 1;
    if (ts_item_number(item, field, error)) return error->code;
    if (*field < least || *field != floor(*field))
        return ts_fail_usage(error, "%s must be a whole number of draws, at least %g, not %g",
                             item->key, least, *field);
    return 0;
}

int ts_early_plan(ts_early *early, const ts_regenerator_setup *setup, double usual,
                  ts_regenerator_plan *plan, ts_error *error) {
    size_t chains = setup->chains ? setup->chains : 1;
    early->only_checks = plan->constants_given;
    early->certified = plan->constants_given && setup->certified;
    double most = floor(MOST_VALUES / ((double)chains * (double)early->width));
    if (early->learn > most)
        return ts_fail_usage(error,
                             "learn=%.0f is past the limit of %d early values, which "
                             "allows %.0f draws of each chain here",
                             early->learn, MOST_VALUES, most);
    if (isnan(early->learn)) early->learn = fmin(usual, fmax(most, 1));
    plan->learn = (uint64_t)early->learn;
    early->capacity = plan->learn * chains;
    early->values = calloc(early->capacity * early->width + 1, sizeof *early->values);
    early->marks = calloc(early->capacity + 1, 1);
    return early->values && early->marks ? 0 : ts_fail_memory(error);
}

int ts_early_learn(void *state, size_t chain, const double *previous, const ts_block *block,
                   ts_error *error) {
    (void)error;
    ts_early *early = state;
    if (chain != early->chain) early->chain_rows = 0;
    early->chain = chain;
    for (size_t i = 0; i < block->rows && early->rows < early->capacity; i++) {
        double *row = ts_early_row(early, early->rows);
        for (size_t j = 0; j < early->width; j++)
            row[j] = block->values[i * block->stride + early->columns[j]];
        bool follows = early->chain_rows && (i || previous);
        bool settled = 4 * (double)early->chain_rows++ >= early->learn;
        early->lasted |=
            (double)early->chain_rows >= early->learn || (early->chain_rows > 1 && !follows);
        early->marks[early->rows++] =
            (follows ? TS_EARLY_FOLLOWS : 0) | (settled ? TS_EARLY_SETTLED : 0);
    }
    return 0;
}

void ts_early_judge(const ts_early *early, double chances, size_t steps,
                    ts_regenerator_verdict *verdict) {
    double length = (double)steps / chances;
    verdict->useful = early->only_checks && (early->certified || !early->lasted);
    if (verdict->useful) return;
    verdict->useful = early->lasted && chances >= FEWEST_TOURS && length <= early->longest;
    if (verdict->useful) {
        ts_describe(verdict, " (tours of about %.3g draws)", length);
        return;
    }
    verdict->description[0] = '\0';
    if (!early->lasted)
        ts_describe(verdict,
                    "no draw is left for tours: the chains ended within the %.0f early draws that "
                    "the rule asks for; learn=N asks for fewer",
                    early->learn);
    else if (chances < FEWEST_TOURS)
        ts_describe(verdict,
                    "tours are too rare to be of use: fewer than %d in %zu early steps; "
                    "learn=N looks at more",
                    FEWEST_TOURS, steps);
    else
        ts_describe(verdict,
                    "tours are too rare to be of use: about %.0f draws each, past the limit of "
                    "%.0f that longest=N raises",
                    length, early->longest);
}

void ts_describe(ts_regenerator_verdict *verdict, const char *format, ...) {
    size_t used = strlen(verdict->description);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict->description + used, sizeof verdict->description - used, format, arguments);
    va_end(arguments);
}
