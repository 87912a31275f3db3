/* An analysis's memory, shared by the files of this folder. */
#ifndef TS_MONITOR_ANALYSIS_STATE_H
#define TS_MONITOR_ANALYSIS_STATE_H

#include "monitor/analysis/analysis.h"

/* The engine never sees marked warm-up: its draw i is the source's draw `marked` + i. */
typedef struct ts_feed {
    uint64_t marked;
    uint64_t scanned;  /* while the end of the marked warm-up is sought */
    bool started;      /* it has been found */
    uint64_t tapped;   /* the last draw that the tap has seen */
    uint64_t previous; /* which draw the analysis holds a copy of, or 0 */
    uint64_t cut;      /* after a halt, the last draw to read */
} ts_feed;

typedef enum {
    TS_AWAITING_COLUMNS,
    TS_AWAITING_START, /* of each chain, past its marked warm-up */
    TS_LEARNING,
    TS_ANALYSING,
    TS_CONCLUDING,
    TS_CONCLUDED
} ts_stage;

/* All that belongs to one generation of the source. */
typedef struct ts_attempt {
    ts_stage stage;
    unsigned generation;
    size_t chains;
    ts_list names, exclude; /* the names as they are shown */
    ts_feed *feeds;
    double *previous_draws;
    bool has_chances; /* a chain's first draw has a regen__ that is not NaN */

    const ts_regenerator *regenerator;
    void *regenerator_state;
    ts_regenerator_plan plan;
    ts_regenerator_verdict verdict;
    bool settled; /* the verdict is in */
    size_t learning_chain;
    uint64_t learning_next;

    ts_warmup_setting warmup; /* counted past the marked draws */
    const char *warmup_rule;
    ts_config config;
    ts_engine *engine;
    size_t engine_size;
    uint64_t released;
} ts_attempt;

struct ts_analysis {
    const ts_settings *settings;
    ts_source *source;
    ts_tap tap;
    ts_status halted_as;
    ts_error error; /* its code is 0 until the run fails */
    ts_attempt now;
};

/* reading.c */
/* As the source's read, with `first` counted past the marked draws, and never a wait after a halt.
   `cut` is then set, for a chain that would have gone on. */
int ts_analysis_read(ts_analysis *analysis, size_t chain, uint64_t first, ts_span *span, bool *cut);
/* The source's index of the last draw that has arrived. */
uint64_t ts_analysis_newest(const ts_analysis *analysis, size_t chain);
void ts_analysis_mark_cuts(ts_analysis *analysis);
const double *ts_analysis_previous(const ts_analysis *analysis, size_t chain, uint64_t first);
/* Notes that these draws, from `first` on, have been used. */
void ts_analysis_used(ts_analysis *analysis, size_t chain, uint64_t first, const ts_block *block);

/* setup.c: each does the work of one stage, and moves on to the next when that is done. */
ts_step ts_analysis_take_columns(ts_analysis *analysis);
ts_step ts_analysis_find_starts(ts_analysis *analysis);
ts_step ts_analysis_learn(ts_analysis *analysis);
void ts_attempt_free(ts_attempt *attempt);
uint64_t ts_attempt_marked(const ts_attempt *attempt); /* the most in any chain */

/* analysis.c: ends the run with the error that `analysis->error` now holds. */
ts_step ts_analysis_failed(ts_analysis *analysis);

/* warnings.c */
void ts_analysis_warnings(const ts_analysis *analysis, json_t *warnings);

#endif
