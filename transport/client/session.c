/* One chain's side of the protocol, as the courier plays it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "transport/client/chain.h"

enum { BATCH_BYTES = 64 * 1024 };

/* Seconds. */
static const double BATCH_AGE = 0.005; /* between batches that are not full */
static const double DOZE_AFTER = 0.02; /* without draws; then the next push wakes the courier */
static const double PING_SOON = 0.1;   /* while an answer is owed */
static const double HEARTBEAT = 0.5;   /* while none is */
static const double ASK_AGAIN = 2;     /* the answer may have been lost with a connection */
static const double WARN_OF_QUIET = 3;

static char *text_of(const char *before, const ts_message *message, const char *after) {
    char *text;
    int size = message->size < 4096 ? (int)message->size : 4096;
    if (asprintf(&text, "%s%.*s%s", before, size, (const char *)message->body, after) < 0)
        return NULL;
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 127) *c = '?';
    return text;
}

static void add_warning(ts_chain *chain, char *text) {
    if (!text) return;
    if (chain->warning_count == TS_MOST_WARNINGS) free(chain->warnings[--chain->warning_count]);
    chain->warnings[chain->warning_count++] = text;
    ts_chain_ring_bell(chain);
}

void ts_session_warn_of_loss(ts_chain *chain) {
    if (chain->warned_of_loss) return;
    chain->warned_of_loss = true;
    ts_message address = {.body = chain->address, .size = strlen(chain->address)};
    add_warning(chain,
                chain->has_result
                    ? text_of("the monitor at ", &address,
                              " is not taking draws; sampling goes on, unwatched until it does")
                    : text_of("no monitor answers at ", &address,
                              "; sampling goes on, unwatched until one does"));
}

/* The position at which segment `i` ends. */
static uint64_t segment_end(const ts_chain *chain, size_t i, uint64_t written) {
    return i + 1 < chain->segment_count ? chain->segments[i + 1].position : written;
}

/* The first position whose draw comes after draw `index`. */
static uint64_t position_after(const ts_chain *chain, uint64_t index) {
    uint64_t written = chain->written;
    for (size_t i = 0; i < chain->segment_count; i++) {
        const ts_segment *segment = &chain->segments[i];
        if (index < segment->index) return segment->position;
        uint64_t position = segment->position + (index + 1 - segment->index);
        if (position < segment_end(chain, i, written)) return position;
    }
    return written;
}

static void release_rows(ts_chain *chain, uint64_t position, double now) {
    if (position <= chain->acknowledged) return;
    chain->acknowledged = position;
    chain->acknowledged_at = now;
    size_t spent = 0;
    while (spent + 1 < chain->segment_count && chain->segments[spent + 1].position <= position)
        spent++;
    chain->segment_count -= spent;
    memmove(chain->segments, chain->segments + spent, chain->segment_count * sizeof(ts_segment));
    atomic_store(&chain->shortcut, TS_TAKE_LOCK);
}

static void receive_ack(ts_chain *chain, const ts_message *ack, double now) {
    /* Several PINGs may find the same loss. The epoch makes only the first count. */
    bool current = ack->epoch == chain->epoch;
    if (!chain->welcomed && !current) return;
    release_rows(chain, position_after(chain, ack->received), now);
    bool start_over = current && (!chain->welcomed || (ack->flags & TS_ACK_RESEND));
    if (start_over) {
        chain->epoch++;
        chain->acknowledged_at = now;
        chain->bye_sent = false;
    }
    if (start_over || chain->unsent < chain->acknowledged) {
        chain->unsent = chain->acknowledged;
        chain->sent = ack->received;
    }
    chain->welcomed = chain->has_result = true;
    chain->number = (unsigned)ack->chain;
    chain->bye_heard |= (ack->flags & TS_ACK_ENDED) != 0;
}

