/* The fast building blocks of the asymptotic tier, against their plain definitions. */
#include <float.h>
#include <stdlib.h>

#include "core/diagnostics/store.h"
#include "core/special.h"
#include "tests/support/check.h"
#include "tests/support/diagnosed.h"

enum { CHAINS = 5, MOST = 5000, SHAPES = 8 };

static int set_up(void **state) {
    static diagnosed tier;
    tier = diagnosed_new((ts_diagnostics_shape){CHAINS, 1}, NULL);
    *state = &tier;
    return 0;
}

static int tear_down(void **state) {
    free(((diagnosed *)*state)->memory);
    return 0;
}

static ts_scratch *scratch_of(void **state) {
    return ((diagnosed *)*state)->diagnostics->scratch;
}

static double awkward(int shape, rng *random) {
    double z = rng_normal(random);
    switch (shape) {
    case 0:
        return z;
    case 1:
        return z / rng_normal(random);
    case 2:
        return round(z);
    case 3:
        return copysign(exp(200 * rng_normal(random)), z);
    case 4:
        return 1e9 + 1e-6 * z;
    case 5:
        return z > 2 ? INFINITY : z < -2 ? -1.7e308 : z;
    case 6:
        return z * 1e-320;
    default:
        return z > 3 ? 1e300 : 1 + z * 1e-14;
    }
}

static const ts_ordered *sort_awkward(ts_scratch *scratch, int shape, size_t count) {
    rng random = rng_seeded(count, shape);
    for (size_t i = 0; i < count; i++) scratch->draws[i] = awkward(shape, &random);
    ts_moments moments = {0};
    ts_moments_add(&moments, scratch->draws, count);
    return ts_sort(&scratch->sorter, scratch->draws, count, moments.least, moments.most);
}

static void check_ordered(const ts_ordered *ordered, size_t count) {
    bool seen[MOST] = {0};
    assert_int_equal(ordered->count, count);
    for (size_t i = 0; i < count; i++) {
        assert_true(i == 0 || ordered->values[i - 1] <= ordered->values[i]);
        assert_false(seen[ordered->places[i]]);
        seen[ordered->places[i]] = true;
    }
}

static void sorting_and_folding_order_any_values(void **state) {
    ts_scratch *scratch = scratch_of(state);
    for (int shape = 0; shape < SHAPES; shape++) {
        for (size_t count = 1; count <= MOST; count += 1 + count / 2) {
            const ts_ordered *sorted = sort_awkward(scratch, shape, count);
            check_ordered(sorted, count);
            const ts_ordered *folded = ts_rank_fold(&scratch->ranker, sorted, 0.5);
            check_ordered(folded, count);
            for (size_t i = 0; i < count; i++) {
                assert_true(sorted->values[i] == scratch->draws[sorted->places[i]]);
                assert_true(folded->values[i] == fabs(scratch->draws[folded->places[i]] - 0.5));
            }
        }
    }
}

static void scores_are_normal_quantiles_of_mean_ranks(void **state) {
    ts_scratch *scratch = scratch_of(state);
    for (int shape = 0; shape < 3; shape++) {
        for (size_t count = 1; count < 1500; count += 1 + count) {
            ts_rank_scores(&scratch->ranker, sort_awkward(scratch, shape, count), scratch->values);
            for (size_t i = 0; i < count; i++) {
                double rank = 0.5, x = scratch->draws[i];
                for (size_t j = 0; j < count; j++)
                    rank += 0.5 * ((scratch->draws[j] < x) + (scratch->draws[j] <= x));
                assert_near(scratch->values[i],
                            ts_normal_quantile(ts_rank_share(rank, (double)count)), 1e-10);
            }
        }
    }
}

