/* Random-walk Metropolis with a normal proposal, split as by Mykland, Tierney and Yu (1995). */
#include "plugins/regenerators/walk.h"

#include <stdlib.h>
#include <string.h>

#include "core/metropolis.h"
#include "plugins/regenerators/regenerators.h"

enum { RADII = 14, LEVELS = 8 };

/* An accepted step from x to y, where both are L^-1 (theta - centre). */
typedef struct move {
    double from_length, to_length, product; /* |x|, |y| and x . y */
    double from_density, to_density;
} move;

static void close_rule(void *state) {
    ts_early_free(state);
    free(state);
}

static int open_rule(const ts_regenerator_setup *setup, ts_regenerator_plan *plan, void **state,
                     ts_error *error) {
    return ts_rule_open(&ts_random_walk_regenerator, sizeof(ts_walk), ts_walk_configure, setup,
                        plan, state, error);
}

/* Takes points as the early draws hold them. False if the step was rejected. */
static bool measure_move(const ts_walk *walk, const double *from, const double *to, move *step) {
    size_t order = walk->order, bytes = order * sizeof(double);
    if (!memcmp(from, to, bytes)) return false;
    double x[TS_WALK_MOST], y[TS_WALK_MOST];
    memcpy(x, from, bytes);
    memcpy(y, to, bytes);
    *step = (move){.from_length = sqrt(ts_whiten(x, walk->centre, walk->factor, order)),
                   .to_length = sqrt(ts_whiten(y, walk->centre, walk->factor, order)),
                   .from_density = from[order],
                   .to_density = to[order]};
    for (size_t j = 0; j < order; j++) step->product += x[j] * y[j];
    return true;
}

static double move_chance(const move *step, double radius, double level) {
    if (step->to_length > radius) return 0;
    double nearness = fmin(-radius * step->from_length - step->product, 0);
    return exp(nearness + ts_log_split(step->from_density, step->to_density, level));
}

/* A chain may start where the density is 0. */
static int check_point(const ts_walk *walk, const double *point, ts_error *error) {
    for (size_t j = 0; j <= walk->order; j++)
        if (!isfinite(point[j]) && !(j == walk->order && point[j] < 0))
            return ts_fail(error, "column '%s' holds %g, which --regen random-walk cannot use",
                           walk->names.items[walk->early.columns[j]], point[j]);
    return 0;
}

/* The mean of the settled draws, or else the densest draw. */
static void set_centre(ts_walk *walk, bool densest) {
    const ts_early *early = &walk->early;
    double count = 0, highest = -INFINITY;
    memset(walk->centre, 0, sizeof walk->centre);
    for (size_t i = 0; i < early->rows; i++) {
        const double *point = ts_early_row(early, i);
        if (!ts_early_counts(early, i) || (densest && point[walk->order] <= highest)) continue;
        highest = point[walk->order];
        count = densest ? 1 : count + 1;
        for (size_t j = 0; j < walk->order; j++)
            walk->centre[j] += (point[j] - walk->centre[j]) / count;
    }
}

typedef struct search {
    move *moves;
    double *densities; /* of the arrivals within a radius */
    size_t move_count, steps;
    double most; /* the best sum of chances so far, and its constants */
    double radius, level, centre[TS_WALK_MOST];
} search;

static void try_radius(const ts_walk *walk, search *best, double radius) {
    size_t inside = 0;
    for (size_t i = 0; i < best->move_count; i++)
        if (best->moves[i].to_length <= radius)
            best->densities[inside++] = best->moves[i].to_density;
    if (!inside) return;
    qsort(best->densities, inside, sizeof(double), ts_ascending);
    for (size_t k = 1; k < LEVELS; k++) {
        double level = isnan(walk->level) ? best->densities[k * inside / LEVELS] : walk->level;
        double sum = 0;
        for (size_t i = 0; i < best->move_count; i++)
            sum += move_chance(&best->moves[i], radius, level);
        if (sum <= best->most) continue;
        best->most = sum;
        best->radius = radius;
        best->level = level;
        memcpy(best->centre, walk->centre, sizeof best->centre);
    }
}

