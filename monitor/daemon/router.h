/* The front end that speaks the wire format: one ROUTER socket at one address. */
#ifndef TS_MONITOR_ROUTER_H
#define TS_MONITOR_ROUTER_H

#include "monitor/daemon/roster.h"
#include "transport/loop/gate.h"

typedef struct ts_router {
    ts_front front; /* first, so that a seat's front is its router */
    ts_roster *roster;
    void *socket;
    ts_pump *pump;
    ts_seat *to_acknowledge;
    char address[TS_ADDRESS_MAX];
} ts_router;

/* `router` is zeroed, and must stay where it is until the roster is freed. Close it even if this
   fails. */
int ts_router_open(ts_router *router, ts_roster *roster, ts_gate *gate, const char *address,
                   ts_error *error);
void ts_router_close(ts_router *router);

/* Acts on one frame, as if the peer with this routing id had sent it. */
void ts_router_receive(ts_router *router, const void *route, size_t route_size, const void *frame,
                       size_t size);
/* Flushes the journals that the frames since the last call touched, and answers their senders. */
void ts_router_acknowledge(ts_router *router);

#endif
