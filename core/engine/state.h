/* The engine's memory, shared by the files of this folder. */
#ifndef TS_CORE_ENGINE_STATE_H
#define TS_CORE_ENGINE_STATE_H

#include "core/diagnostics/diagnostics.h"
#include "core/engine/sampler_health.h"
#include "core/goals/goal.h"
#include "core/tours/tours.h"

enum { TS_FIRST_LOOK = 100, TS_REFUTATIONS = 3, TS_SUSPECTS = 4, TS_LARGEST_SLICE = 256 };

/* What --range vouches for in one column. */
typedef struct ts_bounded_column {
    size_t column;
    double low, high;
    uint64_t broken_at; /* the first draw found outside, or 0 */
    size_t broken_chain;
    double broken_value;
} ts_bounded_column;

/* One entry of the goals' list: an interval on one parameter, or an `ess` or `rhat` goal. */
typedef struct ts_target {
    const ts_goal *goal;
    ts_guarantee guarantee;
    const bool *covers; /* for `ess` and `rhat`: by parameter */

    ts_quantity quantity;
    struct ts_target *next; /* on the same parameter */
    const ts_bounded_column *range;
    size_t slot;         /* in the diagnostics */
    ts_measure *measure; /* in the tours */
    const ts_bets *bets; /* for the lower and the upper end */

    ts_interval interval;
    ts_goal_state state;
    bool withdrawn;
    double half_width, progress;
} ts_target;

typedef struct ts_tracked {
    ts_parameter figures;
    uint64_t version; /* of the draws that the figures rest on */
    ts_target *targets;
    ts_measure *values, *squares;  /* over tours, if a goal needs them */
    double ess_needed, rhat_limit; /* before any asymptotic goal on it counts */
    bool judged;                   /* an asymptotic goal names it */
    bool holds;                    /* and all such goals are settled, as far as it goes */
    double progress;
} ts_tracked;

typedef struct ts_engine_chain_state {
    uint64_t position; /* the index of the last draw taken or lost */
    uint64_t draws, lost;
    bool ended, died;
    ts_sampler_health health;
} ts_engine_chain_state;

typedef struct ts_obstacle {
    const char *reason; /* NULL if there is none */
    double progress;    /* the most that it allows: 0 if no draws will lift it */
} ts_obstacle;

/* Draws that ts_engine_push holds back, since a block costs far less than its rows one by one. */
typedef struct ts_pushed {
    double *rows; /* each with its chance of regeneration last */
    size_t capacity, held, due;
    uint64_t count; /* of all the draws pushed before those */
} ts_pushed;

typedef enum {
    TS_READING,  /* each chain in turn, up to `round_end` */
    TS_SYNCING,  /* the diagnostics have work left from the round */
    TS_CLOSING,  /* each chain in turn, until the tour that is open at the look finishes */
    TS_LOOKING,  /* the look has not begun */
    TS_SCANNING, /* the look is going through the parameters */
    TS_FINISHED
} ts_phase;

struct ts_engine {
    ts_config config;
    ts_certificate certificate;
    double alpha; /* for each side of each interval */
    size_t target_count, diagnostic_count, tracked_count, range_count;
    ts_target *targets;
    const ts_target **diagnostic_targets; /* those of `ess` and `rhat` goals */
    ts_tracked *tracked;
    ts_bounded_column *ranges;
    ts_engine_chain_state *chains;
    ts_diagnostics *diagnostics;
    ts_tours *tours;     /* NULL without regenerations */
    ts_burn_in *burn_in; /* NULL unless asked for */
    ts_health_columns health_columns;

    ts_phase phase;
    size_t chain;
    uint64_t warmup, look, round_end;
    uint64_t warmup_due; /* the look at which `auto` is next reviewed */
    ts_warmup_search warmup_search;
    bool warmup_reviewed; /* at this look */
    bool last_look;
    uint64_t version; /* changes with every draw taken, lost or forgotten */
    ts_pushed pushed;
    ts_status status, halted_as;
    bool unsettled_by_halt;
    const char *failure;

    bool has_copies;      /* of a chain, as of the last look or survey */
    ts_obstacle obstacle; /* of every asymptotic goal, as of the last look or survey */
    size_t suspects[TS_SUSPECTS], suspect_count; /* parameters that failed lately, newest first */
    uint64_t hopeless_until; /* no look before this one tries the asymptotic goals */
    size_t scan_next, scan_left, scan_slice, survey_next;

    bool certificate_refuted, regenerations_refuted;
    ts_refutation refutations[TS_REFUTATIONS];
    size_t refutation_count;
};

/* schedule.c */
void ts_schedule_start(ts_engine *engine);
void ts_schedule_sync(ts_engine *engine); /* one slice */
void ts_schedule_next_look(ts_engine *engine);
/* Forgets the draws and reads them again, up to the same look, from a later warm-up. */
void ts_schedule_rewind(ts_engine *engine, uint64_t warmup);
/* The index of the last draw of the longest chain. */
uint64_t ts_schedule_longest(const ts_engine *engine);

/* push.c */
ts_pushed ts_pushed_create(ts_arena *arena, size_t columns);
void ts_pushed_flush(ts_engine *engine);

/* warmup.c: true if the look cannot go on yet: the warm-up has moved, or is to be reviewed further
   by the next call. */
bool ts_warmup_review(ts_engine *engine, bool about_to_stop);
uint64_t ts_warmup_next_step(uint64_t warmup);

/* audit.c */
void ts_audit_ranges(ts_engine *engine, uint64_t first, const ts_block *block);
/* Tests the user's claims, and withdraws the labels that rest on a refuted one. */
void ts_audit(ts_engine *engine);

/* tour_goals.c: brings the certified and regenerative targets up to this look. */
void ts_judge_tours(ts_engine *engine);

/* asymptotic_goals.c */
/* Brings these parameters' figures and asymptotic targets up to date. */
void ts_judge_parameters(ts_engine *engine, const size_t *parameters, size_t count);
/* False, with its progress, if one of the parameter's intervals is open even without the guards,
   which cost far more. */
bool ts_intervals_could_hold(const ts_engine *engine, size_t parameter, double *progress);
/* An `ess` or `rhat` goal, as of its parameters' last figures. */
ts_goal_figures ts_judge_diagnostic(const ts_engine *engine, const ts_target *target);

/* look.c: what keeps every goal with this label open. */
ts_obstacle ts_run_obstacle(const ts_engine *engine, ts_guarantee guarantee);

#endif
