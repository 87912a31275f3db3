#include "transport/wire/socket.h"

#include <errno.h>
#include <stdarg.h>

enum { QUEUED_MESSAGES = 64, RECONNECT_MS = 50 };

bool ts_because(ts_reason *reason, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): misfires on a file built twice */
    vsnprintf(reason->text, sizeof reason->text, format, arguments);
    va_end(arguments);
    return false;
}

int ts_send_bytes(void *socket, const void *bytes, size_t size, int flags) {
    while (zmq_send(socket, bytes, size, flags | ZMQ_DONTWAIT) < 0)
        if (errno != EINTR) return errno;
    return 0;
}

int ts_send_message(void *socket, const ts_message *message) {
    zmq_msg_t frame;
    if (zmq_msg_init_size(&frame, TS_WIRE_HEADER + message->size)) return ENOMEM;
    ts_message_encode(message, zmq_msg_data(&frame));
    while (zmq_msg_send(&frame, socket, ZMQ_DONTWAIT) < 0) {
        int failure = errno;
        if (failure == EINTR) continue;
        zmq_msg_close(&frame);
        return failure;
    }
    return 0;
}

int ts_receive_frame(void *socket, zmq_msg_t *frame) {
    while (zmq_msg_recv(frame, socket, ZMQ_DONTWAIT) < 0)
        if (errno != EINTR) return errno;
    return 0;
}

bool ts_set_socket_option(void *socket, int option, int value) {
    return !zmq_setsockopt(socket, option, &value, sizeof value);
}

static bool use_keys(void *socket, const ts_destination *destination) {
    ts_key public;
    return !zmq_curve_public(public.text, destination->secret.text) &&
           !zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, destination->server.text, TS_KEY_TEXT) &&
           !zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, public.text, TS_KEY_TEXT) &&
           !zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, destination->secret.text, TS_KEY_TEXT);
}

void *ts_destination_connect(void *context, const ts_destination *destination, ts_reason *reason) {
    void *socket = zmq_socket(context, ZMQ_DEALER);
    if (socket && ts_set_socket_option(socket, ZMQ_LINGER, 0) &&
        ts_set_socket_option(socket, ZMQ_IMMEDIATE, 1) &&
        ts_set_socket_option(socket, ZMQ_SNDHWM, QUEUED_MESSAGES) &&
        ts_set_socket_option(socket, ZMQ_RECONNECT_IVL, RECONNECT_MS) &&
        ts_set_socket_option(socket, ZMQ_IPV6, ts_address_is_ipv6(destination->address)) &&
        (!*destination->secret.text || use_keys(socket, destination)) &&
        !zmq_connect(socket, destination->address))
        return socket;
    ts_because(reason, "cannot connect to %s: %s", destination->address, zmq_strerror(errno));
    if (socket) zmq_close(socket);
    return NULL;
}
