/* One job's life: its draws, its chains' endings, its verdict and its end. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/cli/text.h"
#include "monitor/daemon/roster.h"
#include "transport/wire/clock.h"

bool ts_served_is_open(const ts_served *job) {
    return job->run && job->status == TS_RUNNING;
}

bool ts_seat_is_open(const ts_seat *seat) {
    return ts_served_is_open(seat->job) &&
           ts_journal_ending(seat->job->journal, seat->chain) == TS_CHAIN_OPEN;
}

size_t ts_served_chains(const ts_served *job) {
    size_t known = ts_journal_source(job->journal)->chains;
    return known ? known : ts_journal_seen(job->journal);
}

bool ts_served_has_open_chain(const ts_served *job) {
    for (size_t chain = ts_served_is_open(job) ? ts_served_chains(job) : 0; chain--;)
        if (ts_journal_ending(job->journal, chain) == TS_CHAIN_OPEN) return true;
    return false;
}

static void tell_all(ts_served *job) {
    for (size_t chain = 0; chain < job->seat_count; chain++) {
        ts_seat *seat = job->seats[chain];
        if (seat && seat->front) seat->front->tell(seat);
    }
}

void ts_served_notify(ts_served *job, const char *code, const char *message) {
    for (size_t i = 0; i < job->notice_codes.count; i++)
        if (!strcmp(job->notice_codes.items[i], code)) return;
    ts_error ignored; /* the snapshot has the warning too */
    if (!ts_list_add(&job->notice_codes, code, &ignored) &&
        !ts_list_add(&job->notices, message, &ignored))
        tell_all(job);
}

/* Those that mean that the run will not stop until the user acts. */
static bool concerns_samplers(const char *code) {
    static const char *const CODES[] = {"certificate-refuted", "regeneration-refuted",
                                        "out-of-range",        "non-finite",
                                        "chain-missing",       "chain-died"};
    for (size_t i = 0; code && i < sizeof CODES / sizeof *CODES; i++)
        if (!strcmp(code, CODES[i])) return true;
    return false;
}

void ts_served_forward_warnings(ts_served *job) {
    const json_t *warnings = json_object_get(ts_run_snapshot(job->run), "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *code, *message;
        if (!json_unpack(json_array_get(warnings, i), "{s:s,s:s}", "code", &code, "message",
                         &message) &&
            concerns_samplers(code))
            ts_served_notify(job, code, message);
    }
}

static const char *outcome_in_words(ts_status status) {
    if (status == TS_MET) return "has met its goals";
    if (status == TS_SUSPECT) return "has met its goals, but divergences make it suspect";
    if (status == TS_REFUTED) return "has settled its goals, and refuted at least one";
    if (status == TS_LIMIT) return "has reached a limit";
    if (status == TS_STOPPED) return "was stopped by hand";
    return status == TS_ENDED ? "has ended without this chain" : "has failed";
}

static void set_verdict(ts_served *job, ts_status status, const ts_error *error) {
    job->status = status;
    free(job->verdict);
    if (asprintf(&job->verdict, "run '%s' %s%s%s", job->name, outcome_in_words(status),
                 error ? ": " : "", error ? error->message : "") < 0)
        job->verdict = NULL;
}

bool ts_served_wrote(ts_served *job, int result, const ts_error *error) {
    if (result && job->status == TS_RUNNING) {
        ts_run_fail(job->run, error);
        set_verdict(job, TS_BROKEN, error);
        tell_all(job);
    }
    ts_run_wake(job->run);
    return !result;
}

bool ts_served_flush(ts_served *job) {
    ts_error error;
    if (!ts_served_is_open(job)) return false;
    int result = ts_journal_flush(job->journal, &error);
    return !result || ts_served_wrote(job, result, &error);
}

bool ts_served_waives(const ts_served *job, size_t chain) {
    for (size_t i = 0; i < job->settings.waive.count; i++) {
        char *end;
        if (strtoull(job->settings.waive.items[i], &end, 10) == chain + 1 && !*end) return true;
    }
    return false;
}

void ts_served_end_chain(ts_served *job, size_t chain, ts_chain_ending ending) {
    if (ending == TS_CHAIN_DIED && ts_served_waives(job, chain)) ending = TS_CHAIN_WAIVED;
    ts_error error;
    if (!ts_served_wrote(job, ts_journal_end(job->journal, chain, ending, &error), &error)) return;
    if (!ts_served_has_open_chain(job)) job->emptied_at = ts_now();
}

/* What the samplers are told must be on disk first, so that a resumed daemon says the same. */
static void stop_samplers(ts_served *job, ts_status status) {
    ts_error ignored; /* the journal repeats it when the decision is written */
    if (status == TS_LIMIT || status == TS_STOPPED)
        (void)ts_journal_halt(job->journal, status, &ignored);
    else
        (void)ts_journal_flush(job->journal, &ignored);
    set_verdict(job, status, ts_run_error(job->run));
    tell_all(job);
}

