#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "monitor/cli/text.h"
#include "monitor/files/set.h"

/* A few names and a count of the rest, so that 256 files give one warning. */
typedef struct roll {
    char text[700];
    size_t count;
} roll;

static void enrol(roll *names, const char *name) {
    enum { SHOWN = 4 };
    size_t length = strlen(names->text);
    char *more = strrchr(names->text, ',');
    if (++names->count <= SHOWN)
        snprintf(names->text + length, sizeof names->text - length, "%s%.150s", length ? ", " : "",
                 name);
    else {
        if (names->count > SHOWN + 1) length = (size_t)(more - names->text);
        snprintf(names->text + length, sizeof names->text - length, ", and %zu more",
                 names->count - SHOWN);
    }
}

static void enrol_chain(roll *names, const ts_files *files, size_t chain) {
    char name[150];
    const char *label = ts_files_progress(&files->source, chain).label;
    snprintf(name, sizeof name, label ? "chain %zu (%s)" : "chain %zu", chain + 1, label);
    enrol(names, name);
}

static void warn_of_columns(const ts_file *file, json_t *warnings) {
    const ts_layout *layout = &file->contents.layout;
    roll text = {0};
    for (size_t i = 0; layout->roles && i < layout->names.count; i++)
        if (layout->roles[i] == TS_FIELD_TEXT) enrol(&text, layout->names.items[i]);
    if (text.count)
        ts_warn(warnings, "text-column", "left out of %s, for holding text and not numbers: %s",
                file->path, text.text);
    if (file->contents.repeated_name)
        ts_warn(warnings, "repeated-column",
                "%s has more than one column named '%s'; the second "
                "is shown as '%s#2'",
                file->path, file->contents.repeated_name, file->contents.repeated_name);
    if (layout->note) ts_warn(warnings, "format", "%s %s", file->path, layout->note);
    if (layout->phylogenetic)
        ts_warn(warnings, "topology",
                "tree topology was not checked, only the numbers in the "
                "trace; compare the runs' split frequencies too, as sumt or RWTY does");
}

static void warn_of_rows(const ts_files *files, json_t *warnings) {
    roll torn = {0}, empty = {0}, stumps = {0}, appended = {0}, stacked = {0};
    bool first = true, has_draws = false;
    for (size_t i = 0; i < files->file_count; i++) {
        const ts_file *file = files->files[i];
        const ts_contents *contents = &file->contents;
        if (file->standing != TS_FILE_COUNTS || contents->layout.companion) continue;
        if (contents->opened && first) warn_of_columns(file, warnings);
        if (contents->opened) first = false;
        has_draws |= contents->strand_count > 0;
        if (contents->strand_count > 1 && contents->chain_field == TS_NO_FIELD)
            enrol(&stacked, file->path);
        if (contents->torn) enrol(&torn, file->path);
        if (contents->opened && contents->skip_before) enrol(&appended, file->path);
        if (file->whole && !contents->strand_count) enrol(&empty, file->path);
        if (file->whole && contents->strand_count &&
            contents->strands[0]->draws < contents->layout.stack_height)
            enrol(&stumps, file->path);
    }
    if (torn.count)
        ts_warn(warnings, "torn-line",
                "the last line of %s was left out: it has no newline, so it "
                "may be torn; add the newline if it is whole",
                torn.text);
    if (empty.count && has_draws)
        ts_warn(warnings, "no-draws", "there are no draws in %s", empty.text);
    if (stumps.count)
        ts_warn(warnings, "short-file", "fewer draws than the index gives are whole in %s",
                stumps.text);
    if (stacked.count)
        ts_warn(warnings, "stacked-chains",
                "the step counter starts again in %s, and a new chain was taken to begin each "
                "time; if that is wrong, add a column named chain",
                stacked.text);
    if (appended.count)
        ts_warn(warnings, "leftover",
                "only the new rows of %s count; give --resume if the sampler "
                "is continuing the earlier run",
                appended.text);
}

static void warn_of_steps(const ts_files *files, bool restarts, json_t *warnings) {
    roll chains = {0};
    ts_jumps first = {0};
    for (size_t i = 0; i < files->chain_count; i++) {
        const ts_strand *strand = files->chains[i].strand;
        if (!strand || !(restarts ? strand->restarts : strand->skips).count) continue;
        if (!chains.count) first = restarts ? strand->restarts : strand->skips;
        enrol_chain(&chains, files, i);
    }
    if (!chains.count) return;
    if (restarts)
        ts_warn(warnings, "step-restart",
                "the step counter does not always rise in %s, first from "
                "%.15g to %.15g; the rows were read as one chain, so if they are several, add a "
                "column named chain",
                chains.text, first.from, first.to);
    else
        ts_warn(warnings, "step-skip",
                "the step counter skips in %s, first from %.15g to %.15g; "
                "the rows that are there all count, but regenerations need every step",
                chains.text, first.from, first.to);
}

static void warn_of_standing(const ts_files *files, json_t *warnings) {
    roll leftovers = {0}, replaced = {0}, vanished = {0};
    for (size_t i = 0; i < files->file_count; i++) {
        const ts_file *file = files->files[i];
        if (file->standing != TS_FILE_COUNTS && !file->vanished) enrol(&leftovers, file->path);
        if (file->standing == TS_FILE_COUNTS && file->vanished && file->contents.opened)
            enrol(&vanished, file->path);
        if (file->replacements) enrol(&replaced, file->path);
    }
    /* Samplers that were just started need a moment to write over their old files. */
    if (leftovers.count && (files->now - files->began_at >= 2 || files->source.complete ||
                            !isnan(files->first_draw_at)))
        ts_warn(warnings, "leftover",
                "not counted, as left over from an earlier run, until written "
                "again: %s; give --resume if the sampler is continuing that run, or use `tourstop "
                "summary` on finished files",
                leftovers.text);
    if (replaced.count)
        ts_warn(warnings, "file-replaced",
                "the analysis started again, without the earlier draws, "
                "when these were truncated or replaced: %s",
                replaced.text);
    if (vanished.count)
        ts_warn(warnings, "file-removed", "removed or renamed, though the draws still count: %s",
                vanished.text);
    if (files->late_chain)
        ts_warn(warnings, "chain-late",
                "%s came late, so the analysis started again; give --expect "
                "%zu to wait for every chain",
                files->late_chain, files->chain_count);
}

