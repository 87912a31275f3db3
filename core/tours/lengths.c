#include "core/tours/lengths.h"

#include <math.h>

enum { AUDITED_DOUBLINGS = 31, AUDIT_STAKES = 20 };

static size_t bin_of(uint64_t length) {
    if (length < TS_EXACT_LENGTHS) return length;
    int doubling = 63 - __builtin_clzll(length);
    return TS_EXACT_LENGTHS + 16 * (size_t)(doubling - 8) + ((length >> (doubling - 4)) & 15);
}

static double shortest_in(size_t bin) {
    if (bin < TS_EXACT_LENGTHS) return (double)bin;
    size_t past = bin - TS_EXACT_LENGTHS;
    return ldexp((double)(16 + past % 16), (int)(past / 16) + 4);
}

static void add_alike(ts_lengths *lengths, uint64_t length, double count) {
    size_t bin = bin_of(length);
    lengths->count[bin] += count;
    lengths->total[bin] += count * (double)length;
    if (bin >= lengths->used) lengths->used = bin + 1;
}

void ts_lengths_add(ts_lengths *lengths, uint64_t length) {
    add_alike(lengths, length, 1);
}

/* Short tours are many and alike, and each addition to a bin would wait for the one before. */
void ts_lengths_add_all(ts_lengths *lengths, const int64_t *all, size_t count) {
    enum { SHORT = 16 };
    uint32_t tally[SHORT] = {0};
    for (size_t i = 0; i < count; i++) {
        if (all[i] < SHORT)
            tally[all[i]]++;
        else
            add_alike(lengths, (uint64_t)all[i], 1);
    }
    for (size_t length = 0; length < SHORT; length++)
        if (tally[length]) add_alike(lengths, length, tally[length]);
}

double ts_lengths_excess(const ts_lengths *lengths, double x) {
    double excess = 0;
    for (size_t bin = bin_of((uint64_t)x); bin < lengths->used; bin++)
        excess += fmax(0, lengths->total[bin] - x * lengths->count[bin]);
    return excess;
}

/* The log of the product of 1 - stake + stake (tau - x)+ / beta, with lengths rounded down. */
static double log_audit_wealth(const ts_lengths *lengths, double x, double beta, double stake) {
    double log_wealth = 0;
    for (size_t bin = 0; bin < lengths->used; bin++)
        if (lengths->count[bin] > 0)
            log_wealth +=
                lengths->count[bin] * log1p(stake * (fmax(0, shortest_in(bin) - x) / beta - 1));
    return log_wealth;
}

static double count_tours(const ts_lengths *lengths) {
    double tours = 0;
    for (size_t bin = 0; bin < lengths->used; bin++) tours += lengths->count[bin];
    return tours;
}

double ts_lengths_refute(const ts_lengths *finished, const ts_lengths *unfinished,
                         const ts_certificate *certificate) {
    double tours = count_tours(finished) + count_tours(unfinished), wealth = 0;
    for (int doubling = 0; doubling < AUDITED_DOUBLINGS; doubling++) {
        double x = ldexp(1, doubling);
        double excess = ts_lengths_excess(finished, x) + ts_lengths_excess(unfinished, x);
        if (excess == 0) break;
        double beta = ts_certificate_excess(certificate, x);
        if (beta < 1e-280) return x;
        if (excess <= tours * beta) continue; /* by Jensen's inequality no stake has gained */
        for (int i = 0; i < AUDIT_STAKES; i++) {
            double stake = ldexp(1, -1 - 2 * i);
            wealth += exp(log_audit_wealth(finished, x, beta, stake) +
                          log_audit_wealth(unfinished, x, beta, stake));
        }
        if (wealth >= 1e4 * AUDITED_DOUBLINGS * AUDIT_STAKES) return x;
    }
    return 0;
}

/* The distance after t steps is at most half the root of E (tau - 2t - 1)+. */
static double allowed_excess(const ts_burn_in *burn_in) {
    return 4 * burn_in->distance * burn_in->distance;
}

void ts_burn_in_init(ts_burn_in *burn_in, const ts_certificate *certificate, double distance,
                     double alpha) {
    burn_in->distance = distance;
    burn_in->steps = ceil((ts_certificate_reach(certificate, allowed_excess(burn_in)) - 1) / 2);
    ts_bets_choose(&burn_in->bets, certificate, alpha,
                   (ts_aim){TS_AIM_NOWHERE, allowed_excess(burn_in), NAN, false});
}

static bool suffices(const ts_burn_in *burn_in, const ts_certificate *certificate,
                     const ts_lengths *finished, const ts_tour_counts *counts, double steps) {
    double free_length = 2 * steps + 1;
    ts_gains gains = {.finished = counts->finished, .charged = counts->charged};
    for (size_t bin = 0; bin < finished->used; bin++) {
        double longest = shortest_in(bin + 1) - 1;
        double gain = allowed_excess(burn_in) - fmax(0, longest - free_length);
        gains.sum += finished->count[bin] * gain;
        gains.squares += finished->count[bin] * gain * gain;
    }
    if (gains.sum <= 0) return false;
    /* A gain is below -x only where the tour is longer than x + 2t + 1. */
    ts_bets bets = burn_in->bets;
    for (ts_bet *bet = bets.items; bet < bets.items + bets.count; bet++)
        bet->excess = ts_certificate_excess(certificate, bet->x + free_length);
    return ts_bets_accept(&bets, gains);
}

void ts_burn_in_shorten(ts_burn_in *burn_in, const ts_certificate *certificate,
                        const ts_lengths *finished, const ts_tour_counts *counts) {
    double cut = 1;
    while (cut >= 1) {
        bool shorter = cut <= burn_in->steps &&
                       suffices(burn_in, certificate, finished, counts, burn_in->steps - cut);
        if (shorter) burn_in->steps -= cut;
        cut *= shorter ? 2 : 0.5;
    }
}
