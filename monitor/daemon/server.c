/* Puts a roster behind its sockets. */
#include "monitor/daemon/server.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/daemon/pubsub.h"
#include "monitor/daemon/router.h"
#include "transport/wire/clock.h"

enum { LONGEST_PARENT = 80 }; /* bytes, which leaves room for the rest of a socket's path */

struct ts_server {
    ts_roster roster; /* first, so that its timer's data is the server */
    ts_gate *gate;
    ts_pubsub *pubsub;
    char folder[TS_ADDRESS_MAX / 2]; /* of a private socket */
    size_t router_count;
    ts_router routers[];
};

static int make_private_address(ts_server *server, char address[TS_ADDRESS_MAX], ts_error *error) {
    const char *parent = ts_given_or_variable(getenv("XDG_RUNTIME_DIR"), "TMPDIR");
    if (!parent || *parent != '/' || strlen(parent) > LONGEST_PARENT || access(parent, W_OK))
        parent = "/tmp";
    snprintf(server->folder, sizeof server->folder, "%s/tourstop-XXXXXX", parent);
    if (!mkdtemp(server->folder)) {
        *server->folder = '\0';
        return ts_fail(error, "cannot make a folder in %s: %s", parent, strerror(errno));
    }
    snprintf(address, TS_ADDRESS_MAX, "ipc://%s/socket", server->folder);
    return 0;
}

static void read_sockets(void *context) {
    ts_server *server = context;
    for (size_t i = 0; i < server->router_count; i++) ts_pump_serve(server->routers[i].pump);
}

static int open_server(ts_server *server, uv_loop_t *loop, const ts_server_options *options,
                       ts_error *error) {
    ts_gate_options guard = {options->key, options->allowed, options->trust_local_users,
                             options->on_refusal, options->context};
    char address[TS_ADDRESS_MAX];
    if (ts_roster_open(&server->roster, loop, options, error) ||
        !(server->gate = ts_gate_open(loop, &guard, error)) ||
        (!options->addresses.count && make_private_address(server, address, error)))
        return error->code;
    for (size_t i = 0; i < server->router_count; i++)
        if (ts_router_open(&server->routers[i], &server->roster, server->gate,
                           options->addresses.count ? options->addresses.items[i] : address, error))
            return error->code;
    if (!options->subscribe.count && !options->publish) return 0;
    server->pubsub =
        ts_pubsub_open(&server->roster, server->gate, options->subscribe, options->publish, error);
    return server->pubsub ? 0 : error->code;
}

ts_server *ts_server_start(uv_loop_t *loop, const ts_server_options *options, ts_error *error) {
    size_t count = options->addresses.count ? options->addresses.count : 1;
    ts_server *server = calloc(1, sizeof *server + count * sizeof(ts_router));
    if (!server) {
        (void)ts_fail_memory(error);
        return NULL;
    }
    server->router_count = count;
    server->roster.crowd = (ts_crowd){.after_slice = read_sockets, .context = server};
    if (!open_server(server, loop, options, error)) return server;
    ts_server_close(server);
    return NULL;
}

static void on_closed(uv_handle_t *watch) {
    ts_server *server = watch->data;
    ts_roster_free(&server->roster);
    free(server);
}

void ts_server_close(ts_server *server) {
    if (!server) return;
    for (size_t i = 0; i < server->router_count; i++) ts_router_close(&server->routers[i]);
    ts_pubsub_close(server->pubsub);
    ts_gate_close(server->gate);
    ts_roster_close(&server->roster);
    if (*server->folder) {
        char lock[TS_ADDRESS_MAX];
        snprintf(lock, sizeof lock, "%s/socket.lock", server->folder);
        unlink(lock);
        rmdir(server->folder);
    }
    uv_close((uv_handle_t *)&server->roster.watch, on_closed);
}

const char *ts_server_address(const ts_server *server) {
    return server->routers[0].address;
}

const char *ts_server_nth_address(const ts_server *server, size_t index) {
    return index < server->router_count ? server->routers[index].address : NULL;
}

size_t ts_server_unfinished(const ts_server *server) {
    return ts_roster_unfinished(&server->roster);
}

void ts_server_halt(ts_server *server, ts_status status) {
    for (ts_served *job = server->roster.newest; job; job = job->older) ts_served_halt(job, status);
}

void ts_server_chain_exited(ts_server *server, size_t chain, bool cleanly) {
    ts_roster *roster = &server->roster;
    ts_exit how = cleanly ? TS_EXITED_CLEANLY : TS_CRASHED;
    /* Without memory, the chain is found to be gone by its silence. */
    ts_exit *exits =
        chain > roster->exit_count ? realloc(roster->exits, chain * sizeof *exits) : NULL;
    if (exits) {
        roster->exits = exits;
        while (roster->exit_count < chain) exits[roster->exit_count++] = TS_NOT_EXITED;
    }
    if (!chain) roster->all_exited = how;
    if (chain && chain <= roster->exit_count) roster->exits[chain - 1] = how;
    roster->exited_at = ts_now();
    ts_watch_within(roster, 0);
}

void ts_server_drain(ts_server *server, void (*then)(void *context)) {
    server->roster.on_drained = then;
    ts_watch_within(&server->roster, 0);
}
