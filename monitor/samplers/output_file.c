#include "monitor/samplers/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is_known(const ts_output_files *files, const struct stat *status) {
    for (size_t i = 0; i < files->count; i++)
        if (files->each[i].status.st_ino == status->st_ino &&
            files->each[i].status.st_dev == status->st_dev)
            return true;
    return false;
}

int ts_output_files_add(ts_output_files *files, const char *path, ts_error *error) {
    ts_output_file file = {0};
    if (stat(path, &file.status) || !S_ISREG(file.status.st_mode) || !file.status.st_size ||
        is_known(files, &file.status))
        return 0;
    ts_output_file *each = reallocarray(files->each, files->count + 1, sizeof *each);
    if (!each) return ts_fail_memory(error);
    files->each = each;

    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return ts_fail(error, "cannot read %s: %s", path, strerror(errno));
    /* On NFS only an open file's size is up to date. */
    fstat(descriptor, &file.status);
    file.size = (size_t)file.status.st_size;
    file.bytes = mmap(NULL, file.size, PROT_READ, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (file.bytes == MAP_FAILED)
        return ts_fail(error, "cannot read %s: %s", path, strerror(errno));
    const char *newline = memrchr(file.bytes, '\n', file.size);
    file.whole = newline ? (size_t)(newline - file.bytes) + 1 : 0;
    file.path = strdup(path);
    each[files->count++] = file;
    return file.path ? 0 : ts_fail_memory(error);
}

void ts_output_files_free(ts_output_files *files) {
    for (size_t i = 0; i < files->count; i++) {
        munmap((void *)files->each[i].bytes, files->each[i].size);
        free(files->each[i].path);
    }
    free(files->each);
    *files = (ts_output_files){0};
}

/* Passes at most `*rows` rows, takes them from that number, and gives the offset reached. */
static size_t walk(const ts_output_file *file, ts_row_test is_row, uint64_t *rows) {
    const char *line = file->bytes;
    while (*rows && line < file->bytes + file->whole) {
        *rows -= is_row(line);
        line = (const char *)rawmemchr(line, '\n') + 1;
    }
    return (size_t)(line - file->bytes);
}

uint64_t ts_output_rows(const ts_output_file *file, ts_row_test is_row) {
    uint64_t left = UINT64_MAX;
    walk(file, is_row, &left);
    return UINT64_MAX - left;
}

size_t ts_output_after_rows(const ts_output_file *file, ts_row_test is_row, uint64_t rows) {
    return walk(file, is_row, &rows);
}

static void path_beside(const ts_output_file *file, const char *name, char path[PATH_MAX]) {
    int folder_length = (int)(basename(file->path) - file->path);
    snprintf(path, PATH_MAX, "%.*s%s", folder_length, file->path, name);
}

static bool is_taken(const ts_output_files *files, const char *name) {
    for (size_t i = 0; i < files->count; i++) {
        char path[PATH_MAX];
        path_beside(&files->each[i], name, path);
        if (!lstat(path, &(struct stat){0})) return true;
    }
    return false;
}

void ts_output_choose_folder(const ts_output_files *files, char *name, size_t size) {
    snprintf(name, size, "repaired");
    for (unsigned n = 2; is_taken(files, name); n++) snprintf(name, size, "repaired-%u", n);
}

static void forget_copy(ts_list *copies) {
    free(copies->items[--copies->count]);
    copies->items[copies->count] = NULL;
}

FILE *ts_output_copy_open(const ts_output_file *file, const char *folder, ts_list *copies,
                          ts_error *error) {
    char place[PATH_MAX];
    path_beside(file, folder, place);
    if (ts_list_addf(copies, error, "%s/%s", place, basename(file->path))) return NULL;
    const char *path = copies->items[copies->count - 1];
    FILE *copy = mkdir(place, 0777) && errno != EEXIST ? NULL : fopen(path, "wxe");
    if (copy) {
        fchmod(fileno(copy), file->status.st_mode & 0777);
    } else {
        (void)ts_fail(error, "cannot write %s: %s", path, strerror(errno));
        forget_copy(copies);
    }
    return copy;
}

int ts_output_copy_close(FILE *copy, ts_list *copies, ts_error *error) {
    bool failed = ferror(copy);
    if (!fclose(copy) && !failed) return 0;
    const char *path = copies->items[copies->count - 1];
    int result = ts_fail(error, "cannot write %s: %s", path, strerror(errno));
    unlink(path);
    forget_copy(copies);
    return result;
}
