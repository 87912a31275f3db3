/* What a journal's blocks add up to. Writing a block and finding it in a file change the state
   through one function, so a resumed run is the run that was interrupted. */
#ifndef TS_MONITOR_JOURNAL_STATE_H
#define TS_MONITOR_JOURNAL_STATE_H

#include "monitor/cli/list.h"
#include "monitor/journal/journal.h"
#include "monitor/journal/track.h"

#define TS_JOURNAL_MAX_DRAWS (UINT64_C(1) << 53)

/* A halt's status as the file holds it, which must not change with ts_status. */
enum { TS_HALT_LIMIT = 1, TS_HALT_STOPPED = 2 };

typedef struct ts_journal_chain {
    ts_track track;
    ts_list member; /* its attach id, and its label if it has one */
    ts_chain_ending ending;
    ts_presence presence;
    bool in_warmup;
    uint64_t stored, lost, gaps; /* draws, draws, and gaps */
    uint64_t first_lost;

    ts_trail trail;
    ts_entry loaded; /* the block last read; a damaged one is turned into a gap */
    double *values;
    size_t capacity;  /* of values, in bytes */
    uint64_t unread;  /* stored draws that count as backlog */
    uint64_t reached; /* the index after the furthest block read in this generation */
    uint64_t damaged, damaged_end;
    uint64_t floor;    /* the analysis wants no draw before it */
    uint64_t released; /* draws before it are gone */
} ts_journal_chain;

typedef enum { TS_FLAW_NONE, TS_FLAW_TORN, TS_FLAW_DAMAGED } ts_journal_flaw;

struct ts_journal {
    ts_source source;
    ts_journal_kind kind;
    bool read_only;
    ts_log log;
    ts_error failure; /* of the first write that failed */

    ts_list run; /* the name, the token, then the options */
    ts_list names;
    ts_journal_chain *chains;
    size_t chain_capacity, seen;
    ts_status halted;
    json_t *decision;

    ts_journal_flaw flaw; /* why the file was not read to its end */
    uint64_t flaw_offset;
    uint64_t unread;
    uint64_t read_since_release; /* bytes */
    bool missed_released;
};

extern const ts_source_methods ts_journal_methods;

static inline size_t ts_journal_row_size(const ts_journal *journal) {
    return journal->names.count * sizeof(double);
}

/* A chain that nothing is known of, if it is beyond those that there are. */
const ts_journal_chain *ts_journal_chain_at(const ts_journal *journal, size_t chain);
/* Whether this block could come next. A payload of draws is not looked at. */
bool ts_journal_admits(const ts_journal *journal, const ts_entry *entry, const char *payload);
/* Takes in an admitted block, but for a decision's text. */
int ts_journal_apply(ts_journal *journal, const ts_entry *entry, uint64_t offset,
                     const char *payload, ts_error *error);
void ts_journal_forget_chains(ts_journal *journal);
int ts_journal_write_run(ts_journal *journal, const ts_journal_run *run, ts_error *error);

#endif
