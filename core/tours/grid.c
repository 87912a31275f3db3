#include "core/tours/grid.h"

#include <math.h>
#include <string.h>

enum { BINS = 320, KEPT_BINS = 200, SHORT_TOUR = 32, LOWER = 0, UPPER = 1 };

typedef struct open_tour {
    size_t held;  /* draws in `values`, in rising order */
    bool counted; /* a long tour: its earlier draws are in `counts` */
    double values[SHORT_TOUR];
    double counts[2][BINS];
} open_tour;

typedef struct grid_sums {
    ts_tour_sums tours;
    double fourths; /* of Y - level tau, less what they are below every point */
} grid_sums;

typedef struct side {
    double level;
    double fine_from, fine_to; /* a draw between these becomes a point, while there is room */
    size_t size;               /* the last point is infinity */
    double points[BINS];
    double fourths_below;
    grid_sums steps[BINS]; /* their running sums are the tour sums at each point */
} side;

struct ts_grid {
    size_t chains;
    open_tour *tours;
    double length_at_refocus;
    side sides[2];
};

ts_grid *ts_grid_create(ts_arena *arena, size_t chains, double level) {
    ts_grid *grid = ts_arena_take(arena, 1, sizeof *grid);
    open_tour *tours = ts_arena_take(arena, chains, sizeof *tours);
    if (!grid) return NULL;
    grid->chains = chains;
    grid->tours = tours;
    for (int end = LOWER; end <= UPPER; end++) {
        side *bins = &grid->sides[end];
        bins->level = end == UPPER ? level : 1 - level;
        bins->fine_from = -INFINITY;
        bins->fine_to = bins->points[0] = INFINITY;
        bins->size = 1;
    }
    return grid;
}

static void open_slot(void *array, size_t size, size_t count, size_t at) {
    char *slot = (char *)array + at * size;
    memmove(slot + size, slot, (count - at) * size);
    memset(slot, 0, size);
}

static size_t first_point_from(const side *bins, double x) {
    if (x <= bins->points[0]) return 0;
    if (x > bins->points[bins->size - 2]) return bins->size - 1;
    size_t first = 0;
    for (size_t count = bins->size; count > 1; count -= count / 2)
        first += bins->points[first + count / 2 - 1] < x ? count / 2 : 0;
    return first;
}

static size_t bin_for(ts_grid *grid, int end, double x) {
    side *bins = &grid->sides[end];
    size_t bin = first_point_from(bins, x);
    if (bins->size == BINS || x < bins->fine_from || x > bins->fine_to || x == bins->points[bin])
        return bin;
    open_slot(bins->points, sizeof *bins->points, bins->size, bin);
    open_slot(bins->steps, sizeof *bins->steps, bins->size, bin);
    for (open_tour *tour = grid->tours; tour < grid->tours + grid->chains; tour++)
        if (tour->counted) open_slot(tour->counts[end], sizeof(double), bins->size, bin);
    bins->points[bin] = x;
    bins->size++;
    return bin;
}

/* The held draws as that end sees them, in rising order. */
static double held_value(const open_tour *tour, int end, size_t i) {
    return end == UPPER ? tour->values[i] : -tour->values[tour->held - 1 - i];
}

static void count_held(ts_grid *grid, open_tour *tour) {
    tour->counted = true;
    for (int end = LOWER; end <= UPPER; end++)
        for (size_t i = 0; i < tour->held; i++) {
            size_t bin = bin_for(grid, end, held_value(tour, end, i));
            tour->counts[end][bin]++;
        }
    tour->held = 0;
}

void ts_grid_add(ts_grid *grid, size_t chain, double x) {
    open_tour *tour = &grid->tours[chain];
    if (tour->held == SHORT_TOUR) count_held(grid, tour);
    size_t at = tour->held++;
    if (!tour->counted)
        for (; at > 0 && tour->values[at - 1] > x; at--) tour->values[at] = tour->values[at - 1];
    tour->values[at] = x;
}

static double fourth_power(double x) {
    return x * x * (x * x);
}

/* `count` draws of a tour lie in this bin, and `below` in lower ones. */
static void add_step(side *bins, size_t bin, double count, double below, double length) {
    grid_sums *step = &bins->steps[bin];
    step->tours.sum += count;
    step->tours.squares += count * (2 * below + count);
    step->tours.by_length += count * length;
    double before = below - bins->level * length;
    step->fourths += fourth_power(before + count) - fourth_power(before);
}

