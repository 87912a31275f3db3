/* A plugin with one table of each kind, for the log of a queue simulator. It links to nothing.

       cc -shared -fPIC plugin.c -o example-plugin.so
       tourstop summary --plugin example-plugin.so --regen empty:waiting queue.log
*/
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tourstop/plugin.h>

static int fail(ts_error *error, int code, const char *message) {
    snprintf(error->message, sizeof error->message, "%s", message);
    return error->code = code;
}

/* The reader. The log starts with a line "QUEUE", and then draws each queue as "[***]". */

static bool recognises(const ts_file_start *start) {
    return start->text.end - start->text.begin >= 6 && !memcmp(start->text.begin, "QUEUE\n", 6);
}

static int open_log(const ts_file_start *start, ts_layout *layout, void **state, ts_error *error) {
    (void)state;
    static const char *const names[] = {"waiting"};
    if (!recognises(start)) return fail(error, TS_FAILED, "the first line is not QUEUE");
    layout->names = (ts_strings){names, 1};
    layout->header_bytes = 6;
    layout->self_delimiting = true;
    return 0;
}

static int read_row(const void *state, ts_text line, double *fields, ts_error *error) {
    (void)state;
    if (line.end - line.begin < 2 || line.begin[0] != '[' || line.end[-1] != ']')
        return fail(error, TS_FAILED, "the queue is not in brackets");
    fields[0] = (double)(line.end - line.begin - 2);
    return 0;
}

static const ts_reader queue_reader = {.name = "queue",
                                       .description = "the queue simulator's log",
                                       .recognises = recognises,
                                       .open = open_log,
                                       .row = read_row,
                                       .close = free};

/* The regenerator. The queue starts afresh whenever it becomes empty. */

static int open_rule(const ts_regenerator_setup *setup, ts_regenerator_plan *plan, void **state,
                     ts_error *error) {
    if (setup->thinned) return fail(error, TS_BAD_USAGE, "the rule needs every step");
    size_t column = 0;
    while (column < setup->names.count && strcmp(setup->names.items[column], setup->arguments) != 0)
        column++;
    if (column == setup->names.count)
        return fail(error, TS_BAD_USAGE, "the rule needs the name of a column");
    size_t *kept = malloc(sizeof column);
    if (!kept) return fail(error, TS_FAILED, "out of memory");
    *kept = column;
    *state = kept;
    plan->needs_every_step = true;
    return 0;
}

static int settle(void *state, ts_regenerator_verdict *verdict, ts_error *error) {
    (void)state, (void)error;
    *verdict = (ts_regenerator_verdict){.useful = true, .description = "the queue becomes empty"};
    return 0;
}

static int find_chances(void *state, const double *previous, const ts_block *block, double *chances,
                        ts_error *error) {
    (void)error;
    size_t column = *(const size_t *)state;
    for (size_t i = 0; i < block->rows; i++) {
        const double *draw = block->values + i * block->stride;
        chances[i] = previous && previous[column] > 0 && draw[column] == 0;
        previous = draw;
    }
    return 0;
}

static const ts_regenerator empty_rule = {.name = "empty",
                                          .usage = "empty:COLUMN",
                                          .open = open_rule,
                                          .settle = settle,
                                          .chances = find_chances,
                                          .close = free};

/* The sink. It appends each run's final snapshot to the file that QUEUE_RESULTS names. */

static int keep_result(void *state, const char *json, bool final, ts_error *error) {
    (void)state;
    const char *path = getenv("QUEUE_RESULTS");
    if (!final || !path) return 0;
    FILE *file = fopen(path, "a");
    if (!file) return fail(error, TS_FAILED, "cannot open QUEUE_RESULTS");
    bool written = fprintf(file, "%s\n", json) > 0;
    return !fclose(file) && written ? 0 : fail(error, TS_FAILED, "cannot write to QUEUE_RESULTS");
}

static const ts_sink results_sink = {.name = "results", .snapshot = keep_result};

static const ts_reader *const readers[] = {&queue_reader, NULL};
static const ts_regenerator *const regenerators[] = {&empty_rule, NULL};
static const ts_sink *const sinks[] = {&results_sink, NULL};
const ts_plugin tourstop_plugin = {TS_PLUGIN_VERSION, readers, regenerators, sinks};
