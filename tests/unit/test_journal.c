#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/journals.h"

static void keeps_what_describes_a_run(void **state) {
    ts_journal *journal = start_journal(TS_JOURNAL_STATE, *state, 0);
    assert_ok(ts_journal_attach(journal, 1, "abc", "second", &test_error));
    append_draws(journal, 1, 1, 5, true);
    assert_int_equal(ts_journal_source(journal)->chains, 0);
    assert_ok(ts_journal_set_chains(journal, 1, &test_error));
    ts_journal_close(journal);

    journal = ts_journal_resume(*state, &test_error);
    ts_source *source = ts_journal_source(journal);
    ts_journal_run run = ts_journal_describe(journal);
    assert_string_equal(run.name, "fit");
    assert_string_equal(run.token, "job-7");
    assert_int_equal(run.options.count, 1);
    assert_string_equal(run.options.items[0], "--seed=3");
    assert_int_equal(source->chains, 2);
    assert_string_equal(source->names.items[1], "theta[1,2]");
    assert_true(source->marks_warmup && !source->thinned && source->max_treedepth == 10);
    assert_null(ts_journal_attach_id(journal, 0));
    assert_string_equal(ts_journal_attach_id(journal, 1), "abc");
    assert_string_equal(source->methods->progress(source, 1).label, "second");
    assert_int_equal(ts_journal_next(journal, 1), 6);
    assert_int_equal(ts_journal_next(journal, 999), 1);
    assert_true(read_span(source, 1, 5).warmup);
    ts_journal_close(journal);
}

static void ignores_resent_draws_and_marks_lost_ones(void **state) {
    ts_journal *journal = start_journal(TS_JOURNAL_RECORDING, *state, 1);
    ts_source *source = ts_journal_source(journal);
    append_draws(journal, 0, 1, 10, false);
    append_draws(journal, 0, 3, 4, false);
    append_draws(journal, 0, 6, 10, false);
    append_draws(journal, 0, 21, 5, false);
    assert_int_equal(read_span(source, 0, 26).kind, TS_SPAN_WAIT);
    assert_ok(ts_journal_skip_to(journal, 0, 31, false, &test_error));
    assert_ok(ts_journal_end(journal, 0, TS_CHAIN_ENDED, &test_error));
    append_draws(journal, 0, 31, 5, false);

    chain_tally tally = check_chain(source, 0);
    assert_true(tally.draws == 20 && tally.lost == 10 && tally.last == TS_SPAN_END);
    assert_int_equal(read_span(source, 0, 18).count, 3);
    assert_int_equal(read_span(source, 0, 1000).count, 30);
    assert_contains(warnings_of(source), "gap: 10 draws of chain 1 never arrived, in 2 gaps");
    ts_journal_close(journal);
}

static void finds_any_draw_among_interleaved_chains(void **state) {
    enum { CHAINS = 5 };
    ts_journal *journal = start_journal(TS_JOURNAL_STATE, *state, CHAINS);
    unsigned seed = 1;
    for (int step = 0; step < 8000; step++) {
        size_t chain = rand_r(&seed) % CHAINS;
        uint64_t count = 1 + rand_r(&seed) % (step % 2000 == 1999 ? 20000 : 9);
        append_draws(journal, chain, ts_journal_next(journal, chain), count, false);
        uint64_t draw = 1 + rand_r(&seed) % (ts_journal_next(journal, chain) - 1);
        ts_span span = read_span(ts_journal_source(journal), chain, draw);
        assert_true(span.kind == TS_SPAN_DRAWS && span.values[0] == known_value(chain, draw, 0));
        if (step % 3000) continue;
        ts_journal_close(journal);
        journal = ts_journal_resume(*state, &test_error);
    }
    for (size_t chain = 0; chain < CHAINS; chain++)
        assert_int_equal(check_chain(ts_journal_source(journal), chain).draws,
                         ts_journal_next(journal, chain) - 1);
    assert_int_equal(ts_journal_backlog(journal), 0);
    ts_journal_close(journal);
}

static void a_late_chain_starts_a_new_generation(void **state) {
    ts_journal *journal = start_journal(TS_JOURNAL_STATE, *state, 1);
    ts_source *source = ts_journal_source(journal);
    append_draws(journal, 0, 1, 10, false);
    assert_int_equal(ts_journal_backlog(journal), sizeof(double) * 10 * KNOWN_COLUMNS);
    check_chain(source, 0);
    assert_int_equal(ts_journal_chain_backlog(journal, 0), 0);
    unsigned generation = source->generation;
    assert_ok(ts_journal_set_chains(journal, 1, &test_error));
    assert_int_equal(source->generation, generation);
    append_draws(journal, 2, 1, 10, false);
    assert_true(source->generation != generation && source->chains == 3);
    assert_int_equal(ts_journal_backlog(journal), sizeof(double) * 20 * KNOWN_COLUMNS);
    assert_int_equal(check_chain(source, 0).draws, 10);
    ts_journal_close(journal);
}

