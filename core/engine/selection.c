#include "core/engine/selection.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool any_matches(ts_strings patterns, const char *name, bool sampler_columns_only) {
    for (size_t i = 0; i < patterns.count; i++)
        if ((!sampler_columns_only || ts_name_is_sampler(patterns.items[i])) &&
            ts_name_matches(patterns.items[i], name))
            return true;
    return false;
}

bool ts_selection_tracks(const ts_config *config, size_t column) {
    const char *name = config->names.items[column];
    bool of_sampler = ts_name_is_sampler(name);
    if ((of_sampler || config->params.count) && !any_matches(config->params, name, of_sampler))
        return false;
    return !any_matches(config->exclude, name, false);
}

bool ts_selection_range(const ts_config *config, size_t column, double *low, double *high) {
    const char *name = config->names.items[column];
    *low = -INFINITY;
    *high = INFINITY;
    for (size_t i = 0; i < config->ranges.count; i++) {
        ts_range range;
        ts_error unused;
        if (ts_range_parse(config->ranges.items[i], &range, &unused) ||
            !ts_name_matches(range.pattern, name))
            continue;
        *low = fmax(*low, range.low);
        *high = fmin(*high, range.high);
    }
    return isfinite(*low);
}

static int check_pattern(const ts_config *config, const char *pattern, const char *place,
                         ts_error *error) {
    for (size_t column = 0; column < config->names.count; column++)
        if (ts_name_matches(pattern, config->names.items[column])) return 0;
    return ts_name_unknown(config->names, pattern, place, error);
}

static int check_patterns(const ts_config *config, ts_error *error) {
    for (size_t i = 0; i < config->params.count; i++)
        if (check_pattern(config, config->params.items[i], "--params", error)) return error->code;
    for (size_t i = 0; i < config->exclude.count; i++)
        if (check_pattern(config, config->exclude.items[i], "--exclude", error)) return error->code;
    for (size_t i = 0; i < config->ranges.count; i++) {
        ts_range range;
        if (ts_range_parse(config->ranges.items[i], &range, error) ||
            check_pattern(config, range.pattern, "--range", error))
            return error->code;
    }
    return 0;
}

static int count_columns(const ts_config *config, ts_census *census, ts_error *error) {
    for (size_t column = 0; column < config->names.count; column++) {
        const char *name = config->names.items[column];
        if (strlen(name) > TS_NAME_MAX / 2)
            return ts_fail(error, "the name of column %zu, '%.40s…', is past the limit of %d bytes",
                           column + 1, name, TS_NAME_MAX / 2);
        if (!ts_selection_tracks(config, column)) continue;
        double low, high;
        census->tracked++;
        census->ranged += ts_selection_range(config, column, &low, &high);
        if (low >= high) return ts_fail_usage(error, "the ranges of '%s' do not overlap", name);
    }
    if (census->tracked) return 0;
    if (config->params.count || config->exclude.count)
        return ts_fail_usage(error, "--params and --exclude leave no column to track");
    return ts_fail(error, "no column is a parameter: names that end in __ describe the sampler");
}

static int count_goal(const ts_config *config, const char *text, ts_census *census,
                      ts_error *error) {
    ts_goal goal;
    if (ts_goal_parse(text, &goal, error)) return error->code;
    size_t matches = 0;
    for (size_t column = 0; column < config->names.count; column++)
        matches += ts_name_matches(goal.pattern, config->names.items[column]) &&
                   ts_selection_tracks(config, column);
    if (matches == 0) {
        char place[TS_GOAL_MAX + 16];
        snprintf(place, sizeof place, "goal '%s'", text);
        if (check_pattern(config, goal.pattern, place, error)) return error->code;
        return ts_fail_usage(error,
                             "%s: '%s' is not tracked; name it in --params and not in --exclude",
                             place, goal.pattern);
    }
    census->diagnostics += goal.kind != TS_GOAL_ESTIMATE;
    census->intervals += matches * goal.quantity_count;
    if (goal.quantities[0].kind == TS_MEAN) census->means += matches * goal.quantity_count;
    return 0;
}

int ts_selection_count(const ts_config *config, ts_census *census, ts_error *error) {
    *census = (ts_census){0};
    if (config->names.count == 0) return ts_fail_usage(error, "the draws have no columns");
    if (config->goals.count > TS_MOST_GOALS)
        return ts_fail_usage(error, "%zu goals are past the limit of %d; a glob names many at once",
                             config->goals.count, TS_MOST_GOALS);
    if (check_patterns(config, error) || count_columns(config, census, error)) return error->code;
    for (size_t i = 0; i < config->goals.count; i++)
        if (count_goal(config, config->goals.items[i], census, error)) return error->code;
    return 0;
}
