/* Which chains there are, in which order, and when the source may show them. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/files/set.h"

typedef struct seat {
    ts_file *file;
    ts_strand *strand;
} seat;

static size_t expected_chains(const ts_files *files) {
    if (!files->settings) return 0;
    return files->settings->expect ? files->settings->expect
           : files->copies > 1     ? files->copies
                                   : 0;
}

/* A file that does not count yet still keeps a chain's place if the run must wait for it. */
static size_t seats_of(const ts_files *files, const ts_file *file) {
    if (file->contents.layout.companion) return 0;
    if (file->standing != TS_FILE_COUNTS)
        return file->named || (file->standing == TS_FILE_DOUBTFUL && !expected_chains(files));
    if (file->vanished && !file->named && !file->contents.opened) return 0;
    return file->contents.strand_count ? file->contents.strand_count : 1;
}

/* The number in a path where it first differs from `other`, or else its last number. */
static size_t number_in(const char *path, const char *other) {
    size_t at = 0;
    while (path[at] && path[at] == other[at]) at++;
    if (!path[at])
        while (at > 0 && !isdigit((unsigned char)path[at - 1])) at--;
    while (at > 0 && isdigit((unsigned char)path[at - 1])) at--;
    return isdigit((unsigned char)path[at]) ? strtoul(path + at, NULL, 10) : 0;
}

/* With out_3.csv missing, out_4.csv is still chain 4. False if the names do not say. */
static bool spread_by_number(seat *seats, size_t taken, size_t count) {
    if (taken == 0) return true;
    const char *first = seats[0].file->path, *last = seats[taken - 1].file->path;
    for (size_t i = 0, before = 0; i < taken; i++) {
        size_t number = number_in(seats[i].file->path, i ? first : last);
        if (number <= before || number > count) return false;
        before = number;
    }
    for (size_t i = taken; i-- > 0;) {
        seat moved = seats[i];
        seats[i] = (seat){0};
        seats[number_in(moved.file->path, i ? first : last) - 1] = moved;
    }
    return true;
}

static void fill_seats(const ts_files *files, seat *seats) {
    for (size_t i = 0; i < files->file_count; i++) {
        ts_file *file = files->files[i];
        bool has_rows = file->standing == TS_FILE_COUNTS && file->contents.strand_count;
        for (size_t j = 0; j < seats_of(files, file); j++)
            *seats++ = (seat){file, has_rows ? file->contents.strands[j] : NULL};
    }
}

/* A chain that was waited for may get its file and its rows without disturbing the others. */
static bool only_fills_in(const ts_files *files, const seat *seats, size_t count) {
    if (count != files->chain_count) return false;
    for (size_t i = 0; i < count; i++) {
        const ts_file_chain *chain = &files->chains[i];
        if (chain->strand != seats[i].strand && (chain->strand || chain->waived)) return false;
    }
    return true;
}

static int note_late_chain(ts_files *files, const seat *seats, size_t count, ts_error *error) {
    if (!files->all_heard || !files->source.chains || count <= files->chain_count) return 0;
    size_t i = 0;
    while (i < files->chain_count && seats[i].strand == files->chains[i].strand) i++;
    if (!seats[i].file) return 0;
    free(files->late_chain);
    const ts_strand *strand = seats[i].strand;
    files->late_chain = strdup(strand && strand->name ? strand->name : seats[i].file->path);
    return files->late_chain ? 0 : ts_fail_memory(error);
}

static int reseat(ts_files *files, const seat *seats, size_t count, bool *changed,
                  ts_error *error) {
    if (*changed || !only_fills_in(files, seats, count)) {
        if (note_late_chain(files, seats, count, error)) return error->code;
        ts_file_chain *chains = calloc(count + 1, sizeof *chains);
        if (!chains) return ts_fail_memory(error);
        for (size_t i = 0; i < files->chain_count; i++) ts_cursor_free(&files->chains[i].cursor);
        free(files->chains);
        files->chains = chains;
        files->chain_count = count;
        files->all_heard = false;
        *changed = true;
    }
    for (size_t i = 0; i < count; i++) {
        files->chains[i].file = seats[i].file;
        files->chains[i].strand = seats[i].strand;
    }
    return 0;
}

static int seat_chains(ts_files *files, bool *changed, ts_error *error) {
    size_t taken = 0;
    for (size_t i = 0; i < files->file_count; i++) taken += seats_of(files, files->files[i]);
    size_t count = taken > expected_chains(files) ? taken : expected_chains(files);
    if (count > files->options.max_chains)
        return ts_fail(error,
                       "there are %zu chains, over the limit of %" PRIu64 "; raise --max-chains",
                       count, files->options.max_chains);
    seat *seats = calloc(count + 1, sizeof *seats);
    if (!seats) return ts_fail_memory(error);
    fill_seats(files, seats);
    bool in_place = taken == count || spread_by_number(seats, taken, count);
    files->chain_per_copy = in_place && count == files->copies;
    int status = ts_files_match_columns(files, changed, error);
    if (!status) status = reseat(files, seats, count, changed, error);
    free(seats);
    return status;
}

static bool all_have_come(const ts_files *files) {
    if (files->source.complete || expected_chains(files)) return true;
    if (files->now - files->first_draw_at >= TS_GATHERING) return true;
    for (size_t i = 0; i < files->patterns.count; i++)
        if (ts_pattern_is_glob(files->patterns.items[i])) return false;
    for (size_t i = 0; i < files->chain_count; i++)
        if (!files->chains[i].strand || files->chains[i].strand->name) return false;
    return true;
}

static void describe_sampler(const ts_files *files, ts_source *source) {
    source->marks_warmup = true;
    source->thinned = source->ensemble = false;
    source->max_treedepth = 0;
    source->chains = 0;
    for (size_t i = 0; i < files->chain_count; i++) {
        const ts_file_chain *chain = &files->chains[i];
        if (!chain->file || !chain->file->contents.fields ||
            chain->file->standing != TS_FILE_COUNTS)
            continue;
        const ts_layout *layout = &chain->file->contents.layout;
        const ts_strand *strand = chain->strand;
        source->chains = files->chain_count;
        source->marks_warmup &= layout->marks_warmup;
        source->thinned |= layout->thinned || (strand && !ts_strand_has_every_step(strand));
        source->ensemble |= layout->ensemble;
        if (!source->max_treedepth) source->max_treedepth = layout->max_treedepth;
    }
    if (!all_have_come(files)) source->chains = 0;
}

int ts_files_arrange(ts_files *files, ts_error *error) {
    bool changed = false;
    for (size_t i = 0; i < files->file_count; i++) {
        changed |= files->files[i]->contents.revised && files->files[i]->standing == TS_FILE_COUNTS;
        files->files[i]->contents.revised = false;
    }
    ts_source *source = &files->source, before = *source;
    int status = seat_chains(files, &changed, error);
    if (!status) {
        ts_files_listen(files);
        describe_sampler(files, source);
    } else if (changed) {
        source->chains = 0;
    }
    if (changed || source->chains != before.chains || source->thinned != before.thinned ||
        source->marks_warmup != before.marks_warmup || source->ensemble != before.ensemble ||
        source->max_treedepth != before.max_treedepth)
        source->generation++;
    return status;
}

void ts_files_unseat(ts_files *files, const ts_file *file) {
    for (size_t i = 0; i < files->chain_count; i++)
        if (files->chains[i].file == file) files->chains[i].strand = NULL;
}
