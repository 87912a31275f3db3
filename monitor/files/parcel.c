/* Turns a range of a file's bytes into rows of the source's columns. */
#include <stdlib.h>
#include <string.h>

#include "monitor/files/set.h"

static double *next_row(ts_parcel *parcel, size_t width) {
    if (!ts_buffer_reserve(&parcel->values, (parcel->rows + 1) * width * sizeof(double)))
        return NULL;
    return (double *)parcel->values.bytes + parcel->rows * width;
}

/* The fields may be the next row already. */
static int add_row(const ts_contents *contents, size_t width, const double *fields,
                   ts_parcel *parcel, ts_error *error) {
    double *row = next_row(parcel, width);
    if (!row) return ts_fail_memory(error);
    if (row != fields)
        for (size_t i = 0; i < width; i++) row[i] = fields[contents->fields[i]];
    if (contents->weight_field == TS_NO_FIELD) {
        parcel->draws++;
    } else {
        if (!ts_buffer_reserve(&parcel->totals, (parcel->rows + 1) * sizeof(uint64_t)))
            return ts_fail_memory(error);
        double weight = fields[contents->weight_field];
        if (!(weight >= 0 && weight <= 1e9)) return ts_fail(error, "the row has changed");
        parcel->draws += (uint64_t)weight;
        ((uint64_t *)parcel->totals.bytes)[parcel->rows] = parcel->draws;
    }
    parcel->rows++;
    return 0;
}

/* Going by the mean row, so that the values are seldom moved as they grow. */
static size_t likely_rows(const ts_strand *strand, const ts_parcel *parcel) {
    double bytes = (double)(strand->end - ts_strand_landmark(strand, 0).offset);
    return 1 +
           (size_t)(1.05 * (double)strand->rows * (double)(parcel->end - parcel->begin) / bytes);
}

static int parse_range(const ts_files *files, const ts_file_chain *chain, ts_parcel *parcel,
                       ts_scratch *scratch, ts_error *error) {
    const ts_contents *contents = &chain->file->contents;
    /* The byte before the range tells whether a line starts with it. */
    bool at_first_row = parcel->begin == ts_strand_landmark(chain->strand, 0).offset;
    uint64_t from = parcel->begin - !at_first_row, to = parcel->end + contents->longest_line;
    if (to > chain->strand->end) to = chain->strand->end;
    ts_text text, line;
    size_t values = likely_rows(chain->strand, parcel) * files->names.count;
    if (!ts_buffer_reserve(&scratch->fields, contents->layout.names.count * sizeof(double)) ||
        !ts_buffer_reserve(&parcel->values, values * sizeof(double)))
        return ts_fail_memory(error);
    if (ts_file_read(chain->file, from, to - from, &scratch->text, &text, error)) return TS_FAILED;
    if (ts_text_size(text) < to - from) return ts_fail(error, "the file has shrunk");

    double *fields = scratch->fields.bytes;
    const char *origin = text.begin;
    if (!at_first_row) ts_line_next(&text, &line);
    while (from + (uint64_t)(text.begin - origin) < parcel->end && ts_line_next(&text, &line)) {
        if (ts_line_classify(line) != TS_LINE_ROW) continue;
        parcel->failed_at = from + (uint64_t)(line.begin - origin);
        if (contents->strand_count > 1 && contents->chain_field != TS_NO_FIELD) {
            if (ts_row_keys(contents, line, fields, error)) return TS_FAILED;
            if (fields[contents->chain_field] != chain->strand->label) continue;
        }
        if (contents->in_order && !(fields = next_row(parcel, files->names.count)))
            return ts_fail_memory(error);
        if (ts_row_fields(contents, line, fields, error) ||
            add_row(contents, files->names.count, fields, parcel, error))
            return TS_FAILED;
    }
    return 0;
}

