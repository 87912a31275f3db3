#include "monitor/journal/state.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

const ts_journal_chain *ts_journal_chain_at(const ts_journal *journal, size_t chain) {
    static const ts_journal_chain unknown;
    return chain < journal->chain_capacity ? &journal->chains[chain] : &unknown;
}

static size_t count_strings(const ts_entry *entry, const char *payload) {
    if (!entry->count || payload[entry->count - 1]) return 0;
    size_t count = 0;
    for (size_t i = 0; i < entry->count; i++) count += !payload[i];
    return count;
}

static bool continues(const ts_journal_chain *chain, const ts_entry *entry) {
    ts_entry expected = {0};
    ts_track_point(&chain->track, &expected);
    return chain->ending == TS_CHAIN_OPEN && entry->first == ts_track_next(&chain->track) &&
           entry->count && entry->count <= TS_JOURNAL_MAX_DRAWS - entry->first &&
           entry->previous == expected.previous && entry->skip == expected.skip &&
           entry->skip_end == expected.skip_end;
}

bool ts_journal_admits(const ts_journal *journal, const ts_entry *entry, const char *payload) {
    if (!journal->run.count)
        return entry->kind == TS_ENTRY_RUN && count_strings(entry, payload) >= 2;
    if (journal->decision || entry->chain >= TS_JOURNAL_MAX_CHAINS) return false;
    const ts_journal_chain *chain = ts_journal_chain_at(journal, entry->chain);
    switch (entry->kind) {
    case TS_ENTRY_COLUMNS:
        return count_strings(entry, payload) && entry->first <= INT_MAX;
    case TS_ENTRY_CHAINS:
        return journal->names.count && entry->first > journal->source.chains &&
               entry->first >= journal->seen && entry->first <= TS_JOURNAL_MAX_CHAINS;
    case TS_ENTRY_MEMBER:
        return count_strings(entry, payload);
    case TS_ENTRY_DRAWS:
    case TS_ENTRY_GAP:
        return journal->names.count && continues(chain, entry);
    case TS_ENTRY_ENDING:
        if (chain->ending == TS_CHAIN_DIED) return entry->first == TS_CHAIN_WAIVED;
        return !chain->ending && entry->first && entry->first <= TS_CHAIN_WAIVED;
    case TS_ENTRY_HALT:
        return entry->first == TS_HALT_LIMIT || entry->first == TS_HALT_STOPPED;
    case TS_ENTRY_DECISION:
    case TS_ENTRY_ABSENT:
        return true;
    default:
        return false;
    }
}

static int replace_strings(ts_list *list, const ts_entry *entry, const char *payload,
                           ts_error *error) {
    ts_list fresh = {0};
    for (size_t at = 0; at < entry->count; at += strlen(payload + at) + 1)
        if (ts_list_add(&fresh, payload + at, error)) {
            ts_list_free(&fresh);
            return TS_FAILED;
        }
    ts_list_free(list);
    *list = fresh;
    return 0;
}

static int reserve_chains(ts_journal *journal, size_t count, ts_error *error) {
    size_t old = journal->chain_capacity;
    if (count <= old) return 0;
    size_t capacity = count > 2 * old ? count : 2 * old;
    ts_journal_chain *chains = realloc(journal->chains, capacity * sizeof *chains);
    if (!chains) return ts_fail_memory(error);
    memset(chains + old, 0, (capacity - old) * sizeof *chains);
    journal->chains = chains;
    journal->chain_capacity = capacity;
    return 0;
}

void ts_journal_forget_chains(ts_journal *journal) {
    for (size_t i = 0; i < journal->chain_capacity; i++) {
        ts_journal_chain *chain = &journal->chains[i];
        ts_list_free(&chain->member);
        free(chain->track.links);
        free(chain->trail.stops);
        free(chain->values);
    }
    free(journal->chains);
    journal->chains = NULL;
    journal->chain_capacity = journal->seen = journal->source.chains = 0;
    journal->unread = 0;
}

/* The analysis will read everything again. */
static void new_generation(ts_journal *journal) {
    journal->source.generation++;
    journal->unread = 0;
    for (size_t i = 0; i < journal->seen; i++) {
        ts_journal_chain *chain = &journal->chains[i];
        chain->loaded = (ts_entry){0};
        chain->floor = chain->released;
        chain->reached = 0;
        journal->unread += chain->unread = chain->stored;
    }
}

static int apply_columns(ts_journal *journal, const ts_entry *entry, const char *payload,
                         ts_error *error) {
    bool again = journal->names.count;
    if (replace_strings(&journal->names, entry, payload, error)) return TS_FAILED;
    if (again) ts_journal_forget_chains(journal);
    journal->source.names = ts_list_strings(&journal->names);
    journal->source.marks_warmup = entry->flags & TS_ENTRY_WARMUP;
    journal->source.thinned = entry->flags & TS_ENTRY_THINNED;
    journal->source.ensemble = entry->flags & TS_ENTRY_ENSEMBLE;
    journal->source.max_treedepth = (int)entry->first;
    new_generation(journal);
    return 0;
}

