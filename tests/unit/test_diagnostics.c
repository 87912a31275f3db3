/* What the asymptotic tier promises the engine. */
#include <stdlib.h>

#include "core/special.h"
#include "tests/support/check.h"
#include "tests/support/diagnosed.h"

static const ts_quantity MEAN = {TS_MEAN};

static size_t bytes_for(ts_diagnostics_shape shape) {
    ts_arena arena = {0};
    shape.threads.workers = 1;
    ts_diagnostics_create(&arena, &shape);
    return arena.used;
}

static void a_column_and_chain_take_at_most_64_kilobytes(void **state) {
    (void)state;
    for (size_t chains = 1; chains <= 256; chains *= 4) {
        size_t one = bytes_for((ts_diagnostics_shape){chains, 1});
        size_t many = bytes_for((ts_diagnostics_shape){chains, 1001});
        assert_at_most((double)(many - one) / (double)(1000 * chains), 64000);
        assert_at_most((double)(bytes_for((ts_diagnostics_shape){chains, 1001, 1000}) - one) /
                           (double)(1000 * chains),
                       64);
    }
    assert_true(bytes_for((ts_diagnostics_shape){1 << 20, SIZE_MAX / 1024}) == SIZE_MAX);
}

static void run_backwards(size_t count, ts_task task, void *argument) {
    while (count-- > 0) task(argument, count, count % 3);
}

static void check_same(const diagnosed *one, const diagnosed *other, size_t columns) {
    for (size_t j = 0; j < columns; j++) {
        ts_parameter a = ts_diagnostics_parameter(one->diagnostics, j, 0);
        ts_parameter b = ts_diagnostics_parameter(other->diagnostics, j, 0);
        assert_memory_equal(&a.mean, &b.mean, FIGURE_BYTES);
    }
}

static void blocks_threads_queries_and_resets_change_no_digit(void **state) {
    (void)state;
    for (size_t length = 777; length < 30000; length *= 5) {
        draws all = draws_autoregressive(3, length, 4, 0.9, 1);
        draws other = draws_autoregressive(3, 7000, 4, 0, 2);
        ts_quantity median = {TS_QUANTILE, .level = 0.5};
        diagnosed plain = diagnosed_of(&all, &median, 1);
        diagnosed tier =
            diagnosed_new((ts_diagnostics_shape){3, 4, 0, 1, {3, run_backwards}}, &median);
        diagnosed_feed(&tier, &other, NULL, 1000);
        ts_diagnostics_reset(tier.diagnostics);
        for (size_t first = 0; first < length; first += 32) {
            for (size_t chain = 3; chain-- > 0;)
                for (size_t i = first; i < first + 32 && i < length; i++)
                    ts_diagnostics_add(tier.diagnostics, chain,
                                       &(ts_block){draws_at(&all, chain, i, 0), 1});
            if (first % 320 == 0) ts_diagnostics_parameter(tier.diagnostics, 0, 1);
        }
        check_same(&plain, &tier, 4);
        free(all.values), free(other.values), free(plain.memory), free(tier.memory);
    }
}

static void figures_can_be_shown_between_slices(void **state) {
    (void)state;
    draws all = draws_autoregressive(1, 5200, 500, 0.5, 2);
    diagnosed plain = diagnosed_of(&all, NULL, 0);
    diagnosed tier = diagnosed_new((ts_diagnostics_shape){1, 500}, NULL);
    ts_diagnostics_add(tier.diagnostics, 0, &(ts_block){all.values, 5120, 500});
    ts_parameter first = ts_diagnostics_parameter(tier.diagnostics, 0, 0);
    ts_parameter last = ts_diagnostics_parameter(tier.diagnostics, 499, 0);
    assert_true(ts_diagnostics_sync(tier.diagnostics));
    assert_near(ts_diagnostics_parameter(tier.diagnostics, 0, 0).ess_bulk, first.ess_bulk, 0);
    assert_near(ts_diagnostics_parameter(tier.diagnostics, 499, 0).sd, last.sd, 1e-14);
    ts_diagnostics_add(tier.diagnostics, 0, &(ts_block){draws_at(&all, 0, 5120, 0), 80, 500});
    assert_false(ts_diagnostics_work(tier.diagnostics));
    check_same(&plain, &tier, 500);
    free(all.values), free(plain.memory), free(tier.memory);
}

