/* Draws on which summaries have gone wrong. Each test runs on kept draws and on batched ones. */
#include <stdlib.h>

#include "tests/support/check.h"
#include "tests/support/diagnosed.h"

enum { CHAINS = 4 };

static draws independent(void **state, size_t columns) {
    return draws_autoregressive(CHAINS, *(size_t *)*state, columns, 0, 1);
}

static size_t total(const draws *all) {
    return all->chains * all->length;
}

/* Takes the draws over. */
static ts_parameter figures_of(draws all) {
    ts_parameter figures = diagnosed_figures(&all, 0);
    free(all.values);
    return figures;
}

static void chains_in_different_places_have_a_tiny_ess(void **state) {
    draws all = independent(state, 1);
    for (size_t i = 0; i < all.length; i++) *draws_at(&all, 2, i, 0) += 20;
    ts_parameter figures = figures_of(all);
    assert_at_most(figures.ess_bulk, 10);
    assert_at_least(figures.mcse_mean, 3);
    assert_at_least(figures.rhat, 1.5);
    assert_int_equal(figures.flags, TS_DISAGREES);
    assert_int_equal(figures.odd_chain, 2);
}

static void a_constant_tail_indicator_gives_no_tail_ess(void **state) {
    draws all = independent(state, 1);
    for (size_t i = 0; i < total(&all); i++) all.values[i] = fmin(all.values[i], 1);
    ts_parameter figures = figures_of(all);
    assert_true(isnan(figures.ess_tail) && isnan(figures.mcse_q95));
    assert_near(figures.q95, 1, 0);
    assert_near(figures.ess_bulk / (double)total(&all), 1, 0.15);
    assert_true(figures.mcse_q5 > 0);
}

static void missing_values_affect_only_their_column(void **state) {
    draws all = independent(state, 4);
    ts_parameter before = diagnosed_figures(&all, 1);
    for (size_t i = 0; i < total(&all); i++) all.values[4 * i] = NAN;
    *draws_at(&all, 1, all.length - 3, 2) = NAN;
    *draws_at(&all, 3, 5, 3) = -INFINITY;
    for (size_t column = 0; column < 4; column++) {
        ts_parameter figures = diagnosed_figures(&all, column);
        if (column == 1) {
            assert_memory_equal(&figures.mean, &before.mean, FIGURE_BYTES);
            continue;
        }
        assert_int_equal(figures.flags, TS_NON_FINITE);
        assert_true(isnan(figures.sd) && isnan(figures.ess_tail) && isnan(figures.mcse_mean));
        if (column == 3)
            assert_true(figures.mean == -INFINITY);
        else
            assert_true(isnan(figures.mean) && isnan(figures.q50) && isnan(figures.rhat));
    }
    free(all.values);
}

/* Ranks of two values are a linear function of them, so both ESSs must agree. */
static void bernoulli_draws_share_their_ranks(void **state) {
    draws all = independent(state, 1);
    double ones = 0;
    for (size_t i = 0; i < total(&all); i++) ones += all.values[i] = all.values[i] > 0.5;
    ts_parameter figures = figures_of(all);
    assert_near(figures.mean, ones / (double)total(&all), 1e-14);
    assert_true(figures.q5 == 0 && figures.q50 == 0 && figures.q95 == 1);
    assert_near(figures.ess_bulk / pow(figures.sd / figures.mcse_mean, 2), 1, 1e-3);
    assert_near(figures.ess_bulk / (double)total(&all), 1, 0.15);
    assert_near(figures.rhat, 1, 0.003);
    assert_int_equal(figures.flags, 0);
}

static void an_alternating_chain_has_a_bounded_ess(void **state) {
    draws all = independent(state, 1);
    double count = (double)total(&all);
    for (size_t i = 0; i < total(&all); i++) all.values[i] = i % 2 ? 1 : -1;
    ts_parameter figures = figures_of(all);
    assert_near(figures.mean, 0, 1e-15);
    assert_near(figures.ess_bulk, all.length < 5120 ? count / 2 : count * log10(count), 1e-6);
    assert_near(figures.rhat, sqrt(1 - 2 / (double)all.length), 1e-6);
}

static void check_moved(void **state, double shift, double scale, double tolerance) {
    ts_parameter plain = figures_of(independent(state, 1));
    draws all = independent(state, 1);
    for (size_t i = 0; i < total(&all); i++) all.values[i] = shift + scale * all.values[i];
    ts_parameter moved = figures_of(all);
    assert_int_equal(moved.flags, 0);
    assert_near((moved.mean - shift) / scale, plain.mean, tolerance);
    assert_near(moved.sd / scale, plain.sd, tolerance);
    assert_near(moved.mcse_mean / scale / plain.mcse_mean, 1, tolerance);
    assert_near(moved.mcse_sd / scale / plain.mcse_sd, 1, 1e-3);
    assert_near((moved.q95 - shift) / scale, plain.q95, plain.mcse_q95 / 4);
    assert_near(moved.ess_bulk / plain.ess_bulk, 1, 0.01);
    assert_near(moved.ess_tail / plain.ess_tail, 1, 0.03);
    assert_near(moved.rhat, plain.rhat, 1e-4);
}

/* Doubles near 1e9 are 1.2e-4 of this spread apart. */
static void a_large_mean_keeps_its_small_spread(void **state) {
    check_moved(state, 1e9, 1e-3, 2e-4);
}

