/* Plain tables: what each column is, judged by its name and its first cells. */
#include "plugins/readers/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "plugins/readers/dialect.h"
#include "plugins/readers/readers.h"

/* One column's first cells. */
typedef struct sample {
    double values[TS_SAMPLED_ROWS];
    size_t rows, numbers, wholes, texts, words, empties;
} sample;

typedef struct survey {
    ts_dialect dialect;
    ts_text rest[TS_SAMPLED_ROWS];  /* of each sampled row */
    double chains[TS_SAMPLED_ROWS]; /* each row's label, once a chain column has been seen */
    const char *missing;
    size_t points, commas; /* cells that are numbers only with that decimal mark */
    ts_text grouped;       /* such as 1,234 */
    bool sure_of_commas, in_doubt;
    bool numbered_rows; /* the first column has no name, and rises */
} survey;

static bool may_be_thousands(ts_text cell) {
    if (*cell.begin == '-') cell.begin++;
    size_t size = ts_text_size(cell);
    return size >= 5 && size <= 7 && cell.end[-4] == ',' && *cell.begin != '0';
}

static ts_cell_kind read_either_way(survey *table, ts_text cell, double *value) {
    ts_cell_kind kind = ts_cell_read(cell, '.', table->missing, value);
    if (kind == TS_CELL_NUMBER && memchr(cell.begin, '.', ts_text_size(cell))) table->points++;
    if (kind != TS_CELL_TEXT || ts_cell_read(cell, ',', NULL, value) != TS_CELL_NUMBER) return kind;
    table->commas++;
    if (may_be_thousands(cell))
        table->grouped = cell;
    else
        table->sure_of_commas = true;
    return TS_CELL_NUMBER;
}

/* Such as 1.234,5 or (0.3) or 50%: a parameter's column must be refused for it, not left out. */
static bool is_dressed_number(ts_text cell) {
    bool digits = false;
    /* The ends of a list that was printed as a row. */
    if (*cell.begin == '[' && cell.end[-1] != ']')
        cell.begin++;
    else if (*cell.begin != '[' && cell.end[-1] == ']')
        cell.end--;
    for (const char *at = cell.begin; at < cell.end; at++) {
        bool digit = *at >= '0' && *at <= '9';
        bool in_date = *at == '-' && digits && at + 1 < cell.end && !strchr("eEdD", at[-1]);
        if (in_date || !(digit || *at & 0x80 || strchr(".,()+-%$' eEdD", *at))) return false;
        digits |= digit;
    }
    return digits && !strchr("eEdD", *cell.begin);
}

static sample sample_next_column(survey *table) {
    sample column = {.rows = table->dialect.row_count};
    for (size_t i = 0; i < column.rows; i++) {
        ts_text cell = ts_text_of("");
        ts_field_next(&table->rest[i], table->dialect.separator, &cell);
        double *value = &column.values[i];
        ts_cell_kind kind = read_either_way(table, cell, value);
        column.numbers += kind == TS_CELL_NUMBER;
        column.wholes += kind == TS_CELL_NUMBER && *value == floor(*value);
        column.texts += kind == TS_CELL_TEXT;
        column.words += kind == TS_CELL_TEXT && !is_dressed_number(cell);
        column.empties += kind == TS_CELL_EMPTY;
        if (kind == TS_CELL_TEXT) *value = ts_label_number(cell);
    }
    if (column.numbers < column.rows) table->in_doubt = true;
    return column;
}

/* How often whole numbers go up from one row of a chain to its next; 0 unless they always do. */
static size_t rises(const survey *table, const sample *column) {
    size_t count = 0;
    if (column->wholes < column->rows) return 0;
    for (size_t i = 1; i < column->rows; i++) {
        size_t j = i;
        while (j > 0 && table->chains[j - 1] != table->chains[i]) j--;
        if (j == 0) continue;
        if (column->values[i] <= column->values[j - 1]) return 0;
        count++;
    }
    return count;
}

