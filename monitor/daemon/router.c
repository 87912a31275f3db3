/* The monitor's side of the protocol in docs/wire.md. A reply that cannot be sent at once is
   dropped: the client asks again. */
#include "monitor/daemon/router.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "monitor/cli/text.h"
#include "transport/wire/clock.h"
#include "transport/wire/socket.h"

enum { QUEUED_IN = 32, QUEUED_OUT = 16384 }; /* messages for each connection */
enum { LONGEST_REQUEST = 1 << 20 };
/* The last chain's farewell waits this long for the run's end, and so for any error. */
static const double FAREWELL_SECONDS = 0.5;

/* Who sent the message in hand. */
typedef struct peer {
    ts_router *router;
    const void *route;
    size_t route_size;
    uint64_t attach;
    uint16_t epoch;
} peer;

static peer peer_of(const ts_seat *seat) {
    return (peer){(ts_router *)seat->front, seat->route, seat->route_size, seat->attach,
                  seat->epoch};
}

/* 0 or an errno: EHOSTUNREACH if the connection has gone. */
static int reply(peer to, ts_message message) {
    ts_router *router = to.router;
    if (!router->pump) return EHOSTUNREACH;
    message.attach = to.attach;
    message.epoch = to.epoch;
    ts_pump_poke(router->pump);
    int failure = ts_send_bytes(router->socket, to.route, to.route_size, ZMQ_SNDMORE);
    if (failure) return failure;
    failure = ts_send_message(router->socket, &message);
    if (failure) ts_send_bytes(router->socket, "", 0, 0); /* a route must not be left open */
    return failure;
}

static int reply_text(peer to, ts_message_type type, int flags, const char *text) {
    return reply(to, (ts_message){type, (uint16_t)flags, .body = text, .size = strlen(text)});
}

static void reply_json(peer to, ts_message_type type, int flags, json_t *value) {
    char *text = ts_json_dump(value);
    json_decref(value);
    if (text) reply_text(to, type, flags, text);
    free(text);
}

static void refuse(peer to, const ts_error *error) {
    reply_text(to, TS_ERROR, 0, error->message);
    ts_roster_report(to.router->roster, error);
}

static bool is_connected(ts_seat *seat) {
    /* A client ignores an ANSWER that it did not ask for. */
    return reply_text(peer_of(seat), TS_ANSWER, 0, "") != EHOSTUNREACH;
}

static void send_results(ts_seat *seat) {
    char *result = seat->wanted ? ts_state_result(seat->job) : NULL;
    for (int kind = 0; result && kind < TS_ASK_KINDS; kind++)
        if (seat->wanted >> kind & 1) reply_text(peer_of(seat), TS_SNAPSHOT, kind, result);
    if (seat->wanted && !result)
        reply_text(
            peer_of(seat), TS_ERROR, 0,
            "the monitor cannot give the result: it is out of memory, or has lost its state");
    seat->wanted = 0;
    free(result);
}

static void tell(ts_seat *seat) {
    const ts_served *job = seat->job;
    peer to = peer_of(seat);
    while (seat->notices_told < job->notices.count &&
           !reply_text(to, TS_NOTICE, 0, job->notices.items[seat->notices_told]))
        seat->notices_told++;
    const char *verdict = job->verdict;
    if (!verdict)
        verdict =
            job->status == TS_BROKEN ? "the monitor is out of memory" : ts_status_name(job->status);
    if (job->status == TS_ENDED && seat->said_bye)
        reply(to, (ts_message){TS_ACK, TS_ACK_ENDED, .received = seat->claimed,
                               .chain = seat->chain + 1});
    else if (job->status == TS_BROKEN || (job->status == TS_ENDED && seat->still_draws))
        reply_text(to, TS_ERROR, TS_ERROR_HAS_RESULT, verdict);
    else if (job->status == TS_ENDED) /* it may only have missed its farewell, and say BYE again */
        reply(to, (ts_message){TS_ACK, .received = seat->claimed, .chain = seat->chain + 1});
    else if (job->status != TS_RUNNING)
        reply_text(to, TS_STOP, 0, verdict);
    if (!job->run) send_results(seat);
}

static uint64_t received_from(const ts_seat *seat) {
    return ts_journal_next(seat->job->journal, seat->chain) - 1;
}

static void acknowledge(ts_seat *seat) {
    ts_served *job = seat->job;
    bool open = ts_served_flush(job);
    tell(seat);
    if (!open) return;
    ts_message ack = {TS_ACK, .chain = seat->chain + 1};
    if (ts_seat_is_open(seat)) {
        ack.received = received_from(seat);
        if (seat->to_resend && !ts_seat_is_held_back(seat)) ack.flags = TS_ACK_RESEND;
    } else { /* a chain that was waived or given up goes on hearing, but its draws are not kept */
        ack.received = seat->claimed;
        if (seat->said_bye && ts_now() > job->emptied_at + FAREWELL_SECONDS)
            ack.flags = TS_ACK_ENDED;
    }
    seat->to_resend = false;
    reply(peer_of(seat), ack);
}

