/* Attaches a sampler to a tourstop monitor.

       ts_chain *chain = ts_attach(&(ts_attach_options){.names = names, .count = 3});
       for (long i = 0; i < most && !ts_push(chain, state, TS_NO_REGEN); i++) step(state);
       ts_detach(chain);

   A monitor that is absent, mistaken or dead gives a warning, and the sampler goes on. Every
   function accepts a NULL chain. One thread at a time may use a chain; different chains need no
   lock. After fork, inherited chains do nothing. Chains and draws count from 1. */
#ifndef TOURSTOP_CLIENT_H
#define TOURSTOP_CLIENT_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TS_CLIENT_API __attribute__((visibility("default")))

/* The `regen` of a sampler with no regenerations. Any negative number or NaN means the same. */
#define TS_NO_REGEN (-1.0)

typedef struct ts_chain ts_chain;

/* Zero is the default of every field but the first two. Nothing here need outlive ts_attach. */
typedef struct ts_attach_options { /* NOLINT(*.Padding): grouped by meaning */
    const char *const *names;      /* the columns of a draw */
    size_t count;

    const char *const *until;   /* goals, as --until takes them, ending in NULL */
    const char *const *options; /* such as "--confidence=0.99", ending in NULL */
    const char *run;            /* the run's name; default: TOURSTOP_RUN, else the program's name */
    unsigned chain;             /* default: TOURSTOP_CHAIN, else the first number that is free */
    unsigned chains;            /* how many the run has; default: TOURSTOP_CHAINS */
    bool from_cluster;          /* take both from the MPI or Slurm environment, if there is one */
    /* What the chains of one job share, and no other job does. Default: TOURSTOP_TOKEN, else the
       MPI or scheduler's job, else the parent process. */
    const char *token;

    bool marks_warmup; /* draws that ts_mark_warmup does not mark are known to be past warm-up */
    bool thinned;      /* some steps are not pushed */
    int max_treedepth; /* the sampler's own setting, for a column treedepth__ */

    const char *address;    /* default: TOURSTOP_ADDRESS, else ts_default_address */
    const char *key;        /* for CURVE, our secret key's file; default: TOURSTOP_KEY */
    const char *server_key; /* and the monitor's public key's; default: TOURSTOP_SERVER_KEY */
    size_t buffer_bytes;    /* for draws that the monitor has not acknowledged; default 8 MiB */
    /* With that buffer full, a push waits until this many seconds after the last acknowledgement,
       and then draws are dropped. Default: TOURSTOP_PATIENCE, else 1. */
    double patience;

    /* Gets each warning in place of standard error, only ever from within a call on this chain. */
    void (*warn)(void *context, const char *message);
    void *context;
} ts_attach_options;

/* Never waits for the monitor. NULL, after a warning, if the options are bad or memory is short. */
TS_CLIENT_API ts_chain *ts_attach(const ts_attach_options *options);

/* Hands over the next draw, and the chance, from 0 to 1, that it starts a tour. True once the
   monitor has said to stop, and for no other reason. */
TS_CLIENT_API bool ts_push(ts_chain *chain, const double *state, double regen);
/* The same for `rows` draws that lie one after another. `regen` has one for each, or is NULL. */
TS_CLIENT_API bool ts_push_block(ts_chain *chain, const double *states, size_t rows,
                                 const double *regen);
/* Says whether the draws pushed from now on are warm-up. At first they are not. */
TS_CLIENT_API void ts_mark_warmup(ts_chain *chain, bool warmup);

/* Says that no more draws will come, and returns at once. A chain that is not in good order, such
   as one whose sampler failed, counts as dead. Only needed before ts_result or ts_snapshot. */
TS_CLIENT_API void ts_end(ts_chain *chain, bool in_good_order);
/* Ends the chain in good order, unless it has ended, waits two seconds at most for the monitor to
   take its last draws, and frees it. */
TS_CLIENT_API void ts_detach(ts_chain *chain);

/* Each text below belongs to the chain, and is good until the same function is next called. */

/* The run's final snapshot as JSON, or NULL if it does not come within `seconds`. A run is over
   when it is stopped, or when all its chains have ended. */
TS_CLIENT_API const char *ts_result(ts_chain *chain, double seconds);
/* The same if the run is over, and otherwise a snapshot of it as it stands. */
TS_CLIENT_API const char *ts_snapshot(ts_chain *chain, double seconds);
/* Asks for a snapshot without parameters, and returns the last that came, or NULL. Never waits. */
TS_CLIENT_API const char *ts_progress(ts_chain *chain);
/* Why the monitor said to stop, or NULL if it has not. */
TS_CLIENT_API const char *ts_stop_reason(ts_chain *chain);
/* The latest warning, or NULL. In the state TS_CLIENT_REFUSED, it is the monitor's error. */
TS_CLIENT_API const char *ts_last_warning(ts_chain *chain);

typedef enum {
    TS_CLIENT_UNHEARD, /* no monitor answers, so far or any longer; the client keeps trying */
    TS_CLIENT_WATCHED,
    TS_CLIENT_STOPPED,
    TS_CLIENT_REFUSED /* nothing more will be sent */
} ts_client_state;

/* The chain's state, once it is not TS_CLIENT_UNHEARD or `seconds` have passed. */
TS_CLIENT_API ts_client_state ts_wait(ts_chain *chain, double seconds);
/* The chain's number: as given, as the environment has it, or as the monitor chose it; else 0. */
TS_CLIENT_API unsigned ts_chain_number(ts_chain *chain);

enum { TS_ADDRESS_MAX = 256 };

/* The user's own socket: ipc://$XDG_RUNTIME_DIR/tourstop/socket, or ipc:///tmp/tourstop-UID/socket.
   A monitor that serves ipc://PATH holds flock on PATH.lock. Returns `address`. */
TS_CLIENT_API char *ts_default_address(char address[TS_ADDRESS_MAX]);
/* This process's chain, from 1, and the number of chains, from its MPI rank or Slurm task. False if
   the environment has neither. */
TS_CLIENT_API bool ts_cluster_chain(unsigned *chain, unsigned *chains);

#ifdef __cplusplus
}
#endif
#endif
