/* Plain JSON over PUB/SUB, for samplers that have no client library (docs/pubsub.md). */
#ifndef TS_MONITOR_PUBSUB_H
#define TS_MONITOR_PUBSUB_H

#include "monitor/daemon/roster.h"
#include "transport/loop/gate.h"

typedef struct ts_pubsub ts_pubsub;

/* Connects to each address in `subscribe`, and binds `publish` unless it is NULL. */
ts_pubsub *ts_pubsub_open(ts_roster *roster, ts_gate *gate, ts_strings subscribe,
                          const char *publish, ts_error *error);
/* Call it before closing the gate. NULL is harmless. The loop frees the memory on its next turn. */
void ts_pubsub_close(ts_pubsub *pubsub);

#endif
