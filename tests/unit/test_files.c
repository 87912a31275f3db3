/* Files as a source: seeking, and following on a clock that the tests move. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "monitor/files/files.h"
#include "tests/support/journals.h"
#include "transport/wire/clock.h"

static ts_files *files;
static ts_source *source;
static ts_settings settings;
static double now;

static int enter_folder(void **state) {
    return make_folder(state) || chdir(*state);
}

static int leave_folder(void **state) {
    ts_files_free(files);
    files = NULL;
    ts_settings_free(&settings);
    settings = (ts_settings){0};
    return chdir("..") || remove_folder(state);
}

static void put(const char *path, const char *mode, const char *text) {
    FILE *stream = fopen(path, mode);
    assert_non_null(stream);
    fputs(text, stream);
    assert_int_equal(fclose(stream), 0);
}

static void add_rows(const char *path, size_t chain, uint64_t first, uint64_t last) {
    FILE *stream = fopen(path, "a");
    assert_non_null(stream);
    for (uint64_t i = first; i <= last; i++)
        fprintf(stream, "%.1f,%.1f\n", known_value(chain, i, 0), known_value(chain, i, 1));
    assert_int_equal(fclose(stream), 0);
}

static void write_chain(const char *path, size_t chain, uint64_t rows) {
    put(path, "w", "a,b\n");
    add_rows(path, chain, 1, rows);
}

static void write_old_chain(const char *path, size_t chain, uint64_t rows) {
    write_chain(path, chain, rows);
    assert_int_equal(utimes(path, (struct timeval[2]){{1000}, {1000}}), 0);
}

#define STAN "# stan_version_major = 2\n# start_datetime = 2020-01-01 00:00:00 UTC\n"
#define TRAILER "#  Elapsed Time: 1 seconds (Warm-up)\n#   2 seconds (Total)\n"

static void follow(const char *pattern, size_t copies, bool resume) {
    assert_ok(ts_files_follow((ts_strings){&pattern, 1}, &(ts_file_options){.resume = resume},
                              (ts_following){&settings, copies}, &files, &test_error));
    source = ts_files_source(files);
    now = ts_now();
}

static void pass(double seconds) {
    assert_ok(ts_files_update(files, now += seconds, &test_error));
}

static void settle(void) {
    pass(0);
    pass(5.1);
}

static const char *state_of(size_t chain) {
    return source->methods->progress(source, chain).state;
}

static void assert_chain(size_t chain, uint64_t draws, ts_span_kind last) {
    chain_tally tally = check_chain(source, chain);
    assert_int_equal(tally.draws, draws);
    assert_int_equal(tally.last, last);
}

static void assert_any_draw_can_be_read(size_t chains, uint64_t draws) {
    unsigned seed = 1;
    assert_int_equal(source->chains, chains);
    for (int i = 0; i < 100; i++) {
        size_t chain = (size_t)rand_r(&seed) % chains;
        uint64_t draw = 1 + (uint64_t)rand_r(&seed) % draws;
        ts_span span = read_span(source, chain, draw);
        assert_int_equal(span.kind, TS_SPAN_DRAWS);
        assert_true(span.values[0] == known_value(chain, draw, 0));
        assert_true(span.values[2 * span.count - 1] ==
                    known_value(chain, draw + span.count - 1, 1));
    }
    for (size_t chain = 0; chain < chains; chain++) assert_chain(chain, draws, TS_SPAN_END);
}

static void open_finished(const char *pattern) {
    assert_ok(ts_files_open((ts_strings){&pattern, 1}, NULL, &files, &test_error));
    source = ts_files_source(files);
}

static void seeks_in_long_files(void **state) {
    (void)state;
    write_chain("out_1.csv", 0, 70000);
    write_chain("out_2.csv", 1, 70000);
    open_finished("out_*.csv");
    assert_any_draw_can_be_read(2, 70000);
    assert_false(source->thinned);
    assert_int_equal(truncate("out_1.csv", 100), 0);
    ts_span span;
    assert_int_equal(source->methods->read(source, 0, 1, &span, &test_error), TS_FAILED);
    assert_contains(test_error.message, "out_1.csv changed");
}

static void seeks_in_interleaved_chains(void **state) {
    (void)state;
    for (size_t chains = 3; chains <= 9; chains += 6) {
        FILE *stream = fopen("all.csv", "w");
        assert_non_null(stream);
        fputs("chain,iteration,a,b\n", stream);
        for (size_t i = 1; i <= 12000; i++)
            for (size_t c = 0; c < chains; c++)
                fprintf(stream, "%zu,%zu,%.1f,%.1f\n", c, 2 * i, known_value(c, i, 0),
                        known_value(c, i, 1));
        assert_int_equal(fclose(stream), 0);
        ts_files_free(files);
        open_finished("all.csv");
        assert_any_draw_can_be_read(chains, 12000);
        assert_true(source->thinned);
    }
}

static void seeks_in_coda_files(void **state) {
    (void)state;
    put("CODAindex.txt", "w", "a 1 9000\nb 9001 18000\n");
    FILE *stream = fopen("CODAchain1.txt", "w");
    assert_non_null(stream);
    for (size_t i = 0; i < 18000; i++)
        fprintf(stream, "%zu  %.1f\n", 1 + i % 9000, known_value(0, 1 + i % 9000, i / 9000));
    assert_int_equal(fclose(stream), 0);
    open_finished("CODA*");
    assert_any_draw_can_be_read(1, 9000);
}

static void a_file_may_come_late_and_grow_byte_by_byte(void **state) {
    (void)state;
    follow("out.csv", 0, false);
    settle();
    assert_contains(warnings_of(source), "no-files: nothing has been written to out.csv");
    uint64_t rows = 0;
    const char *text = STAN "a,b\n1.0,1.5\n2.0,2.5\n3.0,3.5\n" TRAILER;
    for (const char *at = text; *at; at++) {
        put("out.csv", "a", (char[]){*at, '\0'});
        pass(0.01);
        rows += *at == '\n' && at[-1] == '5';
        assert_int_equal(source->chains, rows > 0);
        if (rows) assert_chain(0, rows, at[1] ? TS_SPAN_WAIT : TS_SPAN_END);
    }
    assert_string_equal(warnings_of(source), "");
}

static void bytes_that_have_not_arrived_are_waited_for(void **state) {
    (void)state;
    follow("out.csv", 0, false);
    write_chain("out.csv", 0, 2);
    assert_int_equal(truncate("out.csv", 28), 0);
    add_rows("out.csv", 0, 4, 4);
    pass(1);
    assert_chain(0, 2, TS_SPAN_WAIT);
    put("out.csv", "r+", "a,b\n1.0,1.5\n2.0,2.5\n3.0,3.5\n");
    pass(1);
    assert_chain(0, 4, TS_SPAN_WAIT);
}

static void chains_gather_for_five_seconds_and_a_late_one_restarts(void **state) {
    (void)state;
    follow("out_*.csv", 0, false);
    write_chain("out_2.csv", 1, 9);
    pass(60);
    write_chain("out_1.csv", 0, 9);
    pass(4.9);
    assert_int_equal(source->chains, 0);
    pass(0.2);
    assert_int_equal(source->chains, 2);
    assert_string_equal(warnings_of(source), "");
    unsigned generation = source->generation;
    add_rows("out_1.csv", 0, 10, 20);
    pass(1);
    assert_int_equal(source->generation, generation);
    write_chain("out_10.csv", 2, 9);
    pass(1);
    assert_int_not_equal(source->generation, generation);
    assert_contains(warnings_of(source), "chain-late: out_10.csv");
    assert_chain(0, 20, TS_SPAN_WAIT);
    assert_chain(2, 9, TS_SPAN_WAIT);
}

static void missing_and_silent_chains_are_named_and_end_only_if_waived(void **state) {
    (void)state;
    settings.expect = 3;
    follow("out_*.csv", 0, false);
    write_chain("out_1.csv", 0, 9);
    write_chain("out_3.csv", 2, 9);
    settle();
    assert_contains(warnings_of(source), "chain-missing: no draws have come from chain 2,");
    add_rows("out_1.csv", 0, 10, 11);
    pass(3600);
    assert_contains(warnings_of(source), "chain-silent: nothing has come for a while from chain 3");
    assert_chain(1, 0, TS_SPAN_WAIT);
    assert_chain(2, 9, TS_SPAN_WAIT);

    assert_ok(ts_settings_apply(
        &settings, (ts_strings){(const char *[]){"--waive=1", "--waive=2", "--waive=out_3.csv"}, 3},
        &test_error));
    pass(1);
    assert_chain(0, 11, TS_SPAN_WAIT);
    assert_chain(1, 0, TS_SPAN_END);
    assert_chain(2, 9, TS_SPAN_END);
    unsigned generation = source->generation;
    add_rows("out_3.csv", 2, 10, 12);
    pass(1);
    assert_int_not_equal(source->generation, generation);
    assert_chain(2, 12, TS_SPAN_WAIT);
}

static void a_truncated_or_replaced_file_starts_a_new_generation(void **state) {
    (void)state;
    follow("out.csv", 0, false);
    for (int way = 0; way < 3; way++) {
        write_chain("out.csv", 7, 50);
        pass(1);
        unsigned generation = source->generation;
        uint64_t rows = way ? 500 : 5;
        write_chain(way == 2 ? "new.tmp" : "out.csv", 0, rows);
        if (way == 2) assert_int_equal(rename("new.tmp", "out.csv"), 0);
        if (way < 2) assert_int_equal(read_span(source, 0, 1).kind, TS_SPAN_WAIT);
        pass(1);
        assert_int_not_equal(source->generation, generation);
        assert_chain(0, rows, TS_SPAN_WAIT);
        assert_contains(warnings_of(source), "file-replaced");
    }
}

static void a_new_run_never_mixes_with_the_last(void **state) {
    (void)state;
    settings.expect = 2;
    follow("out_*.csv", 0, false);
    write_chain("out_1.csv", 5, 50);
    write_chain("out_2.csv", 6, 50);
    pass(1);
    write_chain("out_1.csv", 0, 9);
    pass(1);
    assert_chain(1, 0, TS_SPAN_WAIT);
    write_chain("out_2.csv", 1, 9);
    pass(1);
    assert_chain(0, 9, TS_SPAN_WAIT);
    assert_chain(1, 9, TS_SPAN_WAIT);
}

static void leftovers_count_only_once_written_again(void **state) {
    (void)state;
    write_chain("out_1.p", 5, 50);
    write_chain("out_2.p", 6, 50);
    follow("out_*", 1, false);
    settle();
    assert_int_equal(source->chains, 0);
    assert_int_equal(rename("out_1.p", "out_1.p~"), 0);
    write_chain("out_1.p", 0, 70);
    settle();
    assert_int_equal(source->chains, 1);
    assert_chain(0, 70, TS_SPAN_WAIT);
    assert_contains(warnings_of(source), "until written again: out_1.p~, out_2.p; give --resume");
    assert_null(strstr(warnings_of(source), "file-replaced"));
}

static void old_rows_count_only_with_resume(void **state) {
    (void)state;
    for (int resume = 0; resume < 2; resume++) {
        write_chain("out.csv", resume ? 0 : 5, 50);
        ts_files_free(files);
        follow("out.csv", 1, resume);
        add_rows("out.csv", 0, resume ? 51 : 1, 60);
        pass(1);
        assert_chain(0, 60, TS_SPAN_WAIT);
        assert_int_equal(strstr(warnings_of(source), "only the new rows") == NULL, resume);
    }
}

static void a_running_samplers_files_count_whole_and_a_slow_one_is_waited_for(void **state) {
    (void)state;
    write_chain("out_1.csv", 0, 50);
    write_chain("out_2.csv", 1, 50);
    write_old_chain("out_3.csv", 2, 50);
    follow("out_*.csv", 0, false);
    add_rows("out_1.csv", 0, 51, 60);
    settle();
    assert_int_equal(source->chains, 2);
    assert_chain(0, 60, TS_SPAN_WAIT);
    assert_chain(1, 0, TS_SPAN_WAIT);
    add_rows("out_2.csv", 1, 51, 55);
    pass(1);
    assert_chain(1, 55, TS_SPAN_WAIT);
}

static void a_stan_chain_that_finished_during_this_run_counts(void **state) {
    (void)state;
    put("out_1.csv", "w", STAN "a,b\n1.0,1.5\n" TRAILER);
    put("out_2.csv", "w", STAN "a,b\n");
    follow("out_*.csv", 0, false);
    add_rows("out_2.csv", 1, 1, 9);
    settle();
    assert_chain(0, 1, TS_SPAN_END);
    assert_chain(1, 9, TS_SPAN_WAIT);
}

static void only_a_clean_exit_ends_a_chain(void **state) {
    (void)state;
    follow("out_*.csv", 3, false);
    write_chain("out_2.csv", 1, 9);
    write_chain("out_3.csv", 2, 9);
    put("out_3.csv", "a", "1.5,2.");
    assert_ok(ts_files_exited(files, 1, true, &test_error));
    assert_chain(1, 9, TS_SPAN_END);
    assert_chain(2, 9, TS_SPAN_WAIT);
    assert_ok(ts_files_exited(files, 2, false, &test_error));
    assert_chain(2, 9, TS_SPAN_DIED);
    assert_false(source->complete);
    unsigned generation = source->generation;
    add_rows("out_2.csv", 1, 10, 11);
    pass(1);
    assert_int_not_equal(source->generation, generation);
    assert_ok(ts_files_exited(files, 0, true, &test_error));
    assert_true(source->complete);
    assert_string_equal(state_of(0), "died");
    assert_contains(warnings_of(source), "torn-line: the last line of out_3.csv");
}

static void chains_that_run_in_turn_are_recognised_before_any_draw(void **state) {
    (void)state;
    follow("out_*.csv", 1, false);
    put("out_1.csv", "w", STAN "# num_chains = 4\n# num_threads = 4\n");
    pass(1);
    assert_string_equal(warnings_of(source), "");
    put("out_1.csv", "w", STAN "# num_chains = 4\n# num_threads = 1 (Default)\n");
    pass(1);
    assert_contains(warnings_of(source), "tourstop run --chains 4");
    assert_string_equal(ts_files_file(files, 0).format, "stan");
}

static void append_until_seen(void *context, const ts_error *error) {
    assert_null(error);
    if (!source->chains) {
        write_chain("out.csv", 0, 9);
        return;
    }
    assert_chain(0, 9, TS_SPAN_WAIT);
    ++*(int *)context;
    ts_files_unwatch(files);
}

static void the_watch_reports_and_lets_the_loop_end(void **state) {
    (void)state;
    uv_loop_t loop;
    int seen = 0;
    assert_int_equal(uv_loop_init(&loop), 0);
    follow("out.csv", 0, false);
    assert_ok(ts_files_watch(files, &loop, append_until_seen, &seen, &test_error));
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(seen, 1);
    assert_int_equal(uv_loop_close(&loop), 0);
}

#define test_with_files(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_files(seeks_in_long_files),
        test_with_files(seeks_in_interleaved_chains),
        test_with_files(seeks_in_coda_files),
        test_with_files(a_file_may_come_late_and_grow_byte_by_byte),
        test_with_files(bytes_that_have_not_arrived_are_waited_for),
        test_with_files(chains_gather_for_five_seconds_and_a_late_one_restarts),
        test_with_files(missing_and_silent_chains_are_named_and_end_only_if_waived),
        test_with_files(a_truncated_or_replaced_file_starts_a_new_generation),
        test_with_files(a_new_run_never_mixes_with_the_last),
        test_with_files(leftovers_count_only_once_written_again),
        test_with_files(old_rows_count_only_with_resume),
        test_with_files(a_running_samplers_files_count_whole_and_a_slow_one_is_waited_for),
        test_with_files(a_stan_chain_that_finished_during_this_run_counts),
        test_with_files(only_a_clean_exit_ends_a_chain),
        test_with_files(chains_that_run_in_turn_are_recognised_before_any_draw),
        test_with_files(the_watch_reports_and_lets_the_loop_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
