#include "monitor/daemon/subscriber.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "transport/wire/clock.h"

enum { QUEUED_IN = 10000 };            /* messages; past it, the publisher drops them */
static const double REPORT_EVERY = 10; /* seconds */

/* Whose draw a message holds. */
typedef struct sender {
    const char *name;
    char token[sizeof TS_JSON_TOKEN + TS_JSON_LABEL_MAX];
    size_t chain;
} sender;

static void tell(ts_seat *seat) {
    (void)seat; /* the publisher does */
}

static bool is_connected(ts_seat *seat) {
    return seat->epoch == ((ts_subscriber *)seat->front)->connection;
}

/* A mistake in one message is usually in all, so most go unreported. */
static void report(ts_subscriber *self, ts_seat *seat, ts_error *error) {
    double now = ts_now();
    bool due = now > self->reported_at + REPORT_EVERY;
    char others[48] = "";
    if (self->unreported)
        snprintf(others, sizeof others, " (and %" PRIu64 " before it)", self->unreported);
    self->unreported = due ? 0 : self->unreported + 1;
    ts_error_set(error, TS_FAILED, "dropped a message from %s%s: %s", self->address, others,
                 error->message);
    if (seat && ts_served_is_open(seat->job))
        ts_run_warn(seat->job->run, "bad-message", "%s", error->message);
    if (!due) return;
    self->reported_at = now;
    ts_roster_report(self->roster, error);
}

static bool is_kin(const ts_served *job, const sender *from) {
    return !strcmp(job->name, from->name) && !strcmp(job->token, from->token);
}

static ts_seat *latest_seat(const ts_subscriber *self, const sender *from) {
    for (const ts_served *job = self->roster->newest; job; job = job->older) {
        ts_seat *seat = ts_served_seat(job, from->chain);
        if (seat && seat->attach >> 32 == self->mark && is_kin(job, from)) return seat;
    }
    return NULL;
}

/* In doubt, a draw starts a new run: that costs draws, whereas joining two samplers' chains, or
   telling one the other's verdict, would give a wrong answer. */
static bool continues(const ts_subscriber *self, ts_seat *seat) {
    const ts_json_draw *draw = &self->draw;
    if (!seat->front) { /* resumed from its journal */
        if (!draw->draw || !ts_seat_is_open(seat)) return false;
        seat->claimed = ts_journal_next(seat->job->journal, seat->chain) - 1;
    } else if (!is_connected(seat) && !(*draw->token && draw->draw)) {
        return false;
    }
    if (draw->end && draw->draw == seat->claimed) return true;
    if (draw->draw) return draw->draw > seat->claimed;
    return draw->end || !seat->said_bye;
}

static void abandon(ts_seat *seat) {
    seat->job->superseded = true;
    if (ts_seat_is_open(seat)) ts_served_end_chain(seat->job, seat->chain, TS_CHAIN_DIED);
}

static ts_seat *join(ts_subscriber *self, const sender *from, ts_error *error) {
    ts_json_draw *draw = &self->draw;
    const ts_served *kin = self->roster->newest;
    while (kin && !is_kin(kin, from)) kin = kin->older;
    /* If the names differ, the roster says how. */
    if (kin && ts_served_is_open(kin) && !kin->superseded)
        (void)ts_json_draw_arrange(draw, ts_journal_names(kin->journal), error);
    ts_applicant applicant = {
        .name = from->name,
        .token = from->token,
        .named = true,
        .attach = (uint64_t)self->mark << 32 | (uint32_t)uv_hrtime(),
        .connection = self->mark,
        .chain = from->chain + 1,
        .chains = draw->chains || draw->chain ? draw->chains : 1,
        /* Without numbers, a lost step would go unseen, and regenerations need every one. */
        .columns = {{draw->names, draw->count}, draw->marks_warmup, .thinned = !draw->draw}};
    ts_seat *seat = ts_roster_join(self->roster, &applicant, error);
    if (seat && !draw->draw && ts_served_is_open(seat->job))
        ts_run_warn(seat->job->run, "unnumbered",
                    "the messages have no \"draw\" number, so lost ones cannot be seen and "
                    "regenerations cannot be used");
    return seat;
}

static int take_draw(ts_subscriber *self, ts_seat *seat, ts_error *error) {
    ts_json_draw *draw = &self->draw;
    ts_served *job = seat->job;
    seat->front = &self->front;
    seat->epoch = self->connection;
    seat->claimed = draw->draw ? draw->draw : seat->claimed + (draw->count > 0);
    seat->said_bye |= draw->end;
    ts_seat_heard(seat);
    if (!job->run) ts_publisher_repeat(self->publisher, job); /* it has not heard */
    if (!ts_seat_is_open(seat)) return 0;
    if (draw->count && !ts_seat_is_held_back(seat)) {
        if (ts_json_draw_arrange(draw, ts_journal_names(job->journal), error)) return TS_FAILED;
        ts_seat_append(seat, seat->claimed, draw->values, 1, draw->warmup);
    }
    if (!draw->end || !ts_seat_is_open(seat)) return 0;
    int skipped = ts_journal_skip_to(job->journal, seat->chain, seat->claimed + 1, false, error);
    if (ts_served_wrote(job, skipped, error)) ts_served_end_chain(job, seat->chain, TS_CHAIN_ENDED);
    return 0;
}

