#include "monitor/views/result.h"

#include <errno.h>

#include "monitor/views/table.h"
#include "monitor/views/views.h"
#include "monitor/views/words.h"

enum { LABEL_WIDTH = 14, STATE_WIDTH = 9, ENTRIES_SHOWN = 6, ROWS_ON_A_SCREEN = 30 };

void ts_result_print_answer(ts_pen *pen, const char *label, const char *tone, const char *text) {
    if (!*text) return;
    ts_pen_left(pen, TS_DIM, LABEL_WIDTH, label);
    ts_pen_wrap(pen, ts_ink_for(tone ? tone : ""), text);
}

void ts_result_print_warnings(ts_pen *pen, const json_t *snapshot) {
    ts_field_each(warning, snapshot, "warnings") {
        ts_pen_put(pen, TS_WARN, "warning: ");
        ts_pen_wrap(pen, TS_PLAIN, ts_field_text(warning, "message"));
    }
}

static void print_verdict(ts_pen *pen, const json_t *snapshot) {
    ts_words verdict = ts_words_verdict(snapshot);
    ts_pen_wrap(pen, verdict.tone ? ts_ink_for(verdict.tone) : TS_BOLD, verdict.text);
}

static void print_entry(ts_pen *pen, const json_t *entry, bool with_state) {
    ts_words words = ts_words_entry(entry);
    const char *obstacle = ts_field_text(entry, "obstacle");
    if (with_state) ts_words_add(&words, " (%s)", ts_field_text(entry, "state"));
    if (*obstacle) ts_words_add(&words, "; %s", obstacle);
    ts_pen_move_to(pen, STATE_WIDTH);
    ts_pen_wrap(pen, TS_PLAIN, words.text);
}

static void print_goal(ts_pen *pen, const json_t *snapshot, const ts_goal_group *group) {
    const char *state = ts_goal_group_state(group);
    bool interval = json_is_number(json_object_get(group->worst, "lower")) ||
                    json_is_number(json_object_get(group->worst, "upper"));
    ts_pen_left(pen, ts_ink_for(state), STATE_WIDTH, state);
    ts_pen_put(pen, TS_BOLD, ts_field_text(group->worst, "goal"));
    ts_pen_print(pen, TS_DIM, "  %s", ts_goal_group_guarantee(snapshot, group));
    if (interval)
        ts_pen_print(pen, TS_DIM, ", %g%% confidence",
                     100 * ts_field_number(snapshot, "confidence"));
    ts_pen_end_line(pen);

    size_t indices[ENTRIES_SHOWN];
    size_t shown = ts_goal_group_pick(snapshot, group, indices, ENTRIES_SHOWN);
    for (size_t i = 0; i < shown; i++)
        print_entry(pen, ts_field_item(snapshot, "goals", indices[i]),
                    group->count > 1 && group->met < group->count);
    if (shown == group->count) return;
    ts_pen_move_to(pen, STATE_WIDTH);
    ts_pen_print(pen, TS_DIM, "and %zu more; %zu of the %zu are met", group->count - shown,
                 group->met, group->count);
    ts_pen_end_line(pen);
}

static void print_answers(ts_pen *pen, const json_t *snapshot) {
    ts_words health = ts_words_health(snapshot), run = {0}, burn_in = {0};
    double steps = ts_field_number(snapshot, "burn_in");
    double elapsed = ts_field_number(snapshot, "elapsed");
    ts_words_add(&run, "%s", ts_field_text(snapshot, "run"));
    if (json_object_get(snapshot, "id"))
        ts_words_add(&run, ", id %.0f", ts_field_number(snapshot, "id"));
    if (elapsed >= 1) ts_words_add(&run, ", %s", ts_figure_duration(elapsed).text);
    if (steps >= 0)
        ts_words_add(&burn_in,
                     "%s steps from a regeneration come within %g of the target in "
                     "total variation (certified).",
                     ts_figure_count(steps).text, ts_field_number(snapshot, "tv"));
    ts_result_print_answer(pen, "Run", NULL, run.text);
    ts_result_print_answer(pen, "Draws", NULL, ts_words_draws(snapshot).text);
    ts_result_print_answer(pen, "Regeneration", NULL, ts_field_text(snapshot, "regenerator"));
    ts_result_print_answer(pen, "Burn-in", NULL, burn_in.text);
    ts_result_print_answer(pen, "Health", health.tone, health.text);
    ts_result_print_answer(pen, "Held back by", NULL, ts_words_holding_back(snapshot).text);
    ts_result_print_answer(pen, "Would finish", NULL, ts_words_finish(snapshot).text);
}

