/* Cobaya's chains, and GetDist's, which keep their names in a file of their own. A row's weight
   says for how many steps the chain stayed there. */
#include <fnmatch.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugins/readers/readers.h"
#include "plugins/readers/sidecar.h"
#include "plugins/readers/table.h"

/* NAME_1.txt and NAME.txt have their names in NAME.paramnames. */
static bool find_names(const char *path, char found[PATH_MAX]) {
    int length = (int)strlen(path) - 4;
    if (length < 0 || strcmp(path + length, ".txt") != 0) return false;
    int stem = length;
    while (stem > 0 && path[stem - 1] >= '0' && path[stem - 1] <= '9') stem--;
    stem = stem > 0 && stem < length && strchr("_.", path[stem - 1]) ? stem - 1 : length;
    return snprintf(found, PATH_MAX, "%.*s.paramnames", stem, path) < PATH_MAX &&
           access(found, F_OK) == 0;
}

static bool has_header(const ts_file_start *start) {
    ts_text rest = start->text, line;
    for (int i = 0; i < 8 && ts_line_next(&rest, &line); i++)
        if (ts_text_has(line, "weight") && ts_text_has(line, "minuslogpost")) return true;
    return false;
}

static bool recognises(const ts_file_start *start) {
    char names[PATH_MAX];
    return has_header(start) || find_names(start->path, names);
}

typedef struct naming {
    ts_layout *layout;
    void **state;
} naming;

static int take_name(void *context, ts_text line, ts_error *error) {
    naming *to = context;
    ts_text name;
    ts_field_next(&line, ' ', &name);
    if (name.begin < name.end && name.end[-1] == '*') name.end--; /* marks a derived parameter */
    return ts_columns_add(to->state, name, TS_FIELD_VALUE, to->layout, error);
}

/* The minimiser's one point lies beside the chains, in their format. */
static bool is_minimum(const char *path) {
    return !fnmatch("*.minimum.txt", path, 0) || !fnmatch("*.bestfit.txt", path, 0);
}

static size_t field_named(const ts_layout *layout, const char *name) {
    size_t field = 0;
    while (field < layout->names.count && strcmp(layout->names.items[field], name) != 0) field++;
    return field;
}

/* With a `temperature`, minuslogpost is divided by it, and the prior and the likelihood are not. */
static int refuse_tempered(const ts_file_start *start, const ts_layout *layout, ts_error *error) {
    size_t count = layout->names.count, posterior = field_named(layout, "minuslogpost"),
           prior = field_named(layout, "minuslogprior"), chi2 = field_named(layout, "chi2");
    ts_text rest = {start->text.begin + layout->header_bytes, start->text.end}, line;
    if (posterior == count || prior == count || chi2 == count || !ts_row_next(&rest, &line))
        return 0;
    double *row = calloc(count, sizeof *row);
    if (!row) return ts_fail_memory(error);
    /* A bad row is reported later, with its line. */
    bool whole = !ts_table_row(layout, line, row, count, error);
    double plain = row[prior] + row[chi2] / 2, temperature = plain / row[posterior];
    bool differs = fabs(plain - row[posterior]) > 1e-3 * (fabs(row[prior]) + fabs(row[chi2]));
    free(row);
    if (!whole || !differs || !(temperature > 1)) return 0;
    return ts_fail(error,
                   "it was sampled at temperature %.3g, so its rows are no Markov chain for the "
                   "posterior; sample at temperature 1",
                   temperature);
}

static int open_cobaya(const ts_file_start *start, ts_layout *layout, void **state,
                       ts_error *error) {
    char names[PATH_MAX];
    layout->companion = is_minimum(start->path);
    if (layout->companion) return 0;
    if (!has_header(start) && find_names(start->path, names)) {
        layout->separator = ' ';
        if (ts_columns_add(state, ts_text_of("weight"), TS_FIELD_WEIGHT, layout, error) ||
            ts_columns_add(state, ts_text_of("minuslogpost"), TS_FIELD_VALUE, layout, error))
            return error->code;
        return ts_sidecar_read(names, take_name, &(naming){layout, state}, error);
    }
    int status = ts_table_open(start, true, layout, state, error);
    if (status) return status;
    size_t weight = field_named(layout, "weight");
    if (weight == layout->names.count)
        return ts_fail(error, "no header names the column 'weight' and each of the others");
    ((ts_columns *)*state)->roles[weight] = TS_FIELD_WEIGHT;
    return refuse_tempered(start, layout, error);
}

const ts_reader ts_reader_cobaya = {
    .name = "cobaya",
    .description = "Cobaya and GetDist chains, whose weights count repeats",
    .recognises = recognises,
    .open = open_cobaya,
    .close = ts_columns_close,
};
