/* Running sums over the tours of one function of the draws. Tour j has the sum Y_j and the length
   tau_j, and the mean is estimated by the sum of the first over that of the second. */
#ifndef TS_CORE_SERIES_H
#define TS_CORE_SERIES_H

#include <stdint.h>

#include "core/arena.h"
#include "core/tours/bets.h"
#include "core/vector.h"

/* The sums of Y, Y^2 and Y tau. */
typedef struct ts_tour_sums {
    double sum, squares, by_length;
} ts_tour_sums;

/* What every function shares at a look. */
typedef struct ts_tour_counts {
    double finished, charged;
    double length, length_squares; /* summed over finished tours */
} ts_tour_counts;

/* The sum of (Y - mean tau)^2, rounded up. */
double ts_sums_deviation(ts_tour_sums sums, const ts_tour_counts *counts, double mean);
/* At most the number of tours with an event, whose indicator the sums are of. */
double ts_sums_events(ts_tour_sums sums);

typedef struct ts_series_chain {
    double open;                    /* Y of the open tour so far */
    double last, last_length;       /* the tour before, or zeros if there is none to pair with */
    double sum, length, tour_count; /* over its finished tours */
} ts_series_chain;

typedef struct ts_series {
    double shift; /* taken off each draw, so that a large mean does not swamp a small spread */
    ts_tour_sums sums;
    /* Polynomials in m, for D_j = Y_j + m tau_j: the sums of D_j^4, of D_j D_(j+1) and of its
       square. Coefficients rise with the power. */
    double fourth[5], lagged[3], lagged_squares[5];
    ts_series_chain *chains;
} ts_series;

enum { TS_MOST_TOURS_AT_ONCE = 257 };

/* Series that take the same tours, each in a lane of its own. */
typedef struct ts_series_lanes {
    size_t count;
    ts_series *series[TS_LANES];
    ts_lanes as_one_draw; /* 1 where every tour counts as having length 1, and else 0 */
} ts_series_lanes;

void ts_series_add_tours(const ts_series_lanes *lanes, size_t chain, const ts_lanes *sums,
                         const double *lengths, size_t count);

/* The standard errors to each end of a regenerative interval. */
double ts_tours_critical(double alpha, double degrees, const ts_tour_counts *counts,
                         bool sequential);
/* Central limit theorem: misses with chance alpha on each side, at a stop on its width or, if
   `sequential`, at any look. */
ts_interval ts_series_regenerative(const ts_series *series, const ts_tour_counts *counts,
                                   bool one_dependent, double alpha, bool sequential);
/* Narrows an interval for a mean within [low, high], with the bets for its lower and upper end. */
void ts_series_certify(const ts_series *series, const ts_tour_counts *counts, double low,
                       double high, const ts_bets bets[2], ts_interval *interval);

/* Tests that tours are independent and alike. Each is false unless the evidence is overwhelming. */
bool ts_series_is_correlated(const ts_series *series, const ts_tour_counts *counts);
bool ts_series_chains_differ(const ts_series *series, const ts_tour_counts *counts, size_t chains,
                             bool one_dependent);

#endif
