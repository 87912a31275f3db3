/* The live view's layout. The answers come first, and the evidence takes what rows are left. */
#include <stdlib.h>

#include "monitor/views/result.h"
#include "monitor/views/table.h"
#include "monitor/views/terminal.h"

enum { NAME, MEAN, MCSE, ESS_BULK = 7, ESS_TAIL, RHAT, DOUBTFUL, CHAIN_WIDTH = 38 };

static int clamp(int value, int least, int most) {
    if (value > most) value = most;
    return value < least ? least : value;
}

static void draw_bar(ts_pen *pen, ts_ink ink, int columns, double progress) {
    int filled = (int)(columns * fmin(fmax(progress, 0), 1));
    char bar[2][3 * 40 + 1] = {0}, *ends[2] = {bar[0], bar[1]};
    for (int i = 0; i < columns && i < 40; i++)
        ends[i >= filled] = stpcpy(ends[i >= filled], i < filled ? "━" : "─");
    ts_pen_put(pen, ink, bar[0]);
    ts_pen_put(pen, TS_DIM, bar[1]);
    ts_pen_print(pen, TS_PLAIN, " %3d%%", (int)(100 * fmin(fmax(progress, 0), 1)));
}

static void draw_answer(ts_pen *pen, const char *label, const json_t *digest, const char *key) {
    const json_t *words = json_object_get(digest, key);
    ts_result_print_answer(pen, label, ts_field_text(words, "tone"), ts_field_text(words, "text"));
}

static void draw_heading(ts_pen *pen, const json_t *digest) {
    const json_t *verdict = json_object_get(digest, "verdict");
    const char *name = ts_field_text(digest, "run");
    char facts[128];
    int length = snprintf(facts, sizeof facts, "%s draws  %s",
                          ts_figure_count(ts_field_number(digest, "received")).text,
                          ts_field_text(digest, "elapsed"));
    ts_pen_left(pen, TS_BOLD, clamp(ts_text_columns(name), 12, pen->width / 3), name);
    ts_pen_print(pen, ts_ink_for(ts_field_text(verdict, "tone")), "  %s",
                 ts_field_text(verdict, "text"));
    if (pen->column + length < pen->width)
        ts_pen_right(pen, TS_DIM, pen->width - pen->column, facts);
    ts_pen_end_line(pen);
    draw_answer(pen, "Health", digest, "health");
    draw_answer(pen, "Held back by", digest, "holding_back");
    draw_answer(pen, "Finishes", digest, "finish");
}

static void draw_goals(ts_pen *pen, const json_t *digest) {
    int names = 12, tail = 5 + 11 + 14;
    size_t count = ts_field_length(digest, "goals");
    bool roomy = pen->height - pen->row >= 2 * (int)count + 10;
    ts_field_each(goal, digest, "goals") {
        names = clamp(ts_text_columns(ts_field_text(goal, "goal")), names, pen->width - tail - 10);
    }
    if (count) ts_pen_end_line(pen);
    ts_field_each(goal, digest, "goals") {
        const char *state = ts_field_text(goal, "state");
        ts_ink ink = strcmp(state, "open") == 0 ? TS_BUSY : ts_ink_for(state);
        ts_pen_left(pen, TS_BOLD, names, ts_field_text(goal, "goal"));
        ts_pen_move_to(pen, names + 2);
        draw_bar(pen, ink, clamp(pen->width - pen->column - tail, 4, 40),
                 ts_field_number(goal, "progress"));
        ts_pen_right(pen, ink, 11, ts_field_text(goal, "remaining"));
        ts_pen_print(pen, TS_DIM, "  %s", ts_field_text(goal, "guarantee"));
        ts_pen_end_line(pen);
        if (!roomy) continue;
        ts_pen_print(pen, TS_DIM, "  %s", ts_field_text(goal, "text"));
        if (ts_field_number(goal, "count") > 1)
            ts_pen_print(pen, TS_DIM, "; %.0f of %.0f met", ts_field_number(goal, "met"),
                         ts_field_number(goal, "count"));
        ts_pen_end_line(pen);
    }
}

