#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/files/file.h"

enum { MOST_LANDMARKS = 256 };

void ts_strand_free(ts_strand *strand) {
    if (strand->spool) fclose(strand->spool);
    free(strand->name);
    free(strand->landmarks.bytes);
    free(strand);
}

static char *name_strand(const ts_file *file, double label, ts_text line) {
    const ts_contents *contents = &file->contents;
    char *name;
    int length;
    if (label < TS_LABEL_TEXT || contents->reader->row) {
        double number = label < TS_LABEL_TEXT ? label : (double)contents->strand_count + 1;
        length = asprintf(&name, "%s:%.15g", file->path, number);
    } else {
        ts_text cell = line;
        for (size_t i = 0; i <= contents->chain_field; i++)
            ts_field_next(&line, contents->layout.separator, &cell);
        length = asprintf(&name, "%s:%.*s", file->path, TS_TEXT_SHOWN(cell));
    }
    return length < 0 ? NULL : name;
}

/* Numbers go in order, and then words as they first come. */
static int insert_strand(ts_file *file, double label, ts_text line, ts_error *error) {
    ts_contents *contents = &file->contents;
    size_t at = contents->strand_count;
    ts_strand **strands = realloc(contents->strands, (at + 1) * sizeof(ts_strand *));
    if (!strands) return ts_fail_memory(error);
    contents->strands = strands;
    ts_strand *strand = malloc(sizeof *strand);
    if (!strand) return ts_fail_memory(error);
    *strand = (ts_strand){.label = label, .spacing = 1, .step = NAN};
    if ((contents->chain_field != TS_NO_FIELD || at > 0) &&
        !(strand->name = name_strand(file, label, line))) {
        free(strand);
        return ts_fail_memory(error);
    }
    for (; at > 0 && label < TS_LABEL_TEXT && strands[at - 1]->label > label; at--)
        strands[at] = strands[at - 1];
    strands[at] = strand;
    contents->strand_count++;
    contents->last_strand = at;
    return 0;
}

int ts_strand_for(ts_file *file, double label, ts_text line, const ts_file_options *options,
                  ts_strand **strand, ts_error *error) {
    ts_contents *contents = &file->contents;
    /* Rows mostly stay with one chain, or take the chains in turn. */
    for (size_t i = 0; i < contents->strand_count; i++) {
        *strand = contents->strands[contents->last_strand];
        if (i > 0 && (*strand)->label == label) contents->interleaved = true;
        if ((*strand)->label == label) return 0;
        if (++contents->last_strand == contents->strand_count) contents->last_strand = 0;
    }
    if (isnan(label)) return ts_fail(error, "the row's chain is missing");
    if (contents->strand_count >= options->max_chains)
        return ts_fail(error,
                       "there are more chains than the limit of %" PRIu64 "; raise --max-chains",
                       options->max_chains);
    if (insert_strand(file, label, line, error)) return error->code;
    *strand = contents->strands[contents->last_strand];
    return 0;
}

int ts_strand_add_row(ts_strand *strand, uint64_t offset, uint64_t end, uint64_t draws,
                      ts_error *error) {
    if ((strand->rows & (strand->spacing - 1)) == 0) {
        if (!ts_buffer_reserve(&strand->landmarks,
                               (strand->landmark_count + 1) * sizeof(ts_landmark)))
            return ts_fail_memory(error);
        ts_landmark *landmarks = strand->landmarks.bytes;
        if (strand->landmark_count == MOST_LANDMARKS) {
            strand->landmark_count /= 2;
            strand->spacing *= 2;
            for (size_t i = 0; i < strand->landmark_count; i++) landmarks[i] = landmarks[2 * i];
        }
        landmarks[strand->landmark_count++] = (ts_landmark){offset, strand->draws};
    }
    strand->rows++;
    strand->draws += draws;
    strand->end = end;
    return 0;
}

int ts_strand_spool_row(const ts_file *file, ts_strand *strand, const double *fields,
                        uint64_t draws, ts_error *error) {
    if (!strand->spool) {
        int descriptor = ts_file_temporary(file, error);
        if (descriptor < 0) return error->code;
        strand->spool = fdopen(descriptor, "w");
        if (!strand->spool) close(descriptor);
        if (!strand->spool) return ts_fail_memory(error);
    }
    size_t size = file->contents.layout.names.count * sizeof *fields;
    if (fwrite(fields, size, 1, strand->spool) != 1) return ts_fail_copy(file, error);
    return ts_strand_add_row(strand, strand->end, strand->end + size, draws, error);
}

static void note_jump(ts_jumps *jumps, double from, double to) {
    if (jumps->count++ == 0) *jumps = (ts_jumps){1, from, to};
}

void ts_strand_add_step(ts_strand *strand, double step) {
    double last = strand->step, move = step - last;
    strand->step = step;
    if (strand->rows == 1) strand->first_step = step;
    if (isnan(step)) strand->step = last + strand->stride; /* so that it hides no skip */
    if (move <= 0) note_jump(&strand->restarts, last, step);
    if (!(move > 0) || move == strand->stride) return;
    bool first_move_was_odd = strand->rows == 3 && move < strand->stride;
    if (first_move_was_odd)
        note_jump(&strand->skips, last - strand->stride, last);
    else if (strand->stride > 0)
        note_jump(&strand->skips, last, step);
    if (first_move_was_odd || strand->stride == 0) strand->stride = move;
}

bool ts_strand_has_every_step(const ts_strand *strand) {
    return strand->stride <= 1 && !strand->skips.count && !strand->restarts.count;
}

ts_landmark ts_strand_landmark(const ts_strand *strand, uint64_t draw) {
    const ts_landmark *landmarks = strand->landmarks.bytes;
    size_t low = 0, high = strand->landmark_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(landmarks[middle].draws_before < draw ? &low : &high) = middle;
    }
    return landmarks[low];
}
