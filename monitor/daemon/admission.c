/* Decides which run a new chain belongs to, and whether it may join. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/names.h"
#include "monitor/daemon/roster.h"

enum { LONGEST_LABEL = 1024, MOST_OPTIONS = 100000 };

static int check_limits(const ts_limits *limits, const ts_applicant *applicant, ts_error *error) {
    size_t columns = applicant->columns.names.count;
    if (!columns) return ts_fail(error, "a chain needs at least one column");
    if (columns - 1 > limits->columns) /* regen__ is free */
        return ts_fail(error,
                       "%zu columns are more than the limit of %" PRIu64
                       "; raise it with the monitor's --max-columns",
                       columns - 1, limits->columns);
    if (strlen(applicant->name) > LONGEST_LABEL || strlen(applicant->token) > LONGEST_LABEL)
        return ts_fail(error, "a run's name and token may have %d bytes each", LONGEST_LABEL);
    if (applicant->options.count > MOST_OPTIONS)
        return ts_fail(error, "a run may have %d options at most; a goal's name may be a glob",
                       MOST_OPTIONS);
    return 0;
}

static int check_chains(const ts_limits *limits, uint64_t chains, ts_error *error) {
    uint64_t most = limits->chains < TS_JOURNAL_MAX_CHAINS ? limits->chains : TS_JOURNAL_MAX_CHAINS;
    if (chains <= most) return 0;
    return ts_fail(error,
                   "%" PRIu64 " chains are more than the limit of %" PRIu64
                   "; raise it with the monitor's --max-chains",
                   chains, most);
}

static int expect(ts_settings *settings, size_t chains, ts_error *error) {
    char word[40];
    snprintf(word, sizeof word, "--expect=%zu", chains);
    return chains ? ts_settings_apply(settings, (ts_strings){&(const char *){word}, 1}, error) : 0;
}

/* A daemon's options are defaults. Those of `run` were typed for this very job, so they win. */
static int combine_settings(const ts_roster *roster, const ts_applicant *applicant,
                            ts_settings *settings, ts_error *error) {
    ts_strings own = ts_list_strings(&roster->options.settings->spelled);
    size_t chains = roster->options.chains ? roster->options.chains : applicant->chains;
    if ((!roster->is_private && ts_settings_apply(settings, own, error)) ||
        ts_settings_apply(settings, applicant->options, error) || expect(settings, chains, error) ||
        (roster->is_private && ts_settings_apply(settings, own, error)) ||
        (!settings->expect && !applicant->chain && expect(settings, 1, error)))
        return error->code;
    if (check_chains(&roster->options.limits, settings->expect, error) ||
        check_chains(&roster->options.limits, applicant->chain, error))
        return error->code;
    if (settings->expect && applicant->chain > settings->expect)
        return ts_fail(error, "there is no chain %zu in a run of %" PRIu64 "; chains count from 1",
                       applicant->chain, settings->expect);
    return ts_settings_check(settings, error);
}

static const char *name_for(const ts_roster *roster, const ts_applicant *applicant) {
    const char *name = roster->options.name;
    return name && !applicant->named ? name : applicant->name;
}

static bool is_kin(const ts_served *job, const ts_applicant *applicant) {
    const ts_roster *roster = job->roster;
    if (roster->options.chains) return true;
    return !strcmp(job->name, name_for(roster, applicant)) &&
           (roster->is_private || !strcmp(job->token, applicant->token));
}

static size_t chain_for(const ts_served *job, const ts_applicant *applicant) {
    if (applicant->chain) return applicant->chain - 1;
    size_t chain = 0;
    while (ts_served_seat(job, chain)) chain++;
    return chain;
}

static bool has_room(const ts_served *job, size_t chain) {
    return !ts_served_seat(job, chain) && (!job->settings.expect || chain < job->settings.expect);
}

