#include "monitor/samplers/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE = 1 << 16 };

int ts_spool_open(ts_spool *spool, ts_error *error) {
    char folder[PATH_MAX] = "/tmp", path[PATH_MAX + 32];
    uv_os_tmpdir(folder, &(size_t){sizeof folder});
    snprintf(path, sizeof path, "%s/tourstop-XXXXXX", folder);
    *spool = (ts_spool){.file = mkostemp(path, O_APPEND | O_CLOEXEC)};
    if (spool->file < 0)
        return ts_fail(error, "cannot make a temporary file in %s: %s", folder, strerror(errno));
    unlink(path);
    return 0;
}

bool ts_spool_relay(ts_spool *spool, ts_views *views, int fd, bool whole_lines) {
    struct stat status;
    if (spool->file < 0 || fstat(spool->file, &status) || status.st_size == spool->read)
        return false;
    if (status.st_size < spool->read) spool->read = 0; /* as after a shell's "> /dev/stderr" */
    char bytes[PIECE];
    ssize_t size = pread(spool->file, bytes, sizeof bytes, spool->read);
    if (size <= 0) return false;
    bool full = size == PIECE;
    if (whole_lines) {
        ssize_t whole = size;
        while (whole && bytes[whole - 1] != '\n' && bytes[whole - 1] != '\r') whole--;
        if (whole || !full) size = whole;
    }
    if (size) ts_views_output(views, fd, bytes, (size_t)size);
    off_t blocks = spool->read / PIECE;
    spool->read += size;
    /* Where the file system cannot do this, the space comes back at the end. */
    if (spool->read / PIECE > blocks)
        fallocate(spool->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, blocks * PIECE, PIECE);
    return full;
}

void ts_spool_close(ts_spool *spool) {
    if (spool->file >= 0) close(spool->file);
    spool->file = -1;
}