static ts_field_role role_of(survey *table, ts_text name, size_t index, const sample *column) {
    /* A parameter may have any of these names too, so its numbers must count as well. */
    static const char *const counters[] = {"step",  "state", "sample", "gen", "generation",
                                           "cycle", "index", "row",    "it",  "sweep",
                                           "...1",  "id",    NULL};
    bool unnamed = name.begin == name.end || ts_text_starts(name, "Unnamed: ");
    bool fractions = column->wholes < column->numbers;
    bool first = index == 0 || ts_text_starts(name, "Unnamed: 0");
    if (unnamed && (column->empties == column->rows || (first && !fractions)))
        return TS_FIELD_IGNORED;
    ts_field_role named = fractions ? TS_FIELD_VALUE : ts_role_of_name(name);
    if (named == TS_FIELD_CHAIN) {
        memcpy(table->chains, column->values, sizeof table->chains);
        return named;
    }
    if (column->words > column->numbers) return TS_FIELD_TEXT;
    if (named != TS_FIELD_VALUE || fractions || !ts_text_among(name, counters)) return named;
    table->in_doubt = true;
    return rises(table, column) >= 2 ? TS_FIELD_STEP : TS_FIELD_VALUE;
}

/* R's write.table gives the row names no name. Anything else is a row that is too long. */
static bool has_row_names(survey *table) {
    if (!table->dialect.header.begin || table->dialect.width != table->dialect.names + 1)
        return false;
    survey trial = *table;
    sample first = sample_next_column(&trial);
    table->in_doubt = true;
    return first.words == first.rows || *table->dialect.rows[0].begin == '"' ||
           rises(&trial, &first) > 0;
}

/* Within quotes, a quote is written twice. */
static void undouble_quotes(char *name) {
    char *to = name;
    for (; *name; name++) {
        *to++ = *name;
        if (name[0] == '"' && name[1] == '"') name++;
    }
    *to = '\0';
}

static int add_columns(survey *table, ts_layout *layout, void **state, ts_error *error) {
    const ts_dialect *dialect = &table->dialect;
    size_t unnamed = has_row_names(table);
    size_t count = dialect->header.begin ? dialect->names + unnamed : dialect->width;
    ts_text header = dialect->header;
    for (size_t i = 0; i < count; i++) {
        char made_up[32];
        ts_text name = ts_text_of("");
        if (i >= unnamed) ts_name_next(&header, dialect->separator, &name);
        sample column = sample_next_column(table);
        bool anonymous = name.begin == name.end;
        if (anonymous) snprintf(made_up, sizeof made_up, "V%zu", i + 1);
        if (!dialect->header.begin) name = ts_text_of(made_up);
        ts_field_role role = role_of(table, name, i, &column);
        if (anonymous && i == 0 && count > 1)
            table->numbered_rows =
                rises(table, &column) >= (dialect->header.begin ? 1 : TS_SAMPLED_ROWS - 1);
        if (anonymous && i == 1 && role == TS_FIELD_VALUE && column.wholes == column.rows &&
            layout->roles[0] == TS_FIELD_IGNORED && !table->numbered_rows)
            return ts_fail(error, "its first two columns have no names; if they are the chain and "
                                  "the draw, name them so");
        if (ts_columns_add(state, anonymous ? ts_text_of(made_up) : name, role, layout, error))
            return error->code;
        undouble_quotes(((ts_columns *)*state)->names[i]);
    }
    return 0;
}

/* Row numbers show which steps are missing, unless they run across chains. */
static void count_by_rows(ts_columns *columns) {
    for (size_t i = 1; i < columns->count; i++)
        if (columns->roles[i] == TS_FIELD_STEP || columns->roles[i] == TS_FIELD_CHAIN) return;
    columns->roles[0] = TS_FIELD_STEP;
}

static int choose_decimal_mark(const survey *table, ts_layout *layout, ts_error *error) {
    bool semicolons = layout->separator == ';';
    layout->decimal_comma = table->commas > table->points || (semicolons && !table->points);
    if (!table->commas || table->sure_of_commas || (semicolons && !table->points)) return 0;
    return ts_fail(error,
                   "the comma in '%.*s' may mark decimals or thousands; save the numbers "
                   "with decimal points and no grouping",
                   TS_TEXT_SHOWN(table->grouped));
}