static void any_scale_gives_the_same_figures(void **state) {
    check_moved(state, 0, 1e-20, 1e-6);
    check_moved(state, 0, 1e-310, 1e-6);
    check_moved(state, 0, 3e307, 1e-6);
}

static void a_constant_has_no_ess_or_rhat(void **state) {
    draws all = independent(state, 1);
    for (size_t i = 0; i < total(&all); i++) all.values[i] = 0.1;
    ts_parameter figures = figures_of(all);
    assert_int_equal(figures.flags, TS_CONSTANT);
    assert_true(figures.mean == 0.1 && figures.sd == 0 && figures.q5 == 0.1);
    assert_true(isnan(figures.ess_bulk) && isnan(figures.rhat));
}

static void chains_that_each_stand_still_are_stuck(void **state) {
    draws all = independent(state, 1);
    for (size_t i = 0; i < total(&all); i++) all.values[i] = i < all.length ? 0.1 : 0.7;
    ts_parameter figures = figures_of(all);
    assert_int_equal(figures.flags, TS_STUCK | TS_DISAGREES);
    assert_at_most(figures.ess_bulk, 10);
    assert_at_least(figures.rhat, 100);
}

static void a_chain_that_stops_moving_is_named(void **state) {
    draws all = independent(state, 1);
    for (size_t i = all.length / 3; i < all.length; i++) *draws_at(&all, 3, i, 0) = 0.25;
    ts_parameter figures = figures_of(all);
    assert_true(figures.flags & TS_STUCK);
    assert_int_equal(figures.odd_chain, 3);
}

static void a_rare_event_is_neither_stuck_nor_heavy(void **state) {
    draws all = independent(state, 1);
    for (size_t i = 0; i < total(&all); i++) all.values[i] = i < 900 && i % 100 == 50;
    assert_int_equal(figures_of(all).flags & (TS_STUCK | TS_HEAVY_TAILS), 0);
}

/* Each late draw is beyond all before it, so running ranks alone would look stationary. */
static void a_steady_drift_is_seen(void **state) {
    draws all = independent(state, 1);
    for (size_t i = 0; i < total(&all); i++) all.values[i] += (double)(i % all.length);
    ts_parameter figures = figures_of(all);
    assert_at_least(figures.rhat, 1.5);
    assert_at_most(figures.ess_bulk, 10);
    assert_near(figures.q95 / (double)all.length, 0.95, 0.002);
}

static void a_mode_found_late_gets_its_quantiles(void **state) {
    draws all = independent(state, 1);
    for (size_t i = 0; i < total(&all); i++)
        if (i % all.length >= all.length * 9 / 10) all.values[i] += 1e30 + 1e28 * all.values[i];
    ts_parameter figures = figures_of(all);
    assert_near(figures.q95, 1e30, 2e27);
    assert_near(figures.q50, 0.14, 0.06);
    assert_at_most(figures.ess_bulk, 150);
    assert_true(isfinite(figures.mcse_mean) && isfinite(figures.mcse_sd));
}

static void few_draws_give_only_what_exists(void **state) {
    (void)state;
    double values[] = {3, 1, 2, 6};
    const double means[] = {NAN, 3, 2, 2, 3}, medians[] = {NAN, 3, 2, 2, 2.5};
    const double variances[] = {NAN, NAN, 2, 1, 14.0 / 3};
    for (size_t count = 0; count <= 4; count++) {
        ts_parameter figures = diagnosed_figures(&(draws){1, count, 1, values}, 0);
        assert_near(figures.mean, means[count], 1e-15);
        assert_near(figures.sd, sqrt(variances[count]), 1e-15);
        assert_near(figures.q50, medians[count], 0);
        assert_true(isnan(figures.ess_bulk) && isnan(figures.ess_tail) && isnan(figures.mcse_mean));
        assert_int_equal(isnan(figures.rhat) != 0, count < 4);
        assert_int_equal(figures.flags, 0);
    }
}

#define KEPT_AND_BATCHED(test)                                                                     \
    cmocka_unit_test_prestate(test, &kept), cmocka_unit_test_prestate(test, &batched)

int main(void) {
    size_t kept = 1000, batched = 30000;
    const struct CMUnitTest tests[] = {
        KEPT_AND_BATCHED(chains_in_different_places_have_a_tiny_ess),
        KEPT_AND_BATCHED(a_constant_tail_indicator_gives_no_tail_ess),
        KEPT_AND_BATCHED(missing_values_affect_only_their_column),
        KEPT_AND_BATCHED(bernoulli_draws_share_their_ranks),
        KEPT_AND_BATCHED(an_alternating_chain_has_a_bounded_ess),
        KEPT_AND_BATCHED(a_large_mean_keeps_its_small_spread),
        KEPT_AND_BATCHED(any_scale_gives_the_same_figures),
        KEPT_AND_BATCHED(a_constant_has_no_ess_or_rhat),
        KEPT_AND_BATCHED(chains_that_each_stand_still_are_stuck),
        KEPT_AND_BATCHED(a_chain_that_stops_moving_is_named),
        KEPT_AND_BATCHED(a_rare_event_is_neither_stuck_nor_heavy),
        KEPT_AND_BATCHED(a_steady_drift_is_seen),
        KEPT_AND_BATCHED(a_mode_found_late_gets_its_quantiles),
        cmocka_unit_test(few_draws_give_only_what_exists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
