/* What run, demo, follow and summary share: a loop, its views, the samplers and the result. */
#ifndef TS_MONITOR_JOB_H
#define TS_MONITOR_JOB_H

#include "monitor/analysis/plugin_option.h"
#include "monitor/cli/command.h"
#include "monitor/daemon/server.h"
#include "monitor/files/files.h"
#include "monitor/samplers/stopper.h"

/* All zero is the default. */
typedef struct ts_job_options {
    ts_settings settings;
    ts_view_options views;
    ts_file_options files;
    ts_limits limits;
    const char *name, *record;

    ts_strings command; /* the sampler to start, if any */
    uint64_t chains;
    ts_list patterns;       /* the files to read */
    ts_list outputs;        /* each copy's file for its standard output */
    ts_list advice;         /* about the command, to be said at the start */
    char *parallel_command; /* as in ts_following */
    ts_list pids;
    const char *stop_command;
    double grace;
    bool disposable; /* the sampler's draws are of no use without the monitor */
    bool has_result; /* set once a run has finished */
} ts_job_options;

/* --name and --record. */
ts_option_group ts_job_group(ts_job_options *options);
/* --stop-command and --grace, and --pid for samplers that are not our children. */
ts_option_group ts_stopping_group(ts_job_options *options, bool with_pids);
int ts_set_chains(void *field, const char *text, ts_error *error); /* uint64_t */
/* Moves the call's operands, of which there must be some, to `patterns`. */
int ts_job_take_files(ts_job_options *options, ts_call *call, ts_error *error);
/* Puts these settings beneath the user's. */
int ts_job_set_defaults(ts_job_options *options, ts_strings defaults, ts_error *error);
void ts_job_options_free(ts_job_options *options);
/* Ends a command, and returns its `result`: frees the options and, if it failed with no run to say
   so, gives --json a snapshot of the failure. */
int ts_job_conclude(ts_job_options *options, int result, const ts_error *error);

/* Each does a whole command's work, and returns as a command's main does. */
int ts_job_serve(ts_job_options *options, ts_error *error);   /* clients of a private socket */
int ts_job_follow(ts_job_options *options, ts_error *error);  /* files that are being written */
int ts_job_summary(ts_job_options *options, ts_error *error); /* finished files or a recording */

/* The rest is for those three. */

typedef struct ts_job ts_job;

typedef struct ts_job_methods {
    /* Ends every unfinished run. */
    void (*halt)(ts_job *job, ts_status status);
    /* As on_exit in children.h; for adopted processes, chain 0 once all have gone. */
    void (*exited)(ts_job *job, size_t chain, bool cleanly);
    /* Comes every second, and whenever a sampler or a run has ended. True if no run is unfinished
       and none can start. */
    bool (*poll)(ts_job *job);
    /* Comes just before the samplers are stopped, to set the stopper's `sampler` and `asked`. */
    void (*prepare_stop)(ts_job *job);
} ts_job_methods;

enum { TS_JOB_SIGNALS = 3 };

/* The first member of each kind of job. */
struct ts_job {
    const ts_job_methods *methods;
    ts_job_options *options;
    uv_loop_t loop;
    ts_views *views;
    ts_run *run;    /* the latest to start, until it finishes */
    ts_run *result; /* the latest to finish, held until the samplers have gone */
    int exit_status;
    ts_error failure; /* the first, if its code is not 0; it has been printed */

    ts_family family, commanded; /* the samplers; --stop-command */
    ts_children *children, *stop_command;
    ts_stopper stopper;
    bool adopted; /* there are --pid processes that were alive at the last look */
    bool sparing; /* the user wants the monitor to go, and the samplers to stay */
    bool timed_out, said_waiting;
    size_t crashes;
    char crash[256]; /* the first */

    uv_timer_t tick;
    uv_signal_t signals[TS_JOB_SIGNALS];
    double started, interrupted, finished; /* by ts_now; the last two 0 until then */
};

/* On failure there is nothing to close. */
int ts_job_open(ts_job *job, ts_job_options *options, ts_views_mode mode, ts_error *error);
/* Starts or adopts the samplers, and runs the loop until they and the runs have ended. */
int ts_job_supervise(ts_job *job, const char *address, ts_error *error);
/* Shows the result, frees everything, and gives what the command returns. `outcome` is 0, or the
   code of `error`. All of the caller's own handles must be closing. */
int ts_job_close(ts_job *job, int outcome, ts_error *error);

/* To be called from a run's callbacks of the same names. */
void ts_job_on_stop(ts_run *run, void *job);
void ts_job_on_finish(ts_run *run, void *job);
/* Prints an error now, and makes it the outcome. The samplers are not stopped. */
void ts_job_report(ts_job *job, const ts_error *error);
void ts_job_stop_samplers(ts_job *job);
/* Has `poll` called on the loop's next turn. */
void ts_job_nudge(ts_job *job);
const char *ts_job_name(const ts_job_options *options);

#endif
