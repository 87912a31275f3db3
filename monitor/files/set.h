/* A set of files, and the chains in them. */
#ifndef TS_MONITOR_FILE_SET_H
#define TS_MONITOR_FILE_SET_H

#include "monitor/files/file.h"

enum { TS_MOST_AHEAD = 16 };

/* The parsed rows that start within a range of a file's bytes. */
typedef struct ts_parcel {
    uint64_t begin, end;
    ts_buffer values;
    ts_buffer totals; /* with weights: the draws up to and including each row */
    size_t rows;
    uint64_t draws;
    bool failed; /* after those rows */
    uint64_t failed_at;
    ts_error *failure; /* NULL if there was no memory even for that */
} ts_parcel;

/* How far a chain has been parsed: a ring of parcels, of which the oldest is being read. */
typedef struct ts_cursor {
    ts_parcel parcels[TS_MOST_AHEAD];
    size_t oldest, count;
    bool placed;
    uint64_t draws_before; /* the oldest parcel */
    uint64_t offset;       /* of the next parcel */
    ts_buffer stack_offsets;
    ts_buffer repeated; /* weighted rows, each as often as it counts */
    uint64_t repeated_before, repeated_count;
} ts_cursor;

typedef struct ts_file_chain {
    ts_file *file;     /* NULL if none has been seen */
    ts_strand *strand; /* NULL until it has a row that counts */
    bool waived;
    bool closed; /* the source has said that it has no more draws */
    ts_cursor cursor;
} ts_file_chain;

typedef enum { TS_COPY_RUNNING, TS_COPY_FINISHED, TS_COPY_DIED } ts_copy_state;

typedef struct ts_scratch {
    ts_buffer text, fields;
} ts_scratch;

struct ts_files {
    ts_source source;
    ts_file_options options; /* with the defaults filled in */
    ts_list patterns, names, repeated_paths;
    ts_file **files; /* in chain order */
    size_t file_count;
    ts_file_chain *chains; /* known here before the source shows them */
    size_t chain_count;
    ts_threads threads;
    ts_scratch *scratch; /* one for each thread */

    /* Only while following */
    const ts_settings *settings;
    size_t copies;
    const char *parallel_command;
    ts_copy_state *copy_states;
    bool chain_per_copy;
    int notifier;                        /* inotify's descriptor, or -1 */
    double now, began_at, first_draw_at; /* the last two are NaN until then */
    unsigned era;                        /* goes up when a file is replaced, as by another run */
    bool all_heard;                      /* every chain has had a draw */
    char *late_chain;
    uint64_t updates;
    struct ts_watch *watch;
};

int ts_files_create(ts_strings patterns, const ts_file_options *options, ts_files **files,
                    ts_error *error);
/* Adds the paths that a pattern stands for, in natural order. One that is no glob is a path. */
int ts_pattern_expand(const char *pattern, ts_list *paths, ts_error *error);
bool ts_pattern_is_glob(const char *pattern);
int ts_files_add(ts_files *files, const char *path, size_t pattern, ts_file **file,
                 ts_error *error);
/* The file that is open on the same bytes, or NULL. */
ts_file *ts_files_twin(const ts_files *files, const struct stat *status);
/* Calls the task for each index, on the pool if there are bytes enough to be worth it. */
void ts_files_run(const ts_files *files, uint64_t bytes, size_t count, ts_task task,
                  void *argument);

/* Brings the source's chains and columns up to date with the files. */
int ts_files_arrange(ts_files *files, ts_error *error);
/* Takes the columns from the first chain's file, and finds them in the others. */
int ts_files_match_columns(ts_files *files, bool *changed, ts_error *error);
/* Leaves a file's chains without rows until they are next arranged. */
void ts_files_unseat(ts_files *files, const ts_file *file);

typedef enum {
    TS_CHAIN_MISSING,
    TS_CHAIN_WARMUP,
    TS_CHAIN_RUNNING,
    TS_CHAIN_SILENT,
    TS_CHAIN_ENDED,
    TS_CHAIN_WAIVED,
    TS_CHAIN_DIED
} ts_file_chain_state;

/* Seconds from the first draw in which the other chains may appear. */
#define TS_GATHERING 5.0

ts_file_chain_state ts_files_state(const ts_files *files, size_t chain);
/* Notes which chains have grown, and waives those that the settings name. */
void ts_files_listen(ts_files *files);
ts_chain_progress ts_files_progress(const ts_source *source, size_t chain);
void ts_files_warnings(const ts_source *source, json_t *warnings);
int ts_files_read(ts_source *source, size_t chain, uint64_t first, ts_span *span, ts_error *error);

void ts_parcel_fill(const ts_files *files, const ts_file_chain *chain, ts_parcel *parcel,
                    ts_scratch *scratch);
/* Reads up to `rows` more draws of a stacked file, and moves each column's offset on. */
int ts_parcel_unstack(const ts_files *files, ts_file_chain *chain, size_t rows, ts_parcel *parcel,
                      ts_error *error);
void ts_cursor_free(ts_cursor *cursor);

#endif