/* By the sampler's own settings, or else when a file stays without rows long after its siblings. */
static size_t queued_chains(const ts_files *files, bool *sure) {
    size_t queued = 0, idle = 0, ended = 0;
    for (size_t i = 0; i < files->chain_count; i++) {
        const ts_file_chain *chain = &files->chains[i];
        if (!chain->file || chain->file->standing != TS_FILE_COUNTS) continue;
        if (chain->file->contents.layout.queued_chains)
            queued = chain->file->contents.layout.queued_chains;
        idle += !chain->strand;
        ended += chain->file->contents.finished;
    }
    if (files->parallel_command && !queued) queued = files->chain_count ? files->chain_count : 1;
    *sure = queued > 0;
    if (queued) return idle || files->chain_count < queued ? queued : 0;
    bool suspicious = idle && (ended || files->now - files->first_draw_at >= 20);
    return suspicious && files->copies <= 1 ? files->chain_count : 0;
}

static void warn_of_queue(const ts_files *files, json_t *warnings) {
    bool sure;
    size_t queued = queued_chains(files, &sure);
    if (!queued) return;
    char example[160];
    snprintf(example, sizeof example, "tourstop run --chains %zu --follow 'output_*.csv' -- %s",
             queued,
             sure ? "./model id={chain} sample output file=output_{chain}.csv"
                  : "COMMAND, with {chain} in its seed and its file's name");
    ts_warn(warnings, "sequential-chains",
            "the sampler %s its chains one after another, so no goal can be met before the last "
            "has started; start them side by side: %s",
            sure ? "runs" : "may be running",
            files->parallel_command ? files->parallel_command : example);
}

static void warn_of_chains(const ts_files *files, json_t *warnings) {
    roll missing = {0}, silent = {0}, died = {0}, waived = {0};
    size_t first_missing = 0, first_silent = 0, first_dead = 0;
    bool overdue = files->now - files->first_draw_at >= TS_GATHERING;
    for (size_t i = 0; i < files->chain_count; i++) {
        ts_file_chain_state state = ts_files_state(files, i);
        if (state == TS_CHAIN_MISSING && overdue && !missing.count) first_missing = i + 1;
        if (state == TS_CHAIN_SILENT && !silent.count) first_silent = i + 1;
        if (state == TS_CHAIN_DIED && !died.count) first_dead = i + 1;
        if (state == TS_CHAIN_MISSING && overdue) enrol_chain(&missing, files, i);
        if (state == TS_CHAIN_SILENT) enrol_chain(&silent, files, i);
        if (state == TS_CHAIN_DIED) enrol_chain(&died, files, i);
        if (state == TS_CHAIN_WAIVED) enrol_chain(&waived, files, i);
    }
    if (missing.count)
        ts_warn(warnings, "chain-missing",
                "no draws have come from %s, and the run waits; --waive "
                "%zu goes on without that chain",
                missing.text, first_missing);
    if (silent.count)
        ts_warn(warnings, "chain-silent",
                "nothing has come for a while from %s, and the run waits; "
                "--waive %zu goes on without that chain",
                silent.text, first_silent);
    if (died.count == files->chain_count && died.count)
        ts_warn(warnings, "chain-died", "the sampler exited before the end of %s", died.text);
    else if (died.count)
        ts_warn(warnings, "chain-died",
                "the sampler exited before the end of %s, so later draws of the others can meet no "
                "goal; to go on without that chain, start again with --waive %zu, or use `tourstop "
                "summary` on the other files",
                died.text, first_dead);
    if (waived.count)
        ts_warn(warnings, "chain-waived", "the run went on without waiting for %s", waived.text);
}

static void warn_of_absence(const ts_files *files, json_t *warnings) {
    if (ts_files_count(files) || files->now - files->began_at < TS_GATHERING) return;
    for (size_t i = 0; i < files->file_count; i++)
        if (files->files[i]->standing != TS_FILE_COUNTS) return; /* `leftover` says why */
    roll patterns = {0};
    for (size_t i = 0; i < files->patterns.count; i++) enrol(&patterns, files->patterns.items[i]);
    ts_warn(warnings, "no-files", "nothing has been written to %s yet", patterns.text);
}

void ts_files_warnings(const ts_source *source, json_t *warnings) {
    const ts_files *files = (const ts_files *)source;
    roll repeated = {0};
    for (size_t i = 0; i < files->repeated_paths.count; i++)
        enrol(&repeated, files->repeated_paths.items[i]);
    if (repeated.count)
        ts_warn(warnings, "same-file", "named more than once, and read only once: %s",
                repeated.text);
    warn_of_rows(files, warnings);
    warn_of_steps(files, false, warnings);
    warn_of_steps(files, true, warnings);
    if (!files->settings) return;
    warn_of_standing(files, warnings);
    warn_of_absence(files, warnings);
    if (!source->complete) warn_of_queue(files, warnings);
    warn_of_chains(files, warnings);
}
