/* A sampler's output file, as rows to count, cut and copy. */
#ifndef TS_MONITOR_OUTPUT_FILE_H
#define TS_MONITOR_OUTPUT_FILE_H

#include <stdio.h>
#include <sys/stat.h>

#include "monitor/cli/list.h"

typedef struct ts_output_file {
    char *path;
    struct stat status;
    const char *bytes;
    size_t size, whole; /* of all of it, and up to its last newline */
} ts_output_file;

/* All zero is empty. */
typedef struct ts_output_files {
    ts_output_file *each;
    size_t count;
} ts_output_files;

/* Passes over a file that is absent, empty, not regular or there already. */
int ts_output_files_add(ts_output_files *files, const char *path, ts_error *error);
void ts_output_files_free(ts_output_files *files);

/* Looks at a line, which ends in a newline. */
typedef bool (*ts_row_test)(const char *line);

uint64_t ts_output_rows(const ts_output_file *file, ts_row_test is_row);
/* The offset just past that many rows. */
size_t ts_output_after_rows(const ts_output_file *file, ts_row_test is_row, uint64_t rows);

/* Chooses a name for the copies' folder that is not taken beside any of the files. */
void ts_output_choose_folder(const ts_output_files *files, char *name, size_t size);
/* Opens a new file of the same name in `folder`, beside the original, and adds its path to
   `copies`. */
FILE *ts_output_copy_open(const ts_output_file *file, const char *folder, ts_list *copies,
                          ts_error *error);
/* Closes the latest copy, and removes it if it is not whole. */
int ts_output_copy_close(FILE *copy, ts_list *copies, ts_error *error);

#endif
