#include <stdlib.h>

#include "monitor/views/fields.h"
#include "monitor/views/figures.h"
#include "monitor/views/history.h"
#include "monitor/views/plots.h"
#include "monitor/views/words.h"
#include "tests/support/check.h"

static void digits_suit_the_error(void **state) {
    (void)state;
    static const struct {
        double value, error;
        const char *text;
    } CASES[] = {{4.02371, 0.011, "4.02"},
                 {4.02371, 0.0004, "4.0237"},
                 {-0.0012, 0.03, "0.00"},
                 {0.0456, 0.01, "0.046"},
                 {1234.56, 30, "1235"},
                 {1e9 + 0.00123, 2e-5, "1000000000.00123"},
                 {3.14159e-20, 2e-22, "3.14e-20"},
                 {6.0221e23, 3e20, "6.022e+23"},
                 {1e300, 1e-300, "1.000000000000000e+300"},
                 {1234567, 0, "1234567"},
                 {NAN, 1, "-"}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
        assert_string_equal(ts_figure_within(CASES[i].value, CASES[i].error).text, CASES[i].text);
}

static void rounding_never_crosses_a_threshold(void **state) {
    (void)state;
    assert_string_equal(ts_figure_rhat(1.00996).text, "1.009");
    assert_string_equal(ts_figure_rhat(1.01).text, "1.010");
    assert_string_equal(ts_figure_ess(399.9).text, "399");
    json_t *entry = json_pack("{s:s, s:s, s:f, s:f, s:f, s:f}", "goal", "mean(x)<3", "parameter",
                              "x", "estimate", 2.5, "lower", 2.0, "upper", 2.998, "threshold", 3.0);
    assert_contains(ts_words_entry(entry).text, "2.998]");
    json_decref(entry);
}

static void counts_and_times_read_well(void **state) {
    (void)state;
    assert_string_equal(ts_figure_count(100002003).text, "100,002,003");
    assert_string_equal(ts_figure_rough(999700).text, "1.0M");
    assert_string_equal(ts_figure_duration(7790).text, "2 h 10 min");
    assert_string_equal(ts_figure_duration(7195).text, "2 h 0 min");
}

static void only_a_met_run_is_called_done(void **state) {
    (void)state;
    static const char *const OTHERS[] = {"running", "suspect", "refuted", "ended",
                                         "limit",   "stopped", "failed"};
    json_t *snapshot =
        json_pack("{s:s, s:[{s:s, s:s}]}", "status", "met", "goals", "goal", "g", "state", "met");
    assert_contains(ts_words_verdict(snapshot).text, "Done");
    for (size_t i = 0; i < sizeof OTHERS / sizeof *OTHERS; i++) {
        json_object_set_new(snapshot, "status", json_string(OTHERS[i]));
        assert_null(strstr(ts_words_verdict(snapshot).text, "Done"));
    }
    json_decref(snapshot);
}

static const char *const NAMES[] = {"x", "divergent__"};
static const ts_source SOURCE = {.chains = 2, .names = {NAMES, 2}};

/* Feeds both chains `count` draws from `first` on, in blocks of `rows`. */
static void feed(ts_traces *traces, double (*draw)(size_t chain, uint64_t index), uint64_t first,
                 uint64_t count, size_t rows) {
    double values[1000][2];
    for (uint64_t at = first; at < first + count; at += rows) {
        ts_block block = {*values, first + count - at < rows ? first + count - at : rows, 2};
        for (size_t chain = 0; chain < 2; chain++) {
            for (size_t i = 0; i < block.rows; i++) {
                values[i][0] = draw(chain, at + i);
                values[i][1] = at + i == 54321;
            }
            ts_traces_add(traces, &SOURCE, chain, at, &block);
        }
    }
}

static double even(size_t chain, uint64_t index) {
    uint64_t bits = (2 * index + chain) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
    return (double)((bits ^ bits >> 29) >> 11) * 0x1p-53;
}

static double spiked(size_t chain, uint64_t index) {
    if (index == 777) return NAN;
    return index == 54321 ? 50 : index == 300001 ? -70 : even(chain, index);
}

static double apart(size_t chain, uint64_t index) {
    return index <= 1000 ? 99 : 5.0 * chain + even(chain, index);
}

static double alternating(size_t chain, uint64_t index) {
    return (index + chain) % 2;
}

static double item(const json_t *object, const char *key, size_t index) {
    return json_number_value(ts_field_item(object, key, index));
}

static void thinning_keeps_the_extremes_in_place(void **state) {
    (void)state;
    ts_traces traces = {.detail = 256};
    feed(&traces, spiked, 1, 1000000, 997);
    json_t *plots = ts_plots_of(&traces, 0, 0), *chain = ts_field_item(plots, "chains", 0);
    double low = ts_field_number(plots, "low"), unit = ts_field_number(plots, "unit");
    double step = ts_field_number(chain, "step");
    size_t spikes = 0;
    assert_at_most(ts_field_length(chain, "trace"), 128);
    for (size_t i = 0; i < ts_field_length(chain, "trace"); i++) {
        double value = low + unit * item(chain, "trace", i);
        if (fabs(value) < 2) continue;
        assert_near(value, spikes ? -70 : 50, unit);
        assert_near(i * step, spikes++ ? 300001 : 54321, 2 * step);
    }
    assert_int_equal(spikes, 2);
    assert_int_equal(ts_field_length(chain, "divergent"), 1);
    json_t *mark = ts_field_item(chain, "divergent", 0);
    assert_near(low + unit * json_number_value(json_array_get(mark, 1)), 50, unit);
    json_decref(plots);
    ts_traces_clear(&traces);
}

static json_t *plots_of(double (*draw)(size_t, uint64_t), size_t rows, uint64_t warmup) {
    ts_traces traces = {.detail = TS_STRETCHES_MAX};
    feed(&traces, draw, 1, 20000, rows);
    feed(&traces, draw, 50001, 20000, rows);
    json_t *plots = ts_plots_of(&traces, 0, warmup);
    ts_traces_clear(&traces);
    return plots;
}

static void plots_do_not_depend_on_block_sizes(void **state) {
    (void)state;
    json_t *single = plots_of(spiked, 1, 0), *bulk = plots_of(spiked, 1000, 0);
    assert_true(json_equal(single, bulk));
    json_t *chain = ts_field_item(bulk, "chains", 0);
    assert_true(
        json_is_null(ts_field_item(chain, "trace", 35000 / ts_field_number(chain, "step"))));
    json_decref(single);
    json_decref(bulk);
}

static void ranks_show_chains_apart_and_leave_out_warmup(void **state) {
    (void)state;
    json_t *plots = plots_of(apart, 1000, 1000);
    assert_at_most(ts_field_number(plots, "high"), 6);
    for (size_t bin = 0; bin < 16; bin++)
        assert_near(item(ts_field_item(plots, "chains", 0), "ranks", bin), bin < 8 ? 2000 : 0, 1);
    json_decref(plots);
}

static void short_lags_survive_thinning(void **state) {
    (void)state;
    json_t *plots = plots_of(alternating, 1000, 0), *chain = ts_field_item(plots, "chains", 0);
    assert_true(ts_field_true(plots, "discrete"));
    assert_near(ts_field_number(chain, "lag"), 1, 0);
    assert_near(item(chain, "autocorrelation", 1), -1000 * 1023 / 1024.0, 1);
    assert_near(item(chain, "autocorrelation", 2), 1000 * 1022 / 1024.0, 1);
    json_decref(plots);
}

static void history_spans_the_run_in_fixed_room(void **state) {
    (void)state;
    ts_history history = {0};
    for (int draws = 1; draws <= 5000; draws++) {
        json_t *snapshot =
            json_pack("{s:i, s:i, s:i, s:[{s:i}, {s:i}]}", "draws", draws, "warmup", 0, "chains", 1,
                      "parameters", "ess_bulk", draws, "ess_bulk", 2 * draws);
        ts_history_add(&history, snapshot);
        json_decref(snapshot);
    }
    json_t *run = ts_history_of_run(&history);
    assert_int_equal(ts_field_length(run, "draws"), TS_MOMENTS_MAX);
    assert_near(item(run, "draws", 0), 1, 0);
    assert_near(item(run, "ess_bulk", TS_MOMENTS_MAX - 1), 5000, 0);
    for (size_t i = 1; i < TS_MOMENTS_MAX; i++)
        assert_at_most(item(run, "draws", i) - item(run, "draws", i - 1), 300);
    json_decref(run);
    ts_history_clear(&history);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digits_suit_the_error),
        cmocka_unit_test(rounding_never_crosses_a_threshold),
        cmocka_unit_test(counts_and_times_read_well),
        cmocka_unit_test(only_a_met_run_is_called_done),
        cmocka_unit_test(thinning_keeps_the_extremes_in_place),
        cmocka_unit_test(plots_do_not_depend_on_block_sizes),
        cmocka_unit_test(ranks_show_chains_apart_and_leave_out_warmup),
        cmocka_unit_test(short_lags_survive_thinning),
        cmocka_unit_test(history_spans_the_run_in_fixed_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
