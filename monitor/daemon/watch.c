/* What time alone decides: how many chains a run has, and which are missing, silent or dead. The
   timer runs only while there is something to decide. */
#include <malloc.h>
#include <math.h>

#include "monitor/daemon/roster.h"
#include "transport/wire/clock.h"

/* Seconds. */
static const double WATCH_PERIOD = 0.5, EXIT_PERIOD = 0.03;
static const double LAST_WORDS = 2; /* for which a grandchild may keep a dead child's socket */
static const double SAVE_CLOCK_EVERY = 5;
/* A chain that answers but draws nothing is silent after this many times --silent-after, and this
   many times its longest pause so far. */
enum { STALL_PER_SILENCE = 6, STALL_PER_PAUSE = 10 };

static ts_exit exit_of(const ts_roster *roster, size_t chain) {
    ts_exit own = chain < roster->exit_count ? roster->exits[chain] : TS_NOT_EXITED;
    return own ? own : roster->all_exited;
}

static bool is_connected(ts_seat *seat) {
    return seat->front && seat->front->is_connected(seat);
}

/* Each watch_ function returns the seconds until it should be called again. */

static double watch_exit(ts_served *job, size_t chain, double now) {
    ts_seat *seat = ts_served_seat(job, chain);
    double quiet = now - fmax(job->roster->exited_at, seat ? seat->heard_at : 0);
    if (quiet < (seat && is_connected(seat) ? LAST_WORDS : EXIT_PERIOD)) return EXIT_PERIOD;
    if (seat && exit_of(job->roster, chain) == TS_EXITED_CLEANLY)
        ts_served_end_chain(job, chain, TS_CHAIN_ENDED);
    else
        ts_served_end_chain(job, chain, TS_CHAIN_DIED);
    return INFINITY;
}

static double watch_empty_seat(ts_served *job, size_t chain, double now) {
    if (now < job->started_at + TS_CHAINS_COME_WITHIN) return WATCH_PERIOD;
    double left = job->heard_at + job->roster->options.limits.dead_after - now;
    if (left <= 0 || job->superseded || ts_served_waives(job, chain)) {
        ts_served_end_chain(job, chain, TS_CHAIN_DIED);
        return INFINITY;
    }
    ts_journal_set_presence(job->journal, chain, TS_CHAIN_MISSING);
    if (job->named_missing) return left;
    job->named_missing = true;
    ts_run_wake(job->run);
    return WATCH_PERIOD;
}

static bool is_hung(const ts_seat *seat, double now) {
    const ts_served *job = seat->job;
    if (!job->first_draw_at) return false;
    /* One that has yet to draw is measured against the first that did. */
    double pause = seat->longest_pause ? seat->longest_pause : job->first_draw_at - job->started_at;
    double least = STALL_PER_SILENCE * job->roster->options.limits.silent_after;
    return now - seat->drew_at > fmax(least, STALL_PER_PAUSE * pause);
}

static double watch_seat(ts_seat *seat, double now) {
    ts_served *job = seat->job;
    const ts_limits *limits = &job->roster->options.limits;
    double quiet = now - seat->heard_at;
    bool away = quiet > limits->silent_after;
    if (!away && !is_hung(seat, now)) return WATCH_PERIOD;
    bool gone = away && seat->front && seat->front->local && !is_connected(seat);
    if (gone || quiet > limits->dead_after || ts_served_waives(job, seat->chain)) {
        ts_served_end_chain(job, seat->chain, TS_CHAIN_DIED);
        return INFINITY;
    }
    if (seat->presence != TS_CHAIN_SILENT) {
        seat->presence = TS_CHAIN_SILENT;
        ts_journal_set_presence(job->journal, seat->chain, TS_CHAIN_SILENT);
        ts_run_wake(job->run);
    }
    return away ? fmin(limits->dead_after - quiet, limits->silent_after) : WATCH_PERIOD;
}

