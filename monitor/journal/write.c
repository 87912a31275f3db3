/* Turns what happens in a run into blocks. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/cli/text.h"
#include "monitor/journal/state.h"

/* A reader holds one block of each chain, so blocks shrink as chains multiply. */
enum { ALL_BLOCKS = 4 << 20, LARGEST_BLOCK = 128 << 10, SMALLEST_BLOCK = 4 << 10 };

static int check_writable(const ts_journal *journal, ts_error *error) {
    if (journal->read_only)
        return ts_fail(error, "the journal %s is open only for reading", journal->log.path);
    if (journal->failure.code) *error = journal->failure;
    return journal->failure.code;
}

static int break_down(ts_journal *journal, const ts_error *error) {
    journal->failure = *error;
    return TS_FAILED;
}

static int put(ts_journal *journal, ts_entry entry, const void *payload, size_t size,
               ts_error *error) {
    if (check_writable(journal, error)) return TS_FAILED;
    if (journal->decision) return 0;
    if (!ts_journal_admits(journal, &entry, payload))
        return ts_fail(error, "the journal %s cannot take a block of kind %d at this point",
                       journal->log.path, entry.kind);
    uint64_t offset = journal->log.end;
    if (ts_log_append(&journal->log, &entry, payload, size, error) ||
        ts_journal_apply(journal, &entry, offset, payload, error))
        return break_down(journal, error);
    return 0;
}

static int put_strings(ts_journal *journal, ts_entry entry, ts_strings head, ts_strings tail,
                       ts_error *error) {
    for (size_t i = 0; i < head.count; i++) entry.count += strlen(head.items[i]) + 1;
    for (size_t i = 0; i < tail.count; i++) entry.count += strlen(tail.items[i]) + 1;
    char *payload = malloc(entry.count + 1), *end = payload;
    if (!payload) return ts_fail_memory(error);
    for (size_t i = 0; i < head.count; i++) end = stpcpy(end, head.items[i]) + 1;
    for (size_t i = 0; i < tail.count; i++) end = stpcpy(end, tail.items[i]) + 1;
    int result = put(journal, entry, payload, entry.count, error);
    free(payload);
    return result;
}

static int check_chains(size_t count, ts_error *error) {
    if (count && count <= TS_JOURNAL_MAX_CHAINS) return 0;
    return ts_fail(error, "a journal holds at most %d chains", TS_JOURNAL_MAX_CHAINS);
}

int ts_journal_write_run(ts_journal *journal, const ts_journal_run *run, ts_error *error) {
    const char *head[] = {run->name ? run->name : "", run->token ? run->token : ""};
    ts_entry entry = {.kind = TS_ENTRY_RUN};
    return put_strings(journal, entry, (ts_strings){head, 2}, run->options, error);
}

int ts_journal_set_columns(ts_journal *journal, const ts_journal_columns *columns,
                           ts_error *error) {
    ts_entry entry = {.kind = TS_ENTRY_COLUMNS,
                      .flags = (columns->marks_warmup ? TS_ENTRY_WARMUP : 0) |
                               (columns->thinned ? TS_ENTRY_THINNED : 0) |
                               (columns->ensemble ? TS_ENTRY_ENSEMBLE : 0),
                      .first = columns->max_treedepth > 0 ? columns->max_treedepth : 0};
    return put_strings(journal, entry, columns->names, (ts_strings){0}, error);
}

int ts_journal_set_chains(ts_journal *journal, size_t chains, ts_error *error) {
    if (chains < journal->seen) chains = journal->seen;
    if (chains <= journal->source.chains) return 0;
    if (check_chains(chains, error)) return TS_FAILED;
    return put(journal, (ts_entry){.kind = TS_ENTRY_CHAINS, .first = chains}, NULL, 0, error);
}

int ts_journal_attach(ts_journal *journal, size_t chain, const char *attach_id, const char *label,
                      ts_error *error) {
    const char *member[] = {attach_id, label}, *known = ts_journal_attach_id(journal, chain);
    ts_entry entry = {.kind = TS_ENTRY_MEMBER, .chain = chain};
    if (check_chains(chain + 1, error)) return TS_FAILED;
    if ((!known || strcmp(known, attach_id) != 0) &&
        put_strings(journal, entry, (ts_strings){member, label ? 2 : 1}, (ts_strings){0}, error))
        return TS_FAILED;
    ts_journal_set_presence(journal, chain, TS_CHAIN_PRESENT);
    return 0;
}

static bool takes_draws(const ts_journal *journal, size_t chain) {
    return !ts_journal_ending(journal, chain) && journal->halted == TS_RUNNING &&
           !journal->decision;
}

