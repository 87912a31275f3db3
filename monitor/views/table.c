#include "monitor/views/table.h"

#include <stdlib.h>

#include "monitor/cli/text.h"
#include "monitor/views/ranking.h"

enum { ESS_BULK = 6, ESS_TAIL, RHAT };

static const char *const HEADINGS[2][TS_TABLE_COLUMNS] = {
    {"Mean", "MCSE", "StdDev", "5%", "50%", "95%", "ESS_bulk", "ESS_tail", "R_hat"},
    {"Mean", "MCSE", "SD", "5%", "50%", "95%", "ESSbulk", "ESStail", "R_hat"}};

/* A quantile that sits on a tie has no error of its own, and takes the mean's digits. */
static ts_figure estimate(const json_t *parameter, const char *key, const char *error_key) {
    double value = ts_field_number(parameter, key), error = ts_field_number(parameter, error_key);
    if (!(error > 0) && value == round(value)) return ts_figure_within(value, 0);
    if (!(error > 0)) error = ts_field_number(parameter, "mcse_mean");
    if (!(error > 0)) error = ts_field_number(parameter, "sd") / 10;
    return ts_figure_within(value, error);
}

ts_table_row ts_table_format(const json_t *parameter) {
    double bulk = ts_field_number(parameter, "ess_bulk");
    double tail = ts_field_number(parameter, "ess_tail");
    double rhat = ts_field_number(parameter, "rhat");
    return (ts_table_row){
        {estimate(parameter, "mean", "mcse_mean"),
         ts_figure_digits(ts_field_number(parameter, "mcse_mean"), 2),
         estimate(parameter, "sd", "mcse_sd"), estimate(parameter, "q5", "mcse_q5"),
         estimate(parameter, "q50", "mcse_q50"), estimate(parameter, "q95", "mcse_q95"),
         ts_figure_ess(bulk), ts_figure_ess(tail),
         ts_field_true(parameter, "constant") ? (ts_figure){"const"} : ts_figure_rhat(rhat)},
        (bulk < TS_ESS_LIMIT) << ESS_BULK | (tail < TS_ESS_LIMIT) << ESS_TAIL |
            (rhat >= TS_RHAT_LIMIT) << RHAT};
}

double ts_table_ess(const json_t *parameter) {
    return fmin(ts_field_number(parameter, "ess_bulk"), ts_field_number(parameter, "ess_tail"));
}

static double trouble(const json_t *parameter) {
    double ess = ts_table_ess(parameter), rhat = ts_field_number(parameter, "rhat");
    if (ts_field_true(parameter, "constant")) return -1;
    if (isnan(ess)) return 0;
    return rhat >= TS_RHAT_LIMIT ? rhat : 1 / (1 + ess);
}

size_t ts_table_worst(const json_t *snapshot, size_t *indices, size_t most) {
    const char *bottleneck = ts_field_text(snapshot, "bottleneck");
    ts_ranking ranking = {.most = most, .indices = indices};
    ts_field_each(parameter, snapshot, "parameters") {
        bool first = ts_field_is(parameter, "name", bottleneck);
        ts_ranking_offer(&ranking, parameter_index, first ? INFINITY : trouble(parameter));
    }
    return ranking.count;
}

/* The widest cell of a column, and the widest parts before and from a decimal point. */
typedef struct extent {
    int all, whole, fraction;
} extent;

static int larger(int a, int b) {
    return a > b ? a : b;
}

static int fraction_length(const char *text) {
    return (int)strlen(text + strcspn(text, "."));
}

static void widen(extent *column, const char *text) {
    int length = (int)strlen(text), fraction = fraction_length(text);
    column->all = larger(column->all, length);
    column->whole = larger(column->whole, length - fraction);
    column->fraction = larger(column->fraction, fraction);
}

/* Where the columns from `first` up to `last` end, and how far before that their points lie. */
typedef struct layout {
    int first, last;
    const char *const *headings;
    int ends[TS_TABLE_COLUMNS], fractions[TS_TABLE_COLUMNS];
} layout;

typedef struct spacing {
    bool on_points, terse;
    int gap;
} spacing;

static layout lay_out(int names, const extent *columns, int first, int last, spacing style) {
    layout result = {first, last, HEADINGS[style.terse]};
    for (int i = first, end = names; i <= last; i++) {
        bool lined_up = style.on_points && i < ESS_BULK;
        int width = lined_up ? columns[i].whole + columns[i].fraction : columns[i].all;
        result.ends[i] = end += style.gap + larger(width, (int)strlen(result.headings[i]));
        result.fractions[i] = lined_up ? columns[i].fraction : 0;
    }
    return result;
}