void ts_served_halt(ts_served *job, ts_status status) {
    if (!ts_served_is_open(job)) return;
    ts_run_halt(job->run, status);
    stop_samplers(job, status);
}

static void on_stop(ts_run *run, void *context) {
    ts_served *job = context;
    const ts_server_options *options = &job->roster->options;
    /* A run that ends of itself stops nobody, and its warnings should come before its farewell. */
    ts_status status = ts_run_status(run);
    if (job->status == TS_RUNNING && status != TS_ENDED) stop_samplers(job, status);
    if (options->on_stop) options->on_stop(run, options->context);
}

static void on_finish(ts_run *run, void *context) {
    ts_served *job = context;
    ts_roster *roster = job->roster;
    ts_served_forward_warnings(job);
    /* Chains that were told to stop, and missed it, must still stop. */
    if (job->status == TS_RUNNING) set_verdict(job, ts_run_status(run), ts_run_error(run));
    ts_error error;
    if (ts_state_is_recording(job) && ts_journal_decide(job->journal, ts_run_snapshot(run), &error))
        ts_run_warn(run, "recording-failed", "the recording is incomplete: %s", error.message);
    job->brief = ts_brief_snapshot(ts_run_snapshot(run));
    job->run = NULL;
    job->finished_at = ts_now();
    ts_state_archive(job, ts_run_snapshot(run));
    tell_all(job);
    if (roster->observe) roster->observe(job, roster->observer);
    roster->has_freed = true;
    ts_watch_within(roster, 0);
    if (roster->options.on_finish) roster->options.on_finish(run, roster->options.context);
    ts_run_close(run);
    uint64_t expect = job->settings.expect; /* which a late chain is checked against */
    ts_settings_free(&job->settings);
    job->settings = (ts_settings){.expect = expect};
}

static bool is_too_far_ahead(const ts_served *job, size_t chain) {
    uint64_t total = ts_journal_backlog(job->journal);
    /* The analysis may be waiting for a chain that is behind, so such a one is never held. */
    return total > job->roster->options.limits.backlog &&
           ts_journal_chain_backlog(job->journal, chain) >= total / ts_served_chains(job);
}

bool ts_seat_is_held_back(ts_seat *seat) {
    ts_served *job = seat->job;
    if (!ts_seat_is_open(seat) || !is_too_far_ahead(job, seat->chain)) return false;
    char message[256];
    snprintf(message, sizeof message,
             "unread draws passed the limit of %.1f MiB, so the chains that were ahead were held "
             "back, and may have lost draws; raise it with the monitor's --max-backlog",
             (double)job->roster->options.limits.backlog / 0x1p20);
    size_t notices = job->notices.count;
    ts_served_notify(job, "backlog", message);
    if (job->notices.count > notices) ts_run_warn(job->run, "backlog", "%s", message);
    seat->drew_at = seat->heard_at;
    return true;
}

int ts_served_start(ts_served *job, double elapsed, ts_error *error) {
    ts_run_options options = {.name = job->name,
                              .id = job->id,
                              .crowd = &job->roster->crowd,
                              .settings = &job->settings,
                              .source = ts_journal_source(job->journal),
                              .views = job->roster->options.views,
                              .elapsed = elapsed,
                              .on_stop = on_stop,
                              .on_finish = on_finish,
                              .context = job};
    job->run = ts_run_start(job->roster->loop, &options);
    ts_watch_within(job->roster, 0.25);
    return job->run ? 0 : ts_fail_memory(error);
}

static void set_present(ts_seat *seat) {
    if (seat->presence == TS_CHAIN_PRESENT || !ts_seat_is_open(seat)) return;
    seat->presence = TS_CHAIN_PRESENT;
    ts_journal_set_presence(seat->job->journal, seat->chain, TS_CHAIN_PRESENT);
    ts_run_wake(seat->job->run);
    ts_watch_within(seat->job->roster, 0.25);
}

void ts_seat_heard(ts_seat *seat) {
    ts_served *job = seat->job;
    double now = ts_now(), quiet = now - seat->heard_at;
    job->roster->spoken_at = job->heard_at = seat->heard_at = now;
    /* One that answers but draws nothing stays silent. One that was away gets a fresh start. */
    if (seat->presence == TS_CHAIN_SILENT && quiet < job->roster->options.limits.silent_after)
        return;
    if (seat->presence != TS_CHAIN_PRESENT) seat->drew_at = now;
    set_present(seat);
}

void ts_seat_append(ts_seat *seat, uint64_t first, const void *rows, uint64_t count, bool warmup) {
    ts_served *job = seat->job;
    if (!ts_seat_is_open(seat)) return;
    if (!job->first_draw_at) job->first_draw_at = seat->heard_at;
    seat->longest_pause = fmax(seat->longest_pause, seat->heard_at - seat->drew_at);
    seat->drew_at = seat->heard_at;
    set_present(seat);
    ts_error error;
    ts_served_wrote(
        job, ts_journal_append(job->journal, seat->chain, first, rows, count, warmup, &error),
        &error);
}
