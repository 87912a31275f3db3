#include "monitor/daemon/pubsub.h"

#include <stdlib.h>
#include <string.h>

#include "monitor/daemon/subscriber.h"

struct ts_pubsub {
    ts_publisher publisher; /* first, so that its timer's data is the whole */
    ts_roster *roster;
    size_t count;
    ts_subscriber subscribers[];
};

static void observe(const ts_served *job, void *publisher) {
    ts_publisher_observe(publisher, job);
}

static int open_sockets(ts_pubsub *self, ts_gate *gate, ts_strings subscribe, const char *publish,
                        ts_error *error) {
    for (size_t i = 0; i < subscribe.count; i++) {
        const char *address = subscribe.items[i];
        if (publish && !strcmp(address, publish))
            return ts_fail_usage(error, "--subscribe and --publish need different addresses");
        for (size_t earlier = 0; earlier < i; earlier++)
            if (!strcmp(address, subscribe.items[earlier]))
                return ts_fail_usage(error, "--subscribe %s is given twice", address);
        ts_subscriber *subscriber = &self->subscribers[self->count++];
        ts_subscriber_init(subscriber, self->roster, &self->publisher, address);
        if (ts_subscriber_connect(subscriber, gate, error)) return error->code;
    }
    return publish ? ts_publisher_bind(&self->publisher, gate, publish, error) : 0;
}

ts_pubsub *ts_pubsub_open(ts_roster *roster, ts_gate *gate, ts_strings subscribe,
                          const char *publish, ts_error *error) {
    ts_pubsub *self = calloc(1, sizeof *self + subscribe.count * sizeof(ts_subscriber));
    if (!self) {
        (void)ts_fail_memory(error);
        return NULL;
    }
    self->roster = roster;
    ts_publisher_init(&self->publisher, roster);
    if (open_sockets(self, gate, subscribe, publish, error)) {
        ts_pubsub_close(self);
        return NULL;
    }
    roster->observe = observe;
    roster->observer = &self->publisher;
    return self;
}

static void on_closed(uv_handle_t *timer) {
    free(timer->data);
}

void ts_pubsub_close(ts_pubsub *self) {
    if (!self) return;
    self->roster->observe = NULL;
    for (size_t i = 0; i < self->count; i++) ts_subscriber_close(&self->subscribers[i]);
    ts_publisher_close(&self->publisher);
    uv_close((uv_handle_t *)&self->publisher.timer, on_closed);
}
