#include "transport/loop/gate.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { LINGER_MS = 300, PENDING_CONNECTIONS = 4096, LOCK_TRIES = 20, LOCK_PAUSE_MS = 10 };

/* The frames of a request to authenticate, after RFC 27 (ZAP). */
enum { ZAP_VERSION, ZAP_ID, ZAP_DOMAIN, ZAP_PEER, ZAP_ROUTE, ZAP_MECHANISM, ZAP_KEY, ZAP_FRAMES };

typedef struct socket_file {
    struct socket_file *next;
    int lock;
    struct sockaddr_un name;
} socket_file;

struct ts_gate {
    ts_gate_options options;
    void *context;
    ts_pump *doorman;
    ts_key secret, *allowed, last_refused;
    size_t allowed_count;
    socket_file *files;
};

static bool is_allowed(const ts_gate *gate, const ts_key *key) {
    for (size_t i = 0; i < gate->allowed_count; i++)
        if (!strcmp(gate->allowed[i].text, key->text)) return true;
    return false;
}

static void report_stranger(ts_gate *gate, const ts_key *key, const char *peer) {
    if (!gate->options.on_refusal || !strcmp(gate->last_refused.text, key->text)) return;
    gate->last_refused = *key;
    ts_error error;
    ts_error_set(&error, TS_FAILED, "a client at %s has the key %s, which no --allow file holds",
                 peer, key->text);
    gate->options.on_refusal(&error, gate->options.context);
}

static bool authenticate(void *socket, void *context) {
    ts_gate *gate = context;
    struct {
        char bytes[256];
        size_t size;
    } frames[ZAP_FRAMES] = {0};
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    size_t count = 0;
    for (bool more = true; more && !ts_receive_frame(socket, &frame); count++) {
        more = zmq_msg_more(&frame);
        size_t size = zmq_msg_size(&frame);
        if (count >= ZAP_FRAMES || size >= sizeof frames->bytes) continue;
        memcpy(frames[count].bytes, zmq_msg_data(&frame), size);
        frames[count].size = size;
    }
    zmq_msg_close(&frame);
    if (!count) return false;
    ts_key key = {0};
    bool welcome = !strcmp(frames[ZAP_MECHANISM].bytes, "CURVE") && frames[ZAP_KEY].size == 32 &&
                   zmq_z85_encode(key.text, (uint8_t *)frames[ZAP_KEY].bytes, 32) &&
                   is_allowed(gate, &key);
    ts_send_bytes(socket, "1.0", 3, ZMQ_SNDMORE);
    ts_send_bytes(socket, frames[ZAP_ID].bytes, frames[ZAP_ID].size, ZMQ_SNDMORE);
    ts_send_bytes(socket, welcome ? "200" : "400", 3, ZMQ_SNDMORE);
    ts_send_bytes(socket, "", 0, ZMQ_SNDMORE); /* text, user and metadata */
    ts_send_bytes(socket, "", 0, ZMQ_SNDMORE);
    ts_send_bytes(socket, "", 0, 0);
    if (!welcome) report_stranger(gate, &key, frames[ZAP_PEER].bytes);
    return true;
}

static bool allow(const ts_key *key, void *context) {
    ts_gate *gate = context;
    ts_key *keys = realloc(gate->allowed, (gate->allowed_count + 1) * sizeof *keys);
    if (!keys) return false;
    keys[gate->allowed_count++] = *key;
    gate->allowed = keys;
    return true;
}

/* Without a handler in place before any bind, CURVE lets in whoever knows our public key. */
static int start_doorman(ts_gate *gate, uv_loop_t *loop, ts_error *error) {
    const ts_gate_options *options = &gate->options;
    if (!options->key != !options->allowed.count)
        return ts_fail_usage(error, "--key, the monitor's secret key, and --allow, the public keys "
                                    "of its clients, go together; see tourstop keygen --help");
    if (!options->key) return 0;
    ts_reason reason;
    bool good = ts_key_read(options->key, "secret", &gate->secret, &reason);
    for (size_t i = 0; good && i < options->allowed.count; i++)
        good = ts_keys_read(options->allowed.items[i], "public", allow, gate, &reason);
    if (!good) return ts_fail(error, "%s", reason.text);
    void *socket = ts_gate_socket(gate, ZMQ_REP, 4096, error);
    if (!socket) return error->code;
    gate->doorman = ts_pump_start(loop, socket, (ts_pump_options){authenticate, NULL, gate});
    if (gate->doorman && !zmq_bind(socket, "inproc://zeromq.zap.01")) return 0;
    return ts_fail(error, "cannot start to check keys: %s", zmq_strerror(errno));
}

