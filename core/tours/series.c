#include "core/tours/series.h"

#include <float.h>
#include <math.h>

#include "core/special.h"

double ts_sums_deviation(ts_tour_sums sums, const ts_tour_counts *counts, double mean) {
    double outer = sums.squares + mean * mean * counts->length_squares;
    return fabs(outer * (1 + 16 * DBL_EPSILON) - 2 * mean * sums.by_length);
}

double ts_sums_events(ts_tour_sums sums) {
    return sums.sum > 0 ? sums.sum * sums.sum / sums.squares : 0; /* Cauchy and Schwarz */
}

/* What a tour changes in a series and its chain. */
typedef struct running {
    ts_lanes sum, squares, by_length, fourth[5], lagged[3], lagged_squares[5];
    ts_lanes last, last_length, chain_sum, chain_length;
} running;

TS_INLINE void carry(double *stored, ts_lanes *lanes, size_t count, size_t lane, bool back) {
    for (size_t i = 0; i < count; i++) {
        if (back)
            stored[i] = lanes[i][lane];
        else
            lanes[i][lane] = stored[i];
    }
}

/* Copies the series into their lanes, or back. */
static void carry_all(const ts_series_lanes *lanes, size_t chain, running *all, bool back) {
    for (size_t lane = 0; lane < lanes->count; lane++) {
        ts_series *series = lanes->series[lane];
        ts_series_chain *own = &series->chains[chain];
        carry(&series->sums.sum, &all->sum, 1, lane, back);
        carry(&series->sums.squares, &all->squares, 1, lane, back);
        carry(&series->sums.by_length, &all->by_length, 1, lane, back);
        carry(series->fourth, all->fourth, 5, lane, back);
        carry(series->lagged, all->lagged, 3, lane, back);
        carry(series->lagged_squares, all->lagged_squares, 5, lane, back);
        carry(&own->last, &all->last, 1, lane, back);
        carry(&own->last_length, &all->last_length, 1, lane, back);
        carry(&own->sum, &all->chain_sum, 1, lane, back);
        carry(&own->length, &all->chain_length, 1, lane, back);
    }
}

/* Adds the square of the polynomial with these three coefficients. */
TS_INLINE void add_square(ts_lanes total[5], const ts_lanes terms[3]) {
    ts_lanes a = terms[0], b = terms[1], c = terms[2];
    total[0] += a * a;
    total[1] += 2 * a * b;
    total[2] += b * b + 2 * a * c;
    total[3] += 2 * b * c;
    total[4] += c * c;
}

/* Two passes, so that the sums of each fit in registers. */
TS_VECTORISED static void add_tours(running *stored, const ts_lanes *as_one_draw,
                                    const ts_lanes *sums, const double *lengths, size_t count) {
    running all = *stored;
    ts_lanes taus[TS_MOST_TOURS_AT_ONCE];
    for (size_t j = 0; j < count; j++) {
        ts_lanes y = sums[j], tau = lengths[j] * (1 - *as_one_draw) + *as_one_draw;
        taus[j] = tau;
        all.sum += y;
        all.squares += y * y;
        all.by_length += y * tau;
        add_square(all.fourth, (ts_lanes[]){y * y, 2 * y * tau, tau * tau});
        all.chain_sum += y;
        all.chain_length += tau;
    }
    for (size_t j = 0; j < count; j++) {
        ts_lanes y = sums[j], tau = taus[j];
        ts_lanes product[] = {y * all.last, y * all.last_length + tau * all.last,
                              tau * all.last_length};
        for (size_t power = 0; power < 3; power++) all.lagged[power] += product[power];
        add_square(all.lagged_squares, product);
        all.last = y;
        all.last_length = tau;
    }
    *stored = all;
}

void ts_series_add_tours(const ts_series_lanes *lanes, size_t chain, const ts_lanes *sums,
                         const double *lengths, size_t count) {
    if (count == 0) return;
    running all = {0};
    carry_all(lanes, chain, &all, false);
    add_tours(&all, &lanes->as_one_draw, sums, lengths, count);
    carry_all(lanes, chain, &all, true);
    for (size_t lane = 0; lane < lanes->count; lane++)
        lanes->series[lane]->chains[chain].tour_count += (double)count;
}

static double around_mean(const double *coefficients, size_t count, double mean) {
    double value = 0;
    while (count--) value = coefficients[count] - mean * value;
    return value;
}

/* How many equal tours would carry the variance: few if the tails are heavy or the event rare. */
static double effective_tours(const ts_series *series, const ts_tour_counts *counts, double mean) {
    double squares = ts_sums_deviation(series->sums, counts, mean);
    double tours = squares / around_mean(series->fourth, 5, mean) * squares;
    return tours >= 1 ? fmin(tours, counts->finished) : 1;
}

/* Of the sum of Y - mean tau. A negative lag-one term is left out, as it could cancel the rest. */
static double total_variance(const ts_series *series, const ts_tour_counts *counts, double mean,
                             bool one_dependent) {
    double lagged = one_dependent ? fmax(0, around_mean(series->lagged, 3, mean)) : 0;
    return ts_sums_deviation(series->sums, counts, mean) + 2 * lagged;
}

