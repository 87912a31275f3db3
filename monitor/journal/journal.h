/* A run's journal: the queue between its chains and its analysis, the means to resume it, and its
   recording. It is a folder with one append-only file (docs/journal.md), and takes one descriptor
   however many chains there are. Chains count from 0 and draws from 1.

   Writes are buffered until ts_journal_flush. After one fails, all later ones fail in the same
   words, and what was accepted can still be read. */
#ifndef TS_MONITOR_JOURNAL_H
#define TS_MONITOR_JOURNAL_H

#include "monitor/analysis/source.h"

enum { TS_JOURNAL_MAX_CHAINS = 1 << 20 };

typedef struct ts_journal ts_journal;

typedef enum {
    TS_JOURNAL_TEMPORARY, /* nameless, in $TMPDIR or /var/tmp; gives released draws' space back */
    TS_JOURNAL_STATE,     /* a daemon's, to resume from */
    TS_JOURNAL_RECORDING  /* kept for good, and synced to disk with its decision */
} ts_journal_kind;

typedef struct ts_journal_run {
    const char *name, *token; /* NULL is stored as "" */
    ts_strings options;       /* ts_settings.spelled */
} ts_journal_run;

typedef struct ts_journal_columns {
    ts_strings names;
    bool marks_warmup, thinned; /* these four as in ts_source */
    int max_treedepth;
    bool ensemble;
} ts_journal_columns;

/* Opening and closing. The openers return NULL on failure. */

/* Makes `folder`, which is NULL for a temporary journal, unless it is there. Refuses one that
   already holds a journal. Keeps no pointer into its arguments. */
ts_journal *ts_journal_create(ts_journal_kind kind, const char *folder, const ts_journal_run *run,
                              ts_error *error);
/* Makes `folder` and fails as ts_journal_create would: call it before starting any sampler. */
int ts_journal_prepare(const char *folder, ts_error *error);
/* Whether `path` is a folder that holds a journal, or its file, which a replay takes too. */
bool ts_journal_exists(const char *path);
/* Opens it to go on writing, after its last whole block. Reads only the blocks' headers. Chains
   that have not ended are missing until they are set present or get draws. */
ts_journal *ts_journal_resume(const char *folder, ts_error *error);
/* Opens it read-only. A chain with no ending of its own has ended if it was present at the
   decision, and has otherwise died. But after a halt it waits, as it did in the run: so
   if ts_journal_halted is not TS_RUNNING, pass that to ts_analysis_halt before stepping. */
ts_journal *ts_journal_replay(const char *folder, ts_error *error);
/* Flushes what it can, and frees. NULL is harmless. */
void ts_journal_close(ts_journal *journal);
/* Closes it and deletes its file, and its folder if that leaves it empty. */
void ts_journal_remove(ts_journal *journal);

/* Writing */

/* Needed once, before any draw. A second call forgets all chains and starts a new generation. */
int ts_journal_set_columns(ts_journal *journal, const ts_journal_columns *columns, ts_error *error);
/* The source shows no chains until this is called; draws may come before. It never lowers the
   number, and raises it to ts_journal_seen. A change starts a new generation. From then on, a write
   to a chain beyond the number raises it too. */
int ts_journal_set_chains(ts_journal *journal, size_t chains, ts_error *error);
/* Notes who owns a chain, and sets it present. `attach_id` is any text; `label` may be NULL. */
int ts_journal_attach(ts_journal *journal, size_t chain, const char *attach_id, const char *label,
                      ts_error *error);
/* Takes `count` rows of doubles, which need not be aligned, from the draw with index `first`. Those
   before ts_journal_next are ignored, and a jump past it is stored as a gap. Everything is ignored
   once the chain has ended or the run is halted or decided. */
int ts_journal_append(ts_journal *journal, size_t chain, uint64_t first, const void *rows,
                      uint64_t count, bool warmup, ts_error *error);
/* Any draws from ts_journal_next up to, but not including, `next` were lost. */
int ts_journal_skip_to(ts_journal *journal, size_t chain, uint64_t next, bool warmup,
                       ts_error *error);

typedef enum { TS_CHAIN_OPEN, TS_CHAIN_ENDED, TS_CHAIN_DIED, TS_CHAIN_WAIVED } ts_chain_ending;

/* The first ending stands, except that a dead chain can be waived, which starts a new generation.
   For a BYE, first skip to one past the client's last draw. */
int ts_journal_end(ts_journal *journal, size_t chain, ts_chain_ending ending, ts_error *error);
/* Call it along with ts_analysis_halt. Flushes. */
int ts_journal_halt(ts_journal *journal, ts_status status, ts_error *error);
/* Stores the final snapshot. Flushes. */
int ts_journal_decide(ts_journal *journal, const json_t *snapshot, ts_error *error);
/* After it, what was written survives the death of this process: acknowledge only then. One call
   serves all chains, and costs nothing when there is nothing to write. */
int ts_journal_flush(ts_journal *journal, ts_error *error);

typedef enum { TS_CHAIN_UNHEARD, TS_CHAIN_PRESENT, TS_CHAIN_MISSING, TS_CHAIN_SILENT } ts_presence;

/* For progress and warnings; new draws set a chain present. An unheard chain shows as missing, but
   gets its warning only once it is set missing. Ignores a chain beyond those set or seen. */
void ts_journal_set_presence(ts_journal *journal, size_t chain, ts_presence presence);

/* Asking. Any chain may be asked about, even one that has not been seen. */

ts_source *ts_journal_source(ts_journal *journal);
ts_journal_run ts_journal_describe(const ts_journal *journal);
/* The columns, even while the source shows no chains. */
ts_strings ts_journal_names(const ts_journal *journal);
/* One more than the highest chain that has been written to. */
size_t ts_journal_seen(const ts_journal *journal);
/* The index of the first draw that it lacks. */
uint64_t ts_journal_next(const ts_journal *journal, size_t chain);
const char *ts_journal_attach_id(const ts_journal *journal, size_t chain); /* or NULL */
ts_chain_ending ts_journal_ending(const ts_journal *journal, size_t chain);
ts_status ts_journal_halted(const ts_journal *journal); /* TS_RUNNING if it was not */
json_t *ts_journal_decision(const ts_journal *journal); /* borrowed, or NULL */
/* The bytes of draws that the analysis has yet to read: of all chains, and of one. */
uint64_t ts_journal_backlog(const ts_journal *journal);
uint64_t ts_journal_chain_backlog(const ts_journal *journal, size_t chain);

#endif
