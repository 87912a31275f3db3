/* The system calls that starting the shared monitor needs, and base R lacks. */
#include "binding.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdint.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "transport/wire/socket.h"

SEXP ts_r_default_socket(void) {
    char address[TS_ADDRESS_MAX];
    const char *path = ts_ipc_path(ts_default_address(address));
    ts_reason reason;
    if (!ts_folder_is_private(path, &reason)) Rf_error("%s", reason.text);
    return Rf_mkString(path);
}

SEXP ts_r_answers(SEXP path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *text = ts_r_strings(path)[0];
    if (strlen(text) >= sizeof address.sun_path) Rf_error("%s is too long for a socket", text);
    memcpy(address.sun_path, text, strlen(text));
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0) Rf_error("cannot make a socket: %s", strerror(errno));
    bool answers = !connect(probe, (struct sockaddr *)&address, sizeof address) || errno == EAGAIN;
    close(probe);
    return Rf_ScalarLogical(answers);
}

/* zlib's CRC-32, with which the Python package names the same state folder. */
SEXP ts_r_checksum(SEXP text) {
    uint32_t sum = UINT32_MAX;
    for (const char *byte = ts_r_strings(text)[0]; *byte; byte++) {
        sum ^= (unsigned char)*byte;
        for (int bit = 0; bit < 8; bit++) sum = (sum >> 1) ^ (sum & 1 ? 0xEDB88320 : 0);
    }
    char digits[9];
    snprintf(digits, sizeof digits, "%08x", ~sum);
    return Rf_mkString(digits);
}

/* A descriptor that holds the lock, or NULL if another does. */
SEXP ts_r_lock(SEXP path) {
    const char *text = ts_r_strings(path)[0];
    int descriptor = open(text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0) Rf_error("cannot open %s: %s", text, strerror(errno));
    if (!flock(descriptor, LOCK_EX | LOCK_NB)) return Rf_ScalarInteger(descriptor);
    close(descriptor);
    return R_NilValue;
}

/* The pipe's end goes to standard output, on which a quiet monitor writes nothing. */
static int arrange_files(posix_spawn_file_actions_t *actions, int pipe_end, const char *log,
                         const int *inherited, int count) {
    int failure = posix_spawn_file_actions_adddup2(actions, pipe_end, STDOUT_FILENO);
    if (!failure)
        failure = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure)
        failure = posix_spawn_file_actions_addopen(actions, STDERR_FILENO, log,
                                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; !failure && i < count; i++)
        if (inherited[i] > STDERR_FILENO)
            failure = posix_spawn_file_actions_addclose(actions, inherited[i]);
    return failure;
}

static int run_in_new_session(const char **command, const posix_spawn_file_actions_t *actions) {
    posix_spawnattr_t attributes;
    int failure = posix_spawnattr_init(&attributes);
    if (failure) return failure;
    pid_t child = 0;
    failure = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    if (!failure)
        failure = posix_spawn(&child, *command, actions, &attributes, (char **)command, environ);
    posix_spawnattr_destroy(&attributes);
    while (!failure && waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
    return failure;
}

/* Runs a command without our descriptors, for which mclapply would wait. Returns a pipe that ends
   when all that the command started have. */
SEXP ts_r_spawn(SEXP command, SEXP log, SEXP inherited) {
    const char **words = ts_r_strings(command), *errors = ts_r_strings(log)[0];
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) Rf_error("cannot make a pipe: %s", strerror(errno));
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (!failure) {
        failure = arrange_files(&actions, ends[1], errors, INTEGER(inherited), LENGTH(inherited));
        if (!failure) failure = run_in_new_session(words, &actions);
        posix_spawn_file_actions_destroy(&actions);
    }
    close(ends[1]);
    if (!failure) return Rf_ScalarInteger(ends[0]);
    close(ends[0]);
    Rf_error("cannot run %s: %s", *words, strerror(failure));
}

SEXP ts_r_has_ended(SEXP descriptor) {
    struct pollfd watch = {.fd = Rf_asInteger(descriptor)};
    return Rf_ScalarLogical(poll(&watch, 1, 0) > 0);
}

SEXP ts_r_close(SEXP descriptor) {
    close(Rf_asInteger(descriptor));
    return R_NilValue;
}
