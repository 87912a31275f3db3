/* Goes once through a file's lines, reading only the fields that say where a row belongs. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/files/file.h"

enum { FIRST_ROWS = 16, MOST_SETBACKS = 3 };

typedef struct scan {
    ts_file *file;
    ts_contents *contents;
    const ts_file_options *options;
    double *fields;
    ts_buffer buffer;
    ts_error *error;
} scan;

static void take_comment(ts_contents *contents, ts_text line) {
    ts_mark mark = contents->reader->comment ? contents->reader->comment(line) : TS_MARK_NONE;
    if (mark == TS_MARK_FINISHED) contents->finished = true;
    if (mark != TS_MARK_WARMUP_OVER || contents->strand_count > 1) return;
    uint64_t rows = contents->strand_count ? contents->strands[0]->draws : 0;
    if (rows > contents->layout.warmup_rows) contents->revised = true;
    contents->layout.warmup_rows = rows;
    if (rows) contents->layout.marks_warmup = true;
}

/* Slow chains whose rows are mixed would pass for one chain of independent draws. */
static int take_step(scan *pass, ts_strand *strand) {
    size_t field = pass->contents->step_field;
    if (field == TS_NO_FIELD) return 0;
    ts_strand_add_step(strand, pass->fields[field]);
    if (strand->rows > FIRST_ROWS || strand->restarts.count <= MOST_SETBACKS) return 0;
    return ts_fail(pass->error,
                   "the counter '%s' keeps repeating or going back; if the rows mix several "
                   "chains, name their column 'chain', and if it is a parameter, rename it",
                   pass->contents->layout.names.items[field]);
}

/* With no chain column, a counter that returns to its first value begins the next chain. */
static double label_of(const ts_contents *contents, const double *fields) {
    if (contents->chain_field != TS_NO_FIELD) return fields[contents->chain_field];
    if (!contents->strand_count) return 1;
    const ts_strand *last = contents->strands[contents->strand_count - 1];
    return last->label + (contents->step_field != TS_NO_FIELD && last->rows > FIRST_ROWS &&
                          fields[contents->step_field] == last->first_step);
}

static int take_row(scan *pass, ts_text line, uint64_t end) {
    ts_contents *contents = pass->contents;
    const double *fields = pass->fields;
    if (contents->key_end && (contents->spooled ? ts_row_fields : ts_row_keys)(
                                 contents, line, pass->fields, pass->error))
        return TS_FAILED;
    double label = label_of(contents, fields);
    double weight = contents->weight_field == TS_NO_FIELD ? 1 : fields[contents->weight_field];
    if (weight != 1 && !(weight >= 0 && weight <= 1e9 && weight == floor(weight)))
        return ts_fail(pass->error,
                       "the weight %g is no count of repeats up to 1e9; rows with "
                       "importance weights are no Markov chain for the target",
                       weight);
    ts_strand *strand;
    if (ts_strand_for(pass->file, label, line, pass->options, &strand, pass->error) ||
        (contents->spooled
             ? ts_strand_spool_row(pass->file, strand, fields, (uint64_t)weight, pass->error)
             : ts_strand_add_row(strand, contents->scanned, end, (uint64_t)weight, pass->error)))
        return TS_FAILED;
    if (contents->finished) contents->revised = true;
    contents->finished = false;
    return take_step(pass, strand);
}

/* The first column gives the steps, and a draw is whole once the last column has it. */
static int take_stacked(scan *pass, ts_text line, uint64_t end) {
    ts_contents *contents = pass->contents;
    const ts_layout *layout = &contents->layout;
    size_t columns = layout->names.count;
    contents->lines++;
    if (contents->stacks_seen < columns &&
        contents->lines == layout->stack_lines[contents->stacks_seen])
        contents->stack_offsets[contents->stacks_seen++] = contents->scanned;
    if (contents->stacks_seen < columns) return 0;
    if (contents->lines - layout->stack_lines[columns - 1] >= layout->stack_height)
        return ts_fail(pass->error, "the file goes on past the last line that its index gives");
    ts_strand *strand;
    double pair[2];
    if (ts_row_pair(line, pair, pass->error) ||
        ts_strand_for(pass->file, 0, line, pass->options, &strand, pass->error) ||
        ts_strand_add_row(strand, contents->scanned, end, 1, pass->error))
        return TS_FAILED;
    ts_strand_add_step(strand, pair[0]);
    return 0;
}

/* A run that appends to an earlier run's file may begin with the same header. */
static bool is_earlier(const scan *pass, ts_text line, uint64_t size) {
    const ts_contents *contents = pass->contents;
    if (contents->scanned < contents->skip_before) return true;
    if (!contents->skip_before || contents->strand_count || size > contents->body) return false;
    ts_buffer buffer = {0};
    ts_text header;
    bool same =
        !ts_file_read(pass->file, contents->body - size, size, &buffer, &header, pass->error) &&
        ts_text_size(header) == size && !memcmp(header.begin, line.begin, size);
    free(buffer.bytes);
    return same;
}

/* `size` includes the line's ending. */
static int take_line(scan *pass, ts_text line, uint64_t size) {
    ts_contents *contents = pass->contents;
    uint64_t end = contents->scanned + size;
    int status = 0;
    if (size > contents->longest_line) contents->longest_line = size;
    ts_line_kind kind = is_earlier(pass, line, size) ? TS_LINE_BLANK : ts_line_classify(line);
    if (size > pass->options->max_line)
        status = ts_fail_long_line(pass->options, pass->error);
    else if (kind == TS_LINE_COMMENT)
        take_comment(contents, line);
    else if (kind == TS_LINE_ROW)
        status = (contents->layout.stack_height ? take_stacked : take_row)(pass, line, end);
    if (status) return ts_file_blame(pass->file, contents->scanned, pass->error);
    contents->scanned = end;
    return 0;
}

