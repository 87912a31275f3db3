/* Keeps the jobs, and finds seats by attach id. */
#include "monitor/daemon/registry.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "transport/wire/socket.h"

static size_t bucket_of(uint64_t attach) {
    return (attach * UINT64_C(0x9E3779B97F4A7C15) >> 32) % TS_SEAT_BUCKETS;
}

ts_seat *ts_registry_find(const ts_registry *registry, uint64_t attach) {
    ts_seat *seat = registry->buckets[bucket_of(attach)];
    while (seat && seat->attach != attach) seat = seat->next_in_bucket;
    return seat;
}

static bool make_seats(ts_job *job, size_t count) {
    if (count <= job->seat_count) return true;
    if (count < 2 * job->seat_count) count = 2 * job->seat_count;
    ts_seat **seats = realloc(job->seats, count * sizeof(ts_seat *));
    if (!seats) return false;
    job->seats = seats;
    while (job->seat_count < count) seats[job->seat_count++] = NULL;
    return true;
}

ts_seat *ts_seat_create(ts_job *job, size_t chain, uint64_t attach) {
    ts_seat *seat = make_seats(job, chain + 1) ? malloc(sizeof *seat) : NULL;
    if (!seat) return NULL;
    ts_seat **bucket = &job->registry->buckets[bucket_of(attach)];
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
    ts_seat **place = &seat->job->registry->buckets[bucket_of(seat->attach)];
    while (*place != seat) place = &(*place)->next_in_bucket;
    *place = seat->next_in_bucket;
    free(seat);
}

ts_job *ts_job_create(ts_registry *registry, uint64_t id, const char *name, const char *token) {
    ts_job *job = calloc(1, sizeof *job);
    if (!job) return NULL;
    ts_job **place = &registry->newest;
    while (*place && (*place)->id > id) place = &(*place)->older;
    job->registry = registry;
    job->older = *place;
    *place = job;
    job->id = id;
    if (id > registry->last_id) registry->last_id = id;
    job->started_at = job->heard_at = job->saved_at = ts_now();
    job->name = strdup(name);
    job->token = strdup(token);
    if (job->name && job->token) return job;
    ts_job_destroy(job);
    return NULL;
}

void ts_job_destroy(ts_job *job) {
    ts_job **place = &job->registry->newest;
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

size_t ts_registry_unfinished(const ts_registry *registry) {
    size_t count = 0;
    for (const ts_job *job = registry->newest; job; job = job->older) count += job->run != NULL;
    return count;
}

void ts_registry_report(const ts_registry *registry, const ts_error *error) {
    if (registry->options.on_refusal && !registry->closed)
        registry->options.on_refusal(error, registry->options.context);
}

int ts_registry_open(ts_registry *registry, uv_loop_t *loop, const ts_server_options *options,
                     ts_error *error) {
    registry->loop = loop;
    registry->options = *options;
    ts_limits_fill(&registry->options.limits);
    registry->is_private = !options->addresses.count;
    registry->state_lock = -1;
    ts_watch_start(registry);
    return options->state ? ts_state_open(registry, error) : 0;
}

void ts_registry_close(ts_registry *registry) {
    registry->closed = true;
    uv_timer_stop(&registry->watch);
    for (ts_job *job = registry->newest; job; job = job->older) {
        if (!job->run) continue;
        ts_run_close(job->run);
        job->run = NULL;
        ts_journal_close(job->journal);
        job->journal = NULL;
    }
    if (registry->state_lock >= 0) close(registry->state_lock);
}

void ts_registry_free(ts_registry *registry) {
    for (ts_job *job = registry->newest, *older; job; job = older) {
        older = job->older;
        ts_job_destroy(job);
    }
    free(registry->exits);
}
