#include "tests/support/journals.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "monitor/journal/log.h"

ts_error test_error;

int make_folder(void **state) {
    static char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "journal-XXXXXX");
    *state = mkdtemp(folder);
    return !*state;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int remove_folder(void **state) {
    nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return 0;
}

double known_value(size_t chain, uint64_t draw, size_t column) {
    return 1e9 * chain + draw + 0.5 * column;
}

ts_journal *start_journal(ts_journal_kind kind, const char *folder, size_t chains) {
    const char *names[] = {"mu", "theta[1,2]"}, *options[] = {"--seed=3"};
    ts_journal_run run = {"fit", "job-7", {options, 1}};
    ts_journal_columns columns = {{names, KNOWN_COLUMNS}, true, false, 10};
    ts_journal *journal = ts_journal_create(kind, folder, &run, &test_error);
    assert_ok(!journal || ts_journal_set_columns(journal, &columns, &test_error) ||
              ts_journal_set_chains(journal, chains, &test_error));
    return journal;
}

void append_draws(ts_journal *journal, size_t chain, uint64_t first, uint64_t count, bool warmup) {
    static double rows[20000][KNOWN_COLUMNS];
    assert_true(count <= sizeof rows / sizeof *rows);
    for (uint64_t i = 0; i < count; i++)
        for (size_t j = 0; j < KNOWN_COLUMNS; j++) rows[i][j] = known_value(chain, first + i, j);
    assert_ok(ts_journal_append(journal, chain, first, rows, count, warmup, &test_error));
}

void decide(ts_journal *journal, const char *status) {
    json_t *snapshot = json_pack("{ss}", "status", status);
    assert_ok(ts_journal_decide(journal, snapshot, &test_error));
    json_decref(snapshot);
}

const char *journal_path(const char *folder) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" TS_LOG_FILE, folder);
    return path;
}

size_t journal_size(const char *folder) {
    struct stat status;
    assert_int_equal(stat(journal_path(folder), &status), 0);
    return status.st_size;
}

ts_span read_span(ts_source *source, size_t chain, uint64_t first) {
    ts_span span;
    assert_ok(source->methods->read(source, chain, first, &span, &test_error));
    return span;
}

chain_tally check_chain(ts_source *source, size_t chain) {
    chain_tally tally = {0};
    for (;;) {
        uint64_t first = 1 + tally.draws + tally.lost;
        ts_span span = read_span(source, chain, first);
        tally.last = span.kind;
        if (span.kind == TS_SPAN_GAP)
            tally.lost += span.count;
        else if (span.kind == TS_SPAN_DRAWS)
            tally.draws += span.count;
        else
            return tally;
        for (size_t i = 0; span.kind == TS_SPAN_DRAWS && i < span.count * KNOWN_COLUMNS; i++)
            if (span.values[i] != known_value(chain, first + i / KNOWN_COLUMNS, i % KNOWN_COLUMNS))
                fail_msg("chain %zu has a wrong value", chain);
    }
}

const char *warnings_of(const ts_source *source) {
    static char text[8192];
    json_t *warnings = json_array();
    source->methods->warnings(source, warnings);
    text[0] = '\0';
    for (size_t i = 0, used = 0; i < json_array_size(warnings); i++, used = strlen(text)) {
        json_t *warning = json_array_get(warnings, i);
        snprintf(text + used, sizeof text - used, "%s: %s\n",
                 json_string_value(json_object_get(warning, "code")),
                 json_string_value(json_object_get(warning, "message")));
    }
    json_decref(warnings);
    return text;
}