static void names_absent_chains_and_replays_them_as_dead(void **state) {
    ts_journal *journal = start_journal(TS_JOURNAL_RECORDING, *state, 14);
    ts_source *source = ts_journal_source(journal);
    for (size_t chain = 0; chain < 4; chain++) append_draws(journal, chain, 1, 3, false);
    assert_string_equal(warnings_of(source), "");
    for (size_t i = 4; i < 14; i++) ts_journal_set_presence(journal, i, TS_CHAIN_MISSING);
    ts_journal_set_presence(journal, 0, TS_CHAIN_SILENT);
    ts_journal_set_presence(journal, 1, TS_CHAIN_SILENT);
    append_draws(journal, 0, 4, 1, false);
    assert_ok(ts_journal_end(journal, 2, TS_CHAIN_DIED, &test_error));
    assert_ok(ts_journal_end(journal, 2, TS_CHAIN_ENDED, &test_error));
    assert_ok(ts_journal_end(journal, 3, TS_CHAIN_DIED, &test_error));
    assert_ok(ts_journal_end(journal, 3, TS_CHAIN_WAIVED, &test_error));
    assert_contains(warnings_of(source), "chains 5, 6, 7, 8, 9, 10, 11, 12 and 2 more of 14");
    assert_contains(warnings_of(source), "chain-silent: chain 2 fell");
    assert_contains(warnings_of(source), "chain-died: chain 3 did");
    decide(journal, "met");
    ts_journal_close(journal);

    journal = ts_journal_replay(*state, &test_error);
    source = ts_journal_source(journal);
    const char *states[] = {"ended", "died", "died", "waived", "died"};
    for (size_t i = 0; i < 5; i++)
        assert_string_equal(source->methods->progress(source, i).state, states[i]);
    assert_true(source->complete && ts_journal_decision(journal));
    assert_int_equal(ts_journal_flush(journal, &test_error), TS_FAILED);
    ts_journal_close(journal);
}

static void a_halted_run_replays_as_it_stood(void **state) {
    ts_journal *journal = start_journal(TS_JOURNAL_RECORDING, *state, 2);
    append_draws(journal, 0, 1, 3, false);
    append_draws(journal, 1, 1, 3, false);
    ts_journal_set_presence(journal, 1, TS_CHAIN_SILENT);
    assert_ok(ts_journal_halt(journal, TS_LIMIT, &test_error));
    append_draws(journal, 0, 4, 3, false);
    decide(journal, "limit");
    ts_journal_close(journal);
    journal = ts_journal_replay(*state, &test_error);
    ts_source *source = ts_journal_source(journal);
    chain_tally tally = check_chain(source, 0);
    assert_true(tally.draws == 3 && tally.last == TS_SPAN_WAIT);
    assert_string_equal(source->methods->progress(source, 0).state, "running");
    assert_string_equal(source->methods->progress(source, 1).state, "silent");
    assert_int_equal(ts_journal_halted(journal), TS_LIMIT);
    ts_journal_close(journal);
}

static void never_overwrites_or_shares_a_journal(void **state) {
    ts_journal *journal = start_journal(TS_JOURNAL_RECORDING, *state, 1);
    append_draws(journal, 0, 1, 3, false);
    assert_null(ts_journal_create(TS_JOURNAL_RECORDING, *state, &(ts_journal_run){0}, &test_error));
    assert_contains(test_error.message, "already holds a recording");
    assert_null(ts_journal_resume(*state, &test_error));
    assert_contains(test_error.message, "another process");
    ts_journal_close(journal);
    journal = ts_journal_resume(*state, &test_error);
    assert_int_equal(check_chain(ts_journal_source(journal), 0).draws, 3);
    ts_journal_remove(journal);
    assert_int_equal(access(*state, F_OK), -1);
}

static int lowest_free_descriptor(void) {
    int fd = open("/", O_RDONLY);
    assert_true(fd >= 0 && !close(fd));
    return fd;
}