static void unequal_chains_are_weighted_by_length(void **state) {
    (void)state;
    for (size_t longest = 4000; longest <= 64000; longest *= 16) {
        size_t lengths[] = {longest / 8, 0, longest, 2, longest / 2 + 1};
        draws all = draws_autoregressive(5, longest, 1, 0.5, 3);
        double count = 0, sum = 0;
        for (size_t chain = 0; chain < 5; chain++)
            for (size_t i = 0; i < lengths[chain]; i++, count++)
                sum += *draws_at(&all, chain, i, 0);
        diagnosed tier = diagnosed_new((ts_diagnostics_shape){5, 1}, NULL);
        diagnosed_feed(&tier, &all, lengths, 100);
        ts_parameter figures = ts_diagnostics_parameter(tier.diagnostics, 0, 0);
        assert_near(figures.mean, sum / count, 1e-14);
        assert_near(figures.ess_bulk / (count / 3), 1, 0.2);
        assert_near(figures.rhat, 1, 0.005);
        assert_int_equal(figures.flags, 0);
        free(all.values), free(tier.memory);
    }
}

static void one_whole_chain_may_come_before_the_next(void **state) {
    (void)state;
    draws all = draws_autoregressive(3, 20000, 1, 0.9, 4);
    diagnosed tier = diagnosed_new((ts_diagnostics_shape){3, 1}, NULL);
    for (size_t chain = 0; chain < 3; chain++)
        ts_diagnostics_add(tier.diagnostics, chain,
                           &(ts_block){draws_at(&all, chain, 0, 0), 20000, 1});
    ts_parameter late = ts_diagnostics_parameter(tier.diagnostics, 0, 0),
                 in_step = diagnosed_figures(&all, 0);
    assert_near(late.sd, in_step.sd, 1e-13);
    assert_near(late.q5, in_step.q5, in_step.mcse_q5 / 4);
    assert_near(late.ess_bulk / in_step.ess_bulk, 1, 0.02);
    assert_near(late.rhat, in_step.rhat, 2e-4);
    free(all.values), free(tier.memory);
}

static void brief_columns_keep_mean_and_sd(void **state) {
    (void)state;
    draws all = draws_autoregressive(3, 6000, 3, 0.5, 5);
    for (size_t i = 0; i < 18000; i++) all.values[3 * i] += 1e9, all.values[3 * i + 1] = 0.1;
    all.values[3002] = INFINITY;
    diagnosed tier = diagnosed_new((ts_diagnostics_shape){3, 3, 3}, NULL);
    diagnosed_feed(&tier, &all, NULL, 50);
    for (size_t j = 0; j < 3; j++) {
        ts_parameter brief = ts_diagnostics_parameter(tier.diagnostics, j, 0),
                     full = diagnosed_figures(&all, j);
        assert_int_equal(brief.flags, full.flags | TS_BRIEF);
        assert_true(brief.mean == full.mean || fabs(brief.mean - full.mean) < 3e-7);
        assert_near(brief.sd, full.sd, 1e-10);
        assert_near(ts_diagnostics_sd(tier.diagnostics, j, 0), brief.sd, 0);
        assert_true(isnan(brief.rhat));
    }
    free(all.values), free(tier.memory);
}

static size_t copy_of_last(const draws *all) {
    diagnosed tier = diagnosed_of(all, NULL, 0);
    size_t original = ts_diagnostics_copy_of(tier.diagnostics, all->chains - 1);
    free(tier.memory);
    return original;
}

static void copies_must_end_alike_and_move(void **state) {
    (void)state;
    for (size_t length = 100; length <= 10300; length *= 103) {
        draws all = draws_autoregressive(3, length, 2, 0, 6);
        assert_int_equal(copy_of_last(&all), 2);
        memcpy(draws_at(&all, 2, 0, 0), draws_at(&all, 1, 0, 0), 2 * length * sizeof(double));
        assert_int_equal(copy_of_last(&all), 1);
        *draws_at(&all, 2, length * 7 / 10 - 50, 1) = 0;
        assert_int_equal(copy_of_last(&all), 1);
        for (size_t i = 0; i < length - 70; i++) *draws_at(&all, 2, i, 1) = 0;
        *draws_at(&all, 2, length - 10, 1) = 0;
        assert_int_equal(copy_of_last(&all), 2);
        memset(all.values, 0, 6 * length * sizeof(double));
        assert_int_equal(copy_of_last(&all), 2);
        free(all.values);
    }
}

/* A walk that changes state with this chance at each step. */
static draws draws_flipping(size_t chains, size_t length, double chance, uint64_t seed) {
    draws all = draws_new(chains, length, 1);
    rng random = rng_seeded(seed, 1);
    for (size_t i = 0, state = 0; i < chains * length; i++)
        all.values[i] = (double)(state ^= rng_uniform(&random) < chance);
    return all;
}

