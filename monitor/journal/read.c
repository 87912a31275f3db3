/* The journal as a source of draws. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/cli/text.h"
#include "monitor/journal/state.h"

/* Bytes read between attempts to give space back. An attempt costs a search in each chain. */
enum { RELEASE_EVERY = 32 << 20, RELEASE_EVERY_PER_CHAIN = 256 << 10 };

static ts_chain_ending ending_of(const ts_journal *journal, size_t chain) {
    ts_chain_ending ending = ts_journal_ending(journal, chain);
    if (ending || !journal->source.complete) return ending;
    bool absent = ts_journal_chain_at(journal, chain)->presence != TS_CHAIN_PRESENT;
    return journal->decision && !absent ? TS_CHAIN_ENDED : TS_CHAIN_DIED;
}

static int load_values(ts_journal *journal, ts_journal_chain *chain, const ts_stop *stop,
                       ts_error *error) {
    size_t size = stop->entry.count * ts_journal_row_size(journal);
    if (size > chain->capacity) {
        free(chain->values);
        chain->values = malloc(size);
        chain->capacity = chain->values ? size : 0;
        if (!chain->values) return ts_fail_memory(error);
    }
    journal->read_since_release += size + sizeof stop->entry;
    return ts_log_read(&journal->log, stop->offset + sizeof stop->entry, chain->values, size,
                       error);
}

static void note_reading(ts_journal *journal, ts_journal_chain *chain, const ts_entry *entry) {
    uint64_t end = entry->first + entry->count, rest = ts_track_next(&chain->track) - end;
    if (end <= chain->reached) return;
    chain->reached = end;
    uint64_t taken = entry->kind == TS_ENTRY_DRAWS ? entry->count : 0;
    uint64_t unread = chain->unread > taken ? chain->unread - taken : 0;
    if (unread > rest) unread = rest; /* the analysis skipped some */
    journal->unread -= chain->unread - unread;
    chain->unread = unread;
}

static int load(ts_journal *journal, ts_journal_chain *chain, uint64_t draw, ts_error *error) {
    chain->loaded.count = 0;
    const ts_stop *stop = ts_track_find(&chain->track, &chain->trail, &journal->log, draw, error);
    if (!stop) return TS_FAILED;
    const ts_entry *entry = &stop->entry;
    bool has_draws = entry->kind == TS_ENTRY_DRAWS;
    if (has_draws && load_values(journal, chain, stop, error)) return TS_FAILED;
    note_reading(journal, chain, entry);
    chain->loaded = *entry;
    if (has_draws &&
        !ts_entry_holds(entry, chain->values, entry->count * ts_journal_row_size(journal))) {
        chain->loaded.kind = TS_ENTRY_GAP;
        if (entry->first >= chain->damaged_end) {
            chain->damaged += entry->count;
            chain->damaged_end = entry->first + entry->count;
        }
    }
    return 0;
}

static int read_span(ts_source *source, size_t index, uint64_t first, ts_span *span,
                     ts_error *error) {
    static const ts_span_kind past_the_end[] = {[TS_CHAIN_OPEN] = TS_SPAN_WAIT,
                                                [TS_CHAIN_ENDED] = TS_SPAN_END,
                                                [TS_CHAIN_DIED] = TS_SPAN_DIED,
                                                [TS_CHAIN_WAIVED] = TS_SPAN_END};
    ts_journal *journal = (ts_journal *)source;
    ts_journal_chain *chain = &journal->chains[index];
    const ts_entry *loaded = &chain->loaded;
    if (first < chain->released) {
        journal->missed_released = true;
        *span = (ts_span){.kind = TS_SPAN_GAP, .count = chain->released - first};
        return 0;
    }
    if (first - loaded->first >= loaded->count) {
        uint64_t next = ts_track_next(&chain->track);
        if (first >= next) {
            *span = (ts_span){.kind = past_the_end[ending_of(journal, index)], .count = next - 1};
            return 0;
        }
        if (load(journal, chain, first, error)) return TS_FAILED;
    }
    uint64_t passed = first - loaded->first;
    bool has_draws = loaded->kind == TS_ENTRY_DRAWS;
    *span = (ts_span){.kind = has_draws ? TS_SPAN_DRAWS : TS_SPAN_GAP,
                      .count = loaded->count - passed,
                      .values = has_draws ? chain->values + passed * source->names.count : NULL,
                      .warmup = loaded->flags & TS_ENTRY_WARMUP};
    return 0;
}

/* Frees the file up to the first block that any chain still needs. */
static void give_space_back(ts_journal *journal) {
    uint64_t needed = journal->log.end;
    ts_trail trail = {0};
    for (size_t i = 0; i < journal->seen && needed; i++) {
        const ts_journal_chain *chain = &journal->chains[i];
        uint64_t floor = chain->floor ? chain->floor : 1;
        if (floor >= ts_track_next(&chain->track)) continue;
        ts_error ignored;
        trail.count = 0;
        const ts_stop *stop = ts_track_find(&chain->track, &trail, &journal->log, floor, &ignored);
        if (!stop || stop->offset < needed) needed = stop ? stop->offset : 0;
    }
    free(trail.stops);
    /* A small prefix is kept, so that a late chain finds the others whole. */
    if (needed < RELEASE_EVERY / 2) return;
    for (size_t i = 0; i < journal->seen; i++) {
        ts_journal_chain *chain = &journal->chains[i];
        uint64_t next = ts_track_next(&chain->track);
        chain->released = chain->floor < next ? chain->floor : next;
    }
    ts_log_release(&journal->log, needed);
}