ts_gate *ts_gate_open(uv_loop_t *loop, const ts_gate_options *options, ts_error *error) {
    ts_gate *gate = calloc(1, sizeof *gate);
    if (gate) *gate = (ts_gate){.options = *options, .context = zmq_ctx_new()};
    if (!gate || !gate->context)
        ts_error_set(error, TS_FAILED, "cannot start ZeroMQ: %s", zmq_strerror(errno));
    else if (!start_doorman(gate, loop, error))
        return gate;
    ts_gate_close(gate);
    return NULL;
}

void ts_gate_close(ts_gate *gate) {
    if (!gate) return;
    ts_pump_close(gate->doorman);
    while (gate->context && zmq_ctx_term(gate->context) && errno == EINTR) continue;
    for (socket_file *file; (file = gate->files); free(file)) {
        gate->files = file->next;
        unlink(file->name.sun_path);
        close(file->lock);
    }
    free(gate->allowed);
    free(gate);
}

void *ts_gate_socket(ts_gate *gate, int type, uint64_t largest, ts_error *error) {
    void *socket = zmq_socket(gate->context, type);
    int64_t size = (int64_t)largest;
    if (socket && ts_set_socket_option(socket, ZMQ_LINGER, LINGER_MS) &&
        ts_set_socket_option(socket, ZMQ_BACKLOG, PENDING_CONNECTIONS) &&
        !zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &size, sizeof size))
        return socket;
    ts_error_set(error, TS_FAILED, "cannot make a socket: %s", zmq_strerror(errno));
    if (socket) zmq_close(socket);
    return NULL;
}

int ts_lock_file(const char *path) {
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    /* The holder may be a monitor that is dying, or a client that only wants to know. */
    for (int tries = 1; lock >= 0 && flock(lock, LOCK_EX | LOCK_NB); tries++) {
        int failure = errno;
        if (failure != EWOULDBLOCK || tries == LOCK_TRIES) {
            close(lock);
            errno = failure;
            return -1;
        }
        uv_sleep(LOCK_PAUSE_MS);
    }
    return lock;
}

static bool is_listening(const struct sockaddr_un *name) {
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool listening = !connect(probe, (const struct sockaddr *)name, sizeof *name);
    close(probe);
    return listening;
}

/* ZeroMQ's bind unlinks whatever is at the path. */
static int claim_path(socket_file *file, ts_error *error) {
    const char *path = file->name.sun_path;
    struct stat facts;
    if (!lstat(path, &facts) && !S_ISSOCK(facts.st_mode))
        return ts_fail(error, "%s is there already, and is not a socket", path);
    char lock_path[sizeof file->name.sun_path + 8];
    snprintf(lock_path, sizeof lock_path, "%s.lock", path);
    file->lock = ts_lock_file(lock_path);
    if (file->lock < 0 && errno == EWOULDBLOCK)
        return ts_fail(error, "another monitor is serving ipc://%s; give this one its own --listen",
                       path);
    if (file->lock < 0) return ts_fail(error, "cannot lock %s: %s", lock_path, strerror(errno));
    if (!is_listening(&file->name)) return 0;
    close(file->lock);
    return ts_fail(error, "another program is listening at %s", path);
}

static int check_path(const char *path, ts_error *error) {
    struct sockaddr_un name;
    if (*path != '/')
        return ts_fail_usage(error, "ipc://%s needs a full path, as in ipc:///folder/socket", path);
    if (strlen(path) >= sizeof name.sun_path)
        return ts_fail_usage(error, "the path of a socket may have %zu bytes at most: %s",
                             sizeof name.sun_path - 1, path);
    ts_reason reason;
    return ts_folder_is_private(path, &reason) ? 0 : ts_fail(error, "%s", reason.text);
}

