/* Sends runs' snapshots from a PUB socket. */
#ifndef TS_MONITOR_PUBLISHER_H
#define TS_MONITOR_PUBLISHER_H

#include "monitor/daemon/roster.h"
#include "transport/loop/gate.h"

/* Starts the token of each run that came as plain JSON, so that no client's run mixes with one. */
#define TS_JSON_TOKEN "json:"

typedef struct ts_bulletin ts_bulletin;

typedef struct ts_publisher {
    const ts_roster *roster;
    void *socket; /* NULL if nothing is to be published */
    uv_timer_t timer;
    ts_bulletin *bulletins;
} ts_publisher;

/* Starts its timer, which the caller must close. */
void ts_publisher_init(ts_publisher *publisher, const ts_roster *roster);
int ts_publisher_bind(ts_publisher *publisher, ts_gate *gate, const char *address, ts_error *error);
/* Sends a running job's snapshot if it has changed, and a finished one's several times. */
void ts_publisher_observe(ts_publisher *publisher, const ts_served *job);
/* Sends a finished job's snapshot several times more, unless that is under way. */
void ts_publisher_repeat(ts_publisher *publisher, const ts_served *job);
void ts_publisher_close(ts_publisher *publisher);

#endif
