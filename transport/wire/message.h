/* The messages between clients and a monitor, one to a frame. docs/wire.md gives the layout. */
#ifndef TS_WIRE_MESSAGE_H
#define TS_WIRE_MESSAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TS_WIRE_VERSION = 1, TS_WIRE_HEADER = 32 };

typedef enum {
    /* From a client */
    TS_PING = 1,
    TS_HELLO,
    TS_DRAWS,
    TS_BYE,
    TS_ASK,
    TS_REQUEST,
    /* From a monitor */
    TS_WHO = 16,
    TS_ACK,
    TS_STOP,
    TS_ERROR,
    TS_NOTICE,
    TS_SNAPSHOT,
    TS_ANSWER
} ts_message_type;

enum { TS_HELLO_NAMED = 1, TS_HELLO_MARKS_WARMUP = 2, TS_HELLO_THINNED = 4 };
enum { TS_DRAWS_WARMUP = 1 };
enum { TS_BYE_FAILED = 1 };
enum { TS_ACK_RESEND = 1, TS_ACK_ENDED = 2 };
enum { TS_ERROR_HAS_RESULT = 1 };
/* The flags of ASK and SNAPSHOT are one of these. */
typedef enum { TS_ASK_RESULT, TS_ASK_SNAPSHOT, TS_ASK_PROGRESS, TS_ASK_KINDS } ts_ask_kind;

/* No draw has an index above this, so that sums of indices cannot overflow. */
#define TS_WIRE_LAST_DRAW (UINT64_C(1) << 48)

typedef struct ts_message {
    ts_message_type type;
    uint16_t flags;
    uint16_t epoch; /* a client's count of its fresh starts, which replies echo */
    uint64_t attach;
    union {
        uint64_t sent;     /* PING, DRAWS, BYE: the last draw sent before this message */
        uint64_t received; /* ACK: the last draw in the journal */
        uint64_t limit;    /* WHO: the largest message that the monitor takes */
        uint64_t chains;   /* HELLO */
    };
    union {
        uint64_t first; /* DRAWS */
        uint64_t total; /* BYE: the chain's length */
        uint64_t chain; /* HELLO, ACK */
    };
    const void *body; /* need not be aligned */
    size_t size;
} ts_message;

/* Writes TS_WIRE_HEADER bytes and then the body. */
void ts_message_encode(const ts_message *message, void *frame);
/* NULL, or what is wrong with the frame. The body points into it. */
const char *ts_message_decode(const void *frame, size_t size, ts_message *message);

/* The body of HELLO. */
typedef struct ts_hello {
    const char *run, *token;
    uint32_t max_treedepth;
    uint32_t column_count, option_count;
    const char *words; /* the columns' names and then the options, each ending in a zero byte */
} ts_hello;

enum { TS_HELLO_NUMBERS = 3 * sizeof(uint32_t) };

/* NULL, or what is wrong with the body, into which the strings point. */
const char *ts_hello_decode(const ts_message *message, ts_hello *hello);

#endif