double ts_tours_critical(double alpha, double degrees, const ts_tour_counts *counts,
                         bool sequential) {
    /* At the usual lengths a stop on the plain interval misses about a sixth too often. */
    double critical = ts_student_critical(0.8 * alpha, degrees);
    return sequential ? fmax(critical, ts_sequence_critical(alpha, counts->finished)) : critical;
}

ts_interval ts_series_regenerative(const ts_series *series, const ts_tour_counts *counts,
                                   bool one_dependent, double alpha, bool sequential) {
    double mean = series->sums.sum / counts->length, estimate = series->shift + mean;
    if (counts->finished < 2 || !isfinite(mean)) return (ts_interval){estimate, NAN, NAN, NULL};
    double variance = total_variance(series, counts, mean, one_dependent);
    /* Satterthwaite's degrees of freedom, halved because stopping favours a low variance. */
    double degrees = effective_tours(series, counts, mean);
    double critical = ts_tours_critical(alpha, degrees, counts, sequential);
    double half_width = critical * sqrt(variance) / counts->length;
    return (ts_interval){estimate, estimate - half_width, estimate + half_width, NULL};
}

/* One end of a certified interval. Distances run from the estimate towards the range's edge. */
typedef struct end_search {
    const ts_series *series;
    const ts_tour_counts *counts;
    const ts_bets *bets;
    double mean, direction, room; /* mean is shifted; room is the distance to the edge */
} end_search;

static bool accepts(const end_search *search, double distance) {
    const ts_tour_counts *counts = search->counts;
    double divisor = search->room - distance, end = search->mean + search->direction * distance;
    double squares = ts_sums_deviation(search->series->sums, counts, end);
    const double *fourth = search->series->fourth;
    double rounding = 1e-9 * (fourth[0] + pow(end, 4) * fourth[4]);
    double fourths = fabs(around_mean(fourth, 5, end)) + rounding;
    return ts_bets_accept(search->bets,
                          (ts_gains){distance * counts->length / divisor,
                                     squares / divisor / divisor, counts->finished, counts->charged,
                                     fourths > 1e-250 ? fourths / pow(divisor, 4) : 0});
}

/* An accepted distance below `known`, or else NaN. Acceptance is not monotone in the distance, but
   any accepted one is valid. */
static double nearest_end(const end_search *search, double known, double span) {
    double furthest = fmin(known, search->room - 1e-6 * span); /* beyond, the squares cancel */
    if (!(furthest > 0)) return NAN;
    double refused = 0, accepted = furthest;
    if (known >= search->room - 1e-6 * span) {
        accepted = furthest * 0x1p-40;
        while (accepted < furthest && !accepts(search, accepted)) {
            refused = accepted;
            accepted = fmin(furthest, 1.5 * accepted);
        }
    }
    if (!accepts(search, accepted)) return NAN;
    while (accepted - refused > 1e-4 * accepted) {
        double middle = (refused + accepted) / 2;
        *(accepts(search, middle) ? &accepted : &refused) = middle;
    }
    return accepted;
}

void ts_series_certify(const ts_series *series, const ts_tour_counts *counts, double low,
                       double high, const ts_bets bets[2], ts_interval *interval) {
    double mean = series->sums.sum / counts->length, estimate = series->shift + mean;
    interval->estimate = estimate;
    if (!isfinite(mean)) return;
    end_search down = {series, counts, &bets[0], mean, -1, estimate - low};
    end_search up = {series, counts, &bets[1], mean, 1, high - estimate};
    double below = nearest_end(&down, estimate - interval->lower, high - low);
    double above = nearest_end(&up, interval->upper - estimate, high - low);
    interval->lower = fmax(interval->lower, estimate - below);
    interval->upper = fmin(interval->upper, estimate + above);
}

bool ts_series_is_correlated(const ts_series *series, const ts_tour_counts *counts) {
    double mean = series->sums.sum / counts->length;
    /* One rare tour among short neighbours makes the observed squares far too small, so they may
       not fall below what independence would give. */
    double expected = ts_sums_deviation(series->sums, counts, mean) / sqrt(counts->finished);
    double spread = fmax(expected, sqrt(fabs(around_mean(series->lagged_squares, 5, mean))));
    return spread > 0 && fabs(around_mean(series->lagged, 3, mean)) > 6 * spread;
}

bool ts_series_chains_differ(const ts_series *series, const ts_tour_counts *counts, size_t chains,
                             bool one_dependent) {
    double mean = series->sums.sum / counts->length, statistic = 0, compared = 0;
    double variance = total_variance(series, counts, mean, one_dependent);
    double carriers = effective_tours(series, counts, mean);
    for (const ts_series_chain *own = series->chains; own < series->chains + chains; own++) {
        double share = fmax(own->tour_count / counts->finished, own->length / counts->length);
        if (share * carriers < 5) continue; /* too few for the chi-squared law */
        double deviation = own->sum - mean * own->length;
        statistic += deviation * deviation / (share * variance);
        compared++;
    }
    if (compared < 2 || !isfinite(statistic)) return false;
    double degrees = compared - (compared == (double)chains);
    return statistic > degrees && ts_gamma_tail(degrees / 2, statistic / 2) < 1e-7;
}
