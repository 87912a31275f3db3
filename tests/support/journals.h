/* Journals of draws whose values follow from their place, so that any mix-up shows. */
#ifndef TS_TESTS_JOURNALS_H
#define TS_TESTS_JOURNALS_H

#include "monitor/journal/journal.h"
#include "tests/support/check.h"

enum { KNOWN_COLUMNS = 2 };

extern ts_error test_error;

#define assert_ok(call) assert_string_equal((call) ? test_error.message : "", "")

/* The test's `*state` is the path of a new folder. */
#define test_in_folder(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)
int make_folder(void **state);
int remove_folder(void **state);

typedef struct chain_tally {
    uint64_t draws, lost;
    ts_span_kind last;
} chain_tally;

double known_value(size_t chain, uint64_t draw, size_t column);
/* With 0 chains, their number is left open. */
ts_journal *start_journal(ts_journal_kind kind, const char *folder, size_t chains);
void append_draws(ts_journal *journal, size_t chain, uint64_t first, uint64_t count, bool warmup);
void decide(ts_journal *journal, const char *status);
const char *journal_path(const char *folder);
size_t journal_size(const char *folder);

ts_span read_span(ts_source *source, size_t chain, uint64_t first);
/* Reads the whole chain, and fails on any value that is not the known one. */
chain_tally check_chain(ts_source *source, size_t chain);
/* As lines of "code: message". */
const char *warnings_of(const ts_source *source);

#endif
