/* The grid against the exact tour sums at one threshold. */
#include <stdlib.h>

#include "core/tours/grid.h"
#include "tests/support/check.h"
#include "tests/support/trial.h"

enum { DRAWS = 60000, CHAINS = 3 };

typedef struct history {
    size_t count, tours;
    double values[DRAWS];
    size_t tour_of[DRAWS];
    double lengths[DRAWS]; /* 0 for a tour that is still open */
} history;

/* Whether the unrounded draws show that more than `level` of them have sign * x <= sign * cut. */
static bool exactly_accepts(const history *seen, const ts_tour_counts *counts, const ts_bets *bets,
                            double sign, double cut, double level) {
    static double hits[DRAWS];
    memset(hits, 0, sizeof hits);
    for (size_t i = 0; i < seen->count; i++)
        hits[seen->tour_of[i]] += sign * seen->values[i] <= sign * cut;
    ts_gains gains = {0, 0, counts->finished, counts->charged};
    for (size_t j = 0; j < seen->tours; j++) {
        double gain = seen->lengths[j] > 0 ? hits[j] / level - seen->lengths[j] : 0;
        gains.sum += gain;
        gains.squares += gain * gain;
        gains.fourths += pow(gain, 4);
    }
    return ts_bets_accept(bets, gains);
}

static void check_grid(uint64_t seed, double level, double tour_length, bool discrete) {
    static history seen;
    seen = (history){.tours = CHAINS};
    ts_arena arena = {0};
    ts_grid_create(&arena, CHAINS, level);
    arena = (ts_arena){calloc(1, arena.used + 1)};
    ts_grid *grid = ts_grid_create(&arena, CHAINS, level);
    ts_certificate certificate = certificate_of_tail(2, 1 / (tour_length + 1));
    ts_bets bets[2];
    ts_bets_choose(&bets[0], &certificate, 0.025, (ts_aim){TS_AIM_NOWHERE, NAN, NAN});
    bets[1] = bets[0];

    rng random = rng_seeded(seed, 0);
    size_t open[CHAINS] = {0, 1, 2};
    double length[CHAINS] = {0};
    ts_tour_counts counts = {0};
    ts_interval interval;
    while (seen.count < DRAWS - CHAINS) {
        size_t chain = rng_bits(&random) % CHAINS;
        double x = discrete ? floor(2 * rng_normal(&random)) : rng_normal(&random);
        ts_grid_add(grid, chain, x);
        seen.values[seen.count] = x;
        seen.tour_of[seen.count++] = open[chain];
        length[chain]++;
        if (rng_uniform(&random) * tour_length > 1) continue;
        ts_grid_finish_tour(grid, chain, seen.lengths[open[chain]] = length[chain]);
        counts.finished++;
        counts.length += length[chain];
        counts.length_squares += length[chain] * length[chain];
        length[chain] = 0;
        open[chain] = seen.tours++;
        if (seen.tours % (size_t)(2 + 100 / tour_length)) continue;
        interval = (ts_interval){NAN, -INFINITY, INFINITY};
        ts_grid_certify(grid, &counts, bets, &interval);
        ts_grid_refocus(grid, &counts, &interval);
    }
    interval = (ts_interval){NAN, -INFINITY, INFINITY};
    ts_grid_certify(grid, &counts, bets, &interval);
    free(arena.base);

    double width = interval.upper - interval.lower, slack = discrete ? 0.5 : 0.08 * width;
    assert_true(isfinite(width));
    assert_true(exactly_accepts(&seen, &counts, bets, 1, interval.upper, level));
    assert_true(exactly_accepts(&seen, &counts, bets, -1, interval.lower, 1 - level));
    assert_false(exactly_accepts(&seen, &counts, bets, 1, interval.upper - slack, level));
    assert_false(exactly_accepts(&seen, &counts, bets, -1, interval.lower + slack, 1 - level));
}

static void rounding_is_against_the_claim_and_costs_little(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 4; seed++) {
        check_grid(seed, 0.5, 1, false);
        check_grid(seed, 0.025, 3, false);
        check_grid(seed, 0.995, 1.5, false);
        check_grid(seed, 0.3, 40, false);
        check_grid(seed, 0.75, 5, true);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounding_is_against_the_claim_and_costs_little)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
