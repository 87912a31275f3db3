/* The inside of the client. A sampler's thread writes draws to its chain's ring; one thread for the
   whole process, the courier, owns the sockets and sends them.

   A *position* counts the rows ever written to a ring, from 0. An *index* counts the chain's draws,
   dropped ones too, from 1. A row stays in the ring until the monitor has acknowledged it. */
#ifndef TS_CLIENT_CHAIN_H
#define TS_CLIENT_CHAIN_H

#include <pthread.h>
#include <stdatomic.h>

#include "transport/wire/clock.h"
#include "transport/wire/socket.h"

enum { TS_MOST_SEGMENTS = 32, TS_MOST_WARNINGS = 8, TS_CACHE_LINE = 64 };

/* Consecutive draws that are all warm-up or all not. It lasts until the next one's position. */
typedef struct ts_segment {
    uint64_t position, index;
    bool warmup;
} ts_segment;

/* What a push that finds the bell can do without the lock. */
typedef enum { TS_TAKE_LOCK, TS_DROP_DRAW, TS_SAY_STOP } ts_shortcut;

typedef struct ts_question {
    bool open;
    double asked_at;
    char *answer; /* the latest, until it is handed over */
    char *handed; /* what the sampler was last given */
} ts_question;

struct ts_chain {
    /* All that a push touches. */
    _Atomic uint64_t written; /* the next position */
    _Atomic uint64_t bell;    /* a push at or past this position takes the slow way */
    double *cursor;           /* the row at `written` */
    size_t columns;           /* without regen__ */
    _Atomic ts_shortcut shortcut;
    /* The sampler's own. */
    uint64_t dropped; /* draws lost since the last row */
    bool warmup;
    void (*warn)(void *context, const char *message);
    void *context;
    char *last_warning;
    char apart[TS_CACHE_LINE];

    /* Fixed by ts_attach. */
    double *ring;
    uint64_t capacity; /* rows */
    double patience;
    ts_message hello;
    char address[TS_ADDRESS_MAX];

    /* Under ts_client_lock. */
    struct ts_link *link; /* NULL in the child of a fork */
    ts_chain *next, *previous;
    pthread_cond_t changed;
    ts_segment segments[TS_MOST_SEGMENTS];
    size_t segment_count;
    uint64_t acknowledged, unsent; /* positions */
    uint64_t sent;                 /* the index of the last draw sent */
    uint64_t total;                /* the chain's length, once it has ended */
    uint16_t epoch;
    unsigned number;
    bool hello_due, welcomed, ended, failed, bye_sent, bye_heard, refused, has_result;
    bool warned_of_loss;
    double acknowledged_at, pinged_at, sent_at;
    double quiet_since; /* when the oldest unanswered PING was due, or 0 */
    ts_question questions[TS_ASK_KINDS];
    char *stop_reason;
    bool stopped;
    char *warnings[TS_MOST_WARNINGS]; /* that the sampler has yet to hear */
    size_t warning_count;
};

static inline size_t ts_row_bytes(const ts_chain *chain) {
    return (chain->columns + 1) * sizeof(double);
}

/* courier.c. These need the lock. */

extern pthread_mutex_t ts_client_lock;

bool ts_courier_add(ts_chain *chain, const ts_destination *destination, ts_reason *reason);
/* Releases the lock. The last chain's removal ends the thread. */
void ts_courier_remove(ts_chain *chain);
void ts_courier_wake(void);
/* Waits for news of the chain. False once `deadline`, on the clock of ts_now, has passed. */
bool ts_chain_await(ts_chain *chain, double deadline);

/* session.c: one chain's side of the protocol. These need the lock too. */

typedef enum { TS_SENT_ALL, TS_SENT_SOME, TS_SOCKET_FULL } ts_sending;

/* Sends what is due, with one batch of draws at most. */
ts_sending ts_session_send(ts_chain *chain, void *socket, double now);
void ts_session_receive(ts_chain *chain, const ts_message *message, double now);
/* Acts on the passing of time, and returns the seconds until it should next be called. */
double ts_session_tick(ts_chain *chain, double now);
/* Warns, once in a chain's life, that the monitor is not taking its draws. */
void ts_session_warn_of_loss(ts_chain *chain);

/* push.c */

/* Releases the lock, and then tells the sampler the warnings that wait. */
void ts_chain_unlock(ts_chain *chain);
/* Makes the next push take the lock. */
void ts_chain_ring_bell(ts_chain *chain);
/* To the callback if there is one, and else to standard error. */
void ts_client_warn(void (*warn)(void *, const char *), void *context, const char *message);

/* environment.c */

/* Sets the numbers and flags of HELLO, and gives it a new body. */
bool ts_hello_compose(const ts_attach_options *options, ts_message *hello, ts_reason *reason);

#endif