static void copies_are_found_at_any_offset(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        size_t length = (size_t)500 << (seed % 6), columns = seed % 4 == 0 ? 1 : seed % 20 + 1;
        size_t offset = 1 + seed * seed * 37 % (length / 3);
        draws all = seed % 4 == 0 ? draws_flipping(3, length, 0.6, seed)
                                  : draws_autoregressive(3, length, columns, 0.9, seed);
        memcpy(draws_at(&all, 2, seed % 2 * offset, 0), draws_at(&all, 0, !(seed % 2) * offset, 0),
               (length - offset) * columns * sizeof(double));
        assert_int_equal(copy_of_last(&all), 0);
        free(all.values);
    }
}

static void independent_discrete_chains_are_no_copies(void **state) {
    (void)state;
    static const double chances[] = {0.02, 0.5, 0.8};
    for (uint64_t seed = 0; seed < 300; seed++) {
        draws all = draws_flipping(4, (size_t)200 << (seed % 7), chances[seed % 3], seed);
        assert_int_equal(copy_of_last(&all), 3);
        free(all.values);
    }
}

static ts_interval interval_of(const draws *all, ts_quantity quantity, bool sequential) {
    diagnosed tier = diagnosed_of(all, &quantity, 1);
    ts_interval interval =
        ts_diagnostics_interval(tier.diagnostics, &quantity, 0, 0.025, sequential, 0);
    free(tier.memory);
    return interval;
}

static void check_interval(ts_interval interval, double truth, double standard_error) {
    assert_null(interval.obstacle);
    assert_near(interval.estimate, truth, 4 * standard_error);
    assert_near((interval.upper - interval.lower) / (2 * 1.96 * standard_error), 1.05, 0.3);
}

static void intervals_have_the_widths_of_theory(void **state) {
    (void)state;
    for (size_t length = 5000; length <= 50000; length *= 10) {
        draws all = draws_autoregressive(4, length, 1, 0, 7);
        double root = sqrt(4.0 * (double)length), z = ts_normal_quantile(0.01);
        double error = sqrt(0.01 * 0.99) / root, density = exp(-z * z / 2) / sqrt(2 * M_PI);
        check_interval(interval_of(&all, MEAN, false), 0, 1 / root);
        check_interval(interval_of(&all, MEAN, true), 0,
                       ts_sequence_critical(0.025, root * root) / 1.96 / root);
        check_interval(
            interval_of(&all, (ts_quantity){TS_PROBABILITY, .low = -INFINITY, .high = z}, false),
            0.01, error);
        check_interval(interval_of(&all, (ts_quantity){TS_QUANTILE, .level = 0.01}, false), z,
                       error / density);
        free(all.values);
    }
}

static void an_event_needs_ten_separate_sightings(void **state) {
    (void)state;
    ts_quantity beyond = {TS_PROBABILITY, .low = 9, .high = INFINITY};
    for (size_t length = 2000; length <= 20000; length *= 10) {
        draws all = draws_autoregressive(2, length, 1, 0, 8);
        ts_interval unseen = interval_of(&all, beyond, false);
        assert_true(unseen.obstacle && unseen.estimate == 0 && unseen.upper == 1);
        assert_non_null(
            interval_of(&all, (ts_quantity){TS_QUANTILE, .level = 1e-4}, false).obstacle);
        for (size_t i = 0; i < 30; i++) all.values[100 + i] = 10;
        assert_non_null(interval_of(&all, beyond, false).obstacle);
        for (size_t i = 0; i < 200; i++) all.values[rng_scramble(i + 1) % (2 * length)] = 10;
        assert_null(interval_of(&all, beyond, false).obstacle);
        free(all.values);
    }
}

static void a_discrete_quantile_is_one_of_the_values(void **state) {
    (void)state;
    for (size_t length = 2000; length <= 20000; length *= 10) {
        draws all = draws_autoregressive(2, length, 1, 0.5, 9);
        for (size_t i = 0; i < 2 * length; i++) all.values[i] = all.values[i] > 0.5 ? 0.7 : 0.2;
        for (int upper = 0; upper < 2; upper++) {
            ts_quantity quantile = {TS_QUANTILE, .level = upper ? 0.975 : 0.025};
            ts_interval interval = interval_of(&all, quantile, false);
            assert_null(interval.obstacle);
            assert_true(interval.lower == (upper ? 0.7 : 0.2) && interval.upper == interval.lower);
        }
        free(all.values);
    }
}

