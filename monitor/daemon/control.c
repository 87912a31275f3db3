#include "monitor/daemon/control.h"

#include <errno.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/cli/text.h"
#include "transport/wire/clock.h"
#include "transport/wire/socket.h"

static const double DEFAULT_TIMEOUT = 10, LOCAL_CONNECT = 2; /* seconds */

static const ts_option OPTIONS[] = {
    {"address", "ADDRESS", "the daemon's; default: TOURSTOP_ADDRESS, else your own socket",
     ts_set_text, offsetof(ts_control, address)},
    {"key", "FILE", "your secret key, for TCP; default: TOURSTOP_KEY", ts_set_text,
     offsetof(ts_control, key)},
    {"server-key", "FILE", "the daemon's public key; default: TOURSTOP_SERVER_KEY", ts_set_text,
     offsetof(ts_control, server_key)},
    {"timeout", "TIME", "how long to wait for an answer (default 10s)", ts_set_duration,
     offsetof(ts_control, timeout)},
    {0}};

ts_option_group ts_control_group(ts_control *control) {
    return (ts_option_group){"Reaching the daemon", OPTIONS, control};
}

static bool await(void *socket, short event, double deadline) {
    zmq_pollitem_t item = {.socket = socket, .events = event};
    for (double left; (left = deadline - ts_now()) > 0;) {
        int ready = zmq_poll(&item, 1, (long)ceil(1e3 * fmin(left, 60)));
        if (ready > 0 || (ready < 0 && errno != EINTR)) return ready > 0;
    }
    return false;
}

static int read_answer(zmq_msg_t *frame, json_t **result, ts_error *error) {
    ts_message message;
    const char *fault = ts_message_decode(zmq_msg_data(frame), zmq_msg_size(frame), &message);
    if (fault) return ts_fail(error, "the daemon's answer is malformed: %s", fault);
    if (message.type == TS_ERROR)
        return ts_fail(error, "%.*s", (int)fmin((double)message.size, 1000), (char *)message.body);
    json_t *answer = ts_json_load(message.body, message.size);
    const char *refusal = json_string_value(json_object_get(answer, "error"));
    *result = json_incref(json_object_get(answer, "result"));
    if (!*result)
        ts_error_set(error, TS_FAILED, "%s", refusal ? refusal : "cannot read the daemon's answer");
    json_decref(answer);
    return *result ? 0 : TS_FAILED;
}

static int exchange(void *socket, const char *address, double timeout, const char *request,
                    json_t **result, ts_error *error) {
    const char *path = ts_ipc_path(address);
    double start = ts_now();
    if (path && access(path, F_OK))
        return ts_fail(error, "no daemon is running at %s; start one with tourstop serve", address);
    ts_message message = {TS_REQUEST, .body = request, .size = strlen(request)};
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    int code;
    if (await(socket, ZMQ_POLLOUT, start + (path ? fmin(timeout, LOCAL_CONNECT) : timeout)) &&
        !ts_send_message(socket, &message) && await(socket, ZMQ_POLLIN, start + timeout) &&
        !ts_receive_frame(socket, &frame))
        code = read_answer(&frame, result, error);
    else
        code = ts_fail(error, "no daemon answers at %s%s", address,
                       path ? "" : ", or it does not accept these keys");
    zmq_msg_close(&frame);
    return code;
}

json_t *ts_control_request(const ts_control *control, json_t *request, ts_error *error) {
    char *text = ts_json_dump(request);
    json_decref(request);
    void *context = text ? zmq_ctx_new() : NULL, *socket = NULL;
    ts_reason reason = {"out of memory"};
    ts_destination destination;
    if (context && ts_destination_find(control->address, control->key, control->server_key,
                                       &destination, &reason))
        socket = ts_destination_connect(context, &destination, &reason);
    json_t *result = NULL;
    if (socket) {
        exchange(socket, destination.address, control->timeout ? control->timeout : DEFAULT_TIMEOUT,
                 text, &result, error);
        zmq_close(socket);
    } else {
        ts_error_set(error, TS_FAILED, "%s", reason.text);
    }
    while (context && zmq_ctx_term(context) && errno == EINTR) continue;
    free(text);
    return result;
}

json_t *ts_control_status(const ts_control *control, const char *run, bool brief, ts_error *error) {
    json_t *request = json_pack("{s:s,s:b,s:o*}", "request", "status", "brief", brief, "run",
                                run ? ts_json_text(run) : NULL);
    return ts_control_request(control, request, error);
}