static void refuse(ts_chain *chain, const ts_message *error) {
    bool had_result = chain->has_result, over = chain->refused || chain->stopped;
    chain->has_result = error->flags & TS_ERROR_HAS_RESULT;
    if (over && had_result <= chain->has_result) return;
    chain->refused = !chain->stopped;
    add_warning(chain, text_of("", error, over ? "" : "; sampling goes on unwatched"));
    ts_chain_ring_bell(chain);
}

static void receive_who(ts_chain *chain, const ts_message *who) {
    if (who->epoch != chain->epoch) return;
    if (chain->stopped || chain->refused || chain->bye_heard) {
        chain->has_result = false;
        return;
    }
    size_t row = ts_row_bytes(chain);
    size_t largest = TS_WIRE_HEADER + (row > chain->hello.size ? row : chain->hello.size);
    if (largest > who->limit) {
        ts_reason why;
        ts_because(&why,
                   "these columns need messages of %zu bytes, and the monitor's limit is %zu; "
                   "raise it with the monitor's --max-message",
                   largest, (size_t)who->limit);
        refuse(chain, &(ts_message){.body = why.text, .size = strlen(why.text)});
        return;
    }
    chain->epoch++;
    chain->welcomed = false;
    chain->hello_due = true;
}

static void receive_snapshot(ts_chain *chain, const ts_message *snapshot) {
    if (snapshot->flags >= TS_ASK_KINDS) return;
    ts_question *question = &chain->questions[snapshot->flags];
    free(question->answer);
    question->answer = strndup(snapshot->body, snapshot->size);
    question->open = false;
}

void ts_session_receive(ts_chain *chain, const ts_message *message, double now) {
    chain->quiet_since = 0;
    if (message->type == TS_ACK) receive_ack(chain, message, now);
    if (message->type == TS_WHO) receive_who(chain, message);
    if (message->type == TS_ERROR) refuse(chain, message);
    if (message->type == TS_NOTICE) add_warning(chain, text_of("", message, ""));
    if (message->type == TS_SNAPSHOT) receive_snapshot(chain, message);
    if (message->type == TS_STOP && !chain->stopped && !chain->refused) {
        chain->stopped = chain->has_result = true;
        chain->stop_reason = text_of("", message, "");
        ts_chain_ring_bell(chain);
    }
    pthread_cond_signal(&chain->changed);
}

static bool send_message(ts_chain *chain, void *socket, ts_message message) {
    message.attach = chain->hello.attach;
    message.epoch = chain->epoch;
    return !ts_send_message(socket, &message);
}

/* The unsent rows that can go in one message. `full` if waiting would not add to them. */
static ts_message next_batch(const ts_chain *chain, uint64_t written, bool *full) {
    size_t i = 0;
    while (segment_end(chain, i, written) <= chain->unsent) i++;
    const ts_segment *segment = &chain->segments[i];
    size_t row = ts_row_bytes(chain);
    uint64_t slot = chain->unsent % chain->capacity;
    uint64_t rows = segment_end(chain, i, written) - chain->unsent;
    uint64_t most = row < BATCH_BYTES - TS_WIRE_HEADER ? (BATCH_BYTES - TS_WIRE_HEADER) / row : 1;
    if (most > chain->capacity / 4) most = chain->capacity / 4;
    if (most > chain->capacity - slot) most = chain->capacity - slot;
    *full = rows >= most || i + 1 < chain->segment_count || chain->ended;
    return (ts_message){.type = TS_DRAWS,
                        .flags = segment->warmup ? TS_DRAWS_WARMUP : 0,
                        .sent = chain->sent,
                        .first = segment->index + (chain->unsent - segment->position),
                        .body = (const char *)chain->ring + slot * row,
                        .size = (rows < most ? rows : most) * row};
}

