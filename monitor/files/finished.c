/* Files that nothing is writing any more. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/files/set.h"

static int add_path(ts_files *files, const char *path, size_t pattern, ts_error *error) {
    int descriptor = ts_open_input(path, 0);
    if (descriptor < 0) return ts_fail(error, "cannot open %s: %s", path, strerror(errno));
    struct stat status;
    if (fstat(descriptor, &status) == 0 && ts_files_twin(files, &status)) {
        close(descriptor);
        return ts_list_add(&files->repeated_paths, path, error);
    }
    ts_file *file;
    if (ts_files_add(files, path, pattern, &file, error)) {
        close(descriptor);
        return error->code;
    }
    file->whole = true;
    if (ts_file_attach(file, descriptor, error)) return error->code;
    return ts_file_drain(file, true, error);
}

static int add_pattern(ts_files *files, size_t index, ts_error *error) {
    const char *pattern = files->patterns.items[index];
    ts_list paths = {0};
    int status = access(pattern, F_OK) == 0 ? ts_list_add(&paths, pattern, error)
                                            : ts_pattern_expand(pattern, &paths, error);
    if (!status && paths.count == 0) status = ts_fail(error, "no file matches %s", pattern);
    for (size_t i = 0; !status && i < paths.count; i++)
        status = add_path(files, paths.items[i], index, error);
    ts_list_free(&paths);
    return status;
}

typedef struct scanning {
    ts_files *files;
    ts_error *errors;
} scanning;

static void scan_file(void *argument, size_t index, size_t worker) {
    (void)worker;
    scanning *job = argument;
    ts_error *error = &job->errors[index];
    error->code = ts_file_scan(job->files->files[index], &job->files->options, UINT64_MAX, error);
}

static int scan_all(ts_files *files, ts_error *error) {
    scanning job = {files, calloc(files->file_count, sizeof(ts_error))};
    if (!job.errors) return ts_fail_memory(error);
    ts_files_run(files, UINT64_MAX, files->file_count, scan_file, &job);
    size_t i = 0;
    while (i < files->file_count && !job.errors[i].code) i++;
    if (i < files->file_count) *error = job.errors[i];
    free(job.errors);
    return i < files->file_count ? error->code : 0;
}

static int fail_empty(const ts_file *file, ts_error *error) {
    if (file->contents.layout.companion)
        return ts_fail(error, "%s holds no chain; name the chains' files beside it", file->path);
    if (file->status.st_size == 0) return ts_fail(error, "%s is empty", file->path);
    return ts_fail(error, "%s holds no header and no draws%s", file->path,
                   file->contents.torn ? ", unless in a last line that lacks its newline" : "");
}

static int open_all(ts_files *files, ts_error *error) {
    files->source.complete = true;
    for (size_t i = 0; i < files->patterns.count; i++)
        if (add_pattern(files, i, error)) return error->code;
    if (scan_all(files, error) || ts_files_arrange(files, error)) return error->code;
    return files->source.chains ? 0 : fail_empty(files->files[0], error);
}

int ts_files_open(ts_strings patterns, const ts_file_options *options, ts_files **files,
                  ts_error *error) {
    if (!ts_files_create(patterns, options, files, error) && !open_all(*files, error)) return 0;
    ts_files_free(*files);
    *files = NULL;
    return error->code;
}