/* As many columns from `first` on as the terminal holds, as far apart as it allows. Beside names
   that leave no room for three, lines are left to wrap. */
static layout fit(const ts_pen *pen, int names, const extent *columns, int first) {
    static const spacing STYLES[] = {
        {true, false, 2}, {true, false, 1}, {false, false, 2}, {false, false, 1}, {false, true, 1}};
    for (int last = RHAT; pen->terminal && last >= first + 2; last--) {
        for (size_t i = 0; i < sizeof STYLES / sizeof *STYLES; i++) {
            layout result = lay_out(names, columns, first, last, STYLES[i]);
            if (result.ends[last] <= pen->width) return result;
        }
        /* The three diagnostics stay together. */
        if (last == RHAT) last = ESS_BULK;
    }
    return lay_out(names, columns, first, RHAT, STYLES[0]);
}

static void print_block(ts_pen *pen, const layout *at, const json_t *snapshot,
                        const ts_table_row *rows) {
    for (int i = at->first; i <= at->last; i++)
        ts_pen_right(pen, TS_BOLD, at->ends[i] - pen->column, at->headings[i]);
    ts_pen_end_line(pen);
    ts_field_each(parameter, snapshot, "parameters") {
        const ts_table_row *row = &rows[parameter_index];
        ts_pen_put(pen, TS_PLAIN, ts_field_text(parameter, "name"));
        for (int i = at->first; i <= at->last; i++) {
            const char *text = row->cells[i].text;
            int end = at->ends[i] - larger(at->fractions[i] - fraction_length(text), 0);
            ts_pen_right(pen, row->doubtful >> i & 1 ? TS_WARN : TS_PLAIN, end - pen->column, text);
        }
        ts_pen_end_line(pen);
    }
}

bool ts_table_print(ts_pen *pen, const json_t *snapshot) {
    size_t count = ts_field_length(snapshot, "parameters");
    ts_table_row *rows = calloc(count + 1, sizeof *rows);
    if (!rows) return false;
    extent columns[TS_TABLE_COLUMNS] = {0};
    int names = 0;
    for (size_t row = 0; row < count; row++) {
        const json_t *parameter = ts_field_item(snapshot, "parameters", row);
        rows[row] = ts_table_format(parameter);
        names = larger(names, ts_text_columns(ts_field_text(parameter, "name")));
        for (int i = 0; i < TS_TABLE_COLUMNS; i++) widen(&columns[i], rows[row].cells[i].text);
    }
    for (layout at = {.last = -1}; at.last < RHAT;) {
        at = fit(pen, names, columns, at.last + 1);
        if (at.first) ts_pen_end_line(pen);
        print_block(pen, &at, snapshot, rows);
    }
    free(rows);
    return true;
}

/* A leading apostrophe keeps a spreadsheet from reading the text as a formula. */
static void print_csv_text(FILE *stream, const char *text) {
    char copy[1024];
    snprintf(copy, sizeof copy, "%s", text);
    ts_text_clean(copy);
    bool quoted = strpbrk(copy, "\",;");
    if (quoted) putc('"', stream);
    if (strspn(copy + strspn(copy, " "), "=+-@") > 0) putc('\'', stream);
    for (const char *at = copy; *at; at++) {
        if (*at == '"') putc('"', stream);
        putc(*at, stream);
    }
    if (quoted) putc('"', stream);
}

static const char *const CSV_KEYS[] = {"mean",    "mcse_mean", "sd",       "q5",   "q50",
                                       "q95",     "ess_bulk",  "ess_tail", "rhat", "mcse_sd",
                                       "mcse_q5", "mcse_q50",  "mcse_q95", NULL};

static void print_csv_rows(FILE *stream, const json_t *snapshot, bool with_run) {
    ts_field_each(parameter, snapshot, "parameters") {
        if (with_run) {
            print_csv_text(stream, ts_field_text(snapshot, "run"));
            putc(',', stream);
        }
        print_csv_text(stream, ts_field_text(parameter, "name"));
        for (const char *const *key = CSV_KEYS; *key; key++) {
            double value = ts_field_number(parameter, *key);
            putc(',', stream);
            if (!isnan(value)) fprintf(stream, "%.17g", value);
        }
        putc('\n', stream);
    }
}

void ts_table_print_csv(FILE *stream, const json_t *snapshots) {
    fputs(json_is_array(snapshots) ? "run,name" : "name", stream);
    for (const char *const *key = CSV_KEYS; *key; key++) fprintf(stream, ",%s", *key);
    putc('\n', stream);
    print_csv_rows(stream, snapshots, false);
    for (size_t i = 0; i < json_array_size(snapshots); i++)
        print_csv_rows(stream, json_array_get(snapshots, i), true);
}