/* Without rows, a gap. */
static int put_span(ts_journal *journal, size_t chain, const char *rows, uint64_t count,
                    bool warmup, ts_error *error) {
    ts_entry entry = {.kind = rows ? TS_ENTRY_DRAWS : TS_ENTRY_GAP,
                      .flags = warmup ? TS_ENTRY_WARMUP : 0,
                      .chain = chain,
                      .first = ts_journal_next(journal, chain),
                      .count = count};
    if (count > TS_JOURNAL_MAX_DRAWS - entry.first)
        return ts_fail(error, "chain %zu goes past draw 2^53, the last that a journal holds",
                       chain + 1);
    ts_track_point(&ts_journal_chain_at(journal, chain)->track, &entry);
    return put(journal, entry, rows, rows ? count * ts_journal_row_size(journal) : 0, error);
}

int ts_journal_skip_to(ts_journal *journal, size_t chain, uint64_t next, bool warmup,
                       ts_error *error) {
    if (check_chains(chain + 1, error)) return TS_FAILED;
    uint64_t lacking = ts_journal_next(journal, chain);
    if (next <= lacking || !takes_draws(journal, chain)) return 0;
    return put_span(journal, chain, NULL, next - lacking, warmup, error);
}

static uint64_t rows_per_block(const ts_journal *journal) {
    size_t chains = journal->source.chains ? journal->source.chains : journal->seen + 1;
    size_t bytes = ALL_BLOCKS / chains, row = ts_journal_row_size(journal);
    if (bytes > LARGEST_BLOCK) bytes = LARGEST_BLOCK;
    if (bytes < SMALLEST_BLOCK) bytes = SMALLEST_BLOCK;
    return bytes > row ? bytes / row : 1;
}

int ts_journal_append(ts_journal *journal, size_t chain, uint64_t first, const void *rows,
                      uint64_t count, bool warmup, ts_error *error) {
    if (!first || !journal->names.count)
        return ts_fail(error, "draws count from 1, and come after their columns");
    if (ts_journal_skip_to(journal, chain, first, warmup, error)) return TS_FAILED;
    if (!takes_draws(journal, chain)) return 0;
    uint64_t most = rows_per_block(journal);
    for (uint64_t done = ts_journal_next(journal, chain) - first; done < count; done += most) {
        const char *block = (const char *)rows + done * ts_journal_row_size(journal);
        uint64_t part = count - done < most ? count - done : most;
        if (put_span(journal, chain, block, part, warmup, error)) return TS_FAILED;
    }
    ts_journal_set_presence(journal, chain, TS_CHAIN_PRESENT);
    return 0;
}

int ts_journal_end(ts_journal *journal, size_t chain, ts_chain_ending ending, ts_error *error) {
    if (check_chains(chain + 1, error)) return TS_FAILED;
    ts_entry entry = {.kind = TS_ENTRY_ENDING, .chain = chain, .first = ending};
    return ts_journal_admits(journal, &entry, "") ? put(journal, entry, NULL, 0, error) : 0;
}

int ts_journal_flush(ts_journal *journal, ts_error *error) {
    if (check_writable(journal, error)) return TS_FAILED;
    if (journal->kind == TS_JOURNAL_TEMPORARY) return 0; /* it dies with the process anyway */
    return ts_log_flush(&journal->log, error) ? break_down(journal, error) : 0;
}

int ts_journal_halt(ts_journal *journal, ts_status status, ts_error *error) {
    ts_entry entry = {.kind = TS_ENTRY_HALT,
                      .first = status == TS_LIMIT ? TS_HALT_LIMIT : TS_HALT_STOPPED};
    if (journal->halted == TS_RUNNING && put(journal, entry, NULL, 0, error)) return TS_FAILED;
    return ts_journal_flush(journal, error);
}

/* In a replay, the decision ends the chains that were cut off by it. That must not include one that
   hung or never came, nor any after a failure: other goals could be met without it. */
static int note_absent_chains(ts_journal *journal, const json_t *snapshot, ts_error *error) {
    const char *status = json_string_value(json_object_get(snapshot, "status"));
    bool failed = status && !strcmp(status, "failed");
    for (size_t i = 0; i < journal->seen || i < journal->source.chains; i++) {
        const ts_journal_chain *chain = &journal->chains[i];
        if (!chain->ending && (failed || chain->presence != TS_CHAIN_PRESENT) &&
            put(journal, (ts_entry){.kind = TS_ENTRY_ABSENT, .chain = i}, NULL, 0, error))
            return TS_FAILED;
    }
    return 0;
}

int ts_journal_decide(ts_journal *journal, const json_t *snapshot, ts_error *error) {
    if (journal->decision) return 0;
    if (journal->kind != TS_JOURNAL_TEMPORARY) {
        if (note_absent_chains(journal, snapshot, error)) return TS_FAILED;
        char *text = ts_json_dump(snapshot);
        if (!text) return ts_fail_memory(error);
        ts_entry entry = {.kind = TS_ENTRY_DECISION, .count = strlen(text)};
        int result = put(journal, entry, text, entry.count, error);
        free(text);
        if (result || ts_journal_flush(journal, error)) return TS_FAILED;
    }
    if (journal->kind == TS_JOURNAL_RECORDING && ts_log_sync(&journal->log, error))
        return break_down(journal, error);
    journal->decision = json_incref((json_t *)snapshot);
    return 0;
}
