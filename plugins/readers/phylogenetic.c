/* The traces of MrBayes, BEAST, RevBayes and PhyloBayes: tables whose first column counts steps. */
#include "plugins/readers/readers.h"
#include "plugins/readers/table.h"

/* The header if it is among the first lines and starts with `counter`, or else an empty text. */
static ts_text header_with(const ts_file_start *start, const char *counter) {
    ts_text rest = start->text, line;
    for (int i = 0; i < 4 && ts_row_next(&rest, &line); i++) {
        for (const char *separator = "\t,; "; *separator; separator++) {
            ts_text fields = line, name;
            if (ts_field_next(&fields, *separator, &name) && ts_text_is(name, counter)) return line;
        }
    }
    return ts_text_of("");
}

static bool is_mrbayes(const ts_file_start *start) {
    ts_text header = header_with(start, "Gen");
    return ts_text_starts(start->text, "[ID:") || ts_text_has(header, "LnL") ||
           ts_text_has(header, "lnLike");
}

static bool is_beast(const ts_file_start *start) {
    if (ts_text_starts(start->text, "# BEAST")) return true;
    ts_text header = header_with(start, "Sample");
    if (!ts_text_size(header)) header = header_with(start, "state");
    if (!ts_text_size(header)) return false;
    return ts_text_has((ts_text){start->text.begin, header.begin}, "beast") ||
           (ts_text_has(header, "\t") &&
            (ts_text_has(header, "posterior") || ts_text_has(header, "ikelihood")));
}

static bool is_revbayes(const ts_file_start *start) {
    ts_text header = header_with(start, "Iteration");
    return ts_text_has(header, "Posterior") && ts_text_has(header, "Likelihood");
}

static bool is_phylobayes(const ts_file_start *start) {
    ts_text text = start->text;
    if (ts_text_starts(text, "#")) text.begin++;
    return ts_text_starts(text, "iter\ttime\ttopo\t") || ts_text_starts(text, "cycle\t#treegen\t");
}

static int open_trace(const ts_file_start *start, ts_layout *layout, void **state,
                      ts_error *error) {
    layout->phylogenetic = true;
    int status = ts_table_open(start, true, layout, state, error);
    if (status) return status;
    static const char *const counters[] = {"Gen", "state", "Sample", "Iteration", "cycle", NULL};
    ts_columns *columns = *state;
    if (ts_text_among(ts_text_of(columns->names[0]), counters)) columns->roles[0] = TS_FIELD_STEP;
    return 0;
}

static int open_mrbayes(const ts_file_start *start, ts_layout *layout, void **state,
                        ts_error *error) {
    if (ts_text_has(start->text, "$acc_run"))
        return ts_fail(error, "it holds MrBayes's own diagnostics; name the .p files");
    return open_trace(start, layout, state, error);
}

static int open_beast(const ts_file_start *start, ts_layout *layout, void **state,
                      ts_error *error) {
    layout->missing = "N"; /* from the ESS logger, until it has a figure */
    return open_trace(start, layout, state, error);
}

static int open_phylobayes(const ts_file_start *start, ts_layout *layout, void **state,
                           ts_error *error) {
    /* These describe the computation: `topo` is the share of time spent on the topology. */
    static const char *const costs[] = {"time", "topo", "#treegen", NULL};
    int status = open_trace(start, layout, state, error);
    ts_columns *columns = *state;
    for (size_t i = 0; !status && i < columns->count; i++)
        if (ts_text_among(ts_text_of(columns->names[i]), costs))
            columns->roles[i] = TS_FIELD_IGNORED;
    return status;
}

const ts_reader ts_reader_mrbayes = {
    .name = "mrbayes",
    .description = "MrBayes .p files",
    .recognises = is_mrbayes,
    .open = open_mrbayes,
    .close = ts_columns_close,
};

const ts_reader ts_reader_beast = {
    .name = "beast",
    .description = "trace logs of BEAST 1 and BEAST 2",
    .recognises = is_beast,
    .open = open_beast,
    .close = ts_columns_close,
};

const ts_reader ts_reader_revbayes = {
    .name = "revbayes",
    .description = "RevBayes logs, of one run or merged",
    .recognises = is_revbayes,
    .open = open_trace,
    .close = ts_columns_close,
};

const ts_reader ts_reader_phylobayes = {
    .name = "phylobayes",
    .description = "PhyloBayes .trace files",
    .recognises = is_phylobayes,
    .open = open_phylobayes,
    .close = ts_columns_close,
};