/* The share of 100 columns that have the flag. */
static double share_flagged(size_t length, double (*shape)(double), unsigned flags) {
    draws all = draws_autoregressive(4, length, 100, 0.5, 10);
    for (size_t i = 0; i < 400 * length; i++) all.values[i] = shape(all.values[i]);
    diagnosed tier = diagnosed_of(&all, NULL, 0);
    double flagged = 0;
    for (size_t j = 0; j < 100; j++) {
        unsigned found = ts_diagnostics_parameter(tier.diagnostics, j, 0).flags;
        ts_quantity mean = {TS_MEAN, j, j};
        const char *obstacle =
            ts_diagnostics_interval(tier.diagnostics, &mean, 0, 0.025, false, 0).obstacle;
        assert_int_equal(obstacle != NULL, (found & TS_HEAVY_TAILS) != 0);
        flagged += (found & flags) != 0;
    }
    free(all.values), free(tier.memory);
    return flagged / 100;
}

static double cauchy(double z) {
    return tan(M_PI / 2 * erf(z * M_SQRT1_2));
}

static double small_far_mode(double z) {
    return z > 2 ? z + 100 : z;
}

static void heavy_tails_are_flagged_and_little_else(void **state) {
    (void)state;
    for (size_t length = 1000; length <= 6000; length *= 6) {
        assert_at_least(share_flagged(length, cauchy, TS_HEAVY_TAILS), 0.99);
        assert_at_most(share_flagged(length, exp, ~0U), 0.01);
        assert_at_most(share_flagged(length, small_far_mode, ~0U), 0.01);
    }
}

static uint64_t warmup_of(draws all) {
    uint64_t candidates[32] = {0};
    size_t count = 1;
    for (uint64_t step = 32; 2 * step <= all.length; step *= 2) candidates[count++] = step;
    diagnosed tier = diagnosed_of(&all, NULL, 0);
    ts_warmup_search search = {0};
    while (!ts_diagnostics_choose_warmup(tier.diagnostics, candidates, count, &search)) continue;
    free(all.values), free(tier.memory);
    return candidates[search.choice];
}

static double rare_event(double z) {
    return z > 2.5;
}

static void stationary_columns_need_no_warmup(void **state) {
    (void)state;
    double (*const shapes[])(double) = {fabs, exp, cauchy, rare_event, small_far_mode, round};
    draws all = draws_autoregressive(4, 500, 3000, 0.7, 11);
    for (size_t i = 0; i < (size_t)4 * 500 * 3000; i++)
        if (i % 12 < 6) all.values[i] = shapes[i % 12](all.values[i]);
    assert_int_equal(warmup_of(all), 0);
    assert_int_equal(warmup_of(draws_autoregressive(4, 20000, 20, 0.99, 12)), 0);
}

static void one_far_start_among_many_columns_is_dropped(void **state) {
    (void)state;
    for (size_t length = 4000; length <= 16000; length *= 4) {
        for (int skewed = 0; skewed < 2; skewed++) {
            draws all = draws_autoregressive(4, length, 20, 0.5, 13);
            for (size_t i = 0; skewed && i < 80 * length; i++) all.values[i] *= all.values[i];
            for (size_t i = 0; i < length; i++)
                *draws_at(&all, 1, i, 7) += 50 * pow(0.98, (double)i);
            assert_in_range(warmup_of(all), 256, 512);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_column_and_chain_take_at_most_64_kilobytes),
        cmocka_unit_test(blocks_threads_queries_and_resets_change_no_digit),
        cmocka_unit_test(figures_can_be_shown_between_slices),
        cmocka_unit_test(unequal_chains_are_weighted_by_length),
        cmocka_unit_test(one_whole_chain_may_come_before_the_next),
        cmocka_unit_test(brief_columns_keep_mean_and_sd),
        cmocka_unit_test(copies_must_end_alike_and_move),
        cmocka_unit_test(copies_are_found_at_any_offset),
        cmocka_unit_test(independent_discrete_chains_are_no_copies),
        cmocka_unit_test(intervals_have_the_widths_of_theory),
        cmocka_unit_test(an_event_needs_ten_separate_sightings),
        cmocka_unit_test(a_discrete_quantile_is_one_of_the_values),
        cmocka_unit_test(heavy_tails_are_flagged_and_little_else),
        cmocka_unit_test(stationary_columns_need_no_warmup),
        cmocka_unit_test(one_far_start_among_many_columns_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
