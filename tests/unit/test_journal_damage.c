#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/journals.h"

enum { LENGTH = 9 };

static unsigned char original[2048];

/* Two chains of LENGTH draws, one with a gap, with every kind of block but a halt. */
static size_t record_small_run(const char *folder) {
    ts_journal *journal = start_journal(TS_JOURNAL_RECORDING, folder, 2);
    assert_ok(ts_journal_attach(journal, 0, "a", "first", &test_error));
    for (uint64_t first = 1; first < LENGTH; first += 3) {
        append_draws(journal, 0, first, 3, first == 1);
        if (first != 4) append_draws(journal, 1, first, 3, first == 1);
    }
    assert_ok(ts_journal_end(journal, 0, TS_CHAIN_ENDED, &test_error));
    decide(journal, "met");
    ts_journal_close(journal);
    int fd = open(journal_path(folder), O_RDONLY);
    ssize_t size = read(fd, original, sizeof original);
    assert_true(size > 0 && size < (ssize_t)sizeof original && !close(fd));
    return size;
}

static void set_byte(const char *folder, size_t offset, unsigned char byte) {
    int fd = open(journal_path(folder), O_WRONLY);
    assert_true(pwrite(fd, &byte, 1, offset) == 1 && !close(fd));
}

/* Either it is refused, or every draw that it gives is right, no chain that is short has ended in
   good order, and a warning says what is wrong. */
static void check_detected(const char *folder) {
    ts_journal *journal = ts_journal_replay(folder, &test_error);
    if (!journal) {
        assert_contains(test_error.message, "journal.tsj");
        return;
    }
    ts_source *source = ts_journal_source(journal);
    assert_int_equal(source->chains, 2);
    for (size_t chain = 0; chain < 2; chain++) {
        chain_tally tally = check_chain(source, chain);
        if (tally.draws + tally.lost < LENGTH) assert_int_equal(tally.last, TS_SPAN_DIED);
    }
    assert_contains(warnings_of(source), "journal-");
    ts_journal_close(journal);
}

static void every_changed_byte_is_detected(void **state) {
    size_t size = record_small_run(*state);
    for (size_t offset = 0; offset < size; offset++) {
        for (int change = 1; change < 256; change++) {
            set_byte(*state, offset, original[offset] ^ change);
            check_detected(*state);
        }
        set_byte(*state, offset, original[offset]);
    }
}

static void every_truncation_is_detected(void **state) {
    for (size_t size = record_small_run(*state); size--;) {
        assert_int_equal(truncate(journal_path(*state), size), 0);
        check_detected(*state);
    }
}

static size_t offset_of_draw(size_t size, size_t chain, uint64_t draw) {
    double value = known_value(chain, draw, 0);
    return (unsigned char *)memmem(original, size, &value, sizeof value) - original;
}

static void damaged_draws_cost_only_their_block(void **state) {
    set_byte(*state, offset_of_draw(record_small_run(*state), 0, 5), 1);
    ts_journal *journal = ts_journal_replay(*state, &test_error);
    ts_source *source = ts_journal_source(journal);
    for (int pass = 0; pass < 2; pass++) {
        chain_tally tally = check_chain(source, 0);
        assert_true(tally.draws == 6 && tally.lost == 3 && tally.last == TS_SPAN_END);
    }
    assert_contains(warnings_of(source), "journal-damaged: 3 draws of chain 1 fail");
    ts_journal_close(journal);
}

static void resuming_sets_a_damaged_tail_aside(void **state) {
    size_t size = record_small_run(*state);
    set_byte(*state, offset_of_draw(size, 0, 4) - 20, 0xee);
    ts_journal *journal = ts_journal_resume(*state, &test_error);
    ts_source *source = ts_journal_source(journal);
    assert_contains(warnings_of(source), "journal-damaged");

    char pattern[64];
    glob_t found;
    struct stat status;
    snprintf(pattern, sizeof pattern, "%s/*.from-*", (char *)*state);
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_int_equal(stat(found.gl_pathv[0], &status), 0);
    assert_int_equal(status.st_size + journal_size(*state), size);
    globfree(&found);

    append_draws(journal, 0, 10, 3, false);
    chain_tally tally = check_chain(source, 0);
    assert_true(tally.draws == 6 && tally.lost == 6 && tally.last == TS_SPAN_WAIT);
    ts_journal_close(journal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(every_changed_byte_is_detected),
        test_in_folder(every_truncation_is_detected),
        test_in_folder(damaged_draws_cost_only_their_block),
        test_in_folder(resuming_sets_a_damaged_tail_aside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
