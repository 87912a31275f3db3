/* A reader explains one file format. It looks at the start of a file and describes the rows that
   follow. tourstop does the rest: it follows the file, waits for whole lines, and seeks. */
#ifndef TOURSTOP_READER_H
#define TOURSTOP_READER_H

#include <tourstop/engine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Bytes with no terminator. */
typedef struct ts_text {
    const char *begin, *end;
} ts_text;

typedef struct ts_file_start {
    const char *path;
    ts_text text; /* whole lines from the start of the file, without a byte-order mark */
    bool whole;   /* there is no more, and never will be */
} ts_file_start;

typedef enum {
    TS_FIELD_VALUE,   /* a column of the draws */
    TS_FIELD_IGNORED, /* such as row names */
    TS_FIELD_TEXT,    /* left out, and named in a warning */
    TS_FIELD_STEP,    /* counts the sampler's steps */
    TS_FIELD_CHAIN,   /* says which chain the row belongs to */
    TS_FIELD_WEIGHT   /* says how many draws in a row it stands for */
} ts_field_role;

/* Starts as all zero. What it points to belongs to the reader's state. */
typedef struct ts_layout {
    ts_strings names;           /* of every field of a row */
    const ts_field_role *roles; /* one for each field; NULL if all are values */
    size_t header_bytes;        /* where in the text the rows begin */

    /* For a reader with no `row` function. A blank separator stands for any run of white space. */
    char separator;
    bool decimal_comma;
    const char *missing; /* the format's own word for a missing value, or NULL */

    /* Above 0, the file holds one column after another, as CODA's do: each has this many lines of
       a step and a value, from the line that `stack_lines` gives, counting from 1. */
    uint64_t stack_height;
    const uint64_t *stack_lines;

    uint64_t warmup_rows; /* the first rows are warm-up */
    bool marks_warmup;    /* the other rows are known to be past warm-up */
    bool thinned;         /* steps are left out, whatever the step field says */
    bool phylogenetic;    /* the sampler also moves through trees, which this file lacks */
    bool self_delimiting; /* `row` refuses every row that is cut short */
    bool companion;       /* holds no draws, but explains other files, as a CODA index does */
    int max_treedepth;    /* or 0 */
    double started;       /* when the sampler did, in seconds since 1970, or 0 */
    size_t queued_chains; /* above 0, the sampler runs this many chains, but not all at once */
    const char *note;     /* a guess that the user should know of, or NULL */
    bool ensemble;        /* the chains interact, as walkers do */
} ts_layout;

/* From `open`: the text is too short to tell. With a `whole` file, it holds no draws. */
enum { TS_READER_MORE = 1 };

typedef enum { TS_MARK_NONE, TS_MARK_WARMUP_OVER, TS_MARK_FINISHED } ts_mark;

/* Several threads may call these at once. Messages need not name the file or, from `row`, the line.
   Blank lines, and comments, which start with '#', are never rows. */
typedef struct ts_reader {
    const char *name; /* for --format */
    const char *description;
    /* Asked again as the file grows, until some reader's `open` returns 0. */
    bool (*recognises)(const ts_file_start *start);
    /* 0, TS_READER_MORE or a failure. `close` is called for any state that it sets. */
    int (*open)(const ts_file_start *start, ts_layout *layout, void **state, ts_error *error);
    /* Writes a number for each field of a line, which comes without its ending. NULL if the lines
       are a table with the layout's separator. */
    int (*row)(const void *state, ts_text line, double *fields, ts_error *error);
    /* What a comment among the rows means. May be NULL. */
    ts_mark (*comment)(ts_text line);
    void (*close)(void *state);
} ts_reader;

#ifdef __cplusplus
}
#endif
#endif