static void draw_sparks(ts_pen *pen, const json_t *parameter) {
    static const char *const LEVELS[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    int chains = (int)ts_field_length(parameter, "sparks");
    int room = chains ? (pen->width - pen->column) / chains - 1 : 0;
    ts_field_each(spark, parameter, "sparks") {
        const char *digits = json_string_value(spark);
        int length = (int)json_string_length(spark), cells = clamp(length, 0, clamp(room, 0, 64));
        char line[3 * 64 + 2] = " ", *end = line + 1;
        for (int i = 1; i <= cells; i++)
            end = stpcpy(end, LEVELS[digits[i * length / cells - 1] & 7]);
        ts_pen_put(pen, TS_BUSY, line);
    }
}

static const char *cell(const json_t *parameter, int column) {
    const char *text = json_string_value(ts_field_item(parameter, "row", column));
    return text ? text : "";
}

/* For ESS, that of the lower of bulk and tail. */
static int column_shown(const json_t *parameter, int column) {
    if (column != ESS_BULK) return column;
    double tail = strtod(cell(parameter, ESS_TAIL), NULL);
    return tail > 0 && tail < strtod(cell(parameter, ESS_BULK), NULL) ? ESS_TAIL : ESS_BULK;
}

static void draw_worst(ts_pen *pen, const json_t *digest, int rows) {
    static const struct {
        const char *heading;
        int column;
    } SHOWN[] = {{"mean", MEAN}, {"MCSE", MCSE}, {"ESS", ESS_BULK}, {"R-hat", RHAT}};
    int names = 12, widths[] = {9, 8, 7, 7};
    if (rows < 3 || !ts_field_length(digest, "worst")) return;
    ts_field_each(parameter, digest, "worst") {
        names = clamp(ts_text_columns(cell(parameter, NAME)), names, pen->width / 4);
        for (int i = 0; i < 4; i++)
            widths[i] = clamp((int)strlen(cell(parameter, SHOWN[i].column)) + 2, widths[i], 24);
    }
    ts_pen_end_line(pen);
    ts_pen_left(pen, TS_DIM, names, "worst first");
    for (int i = 0; i < 4; i++) ts_pen_right(pen, TS_DIM, widths[i], SHOWN[i].heading);
    ts_pen_put(pen, TS_DIM,
               ts_field_length(digest, "chain_states") > 1 ? "  trace, by chain" : "  trace");
    ts_pen_end_line(pen);
    ts_field_each(parameter, digest, "worst") {
        if ((int)parameter_index + 2 >= rows) return;
        json_int_t doubtful = json_integer_value(ts_field_item(parameter, "row", DOUBTFUL));
        ts_pen_left(pen, TS_PLAIN, names, cell(parameter, NAME));
        for (int i = 0; i < 4; i++) {
            int column = column_shown(parameter, SHOWN[i].column);
            ts_pen_right(pen, doubtful >> (column - 1) & 1 ? TS_WARN : TS_PLAIN, widths[i],
                         cell(parameter, column));
        }
        ts_pen_put(pen, TS_PLAIN, " ");
        draw_sparks(pen, parameter);
        ts_pen_end_line(pen);
    }
}

static bool is_ailing(const json_t *chain) {
    return ts_field_is(chain, "state", "missing") || ts_field_is(chain, "state", "silent") ||
           ts_field_is(chain, "state", "died");
}

static void draw_chain(ts_pen *pen, const json_t *chain) {
    double rate = ts_field_number(chain, "rate");
    ts_pen_print(pen, TS_DIM, "chain %-3.0f", ts_field_number(chain, "chain"));
    ts_pen_left(pen, is_ailing(chain) ? TS_BAD : TS_PLAIN, 7, ts_field_text(chain, "state"));
    ts_pen_right(pen, TS_PLAIN, 11, ts_figure_count(ts_field_number(chain, "received")).text);
    if (isnan(rate)) return;
    ts_pen_right(pen, TS_DIM, 6, ts_figure_rough(rate).text);
    ts_pen_put(pen, TS_DIM, "/s");
}

/* If they do not all fit, those in trouble come first. */
static void draw_chains(ts_pen *pen, const json_t *digest) {
    int across = clamp((pen->width + 2) / (CHAIN_WIDTH + 2), 1, 8), shown = 0;
    int count = (int)ts_field_length(digest, "chain_states");
    int most = count > 4 * across ? 3 * across : count;
    for (int pass = 0; pass < 2; pass++) {
        ts_field_each(chain, digest, "chain_states") {
            if (shown == most || (most < count && !is_ailing(chain)) != pass) continue;
            if (shown % across == 0) ts_pen_end_line(pen);
            ts_pen_move_to(pen, shown++ % across * (CHAIN_WIDTH + 2));
            draw_chain(pen, chain);
        }
    }
    if (shown) ts_pen_end_line(pen);
    if (shown == count) return;
    ts_pen_print(pen, TS_DIM, "and %d more chains", count - shown);
    ts_pen_end_line(pen);
}

static void draw_foot(ts_pen *pen, const json_t *digest) {
    draw_chains(pen, digest);
    if (ts_field_length(digest, "warnings")) ts_pen_end_line(pen);
    ts_result_print_warnings(pen, digest);
}

static int rows_of_foot(const ts_pen *pen, const json_t *digest) {
    ts_pen dry = *pen;
    dry.stream = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    if (!dry.stream) return 0;
    draw_foot(&dry, digest);
    fclose(dry.stream);
    return dry.row - pen->row;
}

void ts_frame_run(ts_pen *pen, const json_t *digest) {
    if (!json_is_object(digest)) return;
    draw_heading(pen, digest);
    draw_goals(pen, digest);
    draw_worst(pen, digest, pen->height - pen->row - rows_of_foot(pen, digest));
    draw_foot(pen, digest);
}

void ts_frame_list(ts_pen *pen, const json_t *runs, size_t chosen) {
    size_t count = json_array_size(runs), rows = clamp(pen->height / 4, 1, 20);
    size_t first = chosen < rows ? 0 : chosen + 1 - rows;
    for (size_t i = first; i < count && i < first + rows; i++) {
        const json_t *run = json_array_get(runs, i);
        ts_ink ink = ts_ink_for(ts_field_text(run, "tone"));
        double progress = ts_field_number(run, "progress");
        ts_pen_put(pen, TS_BOLD, i == chosen ? "> " : "  ");
        ts_pen_left(pen, i == chosen ? TS_BOLD : TS_PLAIN, clamp(pen->width - 59, 8, 32),
                    ts_field_text(run, "run"));
        ts_pen_print(pen, ink, " %-8s", ts_field_text(run, "status"));
        ts_pen_right(pen, TS_PLAIN, 13, ts_figure_count(ts_field_number(run, "received")).text);
        ts_pen_put(pen, TS_DIM, " draws  ");
        if (!isnan(progress)) draw_bar(pen, ink, 11, progress);
        ts_pen_right(pen, TS_PLAIN, 11, ts_field_text(run, "remaining"));
        ts_pen_end_line(pen);
    }
    if (count)
        ts_pen_print(pen, TS_DIM, "  run %zu of %zu; ↑ and ↓ choose, q quits", chosen + 1, count);
    else
        ts_pen_put(pen, TS_DIM, "No runs yet; q quits.");
    ts_pen_end_line(pen);
}
