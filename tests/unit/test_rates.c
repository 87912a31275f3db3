#include <math.h>

#include "monitor/run/rates.h"
#include "tests/support/check.h"

/* The seconds remaining for two chains that still need 6,000 draws between them. */
static double stamp(ts_rates *rates, double time, int first, int second) {
    json_t *snapshot = json_pack("{s:i, s:[{s:i}, {s:i}]}", "draws_remaining", 6000, "chain_states",
                                 "received", first, "received", second);
    ts_rates_stamp(rates, snapshot, time);
    json_t *remaining = json_object_get(snapshot, "seconds_remaining");
    double seconds = json_is_null(remaining) ? NAN : json_number_value(remaining);
    json_decref(snapshot);
    return seconds;
}

static void the_slowest_chain_sets_the_time_and_a_backlog_is_no_rate(void **state) {
    (void)state;
    ts_rates rates = {0};
    assert_true(isnan(stamp(&rates, 1, 1000000, 1000000)));
    for (int t = 1; t < 20; t++)
        assert_true(fabs(stamp(&rates, 1 + t, 1000000 + 100 * t, 1000000 + 900 * t) - 30) < 1e-9);
    ts_rates_free(&rates);
}

static void bursts_give_a_steady_time_and_silence_gives_none(void **state) {
    (void)state;
    ts_rates rates = {0};
    int received = 0;
    for (int t = 0; t <= 300; t++) {
        received = 600 * (1 + t / 60);
        double seconds = stamp(&rates, t, received, received);
        if (t >= 60) assert_true(fabs(seconds - 300) < 1e-9);
    }
    assert_true(isnan(stamp(&rates, 1000, received, received)));
    assert_false(rates.moving);
    ts_rates_free(&rates);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_slowest_chain_sets_the_time_and_a_backlog_is_no_rate),
        cmocka_unit_test(bursts_give_a_steady_time_and_silence_gives_none)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
