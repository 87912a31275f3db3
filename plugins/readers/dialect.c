#include "plugins/readers/dialect.h"

#include <math.h>
#include <string.h>

enum { MOST_TITLE_LINES = 1000 };

static const char separators[] = "\t;,| ";

typedef struct profile {
    char separator;
    size_t numbers, texts; /* words such as NA count as numbers */
    size_t width;          /* up to the last field that is not empty */
} profile;

static profile profile_of(ts_text line, char separator, bool as_names) {
    profile found = {.separator = separator};
    ts_text cell;
    double value;
    for (size_t i = 1; (as_names ? ts_name_next : ts_field_next)(&line, separator, &cell); i++) {
        ts_cell_kind kind = ts_cell_read(cell, '.', NULL, &value);
        if (kind == TS_CELL_TEXT) kind = ts_cell_read(cell, ',', NULL, &value);
        if (kind == TS_CELL_EMPTY) continue;
        found.width = i;
        if (kind == TS_CELL_TEXT)
            found.texts++;
        else
            found.numbers++;
    }
    return found;
}

static long score(profile line) {
    return 2 * (long)line.numbers - (long)line.texts;
}

/* Under the separator that makes the most sense of the line. */
static profile best_profile(ts_text line) {
    profile best = {0};
    for (const char *separator = separators; *separator; separator++) {
        if (!memchr(line.begin, *separator, ts_text_size(line))) continue;
        profile tried = profile_of(line, *separator, false);
        /* "1,5;2,5" splits into numbers at its commas too, but leaves "5;2" over. */
        bool cleaner = best.numbers && tried.texts;
        bool better = tried.numbers && (!best.numbers || score(tried) > score(best));
        if (!best.separator || (better && !cleaner)) best = tried;
    }
    return best.separator ? best : profile_of(line, ',', false);
}

/* The most numeric of the first lines: a title may hold a number, and a row may be damaged. */
static profile typical_row(ts_text rest) {
    profile typical = {0};
    ts_text line;
    size_t budget = 1 << 16, wordy = 0;
    for (size_t seen = 0; seen < 2 * (size_t)TS_SAMPLED_ROWS && ts_row_next(&rest, &line);) {
        profile tried = best_profile(line);
        if (!tried.numbers && ++wordy > MOST_TITLE_LINES) break;
        if (!tried.numbers) continue;
        if (!typical.numbers || score(tried) >= score(typical)) typical = tried;
        if (++seen > 1 && ts_text_size(line) > budget) break;
        budget -= ts_text_size(line) < budget ? ts_text_size(line) : budget;
    }
    return typical;
}

static bool fits(profile line, profile typical) {
    return line.numbers && line.texts <= typical.texts &&
           (!line.texts || line.width >= typical.width);
}

size_t ts_line_number(const ts_file_start *start, const char *at) {
    size_t number = 1;
    for (const char *c = start->text.begin; c < at; c++) number += *c == '\n';
    return number;
}

/* pandas names its columns 0, 1, 2, … when it has no names. */
static bool counts_columns(ts_text line, ts_text next, char separator) {
    ts_text cell;
    double value, count = 0, fewest = *line.begin == separator && separator != ' ' ? 1 : 2;
    while (ts_field_next(&line, separator, &cell))
        if (ts_cell_read(cell, '.', NULL, &value) != TS_CELL_EMPTY &&
            (value != count++ || ts_text_has(cell, ".")))
            return false;
    return count >= fewest && ts_text_has(next, ".");
}

static void sample_rows(ts_dialect *dialect, const char *end) {
    ts_text rest = {dialect->body, end};
    dialect->row_count = dialect->width = 0;
    while (dialect->row_count < TS_SAMPLED_ROWS &&
           ts_row_next(&rest, &dialect->rows[dialect->row_count]))
        dialect->row_count++;
    if (dialect->row_count)
        dialect->width = profile_of(dialect->rows[0], dialect->separator, false).width;
}

static int header_alone(const ts_file_start *start, ts_dialect *dialect, ts_error *error) {
    ts_text rest = start->text, line;
    for (size_t lines = 0; ts_row_next(&rest, &line); dialect->header = line)
        if (++lines > MOST_TITLE_LINES)
            return ts_fail(error, "it holds no row of numbers in its first %d lines",
                           MOST_TITLE_LINES);
    if (!start->whole || !dialect->header.begin) return TS_READER_MORE;
    profile best = best_profile(dialect->header);
    dialect->separator = best.separator;
    dialect->names = profile_of(dialect->header, best.separator, true).width;
    dialect->body = start->text.end;
    return 0;
}

static bool starts_with_number(ts_text line, char separator) {
    ts_text cell;
    double value;
    return ts_field_next(&line, separator, &cell) &&
           ts_cell_read(cell, '.', NULL, &value) == TS_CELL_NUMBER;
}

/* Finds the first row, and leaves the nearest lines above it in `above` and `comment`. */
static void find_body(const ts_file_start *start, profile typical, ts_dialect *dialect,
                      ts_text above[2], ts_text *comment) {
    ts_text rest = start->text, line;
    while (ts_line_next(&rest, &line)) {
        ts_line_kind kind = ts_line_classify(line);
        if (kind == TS_LINE_COMMENT) *comment = ts_comment_text(line);
        if (kind != TS_LINE_ROW) continue;
        profile found = profile_of(line, typical.separator, false);
        /* Numbers below a line of as many names are a row, even with text among them. Row names
           have no name of their own. */
        size_t unnamed = starts_with_number(line, typical.separator);
        bool damaged = found.numbers && found.width > 1 && above[0].begin &&
                       found.width + 1 >= typical.width &&
                       profile_of(above[0], typical.separator, true).texts + unnamed >= found.width;
        dialect->body = line.begin;
        if (damaged || fits(found, typical)) return;
        above[1] = above[0];
        above[0] = line;
    }
}

int ts_dialect_find(const ts_file_start *start, ts_dialect *dialect, ts_error *error) {
    *dialect = (ts_dialect){0};
    profile typical = typical_row(start->text);
    if (!typical.numbers) return header_alone(start, dialect, error);
    char separator = dialect->separator = typical.separator;
    ts_text above[2] = {0}, comment = {0};
    find_body(start, typical, dialect, above, &comment);
    sample_rows(dialect, start->text.end);

    dialect->header = above[0];
    if (!above[0].begin && comment.begin) {
        profile names = profile_of(comment, separator, true);
        if (names.width == typical.width && !names.numbers) dialect->header = comment;
    }
    if (!dialect->header.begin && dialect->row_count > 1 &&
        counts_columns(dialect->rows[0], dialect->rows[1], separator)) {
        dialect->header = dialect->rows[0];
        dialect->body = dialect->rows[1].begin;
        sample_rows(dialect, start->text.end);
    }
    if (!dialect->header.begin) return 0;
    /* Comments below the header may mean something. */
    const char *end = dialect->header.end;
    dialect->body = (const char *)memchr(end, '\n', (size_t)(start->text.end - end)) + 1;
    dialect->names = profile_of(dialect->header, separator, true).width;
    if (above[1].begin && typical.width > 1 && separator != ' ' &&
        profile_of(above[1], separator, true).texts ==
            (dialect->names > typical.width ? dialect->names : typical.width))
        return ts_fail(error,
                       "lines %zu and %zu both look like the header; remove one, or start "
                       "it with #",
                       ts_line_number(start, above[1].begin),
                       ts_line_number(start, above[0].begin));
    return 0;
}
