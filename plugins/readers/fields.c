#include "plugins/readers/fields.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

#include "plugins/decimal.h"

static bool is_space(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

ts_text ts_text_of(const char *string) {
    return (ts_text){string, string + strlen(string)};
}

ts_text ts_text_trim(ts_text text) {
    while (text.begin < text.end && is_space(*text.begin)) text.begin++;
    while (text.begin < text.end && is_space(text.end[-1])) text.end--;
    return text;
}

bool ts_text_has(ts_text text, const char *part) {
    return memmem(text.begin, ts_text_size(text), part, strlen(part)) != NULL;
}

bool ts_text_starts(ts_text text, const char *prefix) {
    size_t length = strlen(prefix);
    return ts_text_size(text) >= length && !strncasecmp(text.begin, prefix, length);
}

bool ts_text_is(ts_text text, const char *word) {
    return ts_text_size(text) == strlen(word) && ts_text_starts(text, word);
}

bool ts_text_among(ts_text text, const char *const *words) {
    while (*words && !ts_text_is(text, *words)) words++;
    return *words != NULL;
}

static bool is_spreadsheet_error(ts_text text) {
    static const char *const errors[] = {"#N/A", "#NUM!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?"};
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (ts_text_starts(text, errors[i])) return true;
    return false;
}

ts_line_kind ts_line_classify(ts_text line) {
    const char *at = line.begin;
    if (ts_text_starts_number(line)) return TS_LINE_ROW;
    while (at < line.end && (is_space(*at) || *at == '"')) at++;
    if (at < line.end && *at == '#')
        return is_spreadsheet_error((ts_text){at, line.end}) ? TS_LINE_ROW : TS_LINE_COMMENT;
    while (at < line.end && (is_space(*at) || *at == '"' || *at == ',' || *at == ';')) at++;
    return at == line.end ? TS_LINE_BLANK : TS_LINE_ROW;
}

bool ts_row_next(ts_text *rest, ts_text *line) {
    while (ts_line_next(rest, line))
        if (ts_line_classify(*line) == TS_LINE_ROW) return true;
    return false;
}

ts_text ts_comment_text(ts_text line) {
    line.begin = (const char *)memchr(line.begin, '#', ts_text_size(line)) + 1;
    return ts_text_trim(line);
}

/* The quote that closes the one at `open`, or NULL. A doubled quote closes nothing. */
static const char *closing_quote(const char *open, const char *end) {
    for (const char *at = open + 1; at < end; at++) {
        if (*at != *open) continue;
        if (at + 1 == end || at[1] != *open) return at;
        at++;
    }
    return NULL;
}

static const char *field_end(const char *at, const char *end, char separator, bool brackets) {
    const char *first_inside = NULL;
    for (int depth = 0; at < end; at++) {
        if (*at == separator || (separator == ' ' && *at == '\t')) {
            if (depth == 0) return at;
            if (!first_inside) first_inside = at;
        } else if (brackets && (*at == '[' || *at == '(' || *at == '{')) {
            depth++;
        } else if (depth > 0 && (*at == ']' || *at == ')' || *at == '}')) {
            if (--depth == 0) first_inside = NULL;
        }
        /* A bracket that stays open for longer than any name is just a character. */
        if (first_inside && at - first_inside > 256) break;
    }
    return first_inside ? first_inside : end;
}

static bool take_field(ts_text *rest, char separator, bool brackets, ts_text *field) {
    const char *at = rest->begin, *end = rest->end;
    if (!at) return false;
    while (at < end && (*at == ' ' || (*at == '\t' && separator != '\t'))) at++;
    if (at == end && separator == ' ') return false;
    const char *quote = at < end && (*at == '"' || *at == '\'') ? closing_quote(at, end) : NULL;
    const char *after = field_end(quote ? quote + 1 : at, end, separator, brackets);
    *field = ts_text_trim((ts_text){at, after});
    if (quote && field->end == quote + 1) *field = ts_text_trim((ts_text){at + 1, quote});
    rest->begin = after < end ? after + 1 : NULL;
    return true;
}

bool ts_field_next(ts_text *rest, char separator, ts_text *field) {
    return take_field(rest, separator, false, field);
}

bool ts_name_next(ts_text *rest, char separator, ts_text *name) {
    return take_field(rest, separator, separator != '\t', name);
}

ts_cell_kind ts_cell_read(ts_text cell, char point, const char *missing, double *value) {
    static const char *const absent[] = {"NA",   "N/A",  "#N/A",    "<NA>",
                                         "null", "None", "missing", NULL};
    if (ts_decimal(cell.begin, cell.end, point, value) == cell.end) return TS_CELL_NUMBER;
    *value = NAN;
    if (cell.begin == cell.end) return TS_CELL_EMPTY;
    if (ts_text_among(cell, absent) || (missing && ts_text_is(cell, missing)))
        return TS_CELL_MISSING;
    if (!ts_text_is(cell, "true") && !ts_text_is(cell, "false")) return TS_CELL_TEXT;
    *value = ts_text_is(cell, "true");
    return TS_CELL_NUMBER;
}

double ts_label_number(ts_text label) {
    double value;
    if (ts_cell_read(label, '.', NULL, &value) != TS_CELL_TEXT) return value;
    return TS_LABEL_TEXT + (double)(XXH3_64bits(label.begin, ts_text_size(label)) >> 12);
}

static int read_odd_cell(const ts_layout *layout, size_t field, ts_text cell, double *value,
                         ts_error *error) {
    ts_field_role role = layout->roles ? layout->roles[field] : TS_FIELD_VALUE;
    char point = layout->decimal_comma ? ',' : '.';
    if (role == TS_FIELD_IGNORED || role == TS_FIELD_TEXT) return 0;
    if (ts_cell_read(cell, point, layout->missing, value) != TS_CELL_TEXT) return 0;
    const char *name = layout->names.items[field];
    if (ts_text_is(cell, name))
        return ts_fail(error, "the header comes again; give each chain a file of its own, or add "
                              "a column named chain");
    if (role == TS_FIELD_CHAIN) {
        *value = ts_label_number(cell);
        return 0;
    }
    if (ts_cell_read(cell, point == '.' ? ',' : '.', NULL, value) == TS_CELL_NUMBER)
        return ts_fail(error, "'%.*s' in column '%s' has a %s, but the first rows use decimal %ss",
                       TS_TEXT_SHOWN(cell), name, point == '.' ? "comma" : "point",
                       point == '.' ? "point" : "comma");
    return ts_fail(error, "'%.*s' in column '%s' is not a number", TS_TEXT_SHOWN(cell), name);
}

static int fail_width(const ts_layout *layout, size_t found, ts_error *error) {
    bool split = layout->separator == ',' && found > layout->names.count;
    return ts_fail(error, "the row has %zu field%s, not %zu%s", found, found == 1 ? "" : "s",
                   layout->names.count, split ? "; do its numbers hold commas?" : "");
}

int ts_table_row(const ts_layout *layout, ts_text line, double *fields, size_t count,
                 ts_error *error) {
    char separator = layout->separator;
    char point = layout->decimal_comma && separator != ',' ? ',' : '.';
    ts_text cell;
    size_t done = 0;
    for (;;) {
        done +=
            ts_decimal_fields(&line.begin, line.end, separator, point, fields + done, count - done);
        if (done == count) break;
        if (!ts_field_next(&line, separator, &cell)) return fail_width(layout, done, error);
        if (read_odd_cell(layout, done, cell, &fields[done], error)) return error->code;
        done++;
    }
    if (count < layout->names.count || !line.begin) return 0;
    size_t found = count;
    while (ts_field_next(&line, separator, &cell)) {
        done++;
        if (cell.begin != cell.end) found = done;
    }
    return found == count ? 0 : fail_width(layout, found, error);
}
