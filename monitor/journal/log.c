#include "monitor/journal/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    WINDOW = 128 << 10,
    LARGE_PAYLOAD = 32 << 10, /* from here, a copy costs more than a system call */
    READ_AHEAD = 8 << 10
};

static int fail_on(const char *action, const char *path, ts_error *error) {
    return ts_fail(error, "cannot %s the journal %s: %s", action, path, strerror(errno));
}

/* A shell completes a recording's name right down to its file. */
static bool is_the_file_itself(const char *path) {
    const char *suffix = strrchr(path, '.');
    struct stat status;
    return suffix && !strcmp(suffix, strchr(TS_LOG_FILE, '.')) && !stat(path, &status) &&
           S_ISREG(status.st_mode);
}

bool ts_log_exists(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" TS_LOG_FILE, folder);
    return !access(path, F_OK) || is_the_file_itself(folder);
}

int ts_make_folders(const char *folder, mode_t mode) {
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof path, "%s/", folder) >= PATH_MAX) return -1;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, mode) && errno != EEXIST) return -1;
    }
    return access(path, W_OK);
}

int ts_log_prepare(const char *folder, bool is_private, ts_error *error) {
    if (!*folder) return ts_fail_usage(error, "a recording's folder needs a name");
    if (ts_make_folders(folder, is_private ? 0700 : 0777))
        return ts_fail(error, "cannot record in the folder %s: %s", folder, strerror(errno));
    if (ts_log_exists(folder))
        return ts_fail(error, "%s already holds a recording; choose another folder", folder);
    return 0;
}

static int start(ts_log *log, const char *folder, const char *name, ts_error *error) {
    *log = (ts_log){.fd = -1, .window = malloc(WINDOW)};
    if (asprintf(&log->path, "%s/%s", folder, name) < 0) log->path = NULL;
    return log->window && log->path ? 0 : ts_fail_memory(error);
}