/* Nobody said how many chains there are, so they are those that have come. */
static double watch_count(ts_served *job, double now) {
    if (ts_journal_source(job->journal)->chains) return INFINITY;
    double since = job->first_draw_at ? job->first_draw_at : job->emptied_at;
    bool no_more = job->superseded || job->roster->on_drained;
    if (!no_more && (!since || now < since + TS_CHAINS_COME_WITHIN)) return WATCH_PERIOD;
    ts_error error;
    ts_served_wrote(job, ts_journal_set_chains(job->journal, ts_served_chains(job), &error),
                    &error);
    return INFINITY;
}

static double watch_job(ts_served *job, double now) {
    double again = watch_count(job, now);
    for (size_t chain = 0; ts_served_is_open(job) && chain < ts_served_chains(job); chain++) {
        if (ts_journal_ending(job->journal, chain) != TS_CHAIN_OPEN) continue;
        ts_seat *seat = ts_served_seat(job, chain);
        again = fmin(again, exit_of(job->roster, chain) ? watch_exit(job, chain, now)
                            : seat                      ? watch_seat(seat, now)
                                                        : watch_empty_seat(job, chain, now));
    }
    ts_served_flush(job);
    ts_served_forward_warnings(job);
    if (job->roster->observe) job->roster->observe(job, job->roster->observer);
    if (job->heard_at > job->saved_at + SAVE_CLOCK_EVERY) ts_state_save_clock(job);
    return again;
}

/* Time for which this process was frozen is no chain's silence. */
static void forgive(ts_roster *roster, double seconds, double now) {
    roster->spoken_at = fmin(roster->spoken_at + seconds, now);
    for (ts_served *job = roster->newest; job; job = job->older) {
        job->heard_at = fmin(job->heard_at + seconds, now);
        job->started_at += seconds;
        for (size_t chain = 0; chain < job->seat_count; chain++) {
            ts_seat *seat = job->seats[chain];
            if (!seat) continue;
            seat->heard_at = fmin(seat->heard_at + seconds, now);
            seat->drew_at = fmin(seat->drew_at + seconds, now);
        }
    }
}

static double idle_time_left(ts_roster *roster, double now) {
    if (!roster->options.on_idle || !roster->options.idle_seconds) return INFINITY;
    uint64_t backlog = 0;
    for (const ts_served *job = roster->newest; job; job = job->older) {
        if (!job->run) continue;
        backlog += ts_journal_backlog(job->journal);
        if (!ts_served_has_open_chain(job)) roster->spoken_at = now;
    }
    if (backlog != roster->last_backlog) roster->spoken_at = now;
    roster->last_backlog = backlog;
    return roster->spoken_at + roster->options.idle_seconds - now;
}

static void tidy(ts_roster *roster) {
    roster->has_freed = false;
    ts_state_prune(roster);
    malloc_trim(0);
}

static void on_watch(uv_timer_t *timer) {
    ts_roster *roster = timer->data;
    double now = ts_now(), again = INFINITY;
    if (now - roster->watch_due > WATCH_PERIOD) forgive(roster, now - roster->watch_due, now);
    roster->watch_due = INFINITY;
    for (ts_served *job = roster->newest; job; job = job->older)
        if (ts_served_is_open(job)) again = fmin(again, watch_job(job, now));
    if (roster->has_freed) tidy(roster);
    double idle_left = idle_time_left(roster, now);
    ts_watch_within(roster, idle_left > 0 ? fmin(again, idle_left) : again);

    void (*on_drained)(void *) = roster->on_drained;
    if (on_drained && again > EXIT_PERIOD) {
        roster->on_drained = NULL;
        on_drained(roster->options.context);
    } else if (idle_left <= 0) {
        roster->options.on_idle(roster->options.context);
    }
}

void ts_watch_within(ts_roster *roster, double seconds) {
    double due = ts_now() + seconds;
    if (roster->closed || due >= roster->watch_due) return;
    roster->watch_due = due;
    uv_update_time(roster->loop);
    uv_timer_start(&roster->watch, on_watch, (uint64_t)ceil(1e3 * fmin(seconds, 1e9)) + 1, 0);
}

void ts_watch_start(ts_roster *roster) {
    uv_timer_init(roster->loop, &roster->watch);
    roster->watch.data = roster;
    roster->watch_due = INFINITY;
    roster->spoken_at = ts_now();
    ts_watch_within(roster, 0);
}