/* In a file of one chain with no counter, most lines need only be counted. */
static int take_plain_rows(scan *pass, ts_text *lines) {
    ts_contents *contents = pass->contents;
    if (contents->key_end || contents->strand_count != 1 || contents->layout.stack_height ||
        contents->finished)
        return 0;
    for (ts_text rest = *lines, line; ts_text_starts_number(rest) && ts_line_next(&rest, &line);
         lines->begin = rest.begin) {
        uint64_t size = (uint64_t)(rest.begin - line.begin), start = contents->scanned;
        if (size > contents->longest_line) break;
        if (ts_strand_add_row(contents->strands[0], start, start + size, 1, pass->error))
            return TS_FAILED;
        contents->scanned = start + size;
    }
    return 0;
}

/* A last line with no newline may have been cut inside its last number, which would still read
   as a number. So it counts only if something after that number shows that it is whole. */
static bool is_surely_whole(scan *pass, ts_text tail, ts_text line) {
    const ts_layout *layout = &pass->contents->layout;
    ts_error ignored;
    if (layout->stack_height || ts_row_fields(pass->contents, line, pass->fields, &ignored))
        return false;
    size_t last = layout->names.count - 1;
    if (layout->self_delimiting || tail.end[-1] == '\r' || tail.end[-1] == '"') return true;
    if (layout->roles && layout->roles[last] == TS_FIELD_TEXT) return true;
    /* Nor does a cut matter in a counter that is not used. */
    return layout->roles && layout->roles[last] == TS_FIELD_STEP &&
           last != pass->contents->step_field;
}

static int take_tail(scan *pass, ts_text tail) {
    ts_text rest = tail, line;
    if (!ts_line_next(&rest, &line)) return 0;
    if (ts_line_classify(line) != TS_LINE_ROW || is_surely_whole(pass, tail, line))
        return take_line(pass, line, ts_text_size(tail));
    pass->contents->torn = true;
    return 0;
}

/* Sifting costs each chain a pass over the rows of all, which is cheap only for a few in a table.
 */
static bool needs_spools(const ts_contents *contents) {
    return contents->interleaved && !contents->spooled &&
           (contents->strand_count > 4 || contents->reader->row);
}

static int scan_lines(scan *pass, uint64_t budget) {
    ts_contents *contents = pass->contents;
    uint64_t size = (uint64_t)pass->file->status.st_size, start = contents->scanned;
    for (uint64_t chunk = 1 << 15; contents->scanned < size && !needs_spools(contents);) {
        contents->behind = contents->scanned - start >= budget;
        if (contents->behind) return 0;
        uint64_t left = size - contents->scanned;
        ts_text text, line;
        if (ts_file_read(pass->file, contents->scanned, chunk < left ? chunk : left, &pass->buffer,
                         &text, pass->error))
            return TS_FAILED;
        const char *hole = pass->file->whole ? NULL : memchr(text.begin, '\0', ts_text_size(text));
        bool last = hole || chunk >= left || ts_text_size(text) < chunk;
        if (hole) text.end = hole;
        const char *newline = memrchr(text.begin, '\n', ts_text_size(text));
        ts_text lines = {text.begin, newline ? newline + 1 : text.begin};
        ts_text tail = {lines.end, text.end};
        while (ts_line_next(&lines, &line))
            if (take_line(pass, line, (uint64_t)(lines.begin - line.begin)) ||
                take_plain_rows(pass, &lines))
                return TS_FAILED;
        if (ts_text_size(tail) > pass->options->max_line)
            return take_line(pass, tail, ts_text_size(tail));
        contents->behind = hole != NULL;
        if (last) return pass->file->whole ? take_tail(pass, tail) : 0;
        if (ts_text_size(tail) > chunk / 8 || (chunk < 1 << 17 && left > 1 << 20)) chunk *= 2;
    }
    return 0;
}

static int check_stack(const ts_file *file, ts_error *error) {
    const ts_contents *contents = &file->contents;
    if (!file->whole || !contents->layout.stack_height || contents->strand_count) return 0;
    return ts_fail(error, "%s ends after %" PRIu64 " lines, before all that its index gives",
                   file->path, contents->lines);
}

static int scan_rows(ts_file *file, const ts_file_options *options, uint64_t budget,
                     ts_error *error) {
    ts_contents *contents = &file->contents;
    scan pass = {.file = file, .contents = contents, .options = options, .error = error};
    pass.fields = calloc(contents->layout.names.count, sizeof *pass.fields);
    if (!pass.fields) return ts_fail_memory(error);
    int status = scan_lines(&pass, budget);
    free(pass.fields);
    free(pass.buffer.bytes);
    contents->seal = ts_file_seal(file, contents->scanned);
    for (size_t i = 0; !status && contents->spooled && i < contents->strand_count; i++)
        if (fflush(contents->strands[i]->spool)) return ts_fail_copy(file, error);
    return status ? error->code : check_stack(file, error);
}

int ts_file_scan(ts_file *file, const ts_file_options *options, uint64_t budget, ts_error *error) {
    ts_contents *contents = &file->contents;
    for (bool spooled = contents->spooled;; spooled = true) {
        if (!contents->opened && ts_file_open(file, options, error)) return error->code;
        if (!contents->opened || contents->layout.companion) return 0;
        contents->spooled = spooled;
        if (scan_rows(file, options, budget, error)) return error->code;
        if (!needs_spools(contents)) return 0;
        ts_file_rewind(file);
    }
}