void ts_subscriber_receive(ts_subscriber *self, const char *message, size_t size) {
    ts_json_draw *draw = &self->draw;
    ts_error error;
    self->roster->spoken_at = ts_now();
    if (ts_json_draw_parse(draw, message, size, self->roster->options.limits.columns, &error)) {
        report(self, NULL, &error);
        return;
    }
    sender from = {*draw->run ? draw->run : "run", .chain = draw->chain ? draw->chain - 1 : 0};
    snprintf(from.token, sizeof from.token, TS_JSON_TOKEN "%s", draw->token);
    ts_seat *seat = latest_seat(self, &from);
    if (!seat || !continues(self, seat)) {
        if (!draw->count) return; /* the end of a chain that was never heard */
        if (seat) abandon(seat);
        seat = join(self, &from, &error);
    }
    if (!seat || take_draw(self, seat, &error)) report(self, seat, &error);
}

/* The last frame of a message; any before it is a topic. */
static bool receive_last_frame(void *socket, zmq_msg_t *frame) {
    zmq_msg_init(frame);
    bool came = !ts_receive_frame(socket, frame);
    while (came && zmq_msg_more(frame)) came = !ts_receive_frame(socket, frame);
    return came;
}

static bool read_message(void *socket, void *context) {
    zmq_msg_t frame;
    bool came = receive_last_frame(socket, &frame);
    if (came) ts_subscriber_receive(context, zmq_msg_data(&frame), zmq_msg_size(&frame));
    zmq_msg_close(&frame);
    return came;
}

static bool read_disconnection(void *socket, void *context) {
    ts_subscriber *self = context;
    zmq_msg_t frame;
    bool came = receive_last_frame(socket, &frame);
    zmq_msg_close(&frame);
    if (!came) return false;
    /* What is still queued came over the connection that broke. */
    for (int i = 0; i < 2 * QUEUED_IN && self->messages && read_message(self->socket, self); i++)
        continue;
    if (self->messages) ts_pump_poke(self->messages);
    self->connection++;
    return true;
}

void ts_subscriber_init(ts_subscriber *self, ts_roster *roster, ts_publisher *publisher,
                        const char *address) {
    *self = (ts_subscriber){.front = {tell, is_connected, .local = ts_ipc_path(address)},
                            .roster = roster,
                            .publisher = publisher,
                            .address = address,
                            .mark = XXH32(address, strlen(address), 0),
                            .reported_at = -INFINITY};
}

static ts_pump *start_pump(ts_subscriber *self, void *socket, bool (*read)(void *, void *)) {
    return ts_pump_start(self->roster->loop, socket, (ts_pump_options){read, NULL, self});
}

int ts_subscriber_connect(ts_subscriber *self, ts_gate *gate, ts_error *error) {
    uint64_t largest = self->roster->options.limits.message;
    if (!(self->socket = ts_gate_socket(gate, ZMQ_SUB, largest, error))) return error->code;
    if (!(self->messages = start_pump(self, self->socket, read_message)))
        return ts_fail_memory(error);
    void *events = ts_gate_socket(gate, ZMQ_PAIR, largest, error);
    if (!events) return error->code;
    if (!(self->events = start_pump(self, events, read_disconnection)))
        return ts_fail_memory(error);

    char inner[48];
    snprintf(inner, sizeof inner, "inproc://events-%p", (void *)self);
    if (!ts_set_socket_option(self->socket, ZMQ_RCVHWM, QUEUED_IN) ||
        !ts_set_socket_option(self->socket, ZMQ_LINGER, 0) ||
        zmq_setsockopt(self->socket, ZMQ_SUBSCRIBE, "", 0) ||
        zmq_socket_monitor(self->socket, inner, ZMQ_EVENT_DISCONNECTED) ||
        zmq_connect(events, inner))
        return ts_fail(error, "cannot subscribe to %s: %s", self->address, zmq_strerror(errno));
    return ts_gate_connect(gate, self->socket, self->address, error);
}

void ts_subscriber_close(ts_subscriber *self) {
    /* With nobody to read it, an event would block ZeroMQ's own thread. */
    if (self->messages) zmq_socket_monitor(self->socket, NULL, 0);
    ts_pump_close(self->messages);
    ts_pump_close(self->events);
    self->messages = self->events = NULL;
    ts_json_draw_free(&self->draw);
    self->draw = (ts_json_draw){0};
}
