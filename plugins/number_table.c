#include "plugins/number_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/decimal.h"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static void note_digits(const char *text, int shift, ts_digits *digits) {
    text += *text == '+' || *text == '-';
    const char *start = text;
    while (is_digit(*text)) text++;
    const char *point = *text == '.' || *text == ',' ? text++ : NULL;
    while (is_digit(*text)) text++;
    if (text - start > 400) return;
    while (*start == '0' || start == point) start++;
    int decimals = point ? (int)(text - point - 1) : 0;
    int significant = (int)(text - start) - (point && point > start);
    if (*text == 'e' || *text == 'E') shift -= (int)(strtol(text + 1, NULL, 10) % 10000);
    decimals += shift;
    if (decimals <= 0) return;
    digits->rounded++;
    if (decimals > digits->decimals) digits->decimals = decimals;
    if (significant > digits->significant) digits->significant = significant;
}

/* Tenths are taken as exact, and hundredths do not excuse 0.5 and 0.49. */
double ts_digits_slack(const ts_digits *digits) {
    if (digits->decimals < 2) return TS_LEAST_SLACK;
    double slack = digits->rounded * 0.5 * pow(10, -digits->decimals);
    if (digits->significant >= 3) slack = fmax(slack, 5 * pow(10, -digits->significant));
    return fmax(TS_LEAST_SLACK,
                fmin(slack, TS_MOST_SLACK) * (digits->decimals == 2 ? 0.999 : 1.001));
}

/* Reads a number and the blanks around it. */
static const char *past_number(const char *text, const char *end, char point, double *value) {
    while (is_blank(*text)) text++;
    text = ts_decimal(text, end, point, value);
    while (text && is_blank(*text)) text++;
    return text;
}

bool ts_parse_cell(const char *cell, double *value, ts_digits *digits) {
    const char *end = cell + strlen(cell);
    char point = strchr(cell, ',') ? ',' : '.';
    const char *rest = past_number(cell, end, point, value);
    if (!rest) return false;
    bool fraction = *rest == '/', percent = *rest == '%';
    double divisor = percent ? 100 : 1;
    rest = fraction ? past_number(rest + 1, end, point, &divisor) : rest + percent;
    *value /= divisor;
    if (rest != end || !isfinite(*value)) return false;
    if (!fraction) note_digits(cell, percent ? 2 : 0, digits);
    return true;
}

char *ts_next_line(char **cursor) {
    char *line = *cursor;
    if (!*line) return NULL;
    char *end = line + strcspn(line, "\r\n");
    *cursor = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    return line;
}

/* The array with room for one more, or NULL if it had to stay as it was. */
static void *with_room(void *items, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity) return items;
    void *grown = realloc(items, (2 * count + 16) * size);
    if (grown) *capacity = 2 * count + 16;
    return grown;
}

int ts_number_table_add_row(ts_number_table *table, const ts_table_row *row, ts_error *error) {
    ts_table_row *rows =
        with_room(table->rows, table->row_count, &table->row_capacity, sizeof *rows);
    if (!rows) return ts_fail_memory(error);
    table->rows = rows;
    rows[table->row_count++] = *row;
    return 0;
}

int ts_number_table_add_entry(ts_number_table *table, size_t column, double value,
                              ts_error *error) {
    ts_table_entry *entries =
        with_room(table->entries, table->entry_count, &table->entry_capacity, sizeof *entries);
    if (!entries) return ts_fail_memory(error);
    table->entries = entries;
    entries[table->entry_count++] = (ts_table_entry){(uint32_t)column, value};
    return 0;
}

static int add_heading(ts_number_table *table, const char *cell, ts_error *error) {
    const char **header =
        with_room(table->header, table->header_count, &table->header_capacity, sizeof *header);
    if (!header) return ts_fail_memory(error);
    table->header = header;
    header[table->header_count++] = cell;
    return 0;
}

/* Turns [[a, b], [c, d]] and [a b; c d] into lines. R's "[1,]" is a label instead. */
static void unfold_brackets(char *text) {
    char *open = strchr(text, '[');
    if (!open || strstr(open, ",]")) return;
    const char *next = open + 1 + strspn(open + 1, " \t\r\n");
    bool nested = *next == '[';
    size_t inside = strcspn(next, "]");
    if (!nested && !memchr(next, ';', inside) && !memchr(next, '\n', inside)) return;
    memset(text, ' ', (size_t)(open - text));
    int depth = 0;
    for (char *c = open; *c; c++) {
        depth += (*c == '[') - (*c == ']');
        if (*c == ']' || *c == ';')
            *c = '\n';
        else if (*c == '[' || *c == ',' || depth <= 0 || (nested && (*c == '\n' || *c == '\r')))
            *c = ' ';
    }
}

