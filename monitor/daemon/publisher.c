#include "monitor/daemon/publisher.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/cli/text.h"

enum {
    QUEUED_OUT = 256, /* messages for each subscriber */
    FINAL_COPIES = 3,
    COPY_EVERY_MS = 100,
    MOST_LIVE_PARAMETERS = 1000
};

/* What has been said of one job. */
struct ts_bulletin {
    ts_bulletin *next;
    uint64_t id;
    json_t *latest; /* while it runs */
    char *final;
    int copies_left;
};

/* The token tells a sampler that the snapshot is of its own launch. */
static char *text_of(const ts_served *job, bool brief) {
    json_t *snapshot = ts_served_snapshot(job, brief);
    size_t prefix = strlen(TS_JSON_TOKEN);
    bool has_token = !strncmp(job->token, TS_JSON_TOKEN, prefix) && job->token[prefix];
    char *text = NULL;
    if (!has_token || !json_object_set_new(snapshot, "token", ts_json_text(job->token + prefix)))
        text = ts_json_dump(snapshot);
    json_decref(snapshot);
    return text;
}

/* PUB never waits, and what it drops is sent again. */
static void send_text(const ts_publisher *self, const ts_served *job, const char *text) {
    if (!text || ts_send_bytes(self->socket, job->name, strlen(job->name), ZMQ_SNDMORE)) return;
    if (ts_send_bytes(self->socket, text, strlen(text), 0)) ts_send_bytes(self->socket, "", 0, 0);
}

static ts_bulletin *bulletin_for(ts_publisher *self, const ts_served *job) {
    if (!self->socket) return NULL;
    ts_bulletin *bulletin = self->bulletins;
    while (bulletin && bulletin->id != job->id) bulletin = bulletin->next;
    if (bulletin || !(bulletin = malloc(sizeof *bulletin))) return bulletin;
    *bulletin = (ts_bulletin){.next = self->bulletins, .id = job->id};
    return self->bulletins = bulletin;
}

static void drop(ts_bulletin **place) {
    ts_bulletin *bulletin = *place;
    *place = bulletin->next;
    json_decref(bulletin->latest);
    free(bulletin->final);
    free(bulletin);
}

/* Whether a later launch under the same name could take this job's verdict for its own. */
static bool could_mislead(const ts_served *job) {
    if (strcmp(job->token, TS_JSON_TOKEN) != 0) return false;
    for (size_t chain = 0; !job->superseded && chain < job->seat_count; chain++) {
        ts_seat *seat = job->seats[chain];
        if (seat && seat->front && seat->front->is_connected(seat)) return false;
    }
    return true;
}

static void send_copies(uv_timer_t *timer) {
    ts_publisher *self = timer->data;
    bool more = false;
    for (ts_bulletin **place = &self->bulletins, *bulletin; (bulletin = *place);) {
        const ts_served *job = self->roster->newest;
        while (job && job->id != bulletin->id) job = job->older;
        if (!job || (!job->run && (!bulletin->copies_left || could_mislead(job)))) {
            drop(place);
            continue;
        }
        place = &bulletin->next;
        if (job->run) continue;
        send_text(self, job, bulletin->final);
        bulletin->copies_left--;
        more = true;
    }
    if (!more) uv_timer_stop(timer);
}

void ts_publisher_repeat(ts_publisher *self, const ts_served *job) {
    ts_bulletin *bulletin = bulletin_for(self, job);
    if (!bulletin || bulletin->final) return;
    bulletin->final = text_of(job, false);
    bulletin->copies_left = FINAL_COPIES - 1;
    bool verdict = job->status != TS_ENDED && job->status != TS_BROKEN;
    if (!verdict || !could_mislead(job)) send_text(self, job, bulletin->final);
    if (!uv_is_active((uv_handle_t *)&self->timer))
        uv_timer_start(&self->timer, send_copies, COPY_EVERY_MS, COPY_EVERY_MS);
}

void ts_publisher_observe(ts_publisher *self, const ts_served *job) {
    if (!job->run) {
        ts_publisher_repeat(self, job);
        return;
    }
    json_t *snapshot = ts_run_snapshot(job->run);
    ts_bulletin *bulletin = bulletin_for(self, job);
    if (!bulletin || bulletin->latest == snapshot || !ts_served_is_open(job)) return;
    json_decref(bulletin->latest);
    bulletin->latest = json_incref(snapshot);
    size_t parameters = json_array_size(json_object_get(snapshot, "parameters"));
    char *text = text_of(job, parameters > MOST_LIVE_PARAMETERS);
    send_text(self, job, text);
    free(text);
}

void ts_publisher_init(ts_publisher *self, const ts_roster *roster) {
    *self = (ts_publisher){.roster = roster};
    uv_timer_init(roster->loop, &self->timer);
    self->timer.data = self;
}

int ts_publisher_bind(ts_publisher *self, ts_gate *gate, const char *address, ts_error *error) {
    /* All that comes in is subscriptions, which are runs' names. */
    if (!(self->socket = ts_gate_socket(gate, ZMQ_PUB, 4096, error))) return error->code;
    if (!ts_set_socket_option(self->socket, ZMQ_SNDHWM, QUEUED_OUT))
        return ts_fail(error, "cannot publish at %s: %s", address, zmq_strerror(errno));
    char bound[TS_ADDRESS_MAX];
    return ts_gate_bind(gate, self->socket, address, bound, error);
}

void ts_publisher_close(ts_publisher *self) {
    while (self->bulletins) drop(&self->bulletins);
    if (self->socket) zmq_close(self->socket);
    self->socket = NULL;
}
