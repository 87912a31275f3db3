/* Control requests: status, stop, waive, and what `top` asks of the views. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/names.h"
#include "monitor/cli/text.h"
#include "monitor/daemon/roster.h"
#include "monitor/views/views.h"

enum { BRIEF_GOALS = 20, LISTED_FINISHED = 20 };

/* The goals that are not met come first. */
static json_t *first_goals(const json_t *goals) {
    json_t *first = json_array();
    for (int met = 0; met < 2; met++)
        for (size_t i = 0; i < json_array_size(goals) && json_array_size(first) < BRIEF_GOALS;
             i++) {
            json_t *goal = json_array_get(goals, i);
            const char *state = json_string_value(json_object_get(goal, "state"));
            if (met == (state && !strcmp(state, "met"))) json_array_append(first, goal);
        }
    return first;
}

json_t *ts_brief_snapshot(json_t *snapshot) {
    json_t *brief = json_copy(snapshot);
    const json_t *goals = json_object_get(snapshot, "goals");
    json_object_del(brief, "parameters");
    if (json_array_size(goals) <= BRIEF_GOALS) return brief;
    json_int_t left_out = (json_int_t)json_array_size(goals) - BRIEF_GOALS;
    json_object_set_new(brief, "goals", first_goals(goals));
    json_object_set_new(brief, "goals_left_out", json_integer(left_out));
    return brief;
}

static json_t *final_snapshot(const ts_served *job) {
    char *text = ts_state_result(job);
    json_t *snapshot = text ? ts_json_load(text, strlen(text)) : NULL;
    free(text);
    return snapshot ? snapshot : json_copy(job->brief);
}

json_t *ts_served_snapshot(const ts_served *job, bool brief) {
    json_t *live = job->run ? ts_run_snapshot(job->run) : NULL;
    json_t *snapshot = live ? (brief ? ts_brief_snapshot(live) : json_copy(live))
                            : (brief ? json_copy(job->brief) : final_snapshot(job));
    json_object_set_new(snapshot, "id", json_integer((json_int_t)job->id));
    return snapshot;
}

/* A name comes before an id. */
static bool is_called(const ts_served *job, const char *word) {
    if (!strcmp(job->name, word)) return true;
    char *end;
    if (strtoull(word, &end, 10) != job->id || *end) return false;
    for (const ts_served *other = job->roster->newest; other; other = other->older)
        if (other->run && !strcmp(other->name, word)) return false;
    return true;
}

static int no_such_run(const ts_roster *roster, const char *word, ts_error *error) {
    ts_list names = {0};
    for (const ts_served *job = roster->newest; job; job = job->older)
        (void)ts_list_add(&names, job->name, error);
    const char *nearest = ts_name_nearest(ts_list_strings(&names), word);
    ts_error_set(error, TS_FAILED, "there is no run '%s'%s%s", word,
                 nearest ? "; the nearest is " : "", nearest ? nearest : "");
    ts_list_free(&names);
    return TS_FAILED;
}

static bool finished_lately(const ts_served *job) {
    size_t later = 0;
    for (const ts_served *other = job->roster->newest; other; other = other->older)
        later += !other->run && other->finished_at > job->finished_at;
    return later < LISTED_FINISHED;
}

static int status(const ts_roster *roster, const char *word, bool brief, json_t **result,
                  ts_error *error) {
    *result = json_array();
    for (const ts_served *job = roster->newest; job; job = job->older)
        if ((word ? is_called(job, word) : job->run || finished_lately(job)) &&
            json_array_insert_new(*result, 0, ts_served_snapshot(job, brief)))
            return ts_fail_memory(error);
    return word && !json_array_size(*result) ? no_such_run(roster, word, error) : 0;
}

static int find_open_job(const ts_roster *roster, const char *word, ts_served **found,
                         ts_error *error) {
    bool known = false;
    for (ts_served *job = roster->newest; job; job = job->older) {
        if (!is_called(job, word)) continue;
        known = true;
        if (!ts_served_is_open(job)) continue;
        if (*found)
            return ts_fail(error,
                           "more than one run is called '%s', such as %" PRIu64 " and %" PRIu64
                           "; give its id, which tourstop status shows",
                           word, job->id, (*found)->id);
        *found = job;
    }
    if (*found) return 0;
    return known ? ts_fail(error, "run '%s' is over already", word)
                 : no_such_run(roster, word, error);
}

static int waive(ts_served *job, json_int_t number, ts_error *error) {
    size_t chains = ts_served_chains(job), chain = (size_t)number - 1;
    if (chain >= chains)
        return ts_fail(error, "run '%s' has no chain %lld: it has %zu", job->name, number, chains);
    if (ts_journal_ending(job->journal, chain) == TS_CHAIN_ENDED)
        return ts_fail(error, "chain %lld has ended, and holds nothing back", number);
    ts_served_end_chain(job, chain, TS_CHAIN_WAIVED);
    return ts_served_flush(job) ? 0
                                : ts_fail(error, "%s", job->verdict ? job->verdict : "it failed");
}

static int carry_out(ts_roster *roster, const json_t *request, json_t **result, ts_error *error) {
    const char *verb, *word = NULL;
    json_int_t chain = 0;
    int brief = false;
    json_t *query = NULL;
    if (json_unpack((json_t *)request, "{s:s,s?s,s?I,s?b,s?o}", "request", &verb, "run", &word,
                    "chain", &chain, "brief", &brief, "query", &query))
        return ts_fail(error, "the request is not an object of the right form");
    if (!strcmp(verb, "status")) return status(roster, word, brief, result, error);
    if (!strcmp(verb, "views") && query && roster->options.views) {
        *result = ts_views_answer(roster->options.views, query);
        return *result ? 0 : ts_fail(error, "the views cannot answer this query");
    }
    bool stop = !strcmp(verb, "stop");
    if (!word || (!stop && strcmp(verb, "waive") != 0))
        return ts_fail(error, "the request '%s' is unknown or incomplete", verb);
    ts_served *job = NULL;
    if (find_open_job(roster, word, &job, error) || (!stop && waive(job, chain, error)))
        return TS_FAILED;
    if (stop) ts_served_halt(job, TS_STOPPED);
    *result = json_pack("{s:o,s:I}", "run", ts_json_text(job->name), "id", (json_int_t)job->id);
    return 0;
}

json_t *ts_roster_answer(ts_roster *roster, const json_t *request) {
    json_t *result = NULL;
    ts_error error;
    if (!carry_out(roster, request, &result, &error)) return json_pack("{s:o}", "result", result);
    json_decref(result);
    return json_pack("{s:o}", "error", ts_json_text(error.message));
}