static int unspool_range(const ts_files *files, const ts_file_chain *chain, ts_parcel *parcel,
                         ts_scratch *scratch, ts_error *error) {
    const ts_contents *contents = &chain->file->contents;
    size_t count = contents->layout.names.count, size = count * sizeof(double);
    uint64_t first = (parcel->begin + size - 1) / size,
             rows = (parcel->end + size - 1) / size - first;
    const ts_file spool = {.path = chain->file->path, .descriptor = fileno(chain->strand->spool)};
    ts_text bytes;
    if (ts_file_read(&spool, first * size, rows * size, &scratch->text, &bytes, error))
        return TS_FAILED;
    if (ts_text_size(bytes) < rows * size) return ts_fail(error, "its temporary copy has shrunk");
    for (size_t i = 0; i < rows; i++)
        if (add_row(contents, files->names.count, (double *)scratch->text.bytes + i * count, parcel,
                    error))
            return TS_FAILED;
    return 0;
}

void ts_parcel_fill(const ts_files *files, const ts_file_chain *chain, ts_parcel *parcel,
                    ts_scratch *scratch) {
    ts_error error;
    /* A copy keeps threads from writing to neighbouring parcels' cache lines at every row. */
    ts_parcel filled = *parcel;
    filled.rows = filled.draws = 0;
    filled.failed_at = filled.begin;
    filled.failed = (chain->strand->spool ? unspool_range : parse_range)(files, chain, &filled,
                                                                         scratch, &error) != 0;
    if (filled.failed && !filled.failure) filled.failure = malloc(sizeof error);
    if (filled.failed && filled.failure) *filled.failure = error;
    *parcel = filled;
}

/* Writes to every `width`th value. The first column sets the steps, and the rest must agree. */
static int unstack_column(const ts_file *file, uint64_t *offset, size_t rows, size_t width,
                          double *values, double *steps, bool first, ts_buffer *buffer,
                          ts_error *error) {
    const ts_contents *contents = &file->contents;
    for (size_t row = 0; row < rows;) {
        uint64_t wanted = (rows - row) * 24 + contents->longest_line;
        ts_text text, line;
        if (ts_file_read(file, *offset, wanted, buffer, &text, error)) return TS_FAILED;
        const char *newline = memrchr(text.begin, '\n', ts_text_size(text));
        if (!newline) return ts_fail(error, "%s has shrunk", file->path);
        text.end = newline + 1;
        for (; row < rows && ts_line_next(&text, &line);
             *offset += (uint64_t)(text.begin - line.begin)) {
            double pair[2];
            if (ts_line_classify(line) != TS_LINE_ROW) continue;
            if (ts_row_pair(line, pair, error)) return ts_file_blame(file, *offset, error);
            if (first) steps[row] = pair[0];
            if (pair[0] != steps[row]) {
                ts_error_set(error, TS_FAILED,
                             "the iteration is %.0f where another variable has "
                             "%.0f; is the index this file's?",
                             pair[0], steps[row]);
                return ts_file_blame(file, *offset, error);
            }
            values[row++ * width] = pair[1];
        }
    }
    return 0;
}

int ts_parcel_unstack(const ts_files *files, ts_file_chain *chain, size_t rows, ts_parcel *parcel,
                      ts_error *error) {
    size_t width = files->names.count;
    ts_scratch *scratch = files->scratch;
    if (!ts_buffer_reserve(&parcel->values, rows * width * sizeof(double)) ||
        !ts_buffer_reserve(&scratch->fields, rows * sizeof(double)))
        return ts_fail_memory(error);
    uint64_t *offsets = chain->cursor.stack_offsets.bytes;
    for (size_t i = 0; i < width; i++)
        if (unstack_column(chain->file, &offsets[chain->file->contents.fields[i]], rows, width,
                           (double *)parcel->values.bytes + i, scratch->fields.bytes, i == 0,
                           &scratch->text, error))
            return TS_FAILED;
    parcel->draws = parcel->rows = rows;
    parcel->failed = false;
    return 0;
}
