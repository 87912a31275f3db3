/* ZeroMQ sockets, addresses and keys, as both ends use them. Nothing here waits. */
#ifndef TS_WIRE_SOCKET_H
#define TS_WIRE_SOCKET_H

#include <stdio.h>
#include <zmq.h>

#include <tourstop/client.h>

#include "transport/wire/message.h"

/* Why a call returned false or NULL. The client cannot use ts_error, whose code is the core's. */
typedef struct ts_reason {
    char text[1024];
} ts_reason;

/* Fills `reason`, and returns false. */
bool ts_because(ts_reason *reason, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Each gives 0 or an errno: EAGAIN if it would have had to wait. */
int ts_send_bytes(void *socket, const void *bytes, size_t size, int flags);
int ts_send_message(void *socket, const ts_message *message);
int ts_receive_frame(void *socket, zmq_msg_t *frame);

bool ts_set_socket_option(void *socket, int option, int value);

enum { TS_KEY_TEXT = 41 }; /* in Z85, with the final zero */

typedef struct ts_key {
    char text[TS_KEY_TEXT];
} ts_key;

/* Calls `each` for every line "KIND KEY [COMMENT]" of a file, where `kind` is "public" or "secret".
   Fails if there is none, on any other line that is no comment, and if `each` does. */
bool ts_keys_read(const char *path, const char *kind, bool (*each)(const ts_key *, void *),
                  void *context, ts_reason *reason);
/* The last such key. */
bool ts_key_read(const char *path, const char *kind, ts_key *key, ts_reason *reason);

/* Where a client connects to, and as whom. Equal ones are equal byte for byte. */
typedef struct ts_destination {
    char address[TS_ADDRESS_MAX];
    ts_key secret, server; /* empty without CURVE */
} ts_destination;

/* Each argument that is NULL comes from the environment, as ts_attach_options says. */
bool ts_destination_find(const char *address, const char *key_file, const char *server_key_file,
                         ts_destination *destination, ts_reason *reason);
/* A DEALER that queues nothing while it is not connected. */
void *ts_destination_connect(void *context, const ts_destination *destination, ts_reason *reason);

#define TS_BAD_ADDRESS "the address '%s' is neither ipc://PATH nor tcp://HOST:PORT"

bool ts_address_is_ipv6(const char *address);
/* The path of an ipc:// address, or else NULL. */
const char *ts_ipc_path(const char *address);
/* Whether the folder that holds `path` is this user's, and closed to all others. Makes it if it is
   absent. */
bool ts_folder_is_private(const char *path, ts_reason *reason);

/* `given`, else the variable's value, else NULL. An empty string counts as none. */
const char *ts_given_or_variable(const char *given, const char *variable);

#endif
