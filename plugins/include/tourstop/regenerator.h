/* A regenerator gives each draw of an unchanged sampler its chance of starting a tour. */
#ifndef TOURSTOP_REGENERATOR_H
#define TOURSTOP_REGENERATOR_H

#include <tourstop/engine.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ts_regenerator_setup {
    const char *arguments; /* what follows "NAME:" in --regen */
    ts_strings names;      /* of all the columns; they last until `close` */
    size_t chains;
    bool thinned;   /* the source says that steps are left out */
    bool certified; /* the user has given a tail certificate */
} ts_regenerator_setup;

typedef struct ts_regenerator_plan {
    uint64_t learn;        /* how many early draws of each chain it wants */
    bool needs_every_step; /* false for a rule that looks at one draw alone */
    /* The early draws serve only as a check, and count in tours unless the rule derives a
       certificate. Otherwise they count in none, and no certificate of the user's applies. */
    bool constants_given;
} ts_regenerator_plan;

typedef struct ts_regenerator_verdict {
    bool useful;                /* false if tours would be too rare: the run goes on without */
    ts_certificate certificate; /* left empty unless the rule derives one for its constants */
    char description[1024];     /* the rule with its constants, or else why it is of no use */
} ts_regenerator_verdict;

/* Calls come in this order. `learn` sees each chain's early draws, chain after chain, in blocks of
   any size. `previous` is the draw before a block, or NULL at a chain's start and after a gap. */
typedef struct ts_regenerator {
    const char *name;
    const char *usage; /* one line, such as "atom:COLUMN[=VALUE],…" */
    int (*open)(const ts_regenerator_setup *setup, ts_regenerator_plan *plan, void **state,
                ts_error *error);
    int (*learn)(void *state, size_t chain, const double *previous, const ts_block *block,
                 ts_error *error); /* may be NULL if the plan never asks for draws */
    int (*settle)(void *state, ts_regenerator_verdict *verdict, ts_error *error);
    /* Writes one chance for each row. It must depend on that row and the one before it alone. */
    int (*chances)(void *state, const double *previous, const ts_block *block, double *chances,
                   ts_error *error);
    void (*close)(void *state);
    /* May be NULL. Sees each block of counted draws. True, with the reason, if they or the early
       draws contradict the verdict's certificate, which is then withdrawn. */
    bool (*refutes)(void *state, const ts_block *block, ts_error *why);
} ts_regenerator;

#ifdef __cplusplus
}
#endif
#endif
