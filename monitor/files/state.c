/* How each chain is doing. Silence never ends one: only its file or its sampler's exit does. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/files/set.h"

/* Cobaya writes once a minute, and CmdStan only when 8 KB have gathered. */
static bool is_silent(const ts_files *files, const ts_file_chain *chain) {
    const ts_strand *strand = chain->strand;
    double patience = chain->file->contents.weight_field == TS_NO_FIELD ? 30 : 180;
    return files->now - strand->heard_at > fmax(patience, 4 * strand->longest_pause);
}

static ts_copy_state writer_state(const ts_files *files, size_t chain) {
    if (!files->settings) return TS_COPY_FINISHED;
    if (files->chain_per_copy) return files->copy_states[chain];
    if (!files->source.complete) return TS_COPY_RUNNING;
    for (size_t i = 0; i == 0 || i < files->copies; i++)
        if (files->copy_states[i] == TS_COPY_DIED) return TS_COPY_DIED;
    return TS_COPY_FINISHED;
}

ts_file_chain_state ts_files_state(const ts_files *files, size_t index) {
    const ts_file_chain *chain = &files->chains[index];
    const ts_file *file = chain->file;
    bool present = file && file->descriptor >= 0 && file->standing == TS_FILE_COUNTS;
    ts_copy_state writer = writer_state(files, index);
    if (present && (file->contents.finished || writer == TS_COPY_FINISHED)) return TS_CHAIN_ENDED;
    if (chain->waived) return TS_CHAIN_WAIVED;
    if (writer != TS_COPY_RUNNING) return TS_CHAIN_DIED;
    if (!present) return TS_CHAIN_MISSING;
    if (!chain->strand)
        return file->contents.layout.started > 0 || file->contents.layout.marks_warmup
                   ? TS_CHAIN_WARMUP
                   : TS_CHAIN_MISSING;
    if (is_silent(files, chain)) return TS_CHAIN_SILENT;
    return chain->strand->draws <= file->contents.layout.warmup_rows ? TS_CHAIN_WARMUP
                                                                     : TS_CHAIN_RUNNING;
}

static const char *label_of(const ts_file_chain *chain) {
    if (chain->strand && chain->strand->name) return chain->strand->name;
    return chain->file ? chain->file->path : NULL;
}

ts_chain_progress ts_files_progress(const ts_source *source, size_t index) {
    static const char *const names[] = {"missing", "warmup", "running", "silent",
                                        "ended",   "waived", "died"};
    const ts_files *files = (const ts_files *)source;
    if (index >= files->chain_count) return (ts_chain_progress){.state = names[TS_CHAIN_MISSING]};
    const ts_file_chain *chain = &files->chains[index];
    return (ts_chain_progress){.label = label_of(chain),
                               .state = names[ts_files_state(files, index)],
                               .received = chain->strand ? chain->strand->draws : 0};
}

static bool may_be_waived(const ts_files *files, size_t index) {
    const char *label = label_of(&files->chains[index]);
    for (size_t i = 0; i < files->settings->waive.count; i++) {
        const char *name = files->settings->waive.items[i];
        char *end;
        if ((strtoul(name, &end, 10) == index + 1 && !*end) || (label && !strcmp(name, label)))
            return true;
    }
    return false;
}

static bool is_overdue(const ts_files *files, size_t index) {
    const ts_file_chain *chain = &files->chains[index];
    double waited = files->now - files->first_draw_at;
    switch (ts_files_state(files, index)) {
    case TS_CHAIN_MISSING:
        return waited >= TS_GATHERING;
    case TS_CHAIN_WARMUP:
        return !chain->strand && waited >= 30;
    case TS_CHAIN_SILENT:
    case TS_CHAIN_DIED:
        return true;
    default:
        return false;
    }
}

void ts_files_listen(ts_files *files) {
    if (!files->settings) return;
    bool all_heard = files->chain_count > 0;
    for (size_t i = 0; i < files->chain_count; i++) {
        ts_strand *strand = files->chains[i].strand;
        if (!strand && !files->chains[i].waived) all_heard = false;
        if (!strand || strand->draws == strand->draws_heard) continue;
        if (isnan(files->first_draw_at)) files->first_draw_at = files->now;
        if (strand->draws_heard)
            strand->longest_pause = fmax(strand->longest_pause, files->now - strand->heard_at);
        strand->draws_heard = strand->draws;
        strand->heard_at = files->now;
        /* A chain that comes back counts again, so the analysis must start again. */
        if (files->chains[i].closed) files->source.generation++;
        files->chains[i].waived = false;
    }
    files->all_heard = all_heard;
    for (size_t i = 0; i < files->chain_count; i++) {
        if (is_overdue(files, i) && may_be_waived(files, i)) files->chains[i].waived = true;
        files->chains[i].closed = ts_files_state(files, i) >= TS_CHAIN_ENDED;
    }
}