static bool has_live_sampler(const ts_served *job) {
    for (size_t chain = 0; chain < job->seat_count; chain++) {
        ts_seat *seat = job->seats[chain];
        if (seat && ts_seat_is_open(seat) && seat->front && seat->front->is_connected(seat))
            return true;
    }
    return false;
}

/* NULL if the chain starts a new job. */
static ts_served *job_for(ts_roster *roster, const ts_applicant *applicant,
                          const ts_settings *settings) {
    if (settings->expect == 1) return NULL;
    ts_served *job = roster->newest;
    while (job && (job->settings.expect == 1 || !is_kin(job, applicant))) job = job->older;
    if (!job || job->superseded) return NULL;
    bool room = has_room(job, chain_for(job, applicant));
    /* Only a private server knows that a late chain is of the same job, and may hear its STOP. */
    if (!ts_served_is_open(job)) return roster->is_private && room ? job : NULL;
    if (room || has_live_sampler(job)) return job;
    /* The same command has been started again, after its first samplers ended or were killed. */
    job->superseded = true;
    return NULL;
}

static int compare_columns(const ts_served *job, size_t chain, ts_strings names, ts_error *error) {
    ts_strings own = ts_journal_names(job->journal);
    for (size_t i = 0; i < own.count && i < names.count; i++) {
        if (!strcmp(own.items[i], names.items[i])) continue;
        if (ts_name_find((ts_strings){own.items + i, 1}, names.items[i]) == 0) continue;
        if (own.count != names.count && (i + 1 == own.count || i + 1 == names.count)) break;
        return ts_fail(error, "column %zu of chain %zu is '%s', but in run '%s' it is '%s'", i + 1,
                       chain + 1, names.items[i], job->name, own.items[i]);
    }
    if (own.count == names.count) return 0;
    return ts_fail(error, "chain %zu has %zu columns, but run '%s' has %zu (regen__ included)",
                   chain + 1, names.count, job->name, own.count);
}

static int compare_options(const ts_served *job, size_t chain, const ts_list *given,
                           ts_error *error) {
    const ts_list *own = &job->settings.spelled;
    for (size_t i = 0; i < own->count || i < given->count; i++) {
        const char *ours = i < own->count ? own->items[i] : "nothing";
        const char *theirs = i < given->count ? given->items[i] : "nothing";
        if (strcmp(ours, theirs) != 0)
            return ts_fail(error,
                           "chain %zu gives %s where run '%s' has %s; all chains of a run "
                           "must give the same options and number of chains",
                           chain + 1, theirs, job->name, ours);
    }
    return 0;
}

static int check_memory(const ts_roster *roster, const ts_served *except, uint64_t needed,
                        ts_error *error) {
    uint64_t used = 0, limit = roster->options.limits.memory;
    for (const ts_served *job = roster->newest; job; job = job->older)
        if (job->run && job != except) used += job->memory;
    if (needed <= limit && used <= limit - needed) return 0;
    return ts_fail(error,
                   "this run needs %.1f MiB and others hold %.1f MiB, which is past the limit "
                   "of %.1f MiB; track fewer columns with --params or --max-memory, or raise "
                   "the monitor's --max-total-memory",
                   (double)needed / 0x1p20, (double)used / 0x1p20, (double)limit / 0x1p20);
}

static int check_newcomer(ts_served *job, size_t chain, const ts_applicant *applicant,
                          const ts_settings *settings, ts_error *error) {
    bool taken = ts_rivals_exclude(job, chain, applicant->connection), room = has_room(job, chain);
    bool same_options = !compare_options(job, chain, &settings->spelled, error);
    bool fits = same_options && !compare_columns(job, chain, applicant->columns.names, error);
    if (fits && (taken || !room)) ts_rivals_contest(job);
    if (taken)
        return ts_fail(error,
                       "chain %zu of run '%s' is taken by another sampler; give each job its "
                       "own run name or TOURSTOP_TOKEN",
                       chain + 1, job->name);
    if (same_options && !room)
        return ts_fail(error, "run '%s' has all of its %zu chains", job->name, chain);
    if (!fits) return error->code;
    if (chain < ts_served_chains(job)) return 0;
    uint64_t memory = ts_analysis_size(settings, applicant->columns.names, chain + 1, error);
    if (check_chains(&job->roster->options.limits, chain + 1, error) ||
        check_memory(job->roster, job, memory, error))
        return error->code;
    job->memory = memory;
    return 0;
}

