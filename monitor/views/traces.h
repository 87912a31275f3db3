/* What plots need of a run's draws, in memory that does not grow with their number.

   Each chain is cut into stretches of equal length, which doubles whenever there are too many. A
   stretch keeps its first draw, an evenly thinned sample. A bucket of several stretches keeps each
   column's least and greatest value, so a trace never loses a spike, and its first divergence. The
   latest draws are kept whole, for the autocorrelation at short lags. */
#ifndef TS_VIEWS_TRACES_H
#define TS_VIEWS_TRACES_H

#include "monitor/analysis/source.h"
#include "monitor/cli/list.h"

enum { TS_STRETCHES_PER_BUCKET = 4, TS_STRETCHES_MAX = 2048 };

/* Each array holds rows of all columns. What was never seen is NaN, or has low > high. */
typedef struct ts_chain_trace {
    uint64_t origin, next; /* the indices of the first draw, and of the one after the last */
    uint64_t unbroken;     /* that of the first draw since the last gap */
    uint64_t stride;       /* the length of a stretch */
    size_t buckets;        /* how many are in use */
    double *sample;        /* a row for each stretch */
    double *low, *high, *divergent; /* a row for each bucket */
    double *divergences;            /* a count for each bucket */
    double *recent;                 /* draw i is at row i % window */
} ts_chain_trace;

/* All zero but `detail` is empty. */
typedef struct ts_traces {
    size_t detail; /* the most stretches that are wanted: a power of two, from 32 */
    bool started;
    unsigned generation;
    ts_list names; /* as shown; empty if there was no memory */
    size_t chain_count, stretches, window, divergent_column;
    ts_chain_trace *chains;
} ts_traces;

/* A ts_tap's `draws`, with the traces as its context. */
void ts_traces_add(void *traces, const ts_source *source, size_t chain, uint64_t first,
                   const ts_block *block);
void ts_traces_clear(ts_traces *traces);
/* The column that is shown under this name, or SIZE_MAX. */
size_t ts_traces_find(const ts_traces *traces, const char *name);
/* The draws that have been read, summed over chains. */
uint64_t ts_traces_seen(const ts_traces *traces);

#endif