bool ts_result_print(ts_pen *pen, const json_t *snapshot) {
    size_t parameters = ts_field_length(snapshot, "parameters");
    print_verdict(pen, snapshot);
    for (ts_goal_group group = {0}; ts_goal_next(snapshot, &group);) {
        if (group.first == 0) ts_pen_end_line(pen);
        print_goal(pen, snapshot, &group);
    }
    ts_pen_end_line(pen);
    print_answers(pen, snapshot);
    if (parameters) {
        ts_pen_end_line(pen);
        if (!ts_table_print(pen, snapshot)) return false;
    }
    if (ts_field_length(snapshot, "warnings")) ts_pen_end_line(pen);
    ts_result_print_warnings(pen, snapshot);
    if (parameters > ROWS_ON_A_SCREEN) {
        ts_pen_end_line(pen);
        print_verdict(pen, snapshot);
    }
    return true;
}

static void print_list(ts_pen *pen, const json_t *snapshots) {
    if (!json_array_size(snapshots)) ts_pen_wrap(pen, TS_PLAIN, "No runs.");
    for (size_t i = 0; i < json_array_size(snapshots); i++) {
        const json_t *snapshot = json_array_get(snapshots, i),
                     *id = json_object_get(snapshot, "id");
        if (i) ts_pen_end_line(pen);
        ts_pen_put(pen, TS_BOLD, ts_field_text(snapshot, "run"));
        ts_pen_print(pen, TS_DIM, "  %s", ts_field_text(snapshot, "status"));
        if (id) ts_pen_print(pen, TS_DIM, "  id %lld", json_integer_value(id));
        ts_pen_end_line(pen);
        /* Words about the goals would mislead if some were missing. */
        bool whole = !json_object_get(snapshot, "goals_left_out");
        if (whole) print_verdict(pen, snapshot);
        ts_result_print_answer(pen, "Draws", NULL, ts_words_draws(snapshot).text);
        ts_result_print_answer(pen, "Held back by", NULL,
                               whole ? ts_words_holding_back(snapshot).text
                                     : ts_field_text(snapshot, "bottleneck"));
        ts_result_print_answer(pen, "Would finish", NULL, ts_words_finish(snapshot).text);
        ts_result_print_warnings(pen, snapshot);
    }
}

static void print_doubts(ts_pen *pen, const json_t *snapshot) {
    if (ts_field_length(snapshot, "goals")) print_verdict(pen, snapshot);
    ts_result_print_warnings(pen, snapshot);
}

/* Standard output is a file's, so what casts doubt on the figures goes to standard error. */
static void print_csv(const json_t *snapshots, bool quiet) {
    ts_table_print_csv(stdout, snapshots);
    if (quiet || json_is_array(snapshots)) return;
    ts_pen pen = ts_pen_for(stderr);
    print_doubts(&pen, snapshots);
}

int ts_views_print(const json_t *snapshots, const ts_view_options *options, ts_error *error) {
    ts_pen pen = ts_pen_for(stdout);
    bool whole = true;
    if (options->json)
        whole = json_dumpf(snapshots, stdout, JSON_COMPACT) == 0 && putchar('\n') != EOF;
    else if (options->csv)
        print_csv(snapshots, options->quiet);
    else if (json_is_array(snapshots))
        print_list(&pen, snapshots);
    else if (options->verdict_only)
        print_doubts(&pen, snapshots);
    else
        whole = ts_result_print(&pen, snapshots);
    if (fflush(stdout) == 0 && !ferror(stdout) && whole) return 0;
    return ts_fail(error, "cannot write the result: %s", strerror(errno));
}