void ts_router_acknowledge(ts_router *router) {
    for (ts_seat *seat; (seat = router->to_acknowledge);) {
        router->to_acknowledge = seat->next_to_acknowledge;
        seat->to_acknowledge = false;
        acknowledge(seat);
    }
}

static void note_speaker(ts_seat *seat, peer from) {
    seat->front = &from.router->front;
    memcpy(seat->route, from.route, from.route_size);
    seat->route_size = from.route_size;
    if (seat->epoch != from.epoch) seat->to_resend = false;
    seat->epoch = from.epoch;
    ts_seat_heard(seat);
    if (seat->to_acknowledge) return;
    seat->to_acknowledge = true;
    seat->next_to_acknowledge = from.router->to_acknowledge;
    from.router->to_acknowledge = seat;
}

static const char *receive_hello(peer from, const ts_message *message) {
    ts_hello hello;
    const char *fault = ts_hello_decode(message, &hello);
    if (fault) return fault;
    size_t count = (size_t)hello.column_count + hello.option_count;
    const char **words = malloc((count + 1) * sizeof *words);
    ts_error error;
    ts_seat *seat = NULL;
    if (words) {
        words[0] = hello.words;
        for (size_t i = 0; i < count; i++) words[i + 1] = words[i] + strlen(words[i]) + 1;
        ts_applicant applicant = {
            .name = hello.run,
            .token = hello.token,
            .named = message->flags & TS_HELLO_NAMED,
            .attach = message->attach,
            .connection = XXH3_64bits(from.route, from.route_size),
            .chain = message->chain,
            .chains = message->chains,
            .columns = {.names = {words, hello.column_count},
                        .marks_warmup = message->flags & TS_HELLO_MARKS_WARMUP,
                        .thinned = message->flags & TS_HELLO_THINNED,
                        .max_treedepth = hello.max_treedepth <= INT_MAX ? hello.max_treedepth : 0},
            .options = {words + hello.column_count, hello.option_count}};
        seat = ts_roster_join(from.router->roster, &applicant, &error);
    } else {
        (void)ts_fail_memory(&error);
    }
    free(words);
    if (seat)
        note_speaker(seat, from);
    else
        refuse(from, &error);
    return NULL;
}

static const char *receive_draws(ts_seat *seat, const ts_message *draws) {
    if (!ts_served_is_open(seat->job)) return NULL;
    size_t row = ts_journal_names(seat->job->journal).count * sizeof(double);
    if (!draws->size || draws->size % row) return "DRAWS does not hold whole rows";
    if (draws->first <= draws->sent) return "DRAWS starts at or before the last draw sent";
    uint64_t count = draws->size / row;
    seat->claimed = draws->first + count - 1;
    if (seat->claimed > TS_WIRE_LAST_DRAW) return "a draw's index is above 2^48";
    /* If a message before this one was lost, the next PING will have both sent again. */
    if (draws->sent <= received_from(seat) && !ts_seat_is_held_back(seat))
        ts_seat_append(seat, draws->first, draws->body, count, draws->flags & TS_DRAWS_WARMUP);
    return NULL;
}

static const char *receive_bye(ts_seat *seat, const ts_message *bye) {
    ts_served *job = seat->job;
    if (bye->total < bye->sent) return "BYE counts fewer draws than were sent";
    if (ts_seat_is_open(seat) && bye->sent > received_from(seat)) {
        seat->to_resend = true;
        return NULL;
    }
    seat->said_bye = true;
    ts_error error;
    if (ts_seat_is_open(seat) &&
        ts_served_wrote(
            job, ts_journal_skip_to(job->journal, seat->chain, bye->total + 1, false, &error),
            &error))
        ts_served_end_chain(job, seat->chain,
                            bye->flags & TS_BYE_FAILED ? TS_CHAIN_DIED : TS_CHAIN_ENDED);
    return NULL;
}

static const char *receive_question(ts_seat *seat, ts_ask_kind kind) {
    const ts_served *job = seat->job;
    if (kind >= TS_ASK_KINDS) return "ASK is of no known kind";
    if (kind == TS_ASK_PROGRESS || (kind == TS_ASK_SNAPSHOT && ts_served_has_open_chain(job)))
        reply_json(peer_of(seat), TS_SNAPSHOT, kind,
                   ts_served_snapshot(job, kind == TS_ASK_PROGRESS));
    else
        seat->wanted |= 1U << kind;
    return NULL;
}

