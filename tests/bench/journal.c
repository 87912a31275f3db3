/* The CPU time to put draws through a journal and back, over that of bare write and read calls on
   the same batches. Also the heap that the journal holds at the end. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "tests/support/journals.h"

typedef struct shape {
    size_t chains, columns, rows; /* the rows of a batch */
    uint64_t batches;             /* of each chain */
} shape;

enum { MOST_VALUES = 100000, BATCHES_BEHIND = 50 };

static double values[MOST_VALUES];

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static void through_a_file(shape load) {
    char path[] = "/var/tmp/tourstop-bench-XXXXXX";
    int fd = mkstemp(path);
    assert_true(fd >= 0 && !unlink(path));
    ssize_t size = load.rows * load.columns * sizeof(double);
    uint64_t behind = BATCHES_BEHIND * load.chains;
    for (uint64_t i = 0; i < load.batches * load.chains; i++) {
        assert_true(write(fd, values, size) == size);
        if (i >= behind) assert_true(pread(fd, values, size, (i - behind) * size) == size);
    }
    close(fd);
}

static void read_batch(ts_source *source, shape load, size_t chain, uint64_t batch) {
    uint64_t at = batch * load.rows + 1;
    for (uint64_t end = at + load.rows; at < end;) at += read_span(source, chain, at).count;
    source->methods->release(source, chain, at);
}

/* Returns the bytes of heap that it held. */
static size_t through_a_journal(shape load) {
    static const char *names[MOST_VALUES];
    for (size_t i = 0; i < load.columns; i++) names[i] = "x";
    struct mallinfo2 before = mallinfo2();
    ts_journal *journal = start_journal(TS_JOURNAL_TEMPORARY, NULL, 0);
    ts_journal_columns columns = {{names, load.columns}};
    assert_ok(ts_journal_set_columns(journal, &columns, &test_error) ||
              ts_journal_set_chains(journal, load.chains, &test_error));
    for (uint64_t batch = 0; batch < load.batches; batch++)
        for (size_t chain = 0; chain < load.chains; chain++) {
            assert_ok(ts_journal_append(journal, chain, batch * load.rows + 1, values, load.rows,
                                        false, &test_error));
            if (batch >= BATCHES_BEHIND)
                read_batch(ts_journal_source(journal), load, chain, batch - BATCHES_BEHIND);
        }
    struct mallinfo2 after = mallinfo2();
    ts_journal_close(journal);
    return after.uordblks + after.hblkhd - before.uordblks - before.hblkhd;
}

int main(void) {
    static const shape loads[] = {{4, 10, 800, 1000},  {4, 10, 1, 100000},      {1000, 10, 1, 400},
                                  {1000, 10, 20, 150}, {4, MOST_VALUES, 1, 80}, {1, 1, 8000, 125},
                                  {1, 1, 8000, 12500}};
    puts("chains columns rows/batch      draws   MB/s  time/bare  heap MB");
    for (size_t i = 0; i < sizeof loads / sizeof *loads; i++) {
        shape load = loads[i];
        double start = cpu_seconds();
        through_a_file(load);
        double middle = cpu_seconds();
        size_t heap = through_a_journal(load);
        double seconds = cpu_seconds() - middle, draws = load.chains * load.rows * load.batches;
        printf("%6zu %7zu %10zu %10.0f %6.0f %10.2f %8.2f\n", load.chains, load.columns, load.rows,
               draws, draws * load.columns * sizeof(double) / 1e6 / seconds,
               seconds / (middle - start), heap / 1e6);
    }
}
