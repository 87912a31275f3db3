/* Keeps the jobs, and finds seats by attach id. */
#include "monitor/daemon/roster.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "transport/wire/clock.h"

static size_t bucket_of(uint64_t attach) {
    return (attach * UINT64_C(0x9E3779B97F4A7C15) >> 32) % TS_SEAT_BUCKETS;
}

ts_seat *ts_roster_find(const ts_roster *roster, uint64_t attach) {
    ts_seat *seat = roster->buckets[bucket_of(attach)];
    while (seat && seat->attach != attach) seat = seat->next_in_bucket;
    return seat;
}

static bool make_seats(ts_served *job, size_t count) {
    if (count <= job->seat_count) return true;
    if (count < 2 * job->seat_count) count = 2 * job->seat_count;
    ts_seat **seats = realloc(job->seats, count * sizeof(ts_seat *));
    if (!seats) return false;
    job->seats = seats;
    while (job->seat_count < count) seats[job->seat_count++] = NULL;
    return true;
}

ts_seat *ts_seat_create(ts_served *job, size_t chain, uint64_t attach) {
    ts_seat *seat = make_seats(job, chain + 1) ? malloc(sizeof *seat) : NULL;
    if (!seat) return NULL;
    ts_seat **bucket = &job->roster->buckets[bucket_of(attach)];
    double now = ts_now();
    *seat = (ts_seat){.job = job,
                      .chain = chain,
                      .attach = attach,
                      .next_in_bucket = *bucket,
                      .heard_at = now,
                      .drew_at = now};
    return *bucket = job->seats[chain] = seat;
}

static void destroy_seat(ts_seat *seat) {
    ts_seat **place = &seat->job->roster->buckets[bucket_of(seat->attach)];
    while (*place != seat) place = &(*place)->next_in_bucket;
    *place = seat->next_in_bucket;
    free(seat);
}

ts_served *ts_served_create(ts_roster *roster, uint64_t id, const char *name, const char *token) {
    ts_served *job = calloc(1, sizeof *job);
    if (!job) return NULL;
    ts_served **place = &roster->newest;
    while (*place && (*place)->id > id) place = &(*place)->older;
    job->roster = roster;
    job->older = *place;
    *place = job;
    job->id = id;
    if (id > roster->last_id) roster->last_id = id;
    job->started_at = job->heard_at = job->saved_at = ts_now();
    job->name = strdup(name);
    job->token = strdup(token);
    if (job->name && job->token) return job;
    ts_served_destroy(job);
    return NULL;
}

void ts_served_destroy(ts_served *job) {
    ts_served **place = &job->roster->newest;
    while (*place != job) place = &(*place)->older;
    *place = job->older;
    if (job->run) ts_run_close(job->run);
    ts_journal_close(job->journal);
    for (size_t chain = 0; chain < job->seat_count; chain++)
        if (job->seats[chain]) destroy_seat(job->seats[chain]);
    ts_settings_free(&job->settings);
    ts_list_free(&job->notices);
    ts_list_free(&job->notice_codes);
    json_decref(job->brief);
    free(job->seats);
    free(job->name);
    free(job->token);
    free(job->verdict);
    free(job->result);
    free(job);
}

size_t ts_roster_unfinished(const ts_roster *roster) {
    size_t count = 0;
    for (const ts_served *job = roster->newest; job; job = job->older) count += job->run != NULL;
    return count;
}

void ts_roster_report(const ts_roster *roster, const ts_error *error) {
    if (roster->options.on_refusal && !roster->closed)
        roster->options.on_refusal(error, roster->options.context);
}

int ts_roster_open(ts_roster *roster, uv_loop_t *loop, const ts_server_options *options,
                   ts_error *error) {
    roster->loop = loop;
    roster->options = *options;
    ts_limits_fill(&roster->options.limits);
    roster->is_private = !options->addresses.count;
    roster->state_lock = -1;
    ts_watch_start(roster);
    return options->state ? ts_state_open(roster, error) : 0;
}

void ts_roster_close(ts_roster *roster) {
    roster->closed = true;
    uv_timer_stop(&roster->watch);
    for (ts_served *job = roster->newest; job; job = job->older) {
        if (!job->run) continue;
        ts_run_close(job->run);
        job->run = NULL;
        ts_journal_close(job->journal);
        job->journal = NULL;
    }
    if (roster->state_lock >= 0) close(roster->state_lock);
}

void ts_roster_free(ts_roster *roster) {
    for (ts_served *job = roster->newest, *older; job; job = older) {
        older = job->older;
        ts_served_destroy(job);
    }
    free(roster->exits);
}
