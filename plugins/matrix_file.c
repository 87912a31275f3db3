#include "plugins/matrix_file.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "plugins/number_table.h"

typedef struct {
    char *text;
    ts_number_table table;
    const ts_table_row *rows; /* those below any headings */
    size_t count;
    size_t first, last; /* the cells that hold the numbers */
} sheet;

static int load(const char *path, sheet *file, ts_error *error) {
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!stream) return ts_fail(error, "%s", strerror(errno));
    size_t capacity = 0;
    ssize_t length = getdelim(&file->text, &capacity, '\0', stream);
    int cause = length < 0 && !feof(stream) ? errno : 0;
    if (stream != stdin) fclose(stream);
    if (length <= 0) return ts_fail(error, "%s", cause ? strerror(cause) : "the file is empty");
    if (file->text[length - 1] == '\0')
        return ts_fail(error, "this is not UTF-8 text; save it as CSV in UTF-8");
    char *text = file->text + (strncmp(file->text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    char *banner = text + strspn(text, " \t\r\n");
    int status =
        *banner == '%' && strncasecmp(banner + strspn(banner, "%"), "MatrixMarket", 12) == 0
            ? ts_matrix_market_parse(banner, &file->table, error)
            : ts_number_table_parse(text, &file->table, error);
    file->rows = file->table.rows;
    file->count = file->table.row_count;
    return status;
}

static int unload(const char *path, sheet *file, int status, ts_error *error) {
    free(file->text);
    ts_number_table_free(&file->table);
    return status ? ts_fail(error, "%s: %s", path, error->message) : 0;
}

static size_t width_of(const ts_table_row *row) {
    return row->last - row->first;
}

static double value_at(const sheet *file, const ts_table_row *row, size_t column) {
    for (size_t k = row->begin; k < row->end; k++)
        if (file->table.entries[k].column == column) return file->table.entries[k].value;
    return 0;
}

/* Whether the top row is a title that ends in a number, or a header that numbers the states. */
static bool starts_with_heading(const sheet *file) {
    const ts_table_row *top = file->rows, *bottom = top + file->count - 1;
    if (file->count < 2 || !top->whole) return false;
    if (top->rising && file->count > width_of(top) && (top->sum > 1 || width_of(top) == 2))
        return true;
    if (!top->label) return top->note && top->sum > 1 && !bottom->note;
    return top->cells != bottom->cells || !bottom->label ||
           (top->sum > 1 && file->count > width_of(bottom));
}

/* Finds the cells that all rows share. A blank one among them is 0. */
static int find_columns(sheet *file, ts_error *error) {
    const ts_table_row *longest = file->rows, *shortest = file->rows;
    file->first = SIZE_MAX;
    for (const ts_table_row *row = file->rows; row < file->rows + file->count; row++) {
        if (row->first < file->first) file->first = row->first;
        if (row->last > longest->last) longest = row;
        if (row->cells < shortest->cells) shortest = row;
    }
    file->last = longest->last;
    if (shortest->cells >= longest->last) return 0;
    bool too_long = width_of(shortest) == file->count;
    const ts_table_row *odd = too_long ? longest : shortest, *usual = too_long ? shortest : longest;
    const char *word = odd->note ? odd->note : odd->label;
    if (!too_long && word && (odd->note ? !usual->note : !usual->label))
        return ts_fail(error, "line %zu: '%.60s' is not a number", odd->line, word);
    return ts_fail(error,
                   "row %td (line %zu) has %zu numbers%s%.60s%s, but row %td has %zu; a transition "
                   "matrix is square",
                   odd - file->rows + 1, odd->line, width_of(odd), word ? " beside '" : "",
                   word ? word : "", word ? "'" : "", usual - file->rows + 1, width_of(usual));
}

/* Whether the first column counts the rows, as pandas and R write them. */
static bool rows_are_numbered(const sheet *file) {
    double start = value_at(file, file->rows, file->first);
    for (size_t i = 0; i < file->count; i++)
        if (!file->rows[i].line || value_at(file, &file->rows[i], file->first) != start + i)
            return false;
    return start == floor(start);
}

/* The rows' names stand before their numbers, or else after them. */
static int check_order_of_names(const sheet *file, ts_error *error) {
    if (file->table.header_count < file->count) return 0;
    bool before = file->rows->label;
    const char **names = file->table.header + (before ? file->table.header_count - file->count : 0);
    size_t moved = SIZE_MAX;
    for (size_t i = 0; i < file->count; i++) {
        const char *label = before ? file->rows[i].label : file->rows[i].note;
        if (!label) return 0;
        if (strcasecmp(label, names[i]) == 0) continue;
        size_t j = 0;
        while (j < file->count && strcasecmp(label, names[j]) != 0) j++;
        if (j == file->count) return 0;
        if (moved == SIZE_MAX) moved = i;
    }
    if (moved == SIZE_MAX) return 0;
    return ts_fail(error,
                   "row %zu is '%.60s' but column %zu is '%.60s'; put both in the same order",
                   moved + 1, before ? file->rows[moved].label : file->rows[moved].note, moved + 1,
                   names[moved]);
}

static int find_square(sheet *file, ts_error *error) {
    while (starts_with_heading(file)) file->rows++, file->count--;
    if (find_columns(file, error)) return error->code;
    if (file->last - file->first == file->count + 1 && rows_are_numbered(file) &&
        fabs(file->rows[file->count - 1].sum - 1) > TS_MOST_SLACK)
        file->first++;
    if (file->last - file->first == file->count) return check_order_of_names(file, error);
    return ts_fail(error, "the matrix is not square: it has %zu rows and %zu columns", file->count,
                   file->last - file->first);
}

static const char *hint_for(const sheet *file, double sum) {
    double *sums = calloc(file->last, sizeof *sums);
    if (!sums) return "";
    for (size_t k = file->rows[0].begin; k < file->table.entry_count; k++)
        sums[file->table.entries[k].column] += file->table.entries[k].value;
    size_t j = file->first;
    while (j < file->last && fabs(sums[j] - 1) < 0.011) j++;
    free(sums);
    if (j == file->last) return "; the columns do, so the matrix may be transposed";
    return fabs(sum - 100) < 2 ? "; write a percentage with its sign, as in 25%" : "";
}

static int copy_row(const sheet *file, size_t i, ts_matrix_file *matrix, ts_error *error) {
    const ts_table_row *row = &file->rows[i];
    size_t next = matrix->starts[i];
    double sum = 0;
    for (size_t k = row->begin; k < row->end; k++) {
        ts_table_entry entry = file->table.entries[k];
        /* A diagonal computed as 1 less the rest can fall just below 0. */
        if (entry.column < file->first || (entry.value <= 0 && entry.value > -1e-14)) continue;
        if (entry.value < 0)
            return ts_fail(error, "row %zu, column %zu is negative: %g", i + 1,
                           entry.column - file->first + 1, entry.value);
        matrix->columns[next] = (uint32_t)(entry.column - file->first);
        sum += matrix->values[next++] = entry.value;
    }
    if (!(fabs(sum - 1) <= ts_digits_slack(&row->digits)))
        return ts_fail(error, "row %zu sums to %.10g, not to 1%s", i + 1, sum, hint_for(file, sum));
    for (size_t k = matrix->starts[i]; k < next; k++) matrix->values[k] /= sum;
    matrix->starts[i + 1] = next;
    matrix->rescaling = fmax(matrix->rescaling, fabs(sum - 1));
    return 0;
}

/* Hundredths that add up are taken as exact. */
static double rounding_of(const sheet *file, double rescaling) {
    int decimals = 0, significant = 0;
    for (size_t i = 0; i < file->count; i++) {
        decimals = (int)fmax(decimals, file->rows[i].digits.decimals);
        significant = (int)fmax(significant, file->rows[i].digits.significant);
    }
    if (decimals < 3 && rescaling < 1e-12) return 0;
    double rounding = 0.5 * pow(10, significant < 3 ? -decimals : -fmin(decimals, significant));
    return fmax(rounding, fmin(rescaling, TS_LEAST_SLACK));
}

static int copy_matrix(const sheet *file, ts_matrix_file *matrix, ts_error *error) {
    matrix->states = file->count;
    matrix->starts = calloc(file->count + 1, sizeof *matrix->starts);
    matrix->columns = malloc((file->table.entry_count + 1) * sizeof *matrix->columns);
    matrix->values = malloc((file->table.entry_count + 1) * sizeof *matrix->values);
    if (!matrix->starts || !matrix->columns || !matrix->values) return ts_fail_memory(error);
    for (size_t i = 0; i < file->count; i++)
        if (copy_row(file, i, matrix, error)) return error->code;
    matrix->rounding = rounding_of(file, matrix->rescaling);
    return 0;
}

int ts_matrix_file_read(const char *path, ts_matrix_file *matrix, ts_error *error) {
    sheet file = {0};
    *matrix = (ts_matrix_file){0};
    int status = load(path, &file, error);
    if (!status) status = find_square(&file, error);
    if (!status) status = copy_matrix(&file, matrix, error);
    if (status) ts_matrix_file_free(matrix);
    return unload(path, &file, status, error);
}

void ts_matrix_file_free(ts_matrix_file *matrix) {
    free(matrix->starts);
    free(matrix->columns);
    free(matrix->values);
    *matrix = (ts_matrix_file){0};
}

int ts_read_dense_chain(const char *path, size_t most_states, double **matrix, size_t *states,
                        ts_error *error) {
    ts_matrix_file sparse;
    *matrix = NULL;
    if (ts_matrix_file_read(path, &sparse, error)) return error->code;
    size_t n = *states = sparse.states;
    double *dense = n <= most_states ? calloc(n * n + 1, sizeof *dense) : NULL;
    for (size_t i = 0; dense && i < n; i++)
        for (size_t k = sparse.starts[i]; k < sparse.starts[i + 1]; k++)
            dense[i * n + sparse.columns[k]] = sparse.values[k];
    ts_matrix_file_free(&sparse);
    *matrix = dense;
    if (n > most_states)
        return ts_fail(error, "%s has %zu states, and the limit is %zu", path, n, most_states);
    return dense ? 0 : ts_fail_memory(error);
}

static int copy_function(sheet *file, size_t states, double *values, ts_error *error) {
    const ts_table_row *bottom = file->rows + file->count - 1;
    while (file->count > 1 && file->rows->whole &&
           (file->rows->first != bottom->first || file->rows->last != bottom->last ||
            !file->rows->label != !bottom->label ||
            (file->count == 2 && file->rows->rising && states > 2 && width_of(bottom) == states)))
        file->rows++, file->count--;
    if (find_columns(file, error)) return ts_fail(error, "its rows differ in length");
    if (file->count == states && file->last - file->first == 2 && rows_are_numbered(file))
        file->first++;
    size_t width = file->last - file->first;
    if (width * file->count != states || (width > 1 && file->count > 1))
        return ts_fail(error,
                       "it has %zu rows of %zu numbers, but a function is one row or one column, "
                       "with a value for each of the %zu states",
                       file->count, width, states);
    memset(values, 0, states * sizeof *values);
    for (size_t i = 0; i < file->count; i++)
        for (size_t k = file->rows[i].begin; k < file->rows[i].end; k++)
            if (file->table.entries[k].column >= file->first)
                values[i + file->table.entries[k].column - file->first] =
                    file->table.entries[k].value;
    return 0;
}

int ts_read_state_function(const char *path, size_t states, double *values, ts_error *error) {
    sheet file = {0};
    int status = load(path, &file, error);
    if (!status) status = copy_function(&file, states, values, error);
    return unload(path, &file, status, error);
}
