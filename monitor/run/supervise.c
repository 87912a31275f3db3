/* A job's samplers, from their start to their end, and the signals that tourstop gets meanwhile. */
#include <stdlib.h>

#include "monitor/run/job.h"
#include "transport/wire/clock.h"

enum { TICK_MILLISECONDS = 1000, STOPPING_MILLISECONDS = 40, PAUSING_MILLISECONDS = 2 };

/* In seconds. Three hurried waits fit into the 10 that the hastiest schedulers allow. */
static const double USUAL_GRACE = 10, HURRIED_GRACE = 3;
static const double REPEAT = 0.25; /* `timeout` and its like send one signal twice */
static const double PATIENCE = 2;

static void on_tick(uv_timer_t *tick);

void ts_job_nudge(ts_job *job) {
    if (job->tick.loop) uv_timer_start(&job->tick, on_tick, 0, 0);
}

static void on_stop_command_exit(size_t chain, const char *failure, void *context) {
    (void)chain;
    ts_job *job = context;
    ts_error error;
    if (failure) {
        (void)ts_fail(&error, "the --stop-command %s; the sampler may still be running", failure);
        ts_job_report(job, &error);
    }
    ts_job_nudge(job);
}

static void start_stop_command(ts_job *job) {
    const char *words[] = {"/bin/sh", "-c", job->options->stop_command};
    ts_children_options how = {.command = {words, sizeof words / sizeof *words},
                               .views = job->views,
                               .family = &job->commanded,
                               .on_exit = on_stop_command_exit,
                               .context = job};
    ts_error error;
    job->stop_command = ts_children_start(&job->loop, &how, &error);
    if (job->stop_command)
        job->stopper.asked = true;
    else
        ts_job_report(job, &error);
}

void ts_job_stop_samplers(ts_job *job) {
    if (job->stopper.active || job->sparing) return;
    ts_family_refresh(&job->family);
    bool known = job->children || job->options->pids.count;
    if (known && !job->family.count) return;
    job->methods->prepare_stop(job);
    if (job->options->stop_command) start_stop_command(job);
    ts_stopper_start(&job->stopper);
    ts_job_nudge(job);
}

void ts_job_on_stop(ts_run *run, void *context) {
    /* Only a settled goal, a limit or the user stops a sampler. */
    ts_status status = ts_run_status(run);
    if (status != TS_BROKEN && status != TS_ENDED) ts_job_stop_samplers(context);
}

static void note_crash(ts_job *job, size_t chain, const char *failure) {
    char crash[sizeof job->crash], which[32] = "";
    if (chain) snprintf(which, sizeof which, " (chain %zu)", chain);
    snprintf(crash, sizeof crash, "'%.120s'%s %s", job->options->command.items[0], which, failure);
    ts_views_say(job->views, "%s", crash);
    if (!job->crashes++) snprintf(job->crash, sizeof job->crash, "%s", crash);
}

static void on_child_exit(size_t chain, const char *failure, void *context) {
    ts_job *job = context;
    if (failure && !job->stopper.active) note_crash(job, chain, failure);
    job->methods->exited(job, chain, !failure);
    ts_job_nudge(job);
}

static bool can_stop_samplers(const ts_job *job) {
    return job->children || job->options->pids.count || job->options->stop_command;
}

static void interrupt(ts_job *job, int signal) {
    /* Leaving `follow` must not cost a run that it did not start. */
    job->sparing = !job->children && signal != SIGTERM && !job->stopper.active;
    if (job->sparing && can_stop_samplers(job))
        ts_views_say(job->views, "leaving the sampler running");
    job->stopper.impatient = signal == SIGTERM || job->stopper.active;
    /* In this order, since busy samplers could leave no time for catching up with them. */
    ts_job_stop_samplers(job);
    job->methods->halt(job, TS_STOPPED);
}

static void insist(ts_job *job) {
    job->stopper.impatient = true;
    ts_family_signal(&job->commanded, SIGTERM);
    if (job->stopper.active && job->family.count) {
        ts_stopper_insist(&job->stopper);
    } else if (job->run) {
        ts_error error;
        (void)ts_fail(&error, "interrupted before the last draws were read");
        ts_run_fail(job->run, &error);
    }
}

