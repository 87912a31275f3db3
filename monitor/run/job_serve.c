/* A job whose samplers attach to a private socket. */
#include "monitor/run/job.h"
#include "transport/wire/clock.h"

static const double ATTACH_PATIENCE = 5; /* seconds */

#define UNATTACHED_ADVICE "for a sampler that writes its draws, add --follow 'FILES' or --stdout"

typedef struct serve_job {
    ts_job job;
    ts_server *server;
    bool attached, said_unattached;
    enum { OPEN, DRAINING, DRAINED } stage;
} serve_job;

static void on_start(ts_run *run, void *context) {
    serve_job *serve = context;
    serve->attached = true;
    serve->job.run = run;
    if (serve->job.stopper.active) ts_run_halt(run, TS_STOPPED);
}

static void on_refusal(const ts_error *error, void *job) {
    ts_job_report(job, error);
    ts_job_nudge(job);
}

static void on_drained(void *context) {
    serve_job *serve = context;
    serve->stage = DRAINED;
    ts_job_nudge(&serve->job);
}

static void halt(ts_job *job, ts_status status) {
    ts_server_halt(((serve_job *)job)->server, status);
}

static void exited(ts_job *job, size_t chain, bool cleanly) {
    ts_server_chain_exited(((serve_job *)job)->server, chain, cleanly);
}

static bool poll_runs(ts_job *job) {
    serve_job *serve = (serve_job *)job;
    bool settled = ts_children_settled(job->children);
    bool unheard = !serve->attached && !job->failure.code;
    if (unheard && !serve->said_unattached && ts_now() - job->started >= ATTACH_PATIENCE) {
        serve->said_unattached = true;
        ts_views_say(job->views, "'%s' has not attached yet; " UNATTACHED_ADVICE,
                     job->options->command.items[0]);
    }
    /* What a launcher has left running may yet attach. */
    if (serve->stage == OPEN && settled && (!unheard || !job->family.count)) {
        serve->stage = DRAINING;
        ts_server_drain(serve->server, on_drained);
    }
    return serve->stage == DRAINED && !ts_server_unfinished(serve->server);
}

static void prepare_stop(ts_job *job) {
    job->stopper.asked = job->run && ts_run_status(job->run) != TS_BROKEN;
    job->stopper.sampler = job->stopper.asked ? TS_SAMPLER_CLIENT : TS_SAMPLER_OTHER;
}

static const ts_job_methods METHODS = {halt, exited, poll_runs, prepare_stop};

static int name_absentee(const ts_job *job, ts_error *error) {
    const char *program = job->options->command.items[0];
    if (job->stopper.active) return ts_fail(error, "'%s' was stopped before it attached", program);
    if (job->crashes) return ts_fail(error, "'%s' failed before it attached", program);
    return ts_fail(error, "'%s' ended without attaching; " UNATTACHED_ADVICE, program);
}

int ts_job_serve(ts_job_options *options, ts_error *error) {
    serve_job serve = {.job.methods = &METHODS};
    ts_job *job = &serve.job;
    if (ts_job_open(job, options, TS_VIEWS_LIVE, error)) return error->code;
    /* There is no on_stop: a client that hears STOP ends in its own time, having saved its fit. */
    ts_server_options how = {.settings = &options->settings,
                             .limits = options->limits,
                             .views = job->views,
                             .record = options->record,
                             .name = ts_job_name(options),
                             .chains = options->chains,
                             .on_start = on_start,
                             .on_finish = ts_job_on_finish,
                             .on_refusal = on_refusal,
                             .context = job};
    serve.server = ts_server_start(&job->loop, &how, error);
    if (!serve.server) return ts_job_close(job, error->code, error);
    int outcome = ts_job_supervise(job, ts_server_address(serve.server), error);
    ts_server_close(serve.server);
    if (!outcome && !serve.attached && !job->failure.code) outcome = name_absentee(job, error);
    return ts_job_close(job, outcome, error);
}