static bool lies_above(const side *bins, double least) {
    return least > bins->fine_to && least > bins->points[bins->size - 2];
}

static bool lies_below(const side *bins, double most) {
    return most < bins->fine_from && most <= bins->points[0];
}

bool ts_grid_add_outer_tour(ts_grid *grid, double least, double most, double length) {
    side *lower = &grid->sides[LOWER], *upper = &grid->sides[UPPER];
    bool high = (int)lies_below(lower, -least) & lies_above(upper, least);
    bool low = (int)lies_above(lower, -most) & lies_below(upper, most);
    if (length > SHORT_TOUR || !(high | low)) return false;
    add_step(lower, low * (lower->size - 1), length, 0, length);
    add_step(upper, high * (upper->size - 1), length, 0, length);
    lower->fourths_below += fourth_power(lower->level * length);
    upper->fourths_below += fourth_power(upper->level * length);
    return true;
}

void ts_grid_finish_tour(ts_grid *grid, size_t chain, double length) {
    open_tour *tour = &grid->tours[chain];
    /* The two ways round differently, so a tour must take the same one however it arrived. */
    if (ts_grid_add_outer_tour(grid, tour->values[0], tour->values[tour->held - 1], length)) {
        tour->held = 0;
        return;
    }
    if (tour->counted) count_held(grid, tour);
    for (int end = LOWER; end <= UPPER; end++) {
        side *bins = &grid->sides[end];
        for (size_t i = 0; i < tour->held; i++) {
            size_t bin = bin_for(grid, end, held_value(tour, end, i));
            add_step(bins, bin, 1, (double)i, length);
        }
        bins->fourths_below += fourth_power(bins->level * length);
        double below = 0;
        for (size_t bin = 0; tour->counted && bin < bins->size; bin++) {
            add_step(bins, bin, tour->counts[end][bin], below, length);
            below += tour->counts[end][bin];
        }
    }
    ts_grid_drop_tour(grid, chain);
}

void ts_grid_drop_tour(ts_grid *grid, size_t chain) {
    open_tour *tour = &grid->tours[chain];
    if (tour->counted) memset(tour->counts, 0, sizeof tour->counts);
    tour->counted = false;
    tour->held = 0;
}

static void add_sums(grid_sums *total, grid_sums step) {
    total->tours.sum += step.tours.sum;
    total->tours.squares += step.tours.squares;
    total->tours.by_length += step.tours.by_length;
    total->fourths += step.fourths;
}

/* A walk up one side's points. */
typedef struct cursor {
    const side *bins;
    size_t bin;
    grid_sums sums;
} cursor;

static bool move_up(cursor *at) {
    if (at->bin + 1 == at->bins->size) return false;
    add_sums(&at->sums, at->bins->steps[++at->bin]);
    return true;
}

static cursor at_quantile(const side *bins, const ts_tour_counts *counts) {
    cursor at = {bins, 0, bins->steps[0]};
    while (at.sums.tours.sum < bins->level * counts->length && move_up(&at)) continue;
    return at;
}

static double point_at(const cursor *at) {
    return at->bins->points[at->bin];
}

/* The gains of the claim that more than the level lies at or below the cursor's point. */
static ts_gains gains_at(const cursor *at, const ts_tour_counts *counts) {
    double level = at->bins->level;
    double fourths = at->bins->fourths_below * (1 + 1e-9) + at->sums.fourths; /* rounded up */
    return (ts_gains){at->sums.tours.sum / level - counts->length,
                      ts_sums_deviation(at->sums.tours, counts, level) / (level * level),
                      counts->finished, counts->charged, fourths / fourth_power(level)};
}

static double estimate_from(const cursor at[2], const ts_tour_counts *counts) {
    double from_below = -point_at(&at[LOWER]), from_above = point_at(&at[UPPER]);
    if (counts->finished == 0) return NAN;
    if (!isfinite(from_below) || !isfinite(from_above))
        return isfinite(from_below) ? from_below : from_above;
    return from_below + (from_above - from_below) / 2;
}

