/* Chooses a file's reader, and checks what it says of the rows. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/names.h"
#include "monitor/files/file.h"

int ts_fail_long_line(const ts_file_options *options, ts_error *error) {
    return ts_fail(error, "a line is longer than the limit of %" PRIu64 " bytes; raise --max-line",
                   options->max_line);
}

static bool starts_with(ts_text text, const char *bytes) {
    return ts_text_size(text) >= strlen(bytes) && !memcmp(text.begin, bytes, strlen(bytes));
}

static const char *why_not_text(ts_text head, bool whole) {
    if (starts_with(head, "\xff\xfe") || starts_with(head, "\xfe\xff"))
        return "it is UTF-16; save it as UTF-8";
    if (starts_with(head, "\x1f\x8b")) return "it is compressed; unpack it, or pipe it from zcat";
    if (starts_with(head, "PK\x03\x04")) return "it is a workbook or an archive; save it as CSV";
    if (starts_with(head, "\x89HDF")) return "it is NetCDF or HDF5; save its draws as CSV";
    if (starts_with(head, "\x93NUMPY")) return "it is a NumPy array; save it with numpy.savetxt";
    size_t size = ts_text_size(head);
    if (whole && memchr(head.begin, '\0', size < 64 ? size : 64)) return "it is not text";
    if (size > 1 && !memchr(head.begin, '\n', size) && memchr(head.begin, '\r', size - 1))
        return "its lines end in a carriage return alone; save it with LF or CRLF line endings";
    return NULL;
}

static const ts_reader *choose_reader(const ts_file_start *start, const ts_file_options *options) {
    for (const ts_reader *const *reader = options->readers; *reader; reader++)
        if (options->format ? ts_text_is(ts_text_of(options->format), (*reader)->name)
                            : (*reader)->recognises && (*reader)->recognises(start))
            return *reader;
    return NULL;
}

static int try_head(ts_file *file, ts_text head, bool whole, const ts_file_options *options,
                    ts_error *error) {
    const char *cause = why_not_text(head, file->whole);
    if (cause) return ts_fail(error, "%s", cause);
    ts_file_start start = {.path = file->path, .text = head, .whole = whole};
    if (starts_with(head, "\xef\xbb\xbf")) start.text.begin += 3;
    /* Over NFS, bytes that have not arrived yet can read as zero. */
    const char *hole = file->whole ? NULL : memchr(head.begin, '\0', ts_text_size(head));
    if (hole) start.text.end = hole;
    const char *newline = memrchr(start.text.begin, '\n', ts_text_size(start.text));
    const char *tail = newline ? newline + 1 : start.text.begin;
    if ((uint64_t)(head.end - tail) > options->max_line) return ts_fail_long_line(options, error);
    start.text.end = tail;

    ts_contents *contents = &file->contents;
    ts_file_rewind(file);
    contents->behind = hole != NULL;
    contents->torn = whole && tail < head.end;
    contents->reader = choose_reader(&start, options);
    if (!contents->reader) return TS_READER_MORE;
    int status = contents->reader->open(&start, &contents->layout, &contents->state, error);
    if (status == 0)
        contents->scanned = contents->body =
            (uint64_t)(start.text.begin - head.begin) + contents->layout.header_bytes;
    return status;
}

static void note_key(ts_contents *contents, size_t *key, size_t field) {
    if (*key != TS_NO_FIELD) return;
    *key = field;
    if (contents->key_end == 0) contents->first_key = field;
    contents->key_end = field + 1;
}

static int check_layout(ts_contents *contents, const ts_file_options *options, ts_error *error) {
    const ts_layout *layout = &contents->layout;
    size_t values = 0;
    contents->step_field = contents->chain_field = contents->weight_field = TS_NO_FIELD;
    for (size_t i = 0; i < layout->names.count; i++) {
        ts_field_role role = layout->roles ? layout->roles[i] : TS_FIELD_VALUE;
        if (role == TS_FIELD_STEP) note_key(contents, &contents->step_field, i);
        if (role == TS_FIELD_CHAIN) note_key(contents, &contents->chain_field, i);
        if (role == TS_FIELD_WEIGHT) note_key(contents, &contents->weight_field, i);
        values += role == TS_FIELD_VALUE;
        if (role == TS_FIELD_VALUE && strlen(layout->names.items[i]) > TS_NAME_MAX - 32)
            return ts_fail(error, "the name of column %zu is longer than the limit of %d bytes",
                           i + 1, TS_NAME_MAX - 32);
    }
    if (values > options->max_columns)
        return ts_fail(error,
                       "it has %zu columns, over the limit of %" PRIu64 "; raise --max-columns",
                       values, options->max_columns);
    if (values == 0 && !layout->companion)
        return ts_fail(error, "it has no column of draws, only text and counters");
    if (layout->stack_height && !(contents->stack_offsets = calloc(values + 1, sizeof(uint64_t))))
        return ts_fail_memory(error);
    return 0;
}

int ts_file_open(ts_file *file, const ts_file_options *options, ts_error *error) {
    ts_buffer buffer = {0};
    ts_text head;
    uint64_t size = (uint64_t)file->status.st_size;
    int status = TS_READER_MORE;
    for (uint64_t wanted = 1 << 14; status == TS_READER_MORE; wanted *= 2) {
        if (ts_file_read(file, 0, wanted < size ? wanted : size, &buffer, &head, error)) {
            free(buffer.bytes);
            return error->code;
        }
        status = try_head(file, head, wanted >= size && file->whole, options, error);
        if (wanted >= size) break;
        if (status == TS_READER_MORE && wanted >> 20 && wanted / 2 >= options->max_line)
            status = ts_fail(error,
                             "no row of numbers starts in its first %" PRIu64 " bytes; raise "
                             "--max-line if its lines are that long",
                             wanted);
    }
    free(buffer.bytes);
    if (status == TS_READER_MORE) return 0;
    if (status || check_layout(&file->contents, options, error))
        return ts_fail(error, "%s: %s", file->path, error->message);
    ts_contents *contents = &file->contents;
    contents->opened = true;
    contents->torn = false;
    if (contents->skip_before <= contents->scanned) contents->skip_before = 0;
    if (contents->skip_before) {
        contents->scanned = contents->skip_before - 1;
        contents->layout.warmup_rows = 0;
    }
    return 0;
}
