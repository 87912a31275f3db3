/* Reads the random-walk rule's arguments. */
#include <stdlib.h>
#include <string.h>

#include "core/metropolis.h"
#include "plugins/regenerators/regenerators.h"
#include "plugins/regenerators/walk.h"

enum { USUAL_LEARN = 10000 };

/* Lists are read once the number of coordinates is known. */
typedef struct given {
    ts_walk *walk;
    bool *moves; /* for each column */
    size_t density;
    ts_rule_item proposal, centre;
} given;

static int take(void *state, ts_strings names, const ts_rule_item *item, ts_error *error) {
    given *found = state;
    ts_walk *walk = found->walk;
    if (ts_early_owns(item)) return ts_early_take(&walk->early, item, error);
    if (!item->value) return ts_item_mark(item, names, found->moves, error);
    if (ts_item_is(item, "log_density")) return ts_item_column(item, names, &found->density, error);
    if (ts_item_is(item, "log_c")) return ts_item_number(item, &walk->level, error);
    if (ts_item_is(item, "radius")) {
        if (ts_item_number(item, &walk->radius, error)) return error->code;
        return walk->radius > 0 ? 0 : ts_fail_usage(error, "the radius must be above 0");
    }
    if (ts_item_is(item, "centre") || ts_item_is(item, "center"))
        found->centre = *item;
    else if (!ts_item_is(item, "scale") && !ts_item_is(item, "covariance"))
        return ts_item_unknown(item, &ts_random_walk_regenerator, error);
    else if (found->proposal.value)
        return ts_fail_usage(error, "give one scale or one covariance");
    else
        found->proposal = *item;
    return 0;
}

/* One number for each coordinate, or one for all. */
static int read_vector(const ts_rule_item *item, size_t order, double *vector, ts_error *error) {
    size_t count;
    if (ts_item_numbers(item, vector, TS_WALK_MOST, &count, error)) return error->code;
    if (count != 1 && count != order)
        return ts_fail_usage(error, "%s has %zu numbers, but the state has %zu columns", item->key,
                             count, order);
    for (size_t i = count; i < order; i++) vector[i] = vector[0];
    return 0;
}

static int read_scale(ts_walk *walk, const ts_rule_item *item, ts_error *error) {
    double scale[TS_WALK_MOST];
    if (read_vector(item, walk->order, scale, error)) return error->code;
    for (size_t i = 0; i < walk->order; i++) {
        if (scale[i] <= 0) return ts_fail_usage(error, "a scale must be above 0, not %g", scale[i]);
        walk->factor[i * walk->order + i] = scale[i];
    }
    return 0;
}

static int read_covariance(ts_walk *walk, const ts_rule_item *item, ts_error *error) {
    size_t order = walk->order, count;
    double *matrix = walk->factor;
    if (ts_item_numbers(item, matrix, sizeof walk->factor / sizeof *matrix, &count, error))
        return error->code;
    if (count != order * order)
        return ts_fail_usage(error, "the covariance has %zu numbers, but %zu columns need %zu",
                             count, order, order * order);
    for (size_t i = 0; i < order; i++)
        for (size_t j = 0; j < i; j++)
            if (fabs(matrix[i * order + j] - matrix[j * order + i]) >
                1e-6 * sqrt(matrix[i * order + i] * matrix[j * order + j]))
                return ts_fail_usage(
                    error, "the covariance is not symmetric at row %zu, column %zu", i + 1, j + 1);
    if (ts_factor_covariance(matrix, order)) return 0;
    return ts_fail_usage(error, "the covariance is not positive definite");
}

static int read_shape(const given *found, ts_strings names, ts_error *error) {
    ts_walk *walk = found->walk;
    if (found->density == SIZE_MAX)
        return ts_fail_usage(error, "the log density is missing: send lp__, or add "
                                    "log_density=COLUMN");
    bool all = !memchr(found->moves, true, names.count);
    for (size_t j = 0; j < names.count; j++)
        if (j != found->density && (all ? ts_column_is_state(names.items[j]) : found->moves[j]))
            walk->early.columns[walk->order++] = j;
    walk->early.columns[walk->order] = found->density;
    walk->early.width = walk->order + 1;
    if (!walk->order) return ts_fail_usage(error, "no column holds a state");
    if (walk->order > TS_WALK_MOST) return 0;
    if (!found->proposal.value)
        return ts_fail_usage(error, "the proposal cannot be learnt from accepted steps: add "
                                    "scale=SD or covariance=…, step size included");
    if (found->centre.value && read_vector(&found->centre, walk->order, walk->centre, error))
        return error->code;
    return ts_item_is(&found->proposal, "scale") ? read_scale(walk, &found->proposal, error)
                                                 : read_covariance(walk, &found->proposal, error);
}

int ts_walk_configure(void *state, const ts_regenerator_setup *setup, ts_regenerator_plan *plan,
                      ts_error *error) {
    ts_walk *walk = state;
    walk->names = setup->names;
    walk->centre[0] = walk->radius = walk->level = NAN;
    if (ts_early_init(&walk->early, setup->names.count, error)) return error->code;
    given found = {.walk = walk,
                   .moves = calloc(setup->names.count + 1, sizeof(bool)),
                   .density = ts_name_find(setup->names, "lp__")};
    if (!found.moves) return ts_fail_memory(error);
    int status = ts_rule_parse(setup, take, &found, error);
    if (!status) status = read_shape(&found, setup->names, error);
    free(found.moves);
    if (status) return status;
    *plan = (ts_regenerator_plan){.needs_every_step = true,
                                  .constants_given =
                                      !isnan(walk->centre[0] + walk->radius + walk->level)};
    if (walk->order > TS_WALK_MOST) return 0;
    return ts_early_plan(&walk->early, setup, USUAL_LEARN, plan, error);
}
