/* NIST's Matrix Market format: real or integer, coordinate or array, general or symmetric. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/number_table.h"

typedef struct {
    uint32_t row, column;
    double value;
} triple;

typedef struct {
    char *cursor;
    size_t line, rows, columns, declared, count;
    bool array, symmetric;
    triple *triples;
} market;

/* Reads the next line that is no comment into `count` numbers. Returns 1 at the file's end. The
   digits are those of the last number. */
static int read_numbers(market *file, double *numbers, size_t count, ts_digits *digits,
                        ts_error *error) {
    char *line, *rest;
    do {
        file->line++;
        if (!(line = ts_next_line(&file->cursor))) return 1;
        line += strspn(line, " \t");
    } while (!*line || *line == '%');
    size_t found = 0;
    for (char *cell = strtok_r(line, " \t", &rest); cell; cell = strtok_r(NULL, " \t", &rest)) {
        *digits = (ts_digits){0};
        if (found < count && !ts_parse_cell(cell, &numbers[found], digits))
            return ts_fail(error, "line %zu: '%.60s' is not a number", file->line, cell);
        found++;
    }
    if (found == count) return 0;
    return ts_fail(error, "line %zu has %zu numbers, where Matrix Market has %zu", file->line,
                   found, count);
}

static bool is_between(double number, double low, double high) {
    return number >= low && number <= high && number == floor(number);
}

static int read_header(market *file, ts_error *error) {
    const char *banner = ts_next_line(&file->cursor);
    static const char *const unusable[] = {"complex", "pattern", "skew", "hermitian"};
    for (size_t i = 0; i < sizeof unusable / sizeof *unusable; i++)
        if (strcasestr(banner, unusable[i]))
            return ts_fail(error, "line 1: a '%s' matrix holds no probabilities", unusable[i]);
    file->array = strcasestr(banner, "array");
    file->symmetric = strcasestr(banner, "symmetric");
    double size[3] = {0}, bytes = (double)strlen(file->cursor);
    if (read_numbers(file, size, file->array ? 2 : 3, &(ts_digits){0}, error) < 0)
        return error->code;
    if (!is_between(size[0], 1, 1e9) || !is_between(size[1], 1, 1e9) ||
        !is_between(size[2], 0, 1e18) || (file->symmetric && size[0] != size[1]))
        return ts_fail(error, "line %zu does not give a matrix's size", file->line);
    if (file->array) size[2] = file->symmetric ? size[0] * (size[0] + 1) / 2 : size[0] * size[1];
    /* So that a wrong size cannot claim memory that the file does not justify. */
    if (size[2] > bytes || size[0] > 1e6 + bytes)
        return ts_fail(error,
                       "line %zu promises %.0f rows and %.0f entries, but the file is cut short",
                       file->line, size[0], size[2]);
    file->rows = (size_t)size[0];
    file->columns = (size_t)size[1];
    file->declared = (size_t)size[2];
    return 0;
}

static void add_triple(market *file, ts_table_row *row, triple entry, const ts_digits *digits) {
    if (entry.value != 0) file->triples[file->count++] = entry;
    row->sum += entry.value;
    row->digits.rounded += digits->rounded;
    row->digits.decimals = (int)fmax(row->digits.decimals, digits->decimals);
    row->digits.significant = (int)fmax(row->digits.significant, digits->significant);
}

static int read_entries(market *file, ts_table_row *rows, ts_error *error) {
    double entry[3] = {1, 1, 0}; /* an array goes down each column */
    ts_digits digits = {0};
    for (size_t read = 0;; read++) {
        int status = file->array ? read_numbers(file, entry + 2, 1, &digits, error)
                                 : read_numbers(file, entry, 3, &digits, error);
        if (status < 0) return status;
        if (status == 1 && read == file->declared) return 0;
        if (status == 1 || read == file->declared)
            return ts_fail(error, "its size line promises %zu entries, but there are %s",
                           file->declared, status == 1 ? "fewer" : "more");
        if (!is_between(entry[0], 1, file->rows) || !is_between(entry[1], 1, file->columns))
            return ts_fail(error,
                           "line %zu: row %g, column %g is outside the matrix; both count from 1",
                           file->line, entry[0], entry[1]);
        uint32_t i = (uint32_t)entry[0] - 1, j = (uint32_t)entry[1] - 1;
        add_triple(file, &rows[i], (triple){i, j, entry[2]}, &digits);
        if (file->symmetric && i != j)
            add_triple(file, &rows[j], (triple){j, i, entry[2]}, &digits);
        if (file->array && ++entry[0] > file->rows) {
            entry[1]++;
            entry[0] = file->symmetric ? entry[1] : 1;
        }
    }
}

static int by_place(const void *left, const void *right) {
    const triple *a = left, *b = right;
    if (a->row != b->row) return a->row < b->row ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

/* Entries that share a place add up, as they do in SciPy and R. */
static int gather_rows(market *file, ts_number_table *table, ts_error *error) {
    qsort(file->triples, file->count, sizeof *file->triples, by_place);
    const triple *next = file->triples, *end = next + file->count;
    for (size_t i = 0; i < file->rows; i++) {
        table->rows[i].begin = table->entry_count;
        for (; next < end && next->row == i; next++) {
            if (next > file->triples && by_place(next - 1, next) == 0)
                table->entries[table->entry_count - 1].value += next->value;
            else if (ts_number_table_add_entry(table, next->column, next->value, error))
                return error->code;
        }
        table->rows[i].end = table->entry_count;
    }
    return 0;
}

int ts_matrix_market_parse(char *text, ts_number_table *table, ts_error *error) {
    market file = {.cursor = text, .line = 1};
    if (read_header(&file, error)) return error->code;
    ts_table_row empty = {.last = file.columns, .cells = file.columns};
    for (size_t i = 0; i < file.rows; i++)
        if (ts_number_table_add_row(table, &empty, error)) return error->code;
    file.triples = malloc((file.declared * (file.symmetric ? 2 : 1) + 1) * sizeof *file.triples);
    if (!file.triples) return ts_fail_memory(error);
    int status = read_entries(&file, table->rows, error);
    if (!status) status = gather_rows(&file, table, error);
    free(file.triples);
    return status;
}