static void try_centre(const ts_walk *walk, search *best) {
    const ts_early *early = &walk->early;
    best->move_count = best->steps = 0;
    for (size_t i = 0; i < early->rows; i++) {
        if (!ts_early_counts(early, i)) continue;
        best->steps++;
        best->move_count += measure_move(walk, ts_early_row(early, i - 1), ts_early_row(early, i),
                                         &best->moves[best->move_count]);
    }
    if (!isnan(walk->radius)) try_radius(walk, best, walk->radius);
    for (int k = 0; isnan(walk->radius) && k < RADII; k++) try_radius(walk, best, 4 * pow(0.8, k));
}

/* Takes, of the constants not given, those under which the early steps regenerate most. The mean
   suits a target with one mode, and may lie in a trough between two. */
static void choose_constants(ts_walk *walk, search *best) {
    bool centre_given = !isnan(walk->centre[0]);
    for (int densest = 0; densest <= !centre_given; densest++) {
        if (!centre_given) set_centre(walk, densest);
        try_centre(walk, best);
    }
    memcpy(walk->centre, best->centre, sizeof walk->centre);
    walk->radius = best->radius;
    walk->level = best->level;
}

static int settle(void *state, ts_regenerator_verdict *verdict, ts_error *error) {
    ts_walk *walk = state;
    *verdict = (ts_regenerator_verdict){0};
    if (walk->order > TS_WALK_MOST) {
        ts_describe(verdict, "tours are too rare to be of use for a random walk in %zu dimensions",
                    walk->order);
        return 0;
    }
    for (size_t i = 0; i < walk->early.rows; i++)
        if (check_point(walk, ts_early_row(&walk->early, i), error)) return error->code;
    if (ts_walk_audit(walk, error)) return error->code;
    search best = {.moves = calloc(walk->early.rows + 1, sizeof(move)),
                   .densities = calloc(walk->early.rows + 1, sizeof(double))};
    bool allocated = best.moves && best.densities;
    if (allocated) choose_constants(walk, &best);
    free(best.moves);
    free(best.densities);
    if (!allocated) return ts_fail_memory(error);

    ts_describe(verdict, "random-walk:radius=%.15g,log_c=%.15g", walk->radius, walk->level);
    for (size_t j = 0; j < walk->order; j++)
        ts_describe(verdict, "%s%.15g", j ? "," : ",centre=", walk->centre[j]);
    ts_early_judge(&walk->early, best.most, best.steps, verdict);
    return 0;
}

static void gather(const ts_walk *walk, const double *draw, double *point) {
    for (size_t j = 0; j <= walk->order; j++) point[j] = draw[walk->early.columns[j]];
}

static int find_chances(void *state, const double *previous, const ts_block *block, double *chances,
                        ts_error *error) {
    const ts_walk *walk = state;
    double points[2][TS_WALK_MOST + 1];
    if (previous) gather(walk, previous, points[1]);
    for (size_t i = 0; i < block->rows; i++) {
        double *to = points[i % 2];
        gather(walk, block->values + i * block->stride, to);
        if (check_point(walk, to, error)) return error->code;
        move step;
        bool moved = (i || previous) && measure_move(walk, points[1 - i % 2], to, &step);
        chances[i] = moved ? move_chance(&step, walk->radius, walk->level) : 0;
    }
    return 0;
}

const ts_regenerator ts_random_walk_regenerator = {
    .name = "random-walk",
    .usage = "random-walk:[COLUMN,…,]scale=SD,…|covariance=V,…[,log_density=COLUMN][,centre=X,…]"
             "[,radius=D][,log_c=X][,learn=N][,longest=N]",
    .open = open_rule,
    .learn = ts_early_learn,
    .settle = settle,
    .chances = find_chances,
    .close = close_rule};
