/* A journal's file, as it is and with its checksums mended so that the fuzzer gets past them. */
#include <glob.h>

#include "monitor/journal/log.h"
#include "tests/fuzz/support.h"

/* Far more chains are legal, but take too long to set up for each input. */
enum { MOST_CHAINS = 64 };

static void mend(char *file, size_t size) {
    size_t columns = 0;
    ts_entry entry;
    for (size_t at = TS_LOG_START, length; at + sizeof entry <= size; at += sizeof entry + length) {
        memcpy(&entry, file + at, sizeof entry);
        const char *payload = file + at + sizeof entry;
        length = entry.kind == TS_ENTRY_GAP     ? 0
                 : entry.kind == TS_ENTRY_DRAWS ? entry.count * columns * sizeof(double)
                                                : entry.count;
        if (length > size - at - sizeof entry) length = size - at - sizeof entry;
        if (entry.kind == TS_ENTRY_COLUMNS) columns = 0;
        for (size_t i = 0; entry.kind == TS_ENTRY_COLUMNS && i < length; i++)
            columns += !payload[i];
        if (entry.chain < TS_JOURNAL_MAX_CHAINS) entry.chain %= MOST_CHAINS;
        if (entry.kind == TS_ENTRY_CHAINS && entry.first <= TS_JOURNAL_MAX_CHAINS)
            entry.first %= MOST_CHAINS;
        ts_entry_seal(&entry, at, payload, length);
        memcpy(file + at, &entry, sizeof entry);
    }
}

static void replay(void) {
    ts_error error = {0};
    ts_journal *journal = ts_journal_replay(".", &error);
    if (fuzz_went_well(!journal, &error)) require(fuzz_read_all(ts_journal_source(journal)));
    ts_journal_close(journal);
}

/* Whatever a daemon resumes, it must be able to go on with, and to resume again. */
static void resume(void) {
    ts_error error = {0};
    ts_journal *journal = ts_journal_resume(".", &error);
    if (!journal) return;
    uint64_t next = ts_journal_next(journal, 0);
    fuzz_went_well(ts_journal_skip_to(journal, 0, next + 1, false, &error), &error);
    next = ts_journal_next(journal, 0);
    ts_journal_close(journal);
    journal = ts_journal_resume(".", &error);
    require(journal && ts_journal_next(journal, 0) == next);
    require(fuzz_read_all(ts_journal_source(journal)));
    ts_journal_close(journal);
}

static void remove_saved_tails(void) {
    glob_t found;
    if (glob(TS_LOG_FILE ".from-*", 0, NULL, &found)) return;
    for (size_t i = 0; i < found.gl_pathc; i++) remove(found.gl_pathv[i]);
    globfree(&found);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *file = fuzz_copy(data, size);
    if (size % 8) mend(file, size);
    remove(TS_LOG_FILE);
    fuzz_write(TS_LOG_FILE, "w", file, size);
    free(file);
    replay();
    resume();
    remove_saved_tails();
    return 0;
}