/* The first column with one of these names, or NULL. */
static const char *find_column(const ts_layout *layout, const char *const *names,
                               ts_field_role role) {
    for (size_t i = 0; i < layout->names.count; i++)
        if (layout->roles[i] == role && ts_text_among(ts_text_of(layout->names.items[i]), names))
            return layout->names.items[i];
    return NULL;
}

static int refuse_other_tables(const ts_layout *layout, ts_error *error) {
    static const char *const approximate[] = {"log_g__", "log_q__", "lp_approx__", NULL};
    static const char *const weights[] = {".log_weight", NULL};
    static const char *const keys[] = {"parameter", "variable", ".variable", "name", NULL};
    static const char *const values[] = {"value", ".value", NULL};
    const char *name = find_column(layout, approximate, TS_FIELD_VALUE);
    if (name)
        return ts_fail(error,
                       "its column '%s' shows that it comes from a variational or Laplace "
                       "approximation, which is no Markov chain",
                       name);
    if ((name = find_column(layout, weights, TS_FIELD_VALUE)))
        return ts_fail(error,
                       "its column '%s' holds importance weights, so its rows are no "
                       "Markov chain for the target",
                       name);
    if ((name = find_column(layout, keys, TS_FIELD_TEXT)) &&
        find_column(layout, values, TS_FIELD_VALUE))
        return ts_fail(error,
                       "it is in long form, with parameters named in its column '%s'; give "
                       "each parameter a column",
                       name);
    return 0;
}

int ts_table_open(const ts_file_start *start, bool from_sampler, ts_layout *layout, void **state,
                  ts_error *error) {
    survey table = {.missing = layout->missing};
    int status = ts_dialect_find(start, &table.dialect, error);
    if (status) return status;
    memcpy(table.rest, table.dialect.rows, sizeof table.rest);
    layout->separator = table.dialect.separator;
    layout->header_bytes = (size_t)(table.dialect.body - start->text.begin);
    if (add_columns(&table, layout, state, error)) return error->code;
    if (!*state) return TS_READER_MORE;
    if (table.numbered_rows) count_by_rows(*state);
    if (!table.dialect.header.begin)
        layout->note = table.numbered_rows
                           ? "has no header, so its first column, which rises, is taken to count "
                             "steps, and the others are named V2, V3 and so on"
                           : "has no header, so its columns are named V1, V2 and so on";
    bool in_doubt = table.in_doubt || layout->separator == ';' || !table.dialect.header.begin ||
                    layout->roles[0] == TS_FIELD_IGNORED || table.numbered_rows;
    if (in_doubt && !from_sampler && !start->whole && table.dialect.row_count < TS_SAMPLED_ROWS)
        return TS_READER_MORE;
    layout->ensemble = find_column(layout, (const char *const[]){"walker", NULL}, TS_FIELD_CHAIN);
    if (layout->ensemble)
        layout->note = "has walkers for chains, so --ensemble applies unless they regenerate; if "
                       "they do not interact, name their column 'chain'";
    if (choose_decimal_mark(&table, layout, error)) return error->code;
    return refuse_other_tables(layout, error);
}

static bool recognises(const ts_file_start *start) {
    (void)start;
    return true;
}

static int open_table(const ts_file_start *start, ts_layout *layout, void **state,
                      ts_error *error) {
    if (ts_text_starts(start->text, "#NEXUS"))
        return ts_fail(error, "it holds trees or an alignment; name the .p or .log files");
    int status = ts_table_open(start, false, layout, state, error);
    ts_text rest = start->text, line;
    /* A lone line of text is a header with no draws yet, but several are no table. */
    if (status == 0 && layout->header_bytes == ts_text_size(rest) && ts_row_next(&rest, &line) &&
        ts_row_next(&rest, &line))
        return ts_fail(error, "it holds no row of numbers");
    return status;
}

const ts_reader ts_reader_table = {
    .name = "table",
    .description = "CSV and other plain tables, with or without a chain column",
    .recognises = recognises,
    .open = open_table,
    .close = ts_columns_close,
};
