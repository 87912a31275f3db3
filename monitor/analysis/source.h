/* Where a run's draws wait until the engine wants them: a journal, files or arrays.
   Chains count from 0 and draws from 1, marked warm-up included. */
#ifndef TS_MONITOR_SOURCE_H
#define TS_MONITOR_SOURCE_H

#include <jansson.h>
#include <tourstop/engine.h>

typedef enum {
    TS_SPAN_DRAWS, /* `count` draws, at least one, are at `values` */
    TS_SPAN_GAP,   /* `count` draws were lost */
    TS_SPAN_WAIT,  /* the draw has not come yet */
    TS_SPAN_END,   /* the chain ended in good order, or was waived, after `count` draws in all */
    TS_SPAN_DIED   /* the chain will never go on, after `count` draws in all */
} ts_span_kind;

typedef struct ts_span {
    ts_span_kind kind;
    uint64_t count;
    const double *values; /* rows of names.count doubles; good until this chain is next read */
    bool warmup;          /* the sampler marked all of these draws as warm-up */
} ts_span;

typedef struct ts_chain_progress {
    const char *label; /* such as its file's name, or NULL */
    const char *state; /* missing, warmup, running, silent, ended, waived or died */
    uint64_t received; /* draws that have arrived */
    uint64_t lost;     /* draws before the last of those that never will */
} ts_chain_progress;

typedef struct ts_source ts_source;

typedef struct ts_source_methods {
    /* What lies at draw `first`, however many draws that is. Reads mostly go forward, by small
       steps within the last span, and now and then back as far as the last release. On a complete
       source, a read past the end is the cheap way to learn a chain's length. */
    int (*read)(ts_source *source, size_t chain, uint64_t first, ts_span *span, ts_error *error);
    /* No draw before `first` will be read again unless the generation changes. May be NULL. */
    void (*release)(ts_source *source, size_t chain, uint64_t first);
    ts_chain_progress (*progress)(const ts_source *source, size_t chain);
    /* Appends what the user should know, with ts_warn. May be NULL. */
    void (*warnings)(const ts_source *source, json_t *warnings);
} ts_source_methods;

/* The first member of each kind of source. */
struct ts_source {
    const ts_source_methods *methods;
    /* Changes when the columns or the set of chains do, or draws are replaced. The analysis then
       starts again, and touches nothing that it had from the last generation. */
    unsigned generation;
    size_t chains;     /* 0 until the columns and the number of chains are known */
    ts_strings names;  /* as the sampler spells them */
    bool complete;     /* no read will ever wait */
    bool marks_warmup; /* unmarked draws are known to be past warm-up, as Stan's are */
    bool thinned;      /* steps are known to be left out */
    bool ensemble;     /* the chains are known to interact */
    int max_treedepth; /* the sampler's setting, or 0 */
};

#endif
