#include "monitor/files/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

bool ts_buffer_grow(ts_buffer *buffer, size_t size) {
    size_t capacity = size + buffer->capacity / 2 + 1;
    void *bytes = realloc(buffer->bytes, capacity);
    if (bytes) *buffer = (ts_buffer){bytes, capacity};
    return bytes != NULL;
}

ts_file *ts_file_create(const char *path) {
    ts_file *file = malloc(sizeof *file);
    if (!file) return NULL;
    *file = (ts_file){.path = strdup(path), .descriptor = -1, .stream = -1};
    if (file->path) return file;
    free(file);
    return NULL;
}

void ts_file_forget(ts_file *file) {
    ts_contents *contents = &file->contents;
    if (contents->state && contents->reader->close) contents->reader->close(contents->state);
    for (size_t i = 0; i < contents->strand_count; i++) ts_strand_free(contents->strands[i]);
    free(contents->strands);
    free(contents->fields);
    free(contents->repeated_name);
    free(contents->stack_offsets);
    *contents = (ts_contents){.revised = contents->opened || contents->revised};
}

void ts_file_rewind(ts_file *file) {
    uint64_t skip_before = file->contents.skip_before;
    ts_file_forget(file);
    file->contents.skip_before = skip_before;
}

void ts_file_free(ts_file *file) {
    ts_file_forget(file);
    if (file->descriptor >= 0) close(file->descriptor);
    if (file->stream >= 0) close(file->stream);
    free(file->path);
    free(file);
}

/* Each chain takes a descriptor, and the usual soft limit is 1,024. */
static bool allow_more_descriptors(void) {
    struct rlimit limit;
    if (errno != EMFILE || getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == limit.rlim_max)
        return false;
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

int ts_open_input(const char *path, int flags) {
    if (!strcmp(path, "-")) return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    int descriptor;
    do descriptor = open(path, O_RDONLY | O_CLOEXEC | flags);
    while (descriptor < 0 && allow_more_descriptors());
    return descriptor;
}

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp"; /* on disk, where /tmp may be in memory */
}

int ts_fail_copy(const ts_file *file, ts_error *error) {
    return ts_fail(error, "cannot keep a copy of %s in %s: %s; set TMPDIR", file->path,
                   temporary_folder(), strerror(errno));
}

int ts_file_temporary(const ts_file *file, ts_error *error) {
    char path[PATH_MAX];
    int descriptor;
    do {
        snprintf(path, sizeof path, "%s/tourstop-XXXXXX", temporary_folder());
        descriptor = mkostemp(path, O_CLOEXEC);
    } while (descriptor < 0 && allow_more_descriptors());
    if (descriptor < 0) return ts_fail_copy(file, error);
    unlink(path);
    return descriptor;
}

int ts_file_attach(ts_file *file, int descriptor, ts_error *error) {
    if (file->descriptor >= 0) close(file->descriptor);
    file->descriptor = descriptor;
    if (fstat(descriptor, &file->status))
        return ts_fail(error, "cannot read %s: %s", file->path, strerror(errno));
    if (S_ISDIR(file->status.st_mode))
        return ts_fail(error, "%s is a directory; name the files in it", file->path);
    if (S_ISREG(file->status.st_mode) && lseek(descriptor, 0, SEEK_CUR) == 0) return 0;
    file->stream = descriptor;
    file->copied = true;
    file->status.st_size = 0;
#ifdef F_SETPIPE_SZ
    (void)fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);
#endif
    file->descriptor = ts_file_temporary(file, error);
    return file->descriptor < 0 ? error->code : 0;
}

static int spool(ts_file *file, const char *bytes, size_t size, ts_error *error) {
    while (size) {
        ssize_t written = write(file->descriptor, bytes, size);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return ts_fail_copy(file, error);
        bytes += written;
        size -= (size_t)written;
        file->status.st_size += written;
    }
    return 0;
}

int ts_file_drain(ts_file *file, bool all, ts_error *error) {
    char bytes[1 << 16];
    for (int turn = 0; file->stream >= 0 && (all || turn++ < 64);) {
        if (poll(&(struct pollfd){.fd = file->stream, .events = POLLIN}, 1, all ? -1 : 0) <= 0)
            continue;
        ssize_t size = read(file->stream, bytes, sizeof bytes);
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            return ts_fail(error, "cannot read %s: %s", file->path, strerror(errno));
        if (size > 0 && spool(file, bytes, (size_t)size, error)) return error->code;
        if (size != 0) continue;
        close(file->stream);
        file->stream = -1;
        file->whole = true;
    }
    return 0;
}

static ssize_t read_at(int descriptor, char *bytes, size_t size, uint64_t offset) {
    size_t done = 0;
    while (done < size) {
        ssize_t more = pread(descriptor, bytes + done, size - done, (off_t)(offset + done));
        if (more == 0) break;
        if (more < 0 && errno != EINTR) return -1;
        if (more > 0) done += (size_t)more;
    }
    return (ssize_t)done;
}

int ts_file_read(const ts_file *file, uint64_t offset, size_t size, ts_buffer *buffer,
                 ts_text *text, ts_error *error) {
    if (!ts_buffer_reserve(buffer, size)) return ts_fail_memory(error);
    char *bytes = buffer->bytes;
    ssize_t done = read_at(file->descriptor, bytes, size, offset);
    if (done < 0) return ts_fail(error, "cannot read %s: %s", file->path, strerror(errno));
    *text = (ts_text){bytes, bytes + done};
    return 0;
}

int ts_file_blame(const ts_file *file, uint64_t offset, ts_error *error) {
    char bytes[1 << 14];
    uint64_t line = 1;
    for (uint64_t at = 0; at < offset; at += sizeof bytes) {
        size_t wanted = offset - at < sizeof bytes ? offset - at : sizeof bytes;
        ssize_t size = read_at(file->descriptor, bytes, wanted, at);
        for (ssize_t i = 0; i < size; i++) line += bytes[i] == '\n';
    }
    return ts_fail(error, "%s, line %" PRIu64 ": %s", file->path, line, error->message);
}

ts_seal ts_file_seal(const ts_file *file, uint64_t end) {
    char bytes[1024];
    size_t size = end < sizeof bytes ? end : sizeof bytes;
    ts_seal seal = {.end = end};
    for (int tail = 0; size && tail < 2; tail++) {
        ssize_t done = read_at(file->descriptor, bytes, size, tail ? end - size : 0);
        seal.hash = XXH3_64bits_withSeed(bytes, done < 0 ? 0 : (size_t)done, seal.hash);
    }
    return seal;
}

bool ts_file_is_intact(const ts_file *file) {
    return ts_file_seal(file, file->contents.seal.end).hash == file->contents.seal.hash;
}
