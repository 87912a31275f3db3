/* Files and standard input as a source of draws, finished or still being written. */
#ifndef TS_MONITOR_FILES_H
#define TS_MONITOR_FILES_H

#include <tourstop/reader.h>
#include <uv.h>

#include "monitor/analysis/settings.h"
#include "monitor/analysis/source.h"

/* All zero is the default. */
typedef struct ts_file_options {
    const char *format;
    bool resume;
    uint64_t max_line, max_columns, max_chains;
    const ts_reader *const *readers; /* tried in order, up to a NULL; the built-in ones if NULL */
} ts_file_options;

/* --format and the limits; with `following`, --resume too. */
ts_option_group ts_file_options_group(ts_file_options *options, bool following);

typedef struct ts_files ts_files;

/* Finished files: a complete source, which needs no event loop. Each pattern is a path, a glob or
   "-". The options may be NULL. Neither argument need outlive the call. */
int ts_files_open(ts_strings patterns, const ts_file_options *options, ts_files **files,
                  ts_error *error);
ts_source *ts_files_source(ts_files *files);
/* Takes NULL too. */
void ts_files_free(ts_files *files);

typedef struct ts_file_info {
    const char *path;   /* NULL while the chain is missing; chains may share a file */
    const char *format; /* its reader's name, or NULL */
    bool finished;      /* the file says so itself, as Stan's trailer does */
} ts_file_info;

/* The files that count toward this run, even before the source knows its chains. In chain order.
   The texts are good until the files are next updated. */
size_t ts_files_count(const ts_files *files);
ts_file_info ts_files_file(const ts_files *files, size_t index);
ts_file_info ts_files_chain(const ts_files *files, size_t chain);

/* Following */

typedef struct ts_following {
    const ts_settings *settings; /* for `expect` and `waive`; must outlive the files */
    size_t copies; /* the samplers that the caller is about to start; 0 if they run already */
    /* If the sampler will run its chains in turn, the command to use instead; must outlive them. */
    const char *parallel_command;
} ts_following;

/* Notes which files are there already, so call it before starting any sampler. The source has no
   chains until an update finds them. */
int ts_files_follow(ts_strings patterns, const ts_file_options *options, ts_following following,
                    ts_files **files, ts_error *error);
/* Catches up with all that has been written, and blocks meanwhile. `now` is by ts_now. */
int ts_files_update(ts_files *files, double now, ts_error *error);
/* That copy of the sampler, counted from 0, has exited: by itself and with status 0, or else not.
   Catches up, then ends its chains, or marks them dead. Once every copy has exited the source is
   complete. With no copies, one call stands for all the writers. */
int ts_files_exited(ts_files *files, size_t copy, bool cleanly, ts_error *error);

/* Whether a file is shorter now than it has been in this run, as while a sampler that saves all its
   draws again and again is writing it. */
bool ts_files_are_short(const ts_files *files);

/* Called on the loop when draws, chains, states or warnings may have changed. After a failure,
   which `error` gives, there are no more calls. */
typedef void (*ts_files_changed)(void *context, const ts_error *error);

/* Updates the files on a timer, which keeps the loop alive, and waits for the disk off the loop. */
int ts_files_watch(ts_files *files, uv_loop_t *loop, ts_files_changed changed, void *context,
                   ts_error *error);
/* No more calls come. The loop must run again to release the timer, before or after the files are
   freed. Harmless if nothing is watched; ts_files_free does it too. */
void ts_files_unwatch(ts_files *files);

#endif