static const char *receive_request(peer from, const ts_message *message) {
    if (message->size > LONGEST_REQUEST) return "a request may have 1 MiB at most";
    json_t *request = ts_json_load(message->body, message->size);
    reply_json(from, TS_ANSWER, 0, ts_roster_answer(from.router->roster, request));
    json_decref(request);
    return NULL;
}

static const char *receive_from_member(ts_seat *seat, const ts_message *message) {
    if (message->type == TS_HELLO) return NULL;
    if (message->type == TS_ASK) return receive_question(seat, message->flags);
    if (message->type == TS_DRAWS) seat->still_draws = !ts_seat_is_open(seat);
    if (message->type == TS_DRAWS) return receive_draws(seat, message);
    seat->claimed = message->sent;
    if (message->type == TS_BYE) return receive_bye(seat, message);
    seat->to_resend = ts_seat_is_open(seat) && message->sent > received_from(seat);
    return NULL;
}

/* NULL, or what is wrong with the message. */
static const char *dispatch(peer from, const ts_message *message, ts_seat *seat) {
    if (message->type < TS_PING || message->type > TS_REQUEST) return "its type is not a client's";
    if (message->type == TS_REQUEST) return receive_request(from, message);
    if (from.route_size > TS_ROUTE_MAX) return "its socket's routing id is above 32 bytes";
    if (seat) {
        note_speaker(seat, from);
        return receive_from_member(seat, message);
    }
    if (message->type == TS_HELLO) return receive_hello(from, message);
    uint64_t limit = from.router->roster->options.limits.message;
    if (message->type != TS_DRAWS) reply(from, (ts_message){TS_WHO, .limit = limit});
    return NULL;
}

static void reject(peer from, const char *fault) {
    ts_error error;
    ts_error_set(&error, TS_FAILED, "the monitor got a malformed message: %s", fault);
    refuse(from, &error);
}

void ts_router_receive(ts_router *router, const void *route, size_t route_size, const void *frame,
                       size_t size) {
    ts_message message;
    const char *fault = ts_message_decode(frame, size, &message);
    peer from = {router, route, route_size, message.attach, message.epoch};
    ts_seat *seat = fault ? NULL : ts_roster_find(router->roster, message.attach);
    router->roster->spoken_at = ts_now();
    if (!fault) fault = dispatch(from, &message, seat);
    if (!fault) return;
    reject(from, fault);
    /* The client detaches on ERROR, so nothing more will come of its chain. */
    if (seat && ts_seat_is_open(seat)) ts_served_end_chain(seat->job, seat->chain, TS_CHAIN_DIED);
}

static bool read_message(void *socket, void *context) {
    zmq_msg_t route, frame;
    zmq_msg_init(&route);
    zmq_msg_init(&frame);
    bool came = !ts_receive_frame(socket, &route) && !ts_receive_frame(socket, &frame);
    if (came && zmq_msg_more(&frame)) {
        while (zmq_msg_more(&frame) && !ts_receive_frame(socket, &frame)) continue;
        reject((peer){context, zmq_msg_data(&route), zmq_msg_size(&route)},
               "it has more than one frame");
    } else if (came) {
        ts_router_receive(context, zmq_msg_data(&route), zmq_msg_size(&route), zmq_msg_data(&frame),
                          zmq_msg_size(&frame));
    }
    zmq_msg_close(&route);
    zmq_msg_close(&frame);
    return came;
}

static void after_reads(void *router) {
    ts_router_acknowledge(router);
}

int ts_router_open(ts_router *router, ts_roster *roster, ts_gate *gate, const char *address,
                   ts_error *error) {
    router->front = (ts_front){tell, is_connected, .local = ts_ipc_path(address)};
    router->roster = roster;
    /* ZeroMQ counts the box that CURVE puts round a frame. */
    uint64_t largest = roster->options.limits.message + 64;
    router->socket = ts_gate_socket(gate, ZMQ_ROUTER, largest, error);
    if (!router->socket) return error->code;
    router->pump = ts_pump_start(roster->loop, router->socket,
                                 (ts_pump_options){read_message, after_reads, router});
    if (!router->pump || !ts_set_socket_option(router->socket, ZMQ_ROUTER_MANDATORY, 1) ||
        !ts_set_socket_option(router->socket, ZMQ_RCVHWM, QUEUED_IN) ||
        !ts_set_socket_option(router->socket, ZMQ_SNDHWM, QUEUED_OUT))
        return ts_fail(error, "cannot set up a socket: %s", zmq_strerror(errno));
    return ts_gate_bind(gate, router->socket, address, router->address, error);
}

void ts_router_close(ts_router *router) {
    ts_pump_close(router->pump);
    router->pump = NULL;
}