static int lock(const ts_log *log, ts_error *error) {
    /* A file system without locks is no reason to refuse a run. */
    if (flock(log->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return ts_fail(error, "another process is writing the journal %s", log->path);
    return 0;
}

static int create_nameless(ts_log *log, ts_error *error) {
    /* Not /tmp, which is often held in memory. */
    const char *folder = getenv("TMPDIR");
    if (start(log, folder && *folder ? folder : "/var/tmp", "tourstop-XXXXXX", error))
        return TS_FAILED;
    log->fd = mkostemp(log->path, O_CLOEXEC);
    if (log->fd < 0 || unlink(log->path))
        return ts_fail(error, "cannot make the journal %s: %s; TMPDIR names its folder", log->path,
                       strerror(errno));
    return 0;
}

static int create_named(ts_log *log, const char *folder, bool is_private, ts_error *error) {
    if (start(log, folder, TS_LOG_FILE, error) || ts_log_prepare(folder, is_private, error))
        return TS_FAILED;
    log->fd = open(log->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, is_private ? 0600 : 0666);
    return log->fd < 0 ? fail_on("make", log->path, error) : lock(log, error);
}

int ts_log_create(ts_log *log, const char *folder, bool is_private, ts_error *error) {
    if (folder ? create_named(log, folder, is_private, error) : create_nameless(log, error))
        return TS_FAILED;
    uint32_t version = TS_LOG_VERSION;
    memcpy(log->window, TS_LOG_MAGIC, TS_LOG_START - sizeof version);
    memcpy(log->window + TS_LOG_START - sizeof version, &version, sizeof version);
    log->end = log->window_size = TS_LOG_START;
    return 0;
}

int ts_log_open(ts_log *log, const char *folder, bool writable, ts_error *error) {
    if (start(log, folder, TS_LOG_FILE, error)) return TS_FAILED;
    if (!writable && is_the_file_itself(folder)) log->path[strlen(folder)] = '\0';
    log->fd = open(log->path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (log->fd < 0) return fail_on("open", log->path, error);
    if (writable && lock(log, error)) return TS_FAILED;
    struct stat status;
    if (fstat(log->fd, &status)) return fail_on("open", log->path, error);
    log->end = log->flushed = status.st_size;

    struct {
        char magic[TS_LOG_START - sizeof(uint32_t)];
        uint32_t version;
    } head = {0};
    if (log->end >= sizeof head && ts_log_read(log, 0, &head, sizeof head, error)) return TS_FAILED;
    if (memcmp(head.magic, TS_LOG_MAGIC, sizeof head.magic) != 0)
        return ts_fail(error, "%s is not a journal, or its start is damaged", log->path);
    if (head.version != TS_LOG_VERSION)
        return ts_fail(error, "%s has format version %u, and this tourstop reads version %d",
                       log->path, head.version, TS_LOG_VERSION);
    return 0;
}

void ts_log_close(ts_log *log) {
    if (log->fd >= 0) close(log->fd);
    free(log->path);
    free(log->window);
}

/* Seeded by its place, so that a block that has moved is not believed. */
static uint64_t header_hash(const ts_entry *entry, uint64_t offset) {
    return XXH3_64bits_withSeed(entry, offsetof(ts_entry, hash), offset);
}

void ts_entry_seal(ts_entry *entry, uint64_t offset, const void *payload, size_t size) {
    entry->payload_hash = XXH3_64bits(payload, size);
    entry->hash = header_hash(entry, offset);
}

bool ts_entry_is_sound(const ts_entry *entry, uint64_t offset) {
    return entry->hash == header_hash(entry, offset);
}

bool ts_entry_holds(const ts_entry *entry, const void *payload, size_t size) {
    return entry->payload_hash == XXH3_64bits(payload, size);
}

static int write_all(int fd, const char *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, bytes + done, size - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR) return -1;
        if (written > 0) done += written;
    }
    return 0;
}

int ts_log_flush(ts_log *log, ts_error *error) {
    if (log->flushed == log->end) return 0;
    const char *bytes = log->window + (log->flushed - log->window_start);
    if (write_all(log->fd, bytes, log->end - log->flushed, log->flushed))
        return fail_on("write", log->path, error);
    log->flushed = log->end;
    return 0;
}

int ts_log_sync(ts_log *log, ts_error *error) {
    return fdatasync(log->fd) ? fail_on("write", log->path, error) : 0;
}

static void empty_window(ts_log *log) {
    log->window_start = log->flushed = log->end;
    log->window_size = 0;
}

static void buffer(ts_log *log, const void *bytes, size_t size) {
    if (size) memcpy(log->window + log->window_size, bytes, size);
    log->window_size += size;
    log->end += size;
}

int ts_log_append(ts_log *log, ts_entry *entry, const void *payload, size_t size, ts_error *error) {
    bool large = size >= LARGE_PAYLOAD;
    if (log->window_size + sizeof *entry + (large ? 0 : size) > WINDOW) {
        if (ts_log_flush(log, error)) return TS_FAILED;
        empty_window(log);
    }
    ts_entry_seal(entry, log->end, payload, size);
    buffer(log, entry, sizeof *entry);
    if (!large) {
        buffer(log, payload, size);
        return 0;
    }
    if (ts_log_flush(log, error)) return TS_FAILED;
    if (write_all(log->fd, payload, size, log->end)) return fail_on("write", log->path, error);
    log->end += size;
    empty_window(log);
    return 0;
}

static bool in_window(const ts_log *log, uint64_t offset, size_t size) {
    return offset >= log->window_start && offset + size <= log->window_start + log->window_size;
}

int ts_log_read(const ts_log *log, uint64_t offset, void *bytes, size_t size, ts_error *error) {
    if (in_window(log, offset, size)) {
        memcpy(bytes, log->window + (offset - log->window_start), size);
        return 0;
    }
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(log->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno != EINTR) return fail_on("read", log->path, error);
        if (got == 0) return ts_fail(error, "the journal %s was cut short while in use", log->path);
        if (got > 0) done += got;
    }
    return 0;
}

int ts_log_read_ahead(ts_log *log, uint64_t offset, ts_error *error) {
    if (in_window(log, offset, sizeof(ts_entry))) return 0;
    size_t size = log->end - offset < READ_AHEAD ? log->end - offset : READ_AHEAD;
    log->window_size = 0;
    if (ts_log_read(log, offset, log->window, size, error)) return TS_FAILED;
    log->window_start = offset;
    log->window_size = size;
    return 0;
}

static int save_rest(ts_log *log, uint64_t offset, ts_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.from-%" PRIu64 "-XXXXXX", log->path, offset);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0) return fail_on("save the damaged part of", log->path, error);
    off_t from = (off_t)offset;
    ssize_t copied;
    do copied = copy_file_range(log->fd, &from, fd, NULL, 1 << 30, 0);
    while (copied > 0);
    if (copied < 0) {
        fail_on("save the damaged part of", log->path, error);
        unlink(path);
    }
    close(fd);
    return copied < 0 ? TS_FAILED : 0;
}

int ts_log_cut(ts_log *log, uint64_t offset, bool keep, ts_error *error) {
    if (keep && save_rest(log, offset, error)) return TS_FAILED;
    if (offset < log->end && ftruncate(log->fd, (off_t)offset))
        return fail_on("write", log->path, error);
    log->end = offset;
    empty_window(log);
    return 0;
}

void ts_log_release(const ts_log *log, uint64_t offset) {
    if (offset > log->flushed) offset = log->flushed;
    (void)!fallocate(log->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)offset);
}
