/* One file of draws. A quick scan finds its whole lines and counts each chain's draws; the numbers
   are parsed later, in place, when the engine asks for them. */
#ifndef TS_MONITOR_FILE_H
#define TS_MONITOR_FILE_H

#include <sys/stat.h>

#include "monitor/files/files.h"
#include "plugins/readers/fields.h"

#define TS_NO_FIELD SIZE_MAX

typedef struct ts_buffer {
    void *bytes;
    size_t capacity;
} ts_buffer;

bool ts_buffer_grow(ts_buffer *buffer, size_t size);

/* Keeps the contents. False without memory. */
static inline bool ts_buffer_reserve(ts_buffer *buffer, size_t size) {
    return (buffer->bytes && size <= buffer->capacity) || ts_buffer_grow(buffer, size);
}

/* A row that reading can start from. */
typedef struct ts_landmark {
    uint64_t offset, draws_before;
} ts_landmark;

/* The first of some odd moves of a step counter, and how many there were. */
typedef struct ts_jumps {
    uint64_t count;
    double from, to;
} ts_jumps;

/* One chain's rows in a file. */
typedef struct ts_strand {
    double label; /* in the chain column, or else its number in the file, from 1 */
    char *name;   /* NULL if the file's path will do */
    uint64_t rows, draws;
    uint64_t end; /* the offset after its last row */
    FILE *spool;  /* if not NULL, holds its rows' fields as doubles, and offsets are into that */
    /* Every `spacing`th row. The spacing doubles whenever they grow too many. */
    ts_buffer landmarks;
    size_t landmark_count;
    uint64_t spacing;
    double first_step, step, stride;
    ts_jumps skips, restarts;
    uint64_t draws_heard;
    double heard_at, longest_pause;
} ts_strand;

/* A hash of the first and last bytes before `end`, which shows whether they were written over. */
typedef struct ts_seal {
    uint64_t end, hash;
} ts_seal;

/* What has been learnt from a file's bytes. It is forgotten when they are replaced. */
typedef struct ts_contents {
    const ts_reader *reader; /* may be a guess until `opened` */
    void *state;
    ts_layout layout;
    bool opened;
    size_t step_field, chain_field, weight_field;
    size_t first_key, key_end; /* those fields all lie in this range */
    size_t *fields;            /* for each of the source's columns */
    bool in_order;             /* the fields are just the columns */
    char *repeated_name;

    uint64_t body;        /* the offset after the header */
    uint64_t skip_before; /* earlier rows belong to another run */
    uint64_t scanned;     /* the offset after the last whole line */
    uint64_t longest_line;
    bool behind; /* there may be more to scan, even if the file does not change */
    bool finished, torn;
    bool revised; /* something said of earlier draws no longer holds */
    ts_seal seal;

    ts_strand **strands; /* in order of their labels */
    size_t strand_count, last_strand;
    bool interleaved; /* a chain's rows have resumed after another's */
    bool spooled;     /* so each chain has a copy of its own, and need not sift the others' rows */

    uint64_t lines;          /* counted only in a stacked file */
    uint64_t *stack_offsets; /* where each of its columns begins */
    size_t stacks_seen;
} ts_contents;

typedef enum {
    TS_FILE_COUNTS,
    TS_FILE_DOUBTFUL, /* may be a leftover, or a chain that is slow to write: waited for */
    TS_FILE_LEFTOVER
} ts_standing;

typedef struct ts_file {
    char *path;
    size_t pattern; /* the first that matches it */
    bool named;     /* by that pattern itself, not by a glob */
    int descriptor; /* -1 until it exists */
    int stream;     /* the pipe that is being copied to `descriptor`, or -1 */
    bool copied;    /* from a pipe */
    struct stat status;
    bool whole; /* nothing more will be written */
    ts_contents contents;

    ts_standing standing;
    struct stat original; /* as it was before this run, or all zero */
    int write_watch;      /* on a leftover: lasts until its first write. 0 or less if none */
    double doubt_ends;
    off_t greatest_size; /* while it has counted */
    unsigned era, replacements;
    bool vanished;
    bool continued; /* it was there at the start, and has grown since */
} ts_file;

/* NULL without memory. */
ts_file *ts_file_create(const char *path);
void ts_file_forget(ts_file *file);
/* Forgets all but which rows belong to another run. */
void ts_file_rewind(ts_file *file);
void ts_file_free(ts_file *file);

/* Takes over the descriptor, even on failure. A pipe gets a temporary file to be copied to. */
int ts_file_attach(ts_file *file, int descriptor, ts_error *error);
/* Copies all of the pipe, or else what it holds now. */
int ts_file_drain(ts_file *file, bool all, ts_error *error);
/* A temporary file with no name, for a copy of this file's draws, or -1. */
int ts_file_temporary(const ts_file *file, ts_error *error);
int ts_fail_copy(const ts_file *file, ts_error *error);
/* Like open(2), for reading, and with "-" for standard input. */
int ts_open_input(const char *path, int flags);
/* Fewer bytes than `size` only at the end of the file. */
int ts_file_read(const ts_file *file, uint64_t offset, size_t size, ts_buffer *buffer,
                 ts_text *text, ts_error *error);
/* Puts the path, and the number of the line at `offset`, before the error's message. */
int ts_file_blame(const ts_file *file, uint64_t offset, ts_error *error);

ts_seal ts_file_seal(const ts_file *file, uint64_t end);
bool ts_file_is_intact(const ts_file *file);

/* Finds the reader and the layout. Leaves the file unopened if it is too short to tell. */
int ts_file_open(ts_file *file, const ts_file_options *options, ts_error *error);
/* Opens the file if need be, and scans about `budget` more bytes at most. */
int ts_file_scan(ts_file *file, const ts_file_options *options, uint64_t budget, ts_error *error);
int ts_fail_long_line(const ts_file_options *options, ts_error *error);

int ts_row_fields(const ts_contents *contents, ts_text line, double *fields, ts_error *error);
/* The same, but only the step, the chain and the weight are sure to be set. */
int ts_row_keys(const ts_contents *contents, ts_text line, double *fields, ts_error *error);
/* Of a stacked file: a step and a value. */
int ts_row_pair(ts_text line, double pair[2], ts_error *error);

/* Finds or adds the strand with this label. `line` is a row of it. */
int ts_strand_for(ts_file *file, double label, ts_text line, const ts_file_options *options,
                  ts_strand **strand, ts_error *error);
int ts_strand_add_row(ts_strand *strand, uint64_t offset, uint64_t end, uint64_t draws,
                      ts_error *error);
int ts_strand_spool_row(const ts_file *file, ts_strand *strand, const double *fields,
                        uint64_t draws, ts_error *error);
void ts_strand_add_step(ts_strand *strand, double step);
/* Whether each row follows from the one before by one step, as far as a counter shows. */
bool ts_strand_has_every_step(const ts_strand *strand);
/* The last one at or before this draw. */
ts_landmark ts_strand_landmark(const ts_strand *strand, uint64_t draw);
void ts_strand_free(ts_strand *strand);

#endif
