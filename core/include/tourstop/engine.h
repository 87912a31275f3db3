/* The engine: draws in, a decision and figures out.

   It does no I/O, has no globals or threads, and works in memory that the caller owns. It pulls:
   ts_engine_next names what it wants, and the caller supplies that when it can. The result depends
   on the draws and the configuration alone, never on how the draws were cut into blocks.

   Chains and columns count from 0, draws from 1. A figure that does not exist is NaN. */
#ifndef TOURSTOP_ENGINE_H
#define TOURSTOP_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tourstop/certificate.h>
#include <tourstop/error.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ts_engine ts_engine;

/* Lends the engine threads. `run` calls task(argument, i, worker) once for each i below count, with
   worker below `workers` and used by one call at a time, and returns when all are done. */
typedef void (*ts_task)(void *argument, size_t index, size_t worker);
typedef struct ts_threads {
    size_t workers;
    void (*run)(size_t count, ts_task task, void *argument);
} ts_threads;

typedef struct ts_strings {
    const char *const *items;
    size_t count;
} ts_strings;

typedef enum {
    TS_WARMUP_FIXED,    /* `warmup` draws */
    TS_WARMUP_FRACTION, /* the step of 0, 32, 64, … at or below `warmup_fraction` of the draws */
    TS_WARMUP_AUTO      /* the step of that ladder that the draws call for */
} ts_warmup_rule;

/* Zero is the default of every field but the names. The strings must outlive the engine. */
typedef struct ts_config {
    ts_strings names;   /* every column of a draw, those that end in "__" too */
    ts_strings goals;   /* as --until takes them */
    ts_strings params;  /* globs of the columns to track; all if none */
    ts_strings exclude; /* globs of columns not to track */
    ts_strings ranges;  /* "NAME=LO,HI", where NAME may be a glob */
    size_t chains;      /* default 1 */
    bool ensemble;      /* the chains interact, as walkers do; not with regenerations */
    double confidence;  /* for all interval goals together; default 0.95 */

    bool regenerations;                /* draws come with the chance that they start a tour */
    const ts_certificate *certificate; /* of those tours, or NULL; copied */
    uint64_t seed;                     /* of the coins that turn chances into regenerations */
    double burn_in_distance;           /* above 0, vouches for reversibility: certify a burn-in */

    /* Any rule but TS_WARMUP_FIXED makes the engine ask for draws again when the warm-up moves. */
    ts_warmup_rule warmup_rule;
    uint64_t warmup;
    double warmup_fraction;

    uint64_t min_draws; /* no decision before this many in each chain, past warm-up; default 100 */
    uint64_t max_draws; /* read no further in any chain */
    uint64_t allow_divergences; /* with more, met goals give TS_SUSPECT */
    uint64_t divergence_limit;  /* above 0, reaching this many gives TS_LIMIT */
    int max_treedepth;          /* the sampler's own, if known */
    size_t max_memory;          /* past it, columns that no goal names keep only mean and sd */
    ts_threads threads;
    bool unwatched; /* nobody wants figures before the end, so idle looks may be left out */
} ts_config;

/* The bytes that an engine needs, whatever the length of the run. 0 if the configuration is bad. */
size_t ts_engine_size(const ts_config *config, ts_error *error);
/* Makes an engine in ts_engine_size zeroed bytes, aligned as by calloc. There is nothing to free
   but that memory, which must not move. */
ts_engine *ts_engine_init(void *memory, const ts_config *config, ts_error *error);

/* Feeding */

typedef enum {
    TS_WANT_DRAWS, /* answer with ts_engine_feed, ts_engine_skip or ts_engine_end */
    TS_WANT_TIME,  /* a look or other work is due: call ts_engine_work */
    TS_WANT_NOTHING
} ts_want;

typedef struct ts_request {
    ts_want want;
    size_t chain;
    uint64_t first, count; /* up to `count` draws, from the one with index `first` */
} ts_request;

typedef struct ts_block {
    const double *values; /* draw i, column j is values[i * stride + j] */
    size_t rows, stride;
    const double *regen; /* draw i starts a tour with chance regen[i * regen_stride] */
    size_t regen_stride;
} ts_block;

ts_request ts_engine_next(const ts_engine *engine);
/* Takes the requested draws, or fewer, even none, and returns how many. Ask again for what is next.
 */
size_t ts_engine_feed(ts_engine *engine, const ts_block *block);
/* The next `count` draws of the requested chain, or as many as were requested, were lost. */
void ts_engine_skip(ts_engine *engine, uint64_t count);
/* The requested chain has no such draw: it ended in good order, or else it died. */
void ts_engine_end(ts_engine *engine, bool in_good_order);
/* Does one slice of it. */
void ts_engine_work(ts_engine *engine);
/* All of the above for one chain with a fixed warm-up: hands over its next draw, and returns true
   once the sampler should stop. The last few draws show in the figures only after a survey. */
