/* Makes, reopens and closes journals. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/cli/text.h"
#include "monitor/journal/state.h"

static ts_journal *allocate(ts_journal_kind kind, ts_error *error) {
    ts_journal *journal = calloc(1, sizeof *journal);
    if (!journal) {
        (void)ts_fail_memory(error);
        return NULL;
    }
    journal->source.methods = &ts_journal_methods;
    journal->kind = kind;
    return journal;
}

static void destroy(ts_journal *journal) {
    ts_journal_forget_chains(journal);
    ts_list_free(&journal->run);
    ts_list_free(&journal->names);
    json_decref(journal->decision);
    ts_log_close(&journal->log);
    free(journal);
}

void ts_journal_close(ts_journal *journal) {
    if (!journal) return;
    ts_error ignored;
    ts_journal_flush(journal, &ignored);
    destroy(journal);
}

void ts_journal_remove(ts_journal *journal) {
    if (!journal) return;
    if (journal->kind != TS_JOURNAL_TEMPORARY && journal->log.fd >= 0) {
        char *path = journal->log.path;
        unlink(path);
        path[strlen(path) - strlen("/" TS_LOG_FILE)] = '\0';
        /* Closed first: NFS keeps a stand-in for a deleted file while it is open. */
        close(journal->log.fd);
        journal->log.fd = -1;
        rmdir(path);
    }
    destroy(journal);
}

int ts_journal_prepare(const char *folder, ts_error *error) {
    return ts_log_prepare(folder, false, error);
}

bool ts_journal_exists(const char *path) {
    return ts_log_exists(path);
}

ts_journal *ts_journal_create(ts_journal_kind kind, const char *folder, const ts_journal_run *run,
                              ts_error *error) {
    ts_journal *journal = allocate(kind, error);
    if (!journal) return NULL;
    if (kind == TS_JOURNAL_TEMPORARY) folder = NULL;
    if (ts_log_create(&journal->log, folder, kind == TS_JOURNAL_STATE, error) ||
        ts_journal_write_run(journal, run, error) || ts_journal_flush(journal, error)) {
        ts_journal_remove(journal);
        return NULL;
    }
    return journal;
}

static int flawed(ts_journal *journal, ts_journal_flaw flaw) {
    journal->flaw = flaw;
    return 0;
}

static int take_decision(ts_journal *journal, const char *text, size_t size, ts_error *error) {
    unsigned long failures = ts_json_failures();
    journal->decision = ts_json_load(text, size);
    if (ts_json_failures() != failures) return ts_fail_memory(error);
    return journal->decision ? 0 : flawed(journal, TS_FLAW_DAMAGED);
}

/* Takes a block that holds something other than draws. */
static int take_note(ts_journal *journal, const ts_entry *entry, uint64_t offset, char *payload,
                     ts_error *error) {
    if (ts_log_read(&journal->log, offset + sizeof *entry, payload, entry->count, error))
        return TS_FAILED;
    if (!ts_entry_holds(entry, payload, entry->count) ||
        !ts_journal_admits(journal, entry, payload))
        return flawed(journal, TS_FLAW_DAMAGED);
    if (entry->kind == TS_ENTRY_DECISION)
        return take_decision(journal, payload, entry->count, error);
    return ts_journal_apply(journal, entry, offset, payload, error);
}

/* Takes the block at `offset` and gives its size, or else notes the flaw. */
static int take_block(ts_journal *journal, uint64_t offset, uint64_t *size, ts_error *error) {
    ts_entry entry;
    if (journal->log.end - offset < sizeof entry) return flawed(journal, TS_FLAW_TORN);
    if (ts_log_read_ahead(&journal->log, offset, error) ||
        ts_log_read(&journal->log, offset, &entry, sizeof entry, error))
        return TS_FAILED;
    bool is_span = entry.kind == TS_ENTRY_DRAWS || entry.kind == TS_ENTRY_GAP;
    if (!ts_entry_is_sound(&entry, offset) || (is_span && !ts_journal_admits(journal, &entry, "")))
        return flawed(journal, TS_FLAW_DAMAGED);

    uint64_t unit = entry.kind == TS_ENTRY_DRAWS ? ts_journal_row_size(journal) : !is_span;
    if (unit && entry.count > (journal->log.end - offset - sizeof entry) / unit)
        return flawed(journal, TS_FLAW_TORN);
    *size = sizeof entry + entry.count * unit;
    if (is_span) return ts_journal_apply(journal, &entry, offset, "", error);

    char *payload = malloc(entry.count + 1);
    if (!payload) return ts_fail_memory(error);
    int result = take_note(journal, &entry, offset, payload, error);
    free(payload);
    return result;
}

static int scan(ts_journal *journal, ts_error *error) {
    uint64_t offset = TS_LOG_START, size = 0;
    while (offset < journal->log.end) {
        if (take_block(journal, offset, &size, error)) return TS_FAILED;
        if (journal->flaw) break;
        offset += size;
    }
    journal->flaw_offset = offset;
    if (journal->run.count) return 0;
    return ts_fail(error, "the journal %s is damaged or cut short in its first block",
                   journal->log.path);
}

static int get_ready_to_write(ts_journal *journal, ts_error *error) {
    return ts_log_cut(&journal->log, journal->flaw_offset, journal->flaw == TS_FLAW_DAMAGED, error);
}

static int get_ready_to_replay(ts_journal *journal, ts_error *error) {
    ts_source *source = &journal->source;
    if (!source->chains) source->chains = journal->seen;
    source->complete = journal->halted == TS_RUNNING;
    /* Only a decision says who was absent. Without one, none is known to have been there. */
    for (size_t i = 0; i < source->chains; i++)
        if (journal->decision && !journal->chains[i].presence)
            journal->chains[i].presence = TS_CHAIN_PRESENT;
    if (source->chains && source->names.count) return 0;
    return ts_fail(error, "the journal %s %s", journal->log.path,
                   journal->flaw ? "is damaged or cut short before its first draw"
                                 : "holds no draws");
}

static ts_journal *reopen(const char *folder, bool writable, ts_error *error) {
    ts_journal *journal = allocate(writable ? TS_JOURNAL_STATE : TS_JOURNAL_RECORDING, error);
    if (!journal) return NULL;
    journal->read_only = !writable;
    if (ts_log_open(&journal->log, folder, writable, error) || scan(journal, error) ||
        (writable ? get_ready_to_write : get_ready_to_replay)(journal, error)) {
        destroy(journal);
        return NULL;
    }
    return journal;
}

ts_journal *ts_journal_resume(const char *folder, ts_error *error) {
    return reopen(folder, true, error);
}

ts_journal *ts_journal_replay(const char *folder, ts_error *error) {
    return reopen(folder, false, error);
}
