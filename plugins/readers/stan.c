/* Stan CSV, as CmdStan and RStan write it: a table below comments that hold the settings. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "plugins/readers/readers.h"
#include "plugins/readers/table.h"

/* The text after "# key =", or else an empty one. */
static ts_text setting(const ts_file_start *start, const char *key) {
    ts_text rest = start->text, line;
    for (int others = 0; others < 200 && ts_line_next(&rest, &line);) {
        if (ts_line_classify(line) != TS_LINE_COMMENT) {
            if (ts_text_has(line, "lp__")) break;
            others++;
            continue;
        }
        line = ts_comment_text(line);
        if (!ts_text_starts(line, key)) continue;
        line = ts_text_trim((ts_text){line.begin + strlen(key), line.end});
        if (ts_text_starts(line, "=")) return ts_text_trim((ts_text){line.begin + 1, line.end});
    }
    return ts_text_of("");
}

/* Without "(Default)", or the empty cells that a spreadsheet adds. */
static ts_text word_setting(const ts_file_start *start, const char *key) {
    ts_text value = setting(start, key);
    const char *end = value.begin;
    while (end < value.end && !strchr(" \t,;\"", *end)) end++;
    return (ts_text){value.begin, end};
}

/* "true" and "false" are 1 and 0. */
static double number_setting(const ts_file_start *start, const char *key, double otherwise) {
    double value;
    ts_cell_read(word_setting(start, key), '.', NULL, &value);
    return value >= 0 && value < 1e9 ? value : otherwise;
}

static double start_time(const ts_file_start *start) {
    ts_text value = setting(start, "start_datetime");
    char text[32] = "";
    struct tm time = {0};
    if (ts_text_size(value) < sizeof text) memcpy(text, value.begin, ts_text_size(value));
    return strptime(text, "%Y-%m-%d %H:%M:%S UTC", &time) ? (double)timegm(&time) : 0;
}

static bool recognises(const ts_file_start *start) {
    return ts_text_size(setting(start, "stan_version_major")) > 0;
}

static int refuse_other_methods(const ts_file_start *start, ts_error *error) {
    static const char *const chains[] = {"", "sample", "sampling", "generate_quantities", NULL};
    ts_text method = word_setting(start, "method");
    if (ts_text_among(method, chains)) return 0;
    return ts_fail(error,
                   "it comes from Stan's method '%.*s', whose output is no Markov chain; "
                   "use the method 'sample'",
                   TS_TEXT_SHOWN(method));
}

static bool has_column(const ts_layout *layout, const char *name) {
    for (size_t i = 0; i < layout->names.count; i++)
        if (!strcmp(layout->names.items[i], name)) return true;
    return false;
}

static int open_stan(const ts_file_start *start, ts_layout *layout, void **state, ts_error *error) {
    if (refuse_other_methods(start, error)) return error->code;
    double chains = number_setting(start, "num_chains", 1);
    if (number_setting(start, "num_threads", INFINITY) < chains)
        layout->queued_chains = (size_t)chains;
    layout->started = start_time(start);
    int status = ts_table_open(start, true, layout, state, error);
    if (status) return status;

    double thin = fmax(number_setting(start, "thin", 1), 1);
    double warmup = number_setting(start, "num_warmup", number_setting(start, "warmup", 0));
    /* fixed_param has no warm-up, whatever the settings say. */
    bool adapts = has_column(layout, "stepsize__");
    if (adapts && number_setting(start, "save_warmup", 0) > 0)
        layout->warmup_rows = (uint64_t)ceil(warmup / thin);
    layout->marks_warmup = adapts && warmup > 0;
    layout->thinned = thin > 1;
    layout->max_treedepth =
        (int)number_setting(start, "max_depth", number_setting(start, "max_treedepth", 0));
    return 0;
}

static ts_mark read_comment(ts_text line) {
    line = ts_comment_text(line);
    if (ts_text_starts(line, "Adaptation terminated")) return TS_MARK_WARMUP_OVER;
    return ts_text_has(line, "seconds (Total)") ? TS_MARK_FINISHED : TS_MARK_NONE;
}

const ts_reader ts_reader_stan = {
    .name = "stan",
    .description = "Stan CSV, from CmdStan or RStan",
    .recognises = recognises,
    .open = open_stan,
    .comment = read_comment,
    .close = ts_columns_close,
};
