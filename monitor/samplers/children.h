/* The copies of a command that `run` starts. Each has a session of its own and no pipe to
   tourstop, so that neither a hang-up nor tourstop's death can block or end it. */
#ifndef TS_MONITOR_CHILDREN_H
#define TS_MONITOR_CHILDREN_H

#include "monitor/samplers/family.h"
#include "monitor/views/views.h"

#define TS_CHAIN_MARK "{chain}"

typedef struct ts_children ts_children;

typedef struct ts_children_options {
    ts_strings command;
    size_t chains;       /* the number of copies, each told its chain; 0 for one that is not */
    const char *address; /* for TOURSTOP_ADDRESS, or NULL */
    ts_strings outputs;  /* if any, each copy's file for its standard output */
    bool answerable;     /* ts_children_answer may be needed */
    ts_views *views;     /* shows what they print */
    ts_family *family;   /* they are added to it */
    /* A copy has exited, and so has all that it started in its session.
       `chain` counts from 1, and is 0 if `chains` is. `failure` is NULL after a status of 0, or
       else such as "exited with status 3". */
    void (*on_exit)(size_t chain, const char *failure, void *context);
    void *context;
} ts_children_options;

/* On failure none is left running. */
ts_children *ts_children_start(uv_loop_t *loop, const ts_children_options *options,
                               ts_error *error);
/* Whether all have exited, and on_exit has come for those that left nothing running. */
bool ts_children_settled(const ts_children *children);
/* Puts `text` on their standard input, which until now has been at its end. */
void ts_children_answer(ts_children *children, const char *text);
/* Whether all that are running have read the answer. */
bool ts_children_heard(const ts_children *children);
/* Shows the last of their output. The loop frees the memory on its next turn. */
void ts_children_close(ts_children *children);

/* Adds `pattern` to `list`, with the chain's number for each TS_CHAIN_MARK. */
int ts_add_for_chain(ts_list *list, const char *pattern, size_t chain, ts_error *error);

#endif
