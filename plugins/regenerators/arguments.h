/* Reads what follows "NAME:" in --regen: a list such as "theta,scale=0.5,0.2,learn=5000". */
#ifndef TS_PLUGINS_ARGUMENTS_H
#define TS_PLUGINS_ARGUMENTS_H

#include <tourstop/regenerator.h>

#include "core/names.h"

typedef struct ts_rule_item {
    char key[TS_NAME_MAX];
    const char *value; /* up to `end`; NULL for an item with no "=" */
    const char *end;
} ts_rule_item;

/* A rule's `open`: makes `size` zeroed bytes of state, and closes it if `configure` fails. */
int ts_rule_open(const ts_regenerator *rule, size_t size,
                 int (*configure)(void *state, const ts_regenerator_setup *setup,
                                  ts_regenerator_plan *plan, ts_error *error),
                 const ts_regenerator_setup *setup, ts_regenerator_plan *plan, void **state,
                 ts_error *error);

/* Hands each item to `take`, after refusing a thinned stream, which no rule can use. */
int ts_rule_parse(const ts_regenerator_setup *setup,
                  int (*take)(void *state, ts_strings names, const ts_rule_item *item,
                              ts_error *error),
                  void *state, ts_error *error);

/* Whether the item is "key=…". */
bool ts_item_is(const ts_rule_item *item, const char *key);
/* Reads from one to `most` numbers. */
int ts_item_numbers(const ts_rule_item *item, double *numbers, size_t most, size_t *count,
                    ts_error *error);
int ts_item_number(const ts_rule_item *item, double *number, ts_error *error);
/* The column that the item's value names, or its key if it has no value. */
int ts_item_column(const ts_rule_item *item, ts_strings names, size_t *column, ts_error *error);
/* Likewise for a glob: sets the flag of each column that matches. */
int ts_item_mark(const ts_rule_item *item, ts_strings names, bool *flags, ts_error *error);
int ts_item_unknown(const ts_rule_item *item, const ts_regenerator *rule, ts_error *error);

/* Whether a column may be part of the sampler's state, as none that ends in "__" is. */
bool ts_column_is_state(const char *name);

#endif