ts_interval ts_grid_regenerative(const ts_grid *grid, const ts_tour_counts *counts, double alpha,
                                 bool sequential) {
    cursor at[2] = {at_quantile(&grid->sides[LOWER], counts),
                    at_quantile(&grid->sides[UPPER], counts)};
    ts_interval interval = {.estimate = estimate_from(at, counts)};
    double events =
        fmin(ts_sums_events(at[LOWER].sums.tours), ts_sums_events(at[UPPER].sums.tours));
    if (events < TS_EVENTS_NEEDED) interval.obstacle = "too few tours reach beyond the quantile";
    /* The width also depends on how the draws happen to be spaced, which costs degrees of freedom.
     */
    double critical = ts_tours_critical(alpha, fmax(1, events / 4), counts, sequential);
    for (int end = LOWER; end <= UPPER; end++)
        for (ts_gains gains = gains_at(&at[end], counts);
             !(gains.sum > critical * sqrt(gains.squares)) && move_up(&at[end]);)
            gains = gains_at(&at[end], counts);
    interval.lower = -point_at(&at[LOWER]);
    interval.upper = point_at(&at[UPPER]);
    return interval;
}

static double certified_end(cursor at, const ts_tour_counts *counts, const ts_bets *bets,
                            double known) {
    do {
        if (point_at(&at) >= known) break;
        if (ts_bets_accept(bets, gains_at(&at, counts))) return point_at(&at);
    } while (move_up(&at));
    return known;
}

void ts_grid_certify(const ts_grid *grid, const ts_tour_counts *counts, const ts_bets bets[2],
                     ts_interval *interval) {
    cursor at[2] = {at_quantile(&grid->sides[LOWER], counts),
                    at_quantile(&grid->sides[UPPER], counts)};
    interval->estimate = estimate_from(at, counts);
    interval->lower = -certified_end(at[LOWER], counts, &bets[LOWER], -interval->lower);
    interval->upper = certified_end(at[UPPER], counts, &bets[UPPER], interval->upper);
}

/* The ranks, counted in draws, that the next intervals are likely to need. */
typedef struct focus {
    double centre, radius;
} focus;

/* Drops points by merging their bins into the next one up. Bins stay fine within the focus and
   widen with their distance from it, until one on each side takes most of the draws. */
static void merge_bins(ts_grid *grid, int end, focus near, double coarseness) {
    side *bins = &grid->sides[end];
    size_t kept = 0;
    double rank = 0;
    for (size_t bin = 1; bin < bins->size; bin++) {
        double joint = bins->steps[kept].tours.sum + bins->steps[bin].tours.sum;
        double outside = fabs(rank + joint / 2 - near.centre) - joint / 2 - near.radius;
        bool merge =
            outside > 16 * near.radius || joint <= coarseness * fmax(near.radius / 48, outside / 3);
        if (!merge) {
            rank += bins->steps[kept++].tours.sum;
            bins->steps[kept] = bins->steps[bin];
        } else {
            add_sums(&bins->steps[kept], bins->steps[bin]);
        }
        bins->points[kept] = bins->points[bin];
        for (open_tour *tour = grid->tours; tour < grid->tours + grid->chains; tour++) {
            if (!tour->counted) continue;
            double moved = tour->counts[end][bin];
            tour->counts[end][bin] = 0;
            tour->counts[end][kept] += moved;
        }
    }
    bins->size = kept + 1;
}

static void refocus_side(ts_grid *grid, int end, double length, double interval_end) {
    side *bins = &grid->sides[end];
    double at_level = bins->level * length, at_end = 0;
    for (size_t bin = 0; bin < bins->size && bins->points[bin] <= interval_end; bin++)
        at_end += bins->steps[bin].tours.sum;
    double tail = fmin(at_level, length - at_level);
    double radius = fmin(tail, fmax(at_end - at_level, 2 * sqrt(tail)));
    focus near = {at_level + radius / 2, radius};
    for (int pass = 0; bins->size > KEPT_BINS; pass++) merge_bins(grid, end, near, pow(1.5, pass));

    double rank = 0;
    bins->fine_from = -INFINITY;
    for (size_t bin = 0; bin < bins->size && rank <= near.centre + radius; bin++) {
        rank += bins->steps[bin].tours.sum;
        if (rank < near.centre - radius) bins->fine_from = bins->points[bin];
        bins->fine_to = bins->points[bin];
    }
}

void ts_grid_refocus(ts_grid *grid, const ts_tour_counts *counts, const ts_interval *interval) {
    if (counts->length <= 1.2 * grid->length_at_refocus) return;
    grid->length_at_refocus = counts->length;
    refocus_side(grid, LOWER, counts->length, -interval->lower);
    refocus_side(grid, UPPER, counts->length, interval->upper);
}
