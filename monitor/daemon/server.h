/* The monitor's end of the wire: a socket on a libuv loop, and the runs that attach to it. */
#ifndef TS_MONITOR_SERVER_H
#define TS_MONITOR_SERVER_H

#include "monitor/run/run.h"

typedef struct ts_server ts_server;

/* Zero is the default of each. */
typedef struct ts_limits {
    uint64_t columns, chains, runs, keep;
    uint64_t message, backlog, memory; /* bytes */
    double silent_after, dead_after;   /* seconds without a word from a chain */
} ts_limits;

/* For a command's own ts_options_parse. */
ts_option_group ts_limits_group(ts_limits *limits);
/* Puts the default in place of each zero. */
void ts_limits_fill(ts_limits *limits);

/* Everything here must outlive the server. Only `settings` is required. */
typedef struct ts_server_options {
    /* With none, the server is private: it makes a socket in a new temporary folder and serves one
       job. There `settings` override the clients' own, and a late chain hears its run's STOP. */
    ts_strings addresses;
    const ts_settings *settings; /* the runs' defaults; only `spelled` is read */
    ts_limits limits;
    ts_views *views;    /* for every run */
    const char *state;  /* keeps runs here, to resume them; else their journals are temporary */
    const char *record; /* a private server's recording, or a public one's folder of them */

    const char *name; /* private: the run's name, if its clients give none */
    size_t chains;    /* private: this many chains will come, and all join one run */

    ts_strings subscribe; /* addresses of samplers that publish plain JSON */
    const char *publish;  /* where to publish snapshots, or NULL */

    const char *key;    /* the file of the secret key for CURVE */
    ts_strings allowed; /* files of the public keys of the clients that may connect */
    bool trust_local_users;

    /* These come from the loop, may be NULL, and may close the server. A run, and so its snapshot,
       is good until on_finish returns. */
    void (*on_start)(ts_run *run, void *context);
    void (*on_stop)(ts_run *run, void *context); /* its chains are being told to stop */
    void (*on_finish)(ts_run *run, void *context);
    /* A client was turned away, and its sampler goes on; or a run cannot be resumed. Unlike the
       others, this must not close the server. */
    void (*on_refusal)(const ts_error *error, void *context);
    /* No client has spoken, and no run has had work, for `idle_seconds`. */
    void (*on_idle)(void *context);
    double idle_seconds;
    void *context;
} ts_server_options;

ts_server *ts_server_start(uv_loop_t *loop, const ts_server_options *options, ts_error *error);
/* Ends all callbacks, closes every run, finished or not, and removes the socket's files. Clients
   can ask for their result until then. The loop frees the last of the memory on its next turn. */
void ts_server_close(ts_server *server);

/* The first address, as bound: what TOURSTOP_ADDRESS should hold. */
const char *ts_server_address(const ts_server *server);
/* Any of them, or NULL past the last. */
const char *ts_server_nth_address(const ts_server *server, size_t index);
/* The runs that have started and have yet to get on_finish. */
size_t ts_server_unfinished(const ts_server *server);
/* Halts each of them, as TS_STOPPED or TS_LIMIT. */
void ts_server_halt(ts_server *server, ts_status status);
/* The process that drew this chain (from 1; or 0 for every chain) is gone. Once what it had sent is
   read, a chain that has not said BYE ends if `cleanly` and dies otherwise. One that never came
   dies.
 */
void ts_server_chain_exited(ts_server *server, size_t chain, bool cleanly);
/* Calls `then`, from the loop, once what has been sent so far is read and the exits above have had
   their effect. After that, ts_server_unfinished tells whether to wait for on_finish. */
void ts_server_drain(ts_server *server, void (*then)(void *context));

#endif
