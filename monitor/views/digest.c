#include "monitor/cli/text.h"
#include "monitor/views/methods.h"
#include "monitor/views/plots.h"
#include "monitor/views/run_view.h"
#include "monitor/views/table.h"

enum { ENTRIES_SHOWN = 2, WORST_SHOWN = 8 };

static json_t *words_json(ts_words words) {
    return json_pack("{s:o, s:s}", "text", ts_json_text(words.text), "tone",
                     words.tone ? words.tone : "plain");
}

static json_t *field_or_null(const json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    return value ? json_incref(value) : json_null();
}

static json_t *entry_json(const ts_run_view *view, size_t index) {
    json_t *entry = json_copy(ts_field_item(view->snapshot, "goals", index));
    json_object_set_new(entry, "text", ts_json_text(ts_words_entry(entry).text));
    json_object_set_new(entry, "history", ts_history_of_entry(&view->history, index));
    return entry;
}

static json_t *goals_json(const ts_run_view *view) {
    const json_t *snapshot = view->snapshot;
    json_t *goals = json_array();
    for (ts_goal_group group = {0}; ts_goal_next(snapshot, &group);) {
        size_t indices[ENTRIES_SHOWN];
        size_t shown = ts_goal_group_pick(snapshot, &group, indices, ENTRIES_SHOWN);
        json_t *entries = json_array();
        for (size_t i = 0; i < shown; i++)
            json_array_append_new(entries, entry_json(view, indices[i]));
        json_array_append_new(
            goals,
            json_pack("{s:s, s:s, s:s, s:f, s:s, s:o, s:I, s:I, s:o}", "goal",
                      ts_field_text(group.worst, "goal"), "state", ts_goal_group_state(&group),
                      "guarantee", ts_goal_group_guarantee(snapshot, &group), "progress",
                      ts_goal_group_progress(snapshot, &group), "remaining",
                      ts_words_remaining(snapshot, &group).text, "text",
                      ts_json_text(ts_words_entry(group.worst).text), "count",
                      (json_int_t)group.count, "met", (json_int_t)group.met, "entries", entries));
    }
    return goals;
}

/* The name, the cells, and the bits of those that are doubtful. */
static json_t *row_json(const json_t *parameter) {
    ts_table_row row = ts_table_format(parameter);
    json_t *cells = json_pack("[s]", ts_field_text(parameter, "name"));
    for (int i = 0; i < TS_TABLE_COLUMNS; i++)
        json_array_append_new(cells, json_string_nocheck(row.cells[i].text));
    json_array_append_new(cells, json_integer(row.doubtful));
    return cells;
}

static uint64_t warmup_of(const ts_run_view *view) {
    return (uint64_t)fmax(ts_field_number(view->snapshot, "warmup"), 0);
}

static json_t *worst_json(const ts_run_view *view) {
    size_t indices[WORST_SHOWN], count = ts_table_worst(view->snapshot, indices, WORST_SHOWN);
    json_t *worst = json_array();
    for (size_t i = 0; i < count; i++) {
        const json_t *parameter = ts_field_item(view->snapshot, "parameters", indices[i]);
        size_t column = ts_traces_find(&view->traces, ts_field_text(parameter, "name"));
        json_t *sparks = column == SIZE_MAX
                             ? json_array()
                             : ts_plots_sparks(&view->traces, column, warmup_of(view));
        json_array_append_new(worst, json_pack("{s:I, s:o, s:o}", "index", (json_int_t)indices[i],
                                               "row", row_json(parameter), "sparks", sparks));
    }
    return worst;
}

static json_t *make_digest(const ts_run_view *view) {
    static const char *const COPIED[] = {"run",          "status",       "progress", "received",
                                         "confidence",   "divergences",  "warnings", "regenerator",
                                         "chain_states", "tour_lengths", NULL};
    const json_t *snapshot = view->snapshot;
    double elapsed = ts_field_number(snapshot, "elapsed");
    json_t *digest = json_pack(
        "{s:I, s:I, s:b, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "id", view->id,
        "version", view->version, "can_stop", view->stop && !view->final, "elapsed",
        isnan(elapsed) ? "" : ts_figure_duration(elapsed).text, "verdict",
        words_json(ts_words_verdict(snapshot)), "health", words_json(ts_words_health(snapshot)),
        "holding_back", words_json(ts_words_holding_back(snapshot)), "finish",
        words_json(ts_words_finish(snapshot)), "draws", words_json(ts_words_draws(snapshot)),
        "goals", goals_json(view), "worst", worst_json(view), "history",
        ts_history_of_run(&view->history), "methods",
        view->final ? ts_methods_paragraph(snapshot) : json_null());
    for (const char *const *key = COPIED; *key; key++)
        json_object_set_new(digest, *key, field_or_null(snapshot, *key));
    return digest;
}

json_t *ts_run_view_digest(ts_run_view *view) {
    if (!view->digest) view->digest = make_digest(view);
    return view->digest;
}

json_t *ts_run_view_table(const ts_run_view *view) {
    json_t *rows = json_array();
    ts_field_each(parameter, view->snapshot, "parameters") {
        if (json_array_append_new(rows, row_json(parameter)) == 0) continue;
        json_decref(rows);
        return NULL;
    }
    return rows;
}

json_t *ts_run_view_plots(const ts_run_view *view, size_t parameter) {
    const json_t *figures = ts_field_item(view->snapshot, "parameters", parameter);
    size_t column = ts_traces_find(&view->traces, ts_field_text(figures, "name"));
    if (!figures || column == SIZE_MAX) return json_null();
    json_t *plots = ts_plots_of(&view->traces, column, warmup_of(view));
    json_object_set_new(plots, "row", row_json(figures));
    json_object_set_new(plots, "history", ts_history_of_parameter(&view->history, parameter));
    return plots;
}
