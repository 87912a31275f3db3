/* Decides where the monitor may open sockets, and who may come in. */
#ifndef TS_LOOP_GATE_H
#define TS_LOOP_GATE_H

#include <tourstop/engine.h>

#include "transport/loop/pump.h"
#include "transport/wire/socket.h"

typedef struct ts_gate ts_gate;

typedef struct ts_gate_options {
    const char *key;    /* the file of our secret key, or NULL */
    ts_strings allowed; /* files of clients' public keys */
    bool trust_local_users;
    void (*on_refusal)(const ts_error *error, void *context); /* may be NULL */
    void *context;
} ts_gate_options;

ts_gate *ts_gate_open(uv_loop_t *loop, const ts_gate_options *options, ts_error *error);
/* Close its sockets first. Waits briefly for their last messages, and removes their files. */
void ts_gate_close(ts_gate *gate);

/* A new socket, which lingers briefly and takes no frame above `largest` bytes. */
void *ts_gate_socket(ts_gate *gate, int type, uint64_t largest, ts_error *error);
/* Binds the socket, which must be bound nowhere else, if that is safe: to ipc in a private folder,
   to TCP with CURVE, or to loopback if local users are trusted. `bound` gets the address in full.
 */
int ts_gate_bind(ts_gate *gate, void *socket, const char *address, char bound[TS_ADDRESS_MAX],
                 ts_error *error);
/* Connects the socket under the same rules. With keys, it is still the CURVE server. */
int ts_gate_connect(ts_gate *gate, void *socket, const char *address, ts_error *error);

/* Takes flock on a file, which it makes, and returns the descriptor. If another process holds it,
   returns -1 with errno EWOULDBLOCK. */
int ts_lock_file(const char *path);

#endif