static void on_signal(uv_signal_t *handle, int signal) {
    ts_job *job = handle->data;
    /* With the terminal gone, the sampler still needs someone to stop it at its goal. */
    if (signal == SIGHUP && can_stop_samplers(job)) return;
    if (signal == SIGTERM && !job->options->grace) job->stopper.grace = HURRIED_GRACE;
    double now = ts_now();
    if (!job->interrupted)
        interrupt(job, signal);
    else if (now - job->interrupted > REPEAT)
        insist(job);
    job->interrupted = now;
    ts_job_nudge(job);
}

static bool samplers_are_busy(const ts_job *job) {
    if (job->stop_command && !ts_children_settled(job->stop_command)) return true;
    if (job->children && !ts_children_settled(job->children)) return true;
    return job->stopper.active && job->family.count;
}

static void say_why_waiting(ts_job *job) {
    double since = job->finished > job->interrupted ? job->finished : job->interrupted;
    if (job->said_waiting || (!job->failure.code && ts_now() - since < PATIENCE)) return;
    job->said_waiting = true;
    if (job->failure.code && !job->stopper.active)
        ts_views_say(job->views, "the sampler goes on unwatched; Ctrl-C stops it");
    else
        ts_views_say(job->views, "waiting for the sampler to exit; Ctrl-C hurries it");
}

static void on_tick(uv_timer_t *tick) {
    ts_job *job = tick->data;
    if (job->adopted || job->stopper.active) ts_family_refresh(&job->family);
    ts_stopper_poll(&job->stopper);
    if (job->adopted && !job->family.count) {
        job->adopted = false;
        job->methods->exited(job, 0, true);
    }
    double max_time = job->options->settings.max_time;
    job->timed_out = max_time > 0 && ts_now() - job->started >= max_time;
    /* A run applies the limit itself, if there is one that works. */
    bool unwatched =
        !job->run && (job->failure.code || !job->result || ts_run_status(job->result) == TS_ENDED);
    if (unwatched && (job->timed_out || (job->failure.code && job->options->disposable)))
        ts_job_stop_samplers(job);

    bool over = job->methods->poll(job), busy = samplers_are_busy(job);
    if (over && !busy) uv_stop(&job->loop);
    if (busy && !job->run && (job->result || job->failure.code)) say_why_waiting(job);
    uv_timer_start(tick, on_tick,
                   job->stopper.pausing  ? PAUSING_MILLISECONDS
                   : job->stopper.active ? STOPPING_MILLISECONDS
                                         : TICK_MILLISECONDS,
                   0);
}

static void catch_signals(ts_job *job) {
    static const int caught[TS_JOB_SIGNALS] = {SIGINT, SIGTERM, SIGHUP};
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < TS_JOB_SIGNALS; i++) {
        struct sigaction present;
        sigaction(caught[i], NULL, &present);
        if (caught[i] == SIGHUP && present.sa_handler == SIG_IGN) continue; /* under nohup */
        uv_signal_init(&job->loop, &job->signals[i]);
        job->signals[i].data = job;
        uv_signal_start(&job->signals[i], on_signal, caught[i]);
    }
}

static int find_samplers(ts_job *job, const char *address, ts_error *error) {
    const ts_job_options *options = job->options;
    for (size_t i = 0; i < options->pids.count; i++)
        if (ts_family_adopt(&job->family, (pid_t)strtol(options->pids.items[i], NULL, 10), error))
            return error->code;
    job->adopted = options->pids.count > 0;
    if (!options->command.count) return 0;
    ts_children_options how = {.command = options->command,
                               .chains = options->chains,
                               .address = address,
                               .outputs = ts_list_strings(&options->outputs),
                               .answerable = !address && !options->outputs.count,
                               .views = job->views,
                               .family = &job->family,
                               .on_exit = on_child_exit,
                               .context = job};
    job->children = ts_children_start(&job->loop, &how, error);
    return job->children ? 0 : error->code;
}

int ts_job_supervise(ts_job *job, const char *address, ts_error *error) {
    catch_signals(job);
    if (find_samplers(job, address, error)) return error->code;
    job->stopper = (ts_stopper){.family = &job->family,
                                .children = job->children,
                                .views = job->views,
                                .grace = job->options->grace ? job->options->grace : USUAL_GRACE};
    uv_timer_init(&job->loop, &job->tick);
    job->tick.data = job;
    ts_job_nudge(job);
    uv_run(&job->loop, UV_RUN_DEFAULT);
    return 0;
}