static void a_long_run_takes_no_more_memory_or_disk(void **state) {
    enum { ROWS = 1000, STEPS = 6000, TINY_STEPS = 100000 };
    setenv("TMPDIR", *state, 1);
    int fd = lowest_free_descriptor();
    ts_journal *journal = start_journal(TS_JOURNAL_TEMPORARY, NULL, 2);
    unsetenv("TMPDIR");
    assert_int_equal(rmdir(*state), 0);
    ts_source *source = ts_journal_source(journal);
    size_t early = 0;
    for (int step = 0; step < STEPS + TINY_STEPS; step++) {
        size_t chain = step % 2;
        uint64_t first = ts_journal_next(journal, chain);
        append_draws(journal, chain, first, step < STEPS ? ROWS : 1, false);
        uint64_t wanted = first > 5 * ROWS ? first - 5 * ROWS : 1;
        assert_true(read_span(source, chain, wanted).values[1] == known_value(chain, wanted, 1));
        source->methods->release(source, chain, wanted);
        if (step == 100) early = mallinfo2().uordblks;
    }
    assert_at_most(mallinfo2().uordblks, early + 50000);
    struct stat status;
    assert_int_equal(fstat(fd, &status), 0);
    assert_at_least(status.st_size, 100e6);
    assert_at_most(status.st_blocks * 512.0, 45e6);
    assert_ok(ts_journal_set_chains(journal, 3, &test_error));
    assert_int_equal(read_span(source, 0, 1).kind, TS_SPAN_GAP);
    assert_contains(warnings_of(source), "--expect");
    assert_at_least(check_chain(source, 0).draws, 5 * ROWS);
    ts_journal_close(journal);
}

static void a_thousand_chains_take_one_descriptor(void **state) {
    int fd = lowest_free_descriptor();
    ts_journal *journal = start_journal(TS_JOURNAL_STATE, *state, 1000);
    for (uint64_t draw = 1; draw <= 20; draw++)
        for (size_t chain = 0; chain < 1000; chain++) append_draws(journal, chain, draw, 1, false);
    for (size_t chain = 0; chain < 1000; chain++)
        assert_int_equal(check_chain(ts_journal_source(journal), chain).draws, 20);
    assert_int_equal(lowest_free_descriptor(), fd + 1);
    ts_journal_close(journal);
}

static void holds_a_hundred_thousand_columns(void **state) {
    enum { COLUMNS = 100000 };
    static const char *names[COLUMNS];
    static double rows[3][COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++) names[i] = "x", rows[2][i] = i;
    ts_journal *journal = start_journal(TS_JOURNAL_RECORDING, *state, 0);
    ts_journal_columns columns = {{names, COLUMNS}};
    assert_ok(ts_journal_set_columns(journal, &columns, &test_error));
    assert_ok(ts_journal_append(journal, 0, 1, rows, 3, false, &test_error));
    ts_journal_close(journal);
    journal = ts_journal_replay(*state, &test_error);
    assert_memory_equal(read_span(ts_journal_source(journal), 0, 3).values, rows[2], sizeof *rows);
    ts_journal_close(journal);
}

/* A limit on file size fails writes part way, as a full disk does. */
static void a_full_disk_loses_nothing_that_was_flushed(void **state) {
    static const double rows[3000][KNOWN_COLUMNS];
    struct rlimit unlimited;
    getrlimit(RLIMIT_FSIZE, &unlimited);
    signal(SIGXFSZ, SIG_IGN);
    for (uint64_t count = 3; count <= 3000; count *= 10) {
        ts_journal *journal = start_journal(TS_JOURNAL_STATE, *state, 1);
        append_draws(journal, 0, 1, 10, false);
        assert_ok(ts_journal_flush(journal, &test_error));
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){journal_size(*state) + 70, unlimited.rlim_max});
        bool failed = ts_journal_append(journal, 0, 11, rows, count, false, &test_error) ||
                      ts_journal_flush(journal, &test_error);
        setrlimit(RLIMIT_FSIZE, &unlimited);
        assert_true(failed);
        assert_int_equal(ts_journal_end(journal, 0, TS_CHAIN_ENDED, &test_error), TS_FAILED);
        assert_contains(test_error.message, "journal.tsj: File too large");
        ts_journal_close(journal);

        journal = ts_journal_resume(*state, &test_error);
        assert_contains(warnings_of(ts_journal_source(journal)), "journal-torn");
        append_draws(journal, 0, 11, 10, false);
        assert_int_equal(check_chain(ts_journal_source(journal), 0).draws, 20);
        ts_journal_remove(journal);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(keeps_what_describes_a_run),
        test_in_folder(ignores_resent_draws_and_marks_lost_ones),
        test_in_folder(finds_any_draw_among_interleaved_chains),
        test_in_folder(a_late_chain_starts_a_new_generation),
        test_in_folder(names_absent_chains_and_replays_them_as_dead),
        test_in_folder(a_halted_run_replays_as_it_stood),
        test_in_folder(never_overwrites_or_shares_a_journal),
        test_in_folder(a_long_run_takes_no_more_memory_or_disk),
        test_in_folder(a_thousand_chains_take_one_descriptor),
        test_in_folder(holds_a_hundred_thousand_columns),
        test_in_folder(a_full_disk_loses_nothing_that_was_flushed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