static size_t count_of(const char *line, char mark) {
    size_t count = 0;
    for (; (line = strchr(line, mark)); line++) count++;
    return count;
}

/* Where a semicolon, a bar or a tab separates the cells, a comma is a decimal comma. Beside decimal
   points it cannot be one, so then the commoner mark separates and the other is part of a label. */
static char separator_of(const char *line) {
    if (strstr(line, ",]") || strstr(line, "[,")) return ' ';
    for (const char *mark = ";|\t"; *mark; mark++)
        if (strchr(line, *mark) &&
            !(strchr(line, '.') && count_of(line, ',') >= count_of(line, *mark)))
            return *mark;
    return strchr(line, ',') ? ',' : ' ';
}

/* Cuts out the next cell, without its blanks and quotes; NULL after the last. */
static char *next_cell(char **cursor, char separator) {
    char *cell = *cursor;
    if (!cell) return NULL;
    while (is_blank(*cell) && (*cell != separator || separator == ' ')) cell++;
    if (separator == ' ' && !*cell) return NULL;
    char *quote = *cell == '"' ? strchr(cell + 1, '"') : NULL;
    char *end = strchrnul(quote ? quote : cell, separator);
    *cursor = *end ? end + 1 : NULL;
    while (end > cell && is_blank(end[-1])) end--;
    if (quote && end[-1] == '"') cell++, end--;
    *end = '\0';
    return cell;
}

typedef struct {
    ts_table_row row;
    double previous;
    size_t numbers;
    bool broken; /* a number follows its note */
} line_state;

static int take_cell(ts_number_table *table, line_state *line, char *cell, ts_error *error) {
    ts_table_row *row = &line->row;
    double value;
    if (!*cell) {
        row->cells++;
        return 0;
    }
    if (!ts_parse_cell(cell, &value, &row->digits)) {
        if (line->numbers == 0) row->label = cell, row->cells = 0;
        if (line->numbers > 0 && !row->note) row->note = cell;
        return 0;
    }
    line->broken |= row->note != NULL;
    if (line->numbers == 0) row->first = row->cells;
    row->rising &= line->numbers++ == 0 || value > line->previous;
    row->whole &= value == floor(value);
    row->sum += line->previous = value;
    row->last = ++row->cells;
    return value == 0 ? 0 : ts_number_table_add_entry(table, row->last - 1, value, error);
}

/* Such as #DIV/0! and #N/A, which are no comments. */
static bool is_spreadsheet_error(const char *text) {
    size_t length = strcspn(text, ",;\t ");
    return length < 8 && strcspn(text, "!?/") < length;
}

static int take_line(ts_number_table *table, char *text, size_t number, ts_error *error) {
    char opening = text[strspn(text, " \t")], *comment = strstr(text, " # ");
    if (opening == '%' || (opening == '#' && !is_spreadsheet_error(text))) return 0;
    if (comment) *comment = '\0';
    line_state line = {
        {.line = number, .begin = table->entry_count, .whole = true, .rising = true}};
    size_t above = table->header_count;
    bool at_top = table->row_count == 0 || table->rows[table->row_count - 1].whole;
    char separator = separator_of(text);
    for (char *cell; (cell = next_cell(&text, separator));) {
        if (take_cell(table, &line, cell, error)) return error->code;
        if (at_top && *cell && add_heading(table, cell, error)) return error->code;
    }
    size_t cells = table->header_count - above;
    bool prose = line.numbers == 0 || (line.row.note && separator == ' ' &&
                                       (line.row.label || (line.numbers == 1 && line.row.sum > 1)));
    table->header_count = above;
    if (line.numbers == 0 && cells > 1 && at_top) {
        memmove(table->header, table->header + above, cells * sizeof *table->header);
        table->header_count = cells;
    }
    line.row.end = table->entry_count;
    if (!prose && !line.broken) return ts_number_table_add_row(table, &line.row, error);
    table->entry_count = line.row.begin;
    if (prose || (table->row_count == 0 && line.row.whole && line.row.sum > 1)) return 0;
    return ts_fail(error, "line %zu: '%.60s' is not a number", number, line.row.note);
}

int ts_number_table_parse(char *text, ts_number_table *table, ts_error *error) {
    unfold_brackets(text);
    size_t number = 0;
    for (char *line; (line = ts_next_line(&text));)
        if (take_line(table, line, ++number, error)) return error->code;
    return table->row_count > 0 ? 0 : ts_fail(error, "there is no row of numbers");
}

void ts_number_table_free(ts_number_table *table) {
    free(table->rows);
    free(table->entries);
    free(table->header);
    *table = (ts_number_table){0};
}