static int prepare_ipc(ts_gate *gate, const char *path, ts_error *error) {
    if (check_path(path, error)) return error->code;
    socket_file claim = {.next = gate->files, .name.sun_family = AF_UNIX};
    memcpy(claim.name.sun_path, path, strlen(path));
    socket_file *file = malloc(sizeof *file);
    int result = file ? claim_path(&claim, error) : ts_fail_memory(error);
    if (result) {
        free(file);
        return result;
    }
    *file = claim;
    gate->files = file;
    return 0;
}

static bool is_loopback(const char *address) {
    char host[INET_ADDRSTRLEN];
    struct in_addr number;
    if (!strncmp(address, "tcp://[::1]:", 12)) return !strchr(address + 12, ':');
    return sscanf(address, "tcp://%15[^:]", host) == 1 &&
           strrchr(address, ':') == address + 6 + strlen(host) &&
           inet_pton(AF_INET, host, &number) == 1 && ntohl(number.s_addr) >> 24 == 127;
}

static int prepare_tcp(const ts_gate *gate, void *socket, const char *address, ts_error *error) {
    ts_set_socket_option(socket, ZMQ_IPV6, ts_address_is_ipv6(address));
    /* So that the connections of machines that have vanished are closed in the end. */
    ts_set_socket_option(socket, ZMQ_TCP_KEEPALIVE, 1);
    if (gate->doorman) {
        if (ts_set_socket_option(socket, ZMQ_CURVE_SERVER, 1) &&
            !zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, gate->secret.text, TS_KEY_TEXT) &&
            !zmq_setsockopt(socket, ZMQ_ZAP_DOMAIN, "tourstop", 8))
            return 0;
        return ts_fail(error, "cannot use CURVE: %s", zmq_strerror(errno));
    }
    if (!is_loopback(address))
        return ts_fail_usage(error,
                             "anyone who can reach %s could read and stop your samplers: give "
                             "--key and --allow (see tourstop keygen --help)",
                             address);
    if (gate->options.trust_local_users) return 0;
    return ts_fail_usage(error,
                         "every user of this machine could read and stop your samplers at %s: "
                         "give --key and --allow, or --trust-local-users",
                         address);
}

/* ZeroMQ binds to no host's name, and only a number is sure to be loopback. */
static const char *by_number(const char *address, char numeric[TS_ADDRESS_MAX]) {
    if (strncmp(address, "tcp://localhost:", 16) != 0) return address;
    snprintf(numeric, TS_ADDRESS_MAX, "tcp://127.0.0.1:%s", address + 16);
    return numeric;
}

int ts_gate_connect(ts_gate *gate, void *socket, const char *address, ts_error *error) {
    char numeric[TS_ADDRESS_MAX];
    address = by_number(address, numeric);
    const char *path = ts_ipc_path(address);
    if (!path && strncmp(address, "tcp://", 6) != 0)
        return ts_fail_usage(error, TS_BAD_ADDRESS, address);
    if (path ? check_path(path, error) : prepare_tcp(gate, socket, address, error))
        return error->code;
    if (!zmq_connect(socket, address)) return 0;
    return ts_fail(error, "cannot connect to %s: %s", address, zmq_strerror(errno));
}

int ts_gate_bind(ts_gate *gate, void *socket, const char *address, char bound[TS_ADDRESS_MAX],
                 ts_error *error) {
    char numeric[TS_ADDRESS_MAX];
    address = by_number(address, numeric);
    const char *path = ts_ipc_path(address);
    if (!path && strncmp(address, "tcp://", 6) != 0)
        return ts_fail_usage(error, TS_BAD_ADDRESS, address);
    if (path ? prepare_ipc(gate, path, error) : prepare_tcp(gate, socket, address, error))
        return error->code;
    size_t size = TS_ADDRESS_MAX;
    if (!zmq_bind(socket, address) && !zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, bound, &size))
        return 0;
    return ts_fail(error, "cannot listen at %s: %s%s", address, zmq_strerror(errno),
                   errno == ENODEV ? "; the host must be a number, an interface or *" : "");
}
