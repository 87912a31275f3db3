/* What time alone decides: how many chains a run has, and which are missing, silent or dead. The
   timer runs only while there is something to decide. */
#include <math.h>
#include <stdlib.h>

#include "monitor/daemon/registry.h"
#include "transport/wire/socket.h"

/* Seconds. */
static const double WATCH_PERIOD = 0.5, EXIT_PERIOD = 0.03;
static const double CHAINS_COME_WITHIN = 5;
static const double LAST_WORDS = 2; /* for which a grandchild may keep a dead child's socket */
static const double SAVE_CLOCK_EVERY = 5;
/* A chain that answers but draws nothing is silent after this many times --silent-after, and this
   many times its longest pause so far. */
enum { STALL_PER_SILENCE = 6, STALL_PER_PAUSE = 10 };

static bool is_waived(const ts_job *job, size_t chain) {
    for (size_t i = 0; i < job->settings.waive.count; i++) {
        char *end;
        if (strtoull(job->settings.waive.items[i], &end, 10) == chain + 1 && !*end) return true;
    }
    return false;
}

static ts_exit exit_of(const ts_registry *registry, size_t chain) {
    ts_exit own = chain < registry->exit_count ? registry->exits[chain] : TS_NOT_EXITED;
    return own ? own : registry->all_exited;
}

static bool is_connected(ts_seat *seat) {
    return seat->front && seat->front->is_connected(seat);
}

static void give_up(ts_job *job, size_t chain) {
    ts_job_end_chain(job, chain, is_waived(job, chain) ? TS_CHAIN_WAIVED : TS_CHAIN_DIED);
}

/* Each watch_ function returns the seconds until it should be called again. */

static double watch_exit(ts_job *job, size_t chain, double now) {
    ts_seat *seat = ts_job_seat(job, chain);
    double quiet = now - fmax(job->registry->exited_at, seat ? seat->heard_at : 0);
    if (quiet < (seat && is_connected(seat) ? LAST_WORDS : EXIT_PERIOD)) return EXIT_PERIOD;
    if (seat && exit_of(job->registry, chain) == TS_EXITED_CLEANLY)
        ts_job_end_chain(job, chain, TS_CHAIN_ENDED);
    else
        give_up(job, chain);
    return INFINITY;
}

static double watch_empty_seat(ts_job *job, size_t chain, double now) {
    if (now < job->started_at + CHAINS_COME_WITHIN) return WATCH_PERIOD;
    double left = job->heard_at + job->registry->options.limits.dead_after - now;
    if (left <= 0 || job->superseded || is_waived(job, chain)) {
        give_up(job, chain);
        return INFINITY;
    }
    ts_journal_set_presence(job->journal, chain, TS_CHAIN_MISSING);
    if (job->named_missing) return left;
    job->named_missing = true;
    ts_run_wake(job->run);
    return WATCH_PERIOD;
}

static double watch_seat(ts_seat *seat, double now) {
    ts_job *job = seat->job;
    const ts_limits *limits = &job->registry->options.limits;
    double quiet = now - seat->heard_at;
    double stall =
        fmax(STALL_PER_SILENCE * limits->silent_after, STALL_PER_PAUSE * seat->longest_pause);
    bool away = quiet > limits->silent_after;
    bool hung = seat->longest_pause && now - seat->drew_at > stall;
    if (!away && !hung) return WATCH_PERIOD;
    bool gone = away && seat->front && seat->front->local && !is_connected(seat);
    if (gone || quiet > limits->dead_after || is_waived(job, seat->chain)) {
        give_up(job, seat->chain);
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
static double watch_count(ts_job *job, double now) {
    if (ts_journal_source(job->journal)->chains) return INFINITY;
    double since = job->first_draw_at ? job->first_draw_at : job->emptied_at;
    bool no_more = job->superseded || job->registry->on_drained;
    if (!no_more && (!since || now < since + CHAINS_COME_WITHIN)) return WATCH_PERIOD;
    ts_error error;
    ts_job_wrote(job, ts_journal_set_chains(job->journal, ts_job_chains(job), &error), &error);
    return INFINITY;
}

static double watch_job(ts_job *job, double now) {
    double again = watch_count(job, now);
    for (size_t chain = 0; ts_job_is_open(job) && chain < ts_job_chains(job); chain++) {
        if (ts_journal_ending(job->journal, chain) != TS_CHAIN_OPEN) continue;
        ts_seat *seat = ts_job_seat(job, chain);
        again = fmin(again, exit_of(job->registry, chain) ? watch_exit(job, chain, now)
                            : seat                        ? watch_seat(seat, now)
                                                          : watch_empty_seat(job, chain, now));
    }
    ts_job_flush(job);
    ts_job_forward_warnings(job);
    if (job->heard_at > job->saved_at + SAVE_CLOCK_EVERY) ts_state_save_clock(job);
    return again;
}

/* Time for which this process was frozen is no chain's silence. */
static void forgive(ts_registry *registry, double seconds, double now) {
    registry->spoken_at = fmin(registry->spoken_at + seconds, now);
    for (ts_job *job = registry->newest; job; job = job->older) {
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

static double idle_time_left(ts_registry *registry, double now) {
    if (!registry->options.on_idle || !registry->options.idle_seconds) return INFINITY;
    uint64_t backlog = 0;
    for (const ts_job *job = registry->newest; job; job = job->older) {
        if (!job->run) continue;
        backlog += ts_journal_backlog(job->journal);
        if (!ts_job_has_open_chain(job)) registry->spoken_at = now;
    }
    if (backlog != registry->last_backlog) registry->spoken_at = now;
    registry->last_backlog = backlog;
    return registry->spoken_at + registry->options.idle_seconds - now;
}

static void on_watch(uv_timer_t *timer) {
    ts_registry *registry = timer->data;
    double now = ts_now(), again = INFINITY;
    if (now - registry->watch_due > WATCH_PERIOD) forgive(registry, now - registry->watch_due, now);
    registry->watch_due = INFINITY;
    for (ts_job *job = registry->newest; job; job = job->older)
        if (ts_job_is_open(job)) again = fmin(again, watch_job(job, now));
    ts_state_prune(registry);
    double idle_left = idle_time_left(registry, now);
    ts_watch_within(registry, idle_left > 0 ? fmin(again, idle_left) : again);

    void (*on_drained)(void *) = registry->on_drained;
    if (on_drained && again > EXIT_PERIOD) {
        registry->on_drained = NULL;
        on_drained(registry->options.context);
    } else if (idle_left <= 0) {
        registry->options.on_idle(registry->options.context);
    }
}

void ts_watch_within(ts_registry *registry, double seconds) {
    double due = ts_now() + seconds;
    if (registry->closed || due >= registry->watch_due) return;
    registry->watch_due = due;
    uv_update_time(registry->loop);
    uv_timer_start(&registry->watch, on_watch, (uint64_t)ceil(1e3 * fmin(seconds, 1e9)) + 1, 0);
}

void ts_watch_start(ts_registry *registry) {
    uv_timer_init(registry->loop, &registry->watch);
    registry->watch.data = registry;
    registry->watch_due = INFINITY;
    registry->spoken_at = ts_now();
    ts_watch_within(registry, 0);
}
