#include "monitor/views/goals.h"

#include "monitor/views/ranking.h"

static double trouble(const json_t *entry) {
    if (ts_field_is(entry, "state", "refuted")) return 3;
    if (ts_field_is(entry, "state", "met")) return 0;
    return 2 - fmax(ts_field_number(entry, "progress"), 0);
}

bool ts_goal_next(const json_t *snapshot, ts_goal_group *group) {
    *group = (ts_goal_group){.first = group->first + group->count};
    group->worst = ts_field_item(snapshot, "goals", group->first);
    const char *goal = ts_field_text(group->worst, "goal");
    const json_t *entry = group->worst;
    while (entry && ts_field_is(entry, "goal", goal)) {
        group->met += ts_field_is(entry, "state", "met");
        group->refuted += ts_field_is(entry, "state", "refuted");
        if (trouble(entry) > trouble(group->worst)) group->worst = entry;
        entry = ts_field_item(snapshot, "goals", group->first + ++group->count);
    }
    return group->count > 0;
}

const char *ts_goal_group_state(const ts_goal_group *group) {
    if (group->met + group->refuted < group->count) return "open";
    return group->refuted ? "refuted" : "met";
}

double ts_goal_group_progress(const json_t *snapshot, const ts_goal_group *group) {
    double least = 1;
    for (size_t i = 0; i < group->count; i++) {
        const json_t *entry = ts_field_item(snapshot, "goals", group->first + i);
        /* An open goal never shows a full bar. */
        if (ts_field_is(entry, "state", "open"))
            least = fmin(least, fmin(fmax(ts_field_number(entry, "progress"), 0), 0.99));
    }
    return least;
}

const char *ts_goal_group_guarantee(const json_t *snapshot, const ts_goal_group *group) {
    static const char *const WEAKEST_FIRST[] = {"", "asymptotic", "regenerative", "certified"};
    size_t weakest = 3;
    for (size_t i = 0; i < group->count; i++) {
        const json_t *entry = ts_field_item(snapshot, "goals", group->first + i);
        for (size_t rank = 0; rank < weakest; rank++)
            if (ts_field_is(entry, "guarantee", WEAKEST_FIRST[rank])) weakest = rank;
    }
    if (weakest) return WEAKEST_FIRST[weakest];
    return ts_field_number(snapshot, "draws") > 0 ? "no guarantee" : "no draws";
}

size_t ts_goal_group_pick(const json_t *snapshot, const ts_goal_group *group, size_t *indices,
                          size_t most) {
    ts_ranking ranking = {.most = most, .indices = indices};
    for (size_t i = group->first; i < group->first + group->count; i++)
        ts_ranking_offer(&ranking, i,
                         group->count > most ? trouble(ts_field_item(snapshot, "goals", i)) : 0);
    return ranking.count;
}