static void cells_lie_between_their_edges(void **state) {
    ts_scratch *scratch = scratch_of(state);
    for (int shape = 0; shape < SHAPES; shape++) {
        const ts_ordered *sorted = sort_awkward(scratch, shape, MOST);
        for (size_t i = 0; i < MOST; i++)
            scratch->draws[i] = fmin(fmax(scratch->draws[i], -DBL_MAX), DBL_MAX);
        for (size_t every = 1; every < MOST; every *= 3) {
            double edges[TS_SKETCH_BINS];
            size_t used = 0;
            for (size_t i = every; i < MOST && used + 1 < TS_SKETCH_BINS; i += every)
                if (isfinite(sorted->values[i]) && (!used || sorted->values[i] > edges[used - 1]))
                    edges[used++] = sorted->values[i];
            for (size_t i = used; i < TS_SKETCH_BINS; i++) edges[i] = INFINITY;
            ts_cells_guide(&scratch->sketch.guide, edges, used);
            ts_cells_find(&scratch->sketch.guide, edges, scratch->draws, MOST,
                          scratch->update.cells);
            for (size_t i = 0; i < MOST; i++) {
                size_t cell = 0;
                for (size_t j = 0; j < used; j++)
                    cell += (edges[j] < scratch->draws[i]) + (edges[j] <= scratch->draws[i]);
                assert_int_equal(scratch->update.cells[i], cell);
            }
        }
    }
}

static double plain_products(const double *x, const ts_segment *segments, size_t count,
                             size_t lag) {
    double sum = 0;
    for (const ts_segment *s = segments; s < segments + count; s++)
        for (size_t i = s->start; i + lag < s->start + s->length; i++)
            sum += (x[i] - s->mean) * (x[i + lag] - s->mean);
    return sum;
}

static void lagged_products_are_the_same_by_either_method(void **state) {
    ts_scratch *scratch = scratch_of(state);
    static const size_t lengths[] = {3, 37, 512, 700, 2560};
    for (size_t i = 0; i < 10; i++) {
        size_t longest = lengths[i / 2], count = i % 2 ? 2 * CHAINS : 2;
        draws all = draws_autoregressive(count, longest, 1, 0.99, i);
        for (size_t s = 0; s < count; s++)
            scratch->segments[s] = (ts_segment){s * longest, longest - s * longest / 11};
        double squares =
            ts_autocovariance_load(&scratch->lags, all.values, scratch->segments, count);
        for (size_t lag = 0; lag < longest; lag += 1 + lag / 16) {
            if (lag > 40) ts_autocovariance_expect(&scratch->lags, INFINITY);
            assert_near(ts_autocovariance_products(&scratch->lags, lag),
                        plain_products(all.values, scratch->segments, count, lag), 1e-12 * squares);
        }
        free(all.values);
    }
}

static void batches_hold_the_means_of_their_draws(void **state) {
    double *means = scratch_of(state)->values;
    draws all = draws_autoregressive(1, MOST, 1, 0.5, 1);
    float sums[20];
    ts_batches series = ts_batches_empty(sums, 20);
    for (size_t count = 1; series.count + count <= MOST; count += 7) {
        ts_terms terms = {{TS_OF_VALUE, .scale = 1}, all.values + series.count};
        ts_batches_add(&series, &terms, count);
        size_t size = 2 * series.size, length = ts_batches_means(&series, size, means);
        assert_in_range(ts_batches_length(&series), series.count < 20 ? 1 : 10, 20);
        for (size_t batch = 0; batch < length; batch++) {
            double sum = 0;
            for (size_t i = 0; i < size; i++) sum += all.values[batch * size + i];
            assert_near(means[batch], sum / (double)size, 1e-6);
        }
    }
    free(all.values);
}

static void moments_merge_across_changes_of_scale(void **state) {
    (void)state;
    draws all = draws_autoregressive(1, 1000, 1, 0, 1);
    for (size_t i = 0; i < 1000; i++) all.values[i] *= exp((double)i / 50);
    ts_moments whole = {0}, pieces = {0};
    ts_moments_add(&whole, all.values, 1000);
    for (size_t i = 0; i < 1000; i += 5) ts_moments_add(&pieces, all.values + i, 5);
    assert_near(ts_moments_mean(&pieces) / ts_moments_mean(&whole), 1, 1e-12);
    assert_near(ts_moments_sd(&pieces) / ts_moments_sd(&whole), 1, 1e-12);
    assert_near(ts_moments_kurtosis(&pieces) / ts_moments_kurtosis(&whole), 1, 1e-12);
    free(all.values);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_and_folding_order_any_values),
        cmocka_unit_test(scores_are_normal_quantiles_of_mean_ranks),
        cmocka_unit_test(cells_lie_between_their_edges),
        cmocka_unit_test(lagged_products_are_the_same_by_either_method),
        cmocka_unit_test(batches_hold_the_means_of_their_draws),
        cmocka_unit_test(moments_merge_across_changes_of_scale),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