static int open_journal(ts_served *job, const ts_applicant *applicant, ts_error *error) {
    size_t chains = job->settings.expect;
    if (ts_state_create_journal(job, error) ||
        ts_journal_set_columns(job->journal, &applicant->columns, error) ||
        (chains && ts_journal_set_chains(job->journal, chains, error)))
        return error->code;
    return ts_served_start(job, 0, error);
}

/* Takes the settings over, if it gets as far as a job. */
static ts_served *start_job(ts_roster *roster, const ts_applicant *applicant, ts_settings *settings,
                            ts_error *error) {
    uint64_t most = roster->options.limits.runs;
    if (ts_roster_unfinished(roster) >= most) {
        ts_error_set(error, TS_FAILED,
                     "the monitor has its limit of %" PRIu64
                     " unfinished runs; raise it with the monitor's --max-runs",
                     most);
        return NULL;
    }
    ts_strings names = applicant->columns.names;
    if (ts_analysis_check(settings, names, error)) return NULL;
    uint64_t memory = ts_analysis_size(
        settings, names, settings->expect ? settings->expect : applicant->chain, error);
    if (check_memory(roster, NULL, memory, error)) return NULL;
    ts_served *job = ts_served_create(roster, roster->last_id + 1, name_for(roster, applicant),
                                      applicant->token);
    if (!job) {
        (void)ts_fail_memory(error);
        return NULL;
    }
    job->memory = memory;
    job->settings = *settings;
    *settings = (ts_settings){0};
    if (!open_journal(job, applicant, error)) return job;
    ts_state_drop_journal(job);
    ts_served_destroy(job);
    return NULL;
}

static ts_seat *take_seat(ts_served *job, size_t chain, uint64_t attach, ts_error *error) {
    ts_seat *seat = ts_seat_create(job, chain, attach);
    if (!seat) {
        (void)ts_fail_memory(error);
        return NULL;
    }
    if (!ts_served_is_open(job)) return seat;
    size_t known = ts_journal_source(job->journal)->chains;
    char id[17];
    snprintf(id, sizeof id, "%016" PRIx64, attach);
    ts_served_wrote(job, ts_journal_attach(job->journal, chain, id, NULL, error), error);
    if (known && chain >= known)
        ts_run_warn(job->run, "chain-late",
                    "chain %zu came late, so the analysis started again; "
                    "give --expect to wait for all chains",
                    chain + 1);
    ts_seat_heard(seat);
    return seat;
}

ts_seat *ts_roster_join(ts_roster *roster, const ts_applicant *applicant, ts_error *error) {
    ts_settings settings = {0};
    ts_seat *seat = NULL;
    ts_run *started = NULL;
    if (!check_limits(&roster->options.limits, applicant, error) &&
        !combine_settings(roster, applicant, &settings, error)) {
        ts_served *job = job_for(roster, applicant, &settings);
        if (!job && (job = start_job(roster, applicant, &settings, error))) started = job->run;
        size_t chain = job ? chain_for(job, applicant) : 0;
        if (job && (started || !ts_served_is_open(job) ||
                    !check_newcomer(job, chain, applicant, &settings, error)))
            seat = take_seat(job, chain, applicant->attach, error);
    }
    if (seat) {
        seat->connection = applicant->connection;
        ts_rivals_note_seat(seat->job);
    }
    ts_settings_free(&settings);
    if (started && !seat) ts_run_fail(started, error);
    if (started && roster->options.on_start)
        roster->options.on_start(started, roster->options.context);
    return seat;
}
