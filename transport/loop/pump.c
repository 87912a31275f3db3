#include "transport/loop/pump.h"

#include <stdlib.h>
#include <zmq.h>

/* A turn may last as long as the rest of the loop took since the last one, within these bounds. */
enum { SHORTEST_TURN_NS = 2000000, LONGEST_TURN_NS = 50000000, READS_PER_CLOCK = 16 };

struct ts_pump {
    ts_pump_options options;
    void *socket; /* NULL once closed */
    uv_poll_t poll;
    uv_idle_t again;
    uint64_t rested_at; /* when the last turn ended */
    bool behind;        /* and messages were left */
    int open_handles;
};

static uint64_t turn_deadline(const ts_pump *pump) {
    uint64_t now = uv_hrtime(), away = pump->behind ? now - pump->rested_at : 0;
    if (away > LONGEST_TURN_NS) away = LONGEST_TURN_NS;
    return now + (away > SHORTEST_TURN_NS ? away : SHORTEST_TURN_NS);
}

static bool may_be_readable(void *socket) {
    int events;
    size_t size = sizeof events;
    return zmq_getsockopt(socket, ZMQ_EVENTS, &events, &size) || (events & ZMQ_POLLIN);
}

static void take_turn(ts_pump *pump) {
    uint64_t deadline = turn_deadline(pump);
    size_t reads = 0;
    while (pump->socket && pump->options.read(pump->socket, pump->options.context))
        if (++reads % READS_PER_CLOCK == 0 && uv_hrtime() > deadline) break;
    if (pump->socket && reads && pump->options.after_reads)
        pump->options.after_reads(pump->options.context);
    if (!pump->socket) return;
    /* ZMQ_FD gives a new edge only after ZMQ_EVENTS has said that nothing waits. */
    pump->behind = may_be_readable(pump->socket);
    pump->rested_at = uv_hrtime();
    if (pump->behind)
        ts_pump_poke(pump);
    else
        uv_idle_stop(&pump->again);
}

static void on_idle(uv_idle_t *again) {
    take_turn(again->data);
}

static void on_edge(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    ts_pump *pump = poll->data;
    if (!pump->behind) take_turn(pump);
}

void ts_pump_serve(ts_pump *pump) {
    if (pump && uv_hrtime() - pump->rested_at > SHORTEST_TURN_NS) take_turn(pump);
}

void ts_pump_poke(ts_pump *pump) {
    if (pump->socket) uv_idle_start(&pump->again, on_idle);
}

ts_pump *ts_pump_start(uv_loop_t *loop, void *socket, ts_pump_options options) {
    int descriptor;
    size_t size = sizeof descriptor;
    ts_pump *pump = calloc(1, sizeof *pump);
    if (!pump || zmq_getsockopt(socket, ZMQ_FD, &descriptor, &size) ||
        uv_poll_init(loop, &pump->poll, descriptor)) {
        zmq_close(socket);
        free(pump);
        return NULL;
    }
    uv_idle_init(loop, &pump->again);
    pump->options = options;
    pump->socket = socket;
    pump->poll.data = pump->again.data = pump;
    pump->open_handles = 2;
    uv_poll_start(&pump->poll, UV_READABLE, on_edge);
    ts_pump_poke(pump);
    return pump;
}

static void on_closed(uv_handle_t *handle) {
    ts_pump *pump = handle->data;
    if (!--pump->open_handles) free(pump);
}

void ts_pump_close(ts_pump *pump) {
    if (!pump) return;
    uv_close((uv_handle_t *)&pump->poll, on_closed);
    uv_close((uv_handle_t *)&pump->again, on_closed);
    zmq_close(pump->socket);
    pump->socket = NULL;
}
