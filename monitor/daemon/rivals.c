/* Nothing says which of two jobs with one name and token a process belongs to. So a run that has
   refused a chain like its own, and whose chains are of several processes, may hold some of each
   job's. It fails, since its figures could be those of neither. */
#include "monitor/daemon/roster.h"
#include "transport/wire/clock.h"

/* A refused chain may be a sibling of the last one seated if it comes within TS_CHAINS_COME_WITHIN,
   plus this many times the time that the seats took to fill. */
enum { SIBLINGS_PER_FILLING = 3 };

bool ts_rivals_exclude(ts_served *job, size_t chain, uint64_t connection) {
    for (size_t i = 0; connection && i < TS_RIVALS; i++)
        if (job->rivals[i] == connection) return true;
    const ts_seat *holder = ts_served_seat(job, chain);
    if (holder && holder->connection != connection)
        job->rivals[job->rival_count++ % TS_RIVALS] = connection;
    return holder;
}

static bool has_several_processes(const ts_served *job) {
    const ts_seat *first = NULL;
    for (size_t chain = 0; chain < job->seat_count; chain++) {
        const ts_seat *seat = job->seats[chain];
        if (!first) first = seat;
        if (seat && seat->connection != first->connection) return true;
    }
    return false;
}

static void fail_if_mixed(ts_served *job) {
    if (!ts_served_is_open(job) || !has_several_processes(job)) return;
    ts_error error;
    ts_served_wrote(job,
                    ts_fail(&error, "more samplers attached under its name than it has chains, so "
                                    "it may hold those of two jobs; give each job its own run name "
                                    "or TOURSTOP_TOKEN, and each chain its own number"),
                    &error);
}

void ts_rivals_contest(ts_served *job) {
    /* A process whose chain has ended may be going on to its next fit. */
    for (size_t chain = 0; chain < job->seat_count; chain++)
        if (job->seats[chain] && !ts_seat_is_open(job->seats[chain])) return;
    job->contested = true;
    double filling = job->seated_at - job->started_at;
    if (ts_now() - job->seated_at < TS_CHAINS_COME_WITHIN + SIBLINGS_PER_FILLING * filling)
        fail_if_mixed(job);
}

void ts_rivals_note_seat(ts_served *job) {
    job->seated_at = ts_now();
    if (job->contested) fail_if_mixed(job);
}