bool ts_engine_push(ts_engine *engine, const double *draw, double regen);
/* No draw before this index will be requested again. */
uint64_t ts_engine_floor(const ts_engine *engine);

typedef enum {
    TS_RUNNING,
    TS_MET,
    TS_SUSPECT,
    TS_REFUTED,
    TS_ENDED,
    TS_LIMIT,
    TS_STOPPED,
    TS_BROKEN /* shown as "failed" */
} ts_status;

/* Takes no more decisions: the run will end as `status`. The engine still asks for draws, so that
   its figures cover them, until every chain has been ended. */
void ts_engine_halt(ts_engine *engine, ts_status status);

/* The caller has found the certificate false: from the next look on, its label is withdrawn. */
void ts_engine_refute_certificate(ts_engine *engine, const char *why);

/* Figures. Asking for them changes no decision. */

typedef enum { TS_GOAL_OPEN, TS_GOAL_MET, TS_GOAL_REFUTED } ts_goal_state;
typedef enum { TS_NO_GUARANTEE, TS_ASYMPTOTIC, TS_REGENERATIVE, TS_CERTIFIED } ts_guarantee;

const char *ts_status_name(ts_status status);
const char *ts_goal_state_name(ts_goal_state state);
const char *ts_guarantee_name(ts_guarantee guarantee); /* NULL for TS_NO_GUARANTEE */

/* One goal on one parameter. A glob gives one for each match and `interval` gives two; `ess` and
   `rhat` give one, for their worst parameter. */
typedef struct ts_goal_figures {
    const char *goal; /* as given, without spaces */
    size_t column;
    ts_goal_state state;
    ts_guarantee guarantee;
    double estimate, lower, upper;
    double quantile;      /* its level, for `quantile` and `interval` */
    double threshold;     /* for `<` and `>` */
    double half_width;    /* the target of `+-`, in the parameter's units */
    double progress;      /* the draws so far over an estimate of those needed, from 0 to 1 */
    const char *obstacle; /* what keeps an open goal open, besides its target, or NULL */
} ts_goal_figures;

enum {
    TS_CONSTANT = 1 << 0,    /* the same value in every draw of every chain */
    TS_NON_FINITE = 1 << 1,  /* holds a NaN or an infinity */
    TS_STUCK = 1 << 2,       /* does not move in `odd_chain`, though it varies elsewhere */
    TS_DISAGREES = 1 << 3,   /* the chains sit in different places, `odd_chain` most of all */
    TS_HEAVY_TAILS = 1 << 4, /* too heavy for its mean's standard error to be trusted */
    TS_BRIEF = 1 << 5        /* only mean and sd are kept, to stay within max_memory */
};

typedef struct ts_parameter {
    size_t column;
    unsigned flags;
    size_t odd_chain;
    double mean, sd, q5, q50, q95;
    double mcse_mean, mcse_sd, mcse_q5, mcse_q50, mcse_q95;
    double ess_bulk, ess_tail, rhat;
    bool blocks_goal; /* it is constant or not finite, and a goal that names it cannot be met */
} ts_parameter;

typedef struct ts_chain_figures {
    uint64_t draws, tours, lost; /* past warm-up */
    uint64_t divergences, at_max_treedepth;
    double ebfmi;
    size_t copy_of; /* an earlier chain whose draws this one repeats, or else this chain */
    bool ended, died, has_regenerated;
} ts_chain_figures;

/* A claim of the user's that the draws contradict. It withdraws the label from the goals that rest
   on it, and they stay open. */
typedef struct ts_refutation {
    const char *code; /* certificate-refuted, regeneration-refuted, out-of-range */
    char message[320];
} ts_refutation;

typedef struct ts_run_figures {
    ts_status status;
    size_t chains, goals, parameters;
    uint64_t draws, tours, divergences; /* summed over chains, past warm-up */
    uint64_t warmup;                    /* for each chain */
    double confidence;
    double burn_in; /* certified steps from a regeneration to within burn_in_distance */
    const ts_refutation *refutations;
    size_t refutation_count;
    const char *failure; /* why the engine itself gave TS_BROKEN, or NULL */
} ts_run_figures;

/* Brings one slice of the parameters' figures up to date, in turn, and returns true when it has
   been round them all. For final figures, call it until it does. */
bool ts_engine_survey(ts_engine *engine);

ts_run_figures ts_engine_run(const ts_engine *engine);
ts_chain_figures ts_engine_chain(const ts_engine *engine, size_t chain);
/* As of the last look or survey that reached it. */
ts_goal_figures ts_engine_goal(const ts_engine *engine, size_t index);
ts_parameter ts_engine_parameter(const ts_engine *engine, size_t index);
/* The mean of (tau - x)+ over finished tours, which a certificate claims to bound. Exact where x
   is a power of two. */
double ts_engine_tour_excess(const ts_engine *engine, double x);

#ifdef __cplusplus
}
#endif
#endif