static int raise_chains(ts_journal *journal, size_t count, ts_error *error) {
    if (reserve_chains(journal, count, error)) return TS_FAILED;
    journal->source.chains = count;
    new_generation(journal);
    return 0;
}

static int apply_span(ts_journal *journal, ts_journal_chain *chain, const ts_entry *entry,
                      uint64_t offset, ts_error *error) {
    if (ts_track_add(&chain->track, entry, offset, error)) return TS_FAILED;
    if (entry->kind == TS_ENTRY_GAP) {
        if (!chain->gaps++) chain->first_lost = entry->first;
        chain->lost += entry->count;
        return 0;
    }
    chain->in_warmup = entry->flags & TS_ENTRY_WARMUP;
    chain->stored += entry->count;
    chain->unread += entry->count;
    journal->unread += entry->count;
    return 0;
}

static int apply_to_chain(ts_journal *journal, const ts_entry *entry, uint64_t offset,
                          const char *payload, ts_error *error) {
    size_t count = (size_t)entry->chain + 1, known = journal->source.chains;
    if (known && count > known ? raise_chains(journal, count, error)
                               : reserve_chains(journal, count, error))
        return TS_FAILED;
    if (count > journal->seen) journal->seen = count;
    ts_journal_chain *chain = &journal->chains[entry->chain];
    if (entry->kind == TS_ENTRY_MEMBER)
        return replace_strings(&chain->member, entry, payload, error);
    if (entry->kind == TS_ENTRY_ABSENT) {
        chain->presence = chain->track.blocks ? TS_CHAIN_SILENT : TS_CHAIN_MISSING;
        return 0;
    }
    if (entry->kind != TS_ENTRY_ENDING) return apply_span(journal, chain, entry, offset, error);
    if (chain->ending == TS_CHAIN_DIED) new_generation(journal);
    chain->ending = (ts_chain_ending)entry->first;
    return 0;
}

int ts_journal_apply(ts_journal *journal, const ts_entry *entry, uint64_t offset,
                     const char *payload, ts_error *error) {
    switch (entry->kind) {
    case TS_ENTRY_RUN:
        return replace_strings(&journal->run, entry, payload, error);
    case TS_ENTRY_COLUMNS:
        return apply_columns(journal, entry, payload, error);
    case TS_ENTRY_CHAINS:
        return raise_chains(journal, entry->first, error);
    case TS_ENTRY_HALT:
        journal->halted = entry->first == TS_HALT_LIMIT ? TS_LIMIT : TS_STOPPED;
        return 0;
    case TS_ENTRY_DECISION:
        return 0;
    default:
        return apply_to_chain(journal, entry, offset, payload, error);
    }
}

void ts_journal_set_presence(ts_journal *journal, size_t chain, ts_presence presence) {
    if (chain < journal->seen || chain < journal->source.chains)
        journal->chains[chain].presence = presence;
}

ts_source *ts_journal_source(ts_journal *journal) {
    return &journal->source;
}

ts_journal_run ts_journal_describe(const ts_journal *journal) {
    ts_strings run = ts_list_strings(&journal->run);
    return (ts_journal_run){run.items[0], run.items[1], {run.items + 2, run.count - 2}};
}

ts_strings ts_journal_names(const ts_journal *journal) {
    return ts_list_strings(&journal->names);
}

size_t ts_journal_seen(const ts_journal *journal) {
    return journal->seen;
}

uint64_t ts_journal_next(const ts_journal *journal, size_t chain) {
    return ts_track_next(&ts_journal_chain_at(journal, chain)->track);
}

const char *ts_journal_attach_id(const ts_journal *journal, size_t chain) {
    const ts_list *member = &ts_journal_chain_at(journal, chain)->member;
    return member->count ? member->items[0] : NULL;
}

ts_chain_ending ts_journal_ending(const ts_journal *journal, size_t chain) {
    return ts_journal_chain_at(journal, chain)->ending;
}

ts_status ts_journal_halted(const ts_journal *journal) {
    return journal->halted;
}

json_t *ts_journal_decision(const ts_journal *journal) {
    return journal->decision;
}

uint64_t ts_journal_backlog(const ts_journal *journal) {
    return journal->unread * ts_journal_row_size(journal);
}

uint64_t ts_journal_chain_backlog(const ts_journal *journal, size_t chain) {
    return ts_journal_chain_at(journal, chain)->unread * ts_journal_row_size(journal);
}
