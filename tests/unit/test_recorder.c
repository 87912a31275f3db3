#include "monitor/journal/recorder.h"
#include "tests/support/journals.h"

static ts_recorder *start_recorder(ts_journal *original, const char *folder) {
    ts_journal_run run = {.name = "copy"};
    ts_recorder *recorder =
        ts_recorder_create(ts_journal_source(original), folder, &run, &test_error);
    assert_ok(!recorder);
    return recorder;
}

static ts_journal *finish_and_replay(ts_recorder *recorder, const char *folder) {
    json_t *snapshot = json_object();
    assert_ok(ts_recorder_finish(recorder, TS_RUNNING, snapshot, &test_error));
    json_decref(snapshot);
    ts_recorder_free(recorder);
    return ts_journal_replay(folder, &test_error);
}

static void records_what_the_analysis_skips_or_never_reads(void **state) {
    ts_journal *original = start_journal(TS_JOURNAL_TEMPORARY, NULL, 0);
    ts_recorder *recorder = start_recorder(original, *state);
    ts_source *mirror = ts_recorder_source(recorder);
    append_draws(original, 0, 1, 10, true);
    assert_ok(ts_journal_set_chains(original, 3, &test_error));
    assert_ok(ts_recorder_update(recorder, &test_error));
    assert_int_equal(read_span(mirror, 0, 15).kind, TS_SPAN_WAIT);
    append_draws(original, 0, 11, 10, false);
    assert_true(read_span(mirror, 0, 15).values[0] == known_value(0, 15, 0));
    assert_true(read_span(mirror, 0, 2).warmup);
    for (uint64_t first = 101; first < 200; first += 10) append_draws(original, 1, first, 5, false);
    append_draws(original, 2, 1, 7, false);
    assert_ok(ts_journal_end(original, 2, TS_CHAIN_DIED, &test_error));

    ts_journal *copy = finish_and_replay(recorder, *state);
    ts_source *source = ts_journal_source(copy);
    assert_int_equal(check_chain(source, 0).draws, 20);
    assert_true(read_span(source, 0, 10).warmup && !read_span(source, 0, 11).warmup);
    chain_tally tally = check_chain(source, 1);
    assert_true(tally.draws == 50 && tally.lost == 145 && tally.last == TS_SPAN_END);
    tally = check_chain(source, 2);
    assert_true(tally.draws == 7 && tally.last == TS_SPAN_DIED);
    ts_journal_close(copy);
    ts_journal_close(original);
}

static void starts_again_when_the_draws_are_replaced(void **state) {
    ts_journal *original = start_journal(TS_JOURNAL_TEMPORARY, NULL, 2);
    ts_recorder *recorder = start_recorder(original, *state);
    append_draws(original, 0, 1, 50, false);
    check_chain(ts_recorder_source(recorder), 0);

    const char *names[] = {"a", "b"};
    assert_ok(ts_journal_set_columns(original, &(ts_journal_columns){{names, 2}}, &test_error));
    assert_ok(ts_journal_set_chains(original, 1, &test_error));
    append_draws(original, 0, 1, 5, false);
    ts_journal *copy = finish_and_replay(recorder, *state);
    ts_source *source = ts_journal_source(copy);
    assert_true(source->chains == 1 && check_chain(source, 0).draws == 5);
    assert_string_equal(source->names.items[0], "a");
    ts_journal_close(copy);
    ts_journal_close(original);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(records_what_the_analysis_skips_or_never_reads),
        test_in_folder(starts_again_when_the_draws_are_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
