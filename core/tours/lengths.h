/* The tours' lengths, which audit a certificate and certify a burn-in. */
#ifndef TS_CORE_LENGTHS_H
#define TS_CORE_LENGTHS_H

#include "core/tours/series.h"

/* One bin for each length below 2^8, then 2^4 bins for each doubling. */
enum { TS_EXACT_LENGTHS = 256, TS_LENGTH_BINS = TS_EXACT_LENGTHS + 16 * 56 };

typedef struct ts_lengths {
    size_t used; /* no bin from here on holds a tour */
    double count[TS_LENGTH_BINS], total[TS_LENGTH_BINS];
} ts_lengths;

void ts_lengths_add(ts_lengths *lengths, uint64_t length);
void ts_lengths_add_all(ts_lengths *lengths, const int64_t *all, size_t count);
/* The sum of (tau - x)+, which is exact if x is a power of two. */
double ts_lengths_excess(const ts_lengths *lengths, double x);

/* An x at which the tours, finished or as long as they are known to be, refute the certificate's
   bound on E (tau - x)+; or 0. A true certificate is ever refuted with chance 10^-4 at most. */
double ts_lengths_refute(const ts_lengths *finished, const ts_lengths *unfinished,
                         const ts_certificate *certificate);

/* Steps from a regeneration after which a reversible chain with nonnegative eigenvalues is within
   `distance` of its stationary law (Jerison, 2016, Theorem 1.1). */
typedef struct ts_burn_in {
    double distance, steps;
    ts_bets bets;
} ts_burn_in;

void ts_burn_in_init(ts_burn_in *burn_in, const ts_certificate *certificate, double distance,
                     double alpha);
void ts_burn_in_shorten(ts_burn_in *burn_in, const ts_certificate *certificate,
                        const ts_lengths *finished, const ts_tour_counts *counts);

#endif