static void release(ts_source *source, size_t index, uint64_t first) {
    ts_journal *journal = (ts_journal *)source;
    if (journal->kind != TS_JOURNAL_TEMPORARY) return;
    ts_journal_chain *chain = &journal->chains[index];
    if (first > chain->floor) chain->floor = first;
    if (journal->read_since_release < RELEASE_EVERY + RELEASE_EVERY_PER_CHAIN * source->chains)
        return;
    journal->read_since_release = 0;
    give_space_back(journal);
}

static const char *state_of(const ts_journal *journal, size_t index) {
    static const char *const endings[] = {
        [TS_CHAIN_ENDED] = "ended", [TS_CHAIN_DIED] = "died", [TS_CHAIN_WAIVED] = "waived"};
    const ts_journal_chain *chain = ts_journal_chain_at(journal, index);
    ts_chain_ending ending = ending_of(journal, index);
    if (ending) return endings[ending];
    if (chain->presence == TS_CHAIN_SILENT) return "silent";
    if (chain->presence != TS_CHAIN_PRESENT) return "missing";
    return chain->in_warmup ? "warmup" : "running";
}

static ts_chain_progress progress(const ts_source *source, size_t index) {
    const ts_journal *journal = (const ts_journal *)source;
    const ts_journal_chain *chain = ts_journal_chain_at(journal, index);
    return (ts_chain_progress){.label = chain->member.count > 1 ? chain->member.items[1] : NULL,
                               .state = state_of(journal, index),
                               .received = chain->stored,
                               .lost = chain->lost};
}

/* "chain 3" or "chains 1, 2, 3 and 997 more": one warning, however many chains it concerns. */
typedef struct chain_list {
    size_t count, first;
    char numbers[96], text[160];
} chain_list;

enum { CHAINS_NAMED = 8 };

static void name_chain(chain_list *list, size_t chain) {
    if (!list->count++) list->first = chain;
    size_t used = strlen(list->numbers);
    if (list->count <= CHAINS_NAMED)
        snprintf(list->numbers + used, sizeof list->numbers - used, "%s%zu", used ? ", " : "",
                 chain + 1);
    if (list->count > CHAINS_NAMED)
        snprintf(list->text, sizeof list->text, "chains %s and %zu more", list->numbers,
                 list->count - CHAINS_NAMED);
    else
        snprintf(list->text, sizeof list->text, "chain%s %s", used ? "s" : "", list->numbers);
}

static void warn_of_absence(const ts_journal *journal, json_t *warnings) {
    chain_list missing = {0}, silent = {0}, died = {0};
    for (size_t i = 0; i < journal->source.chains; i++) {
        ts_chain_ending ending = ending_of(journal, i);
        ts_presence presence = journal->chains[i].presence;
        if (ending == TS_CHAIN_DIED) name_chain(&died, i);
        if (!ending && presence == TS_CHAIN_MISSING) name_chain(&missing, i);
        if (!ending && presence == TS_CHAIN_SILENT) name_chain(&silent, i);
    }
    const char *advice = "no goal without a certificate is met unless you waive what is absent, "
                         "with --waive or `tourstop waive`";
    if (missing.count)
        ts_warn(warnings, "chain-missing", "%s of %zu did not attach; %s", missing.text,
                journal->source.chains, advice);
    if (silent.count) ts_warn(warnings, "chain-silent", "%s fell silent; %s", silent.text, advice);
    if (died.count)
        ts_warn(warnings, "chain-died", "%s did not end in good order; %s", died.text, advice);
}

static void warn_of_losses(const ts_journal *journal, json_t *warnings) {
    chain_list with_gaps = {0}, with_damage = {0};
    uint64_t lost = 0, gaps = 0, damaged = 0;
    for (size_t i = 0; i < journal->seen; i++) {
        const ts_journal_chain *chain = &journal->chains[i];
        if (chain->gaps) name_chain(&with_gaps, i);
        if (chain->damaged) name_chain(&with_damage, i);
        lost += chain->lost;
        gaps += chain->gaps;
        damaged += chain->damaged;
    }
    if (gaps)
        ts_warn(warnings, "gap",
                "%" PRIu64 " draws of %s never arrived, in %" PRIu64 " gap%s, the first at draw "
                "%" PRIu64 "; the monitor was absent or too slow, and the figures leave them out",
                lost, with_gaps.text, gaps, gaps == 1 ? "" : "s",
                journal->chains[with_gaps.first].first_lost);
    if (damaged)
        ts_warn(warnings, "journal-damaged",
                "%" PRIu64 " draws of %s fail their checksum in %s, and count as a gap", damaged,
                with_damage.text, journal->log.path);
    if (journal->missed_released)
        ts_warn(warnings, "gap",
                "the analysis began again after its early draws were discarded, so they count as a "
                "gap; give the number of chains with --expect, or keep all draws with --record");
}

static void add_warnings(const ts_source *source, json_t *warnings) {
    const ts_journal *journal = (const ts_journal *)source;
    warn_of_absence(journal, warnings);
    warn_of_losses(journal, warnings);
    if (journal->flaw)
        ts_warn(warnings, journal->flaw == TS_FLAW_TORN ? "journal-torn" : "journal-damaged",
                "%s was %s at byte %" PRIu64 "; only what came before is used", journal->log.path,
                journal->flaw == TS_FLAW_TORN ? "cut short" : "damaged", journal->flaw_offset);
    else if (journal->read_only && !journal->decision)
        ts_warn(warnings, "journal-torn",
                "%s stops before its run's decision: it was cut short, or is still being written",
                journal->log.path);
}

const ts_source_methods ts_journal_methods = {read_span, release, progress, add_warnings};