/* A batch that is not full waits for the last one's ACK, so a busy monitor gets fewer messages. */
static ts_sending send_batch(ts_chain *chain, void *socket, double now) {
    uint64_t written = atomic_load_explicit(&chain->written, memory_order_acquire);
    if (chain->unsent == written) return TS_SENT_ALL;
    bool full, all_acknowledged = chain->unsent == chain->acknowledged;
    ts_message draws = next_batch(chain, written, &full);
    if (!full && !(all_acknowledged && now >= chain->sent_at + BATCH_AGE)) return TS_SENT_ALL;
    if (!send_message(chain, socket, draws)) return TS_SOCKET_FULL;
    uint64_t rows = draws.size / ts_row_bytes(chain);
    if (all_acknowledged) chain->pinged_at = now;
    chain->unsent += rows;
    chain->sent = draws.first + rows - 1;
    chain->sent_at = now;
    return chain->unsent < written ? TS_SENT_SOME : TS_SENT_ALL;
}

static bool is_over(const ts_chain *chain) {
    return chain->stopped || chain->refused || chain->bye_heard;
}

static bool is_owed_answer(const ts_chain *chain) {
    return !chain->welcomed || chain->ended || chain->unsent > chain->acknowledged;
}

static double ping_time(const ts_chain *chain) {
    if (is_over(chain)) return INFINITY;
    if (!is_owed_answer(chain)) return chain->pinged_at + HEARTBEAT;
    double unanswered = chain->quiet_since ? chain->pinged_at - chain->quiet_since : 0;
    return fmax(chain->pinged_at, chain->welcomed ? chain->acknowledged_at : 0) +
           fmin(fmax(unanswered, PING_SOON), HEARTBEAT);
}

static bool send_questions(ts_chain *chain, void *socket, double now) {
    for (int kind = 0; kind < TS_ASK_KINDS && chain->has_result; kind++) {
        ts_question *question = &chain->questions[kind];
        if (!question->open || now < question->asked_at + ASK_AGAIN) continue;
        if (!send_message(chain, socket, (ts_message){.type = TS_ASK, .flags = (uint16_t)kind}))
            return false;
        question->asked_at = now;
    }
    return true;
}

ts_sending ts_session_send(ts_chain *chain, void *socket, double now) {
    if (chain->hello_due) {
        if (!send_message(chain, socket, chain->hello)) return TS_SOCKET_FULL;
        chain->hello_due = false;
        chain->pinged_at = now;
    }
    if (now >= ping_time(chain)) {
        if (!send_message(chain, socket, (ts_message){.type = TS_PING, .sent = chain->sent}))
            return TS_SOCKET_FULL;
        chain->pinged_at = now;
        if (!chain->quiet_since) chain->quiet_since = now;
        chain->bye_sent = false;
    }
    if (chain->welcomed && !is_over(chain)) {
        ts_sending sending = send_batch(chain, socket, now);
        if (sending != TS_SENT_ALL) return sending;
        ts_message bye = {.type = TS_BYE,
                          .flags = chain->failed ? TS_BYE_FAILED : 0,
                          .sent = chain->sent,
                          .total = chain->total};
        if (chain->ended && !chain->bye_sent && !send_message(chain, socket, bye))
            return TS_SOCKET_FULL;
        chain->bye_sent = chain->ended;
    }
    return send_questions(chain, socket, now) ? TS_SENT_ALL : TS_SOCKET_FULL;
}

double ts_session_tick(ts_chain *chain, double now) {
    if (is_over(chain)) return ASK_AGAIN;
    double until_ping = ping_time(chain) - now;
    if (until_ping <= 0 && !chain->quiet_since) chain->quiet_since = now;
    if (chain->quiet_since && now > chain->quiet_since + WARN_OF_QUIET)
        ts_session_warn_of_loss(chain);
    if (until_ping <= 0) until_ping = PING_SOON; /* the socket is full, or not connected */
    if (is_owed_answer(chain)) return until_ping;
    /* A push may pass the bell just as it is moved, so keep looking for a while after. */
    double idle = now - chain->sent_at;
    if (idle < BATCH_AGE) return BATCH_AGE - idle;
    if (idle > DOZE_AFTER && atomic_exchange(&chain->bell, 0)) return BATCH_AGE;
    return idle > DOZE_AFTER ? until_ping : BATCH_AGE;
}
