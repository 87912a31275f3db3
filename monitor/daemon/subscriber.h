/* The front end that takes plain JSON from one publisher's address. */
#ifndef TS_MONITOR_SUBSCRIBER_H
#define TS_MONITOR_SUBSCRIBER_H

#include "monitor/daemon/json_draw.h"
#include "monitor/daemon/publisher.h"

typedef struct ts_subscriber {
    ts_front front; /* first, so that a seat's front is its subscriber */
    ts_roster *roster;
    ts_publisher *publisher;
    const char *address;
    uint32_t mark; /* of the address; the upper half of its seats' attach ids */
    void *socket;
    ts_pump *messages, *events;
    uint16_t connection; /* counts those that have broken */
    ts_json_draw draw;
    double reported_at;
    uint64_t unreported;
} ts_subscriber;

/* Opens no socket. `subscriber` must stay where it is until it is closed. */
void ts_subscriber_init(ts_subscriber *subscriber, ts_roster *roster, ts_publisher *publisher,
                        const char *address);
int ts_subscriber_connect(ts_subscriber *subscriber, ts_gate *gate, ts_error *error);
void ts_subscriber_receive(ts_subscriber *subscriber, const char *message, size_t size);
void ts_subscriber_close(ts_subscriber *subscriber);

#endif
