/* Reads a ZeroMQ socket from a libuv loop, without starving the loop's other work. */
#ifndef TS_LOOP_PUMP_H
#define TS_LOOP_PUMP_H

#include <stdbool.h>
#include <uv.h>

typedef struct ts_pump ts_pump;

typedef struct ts_pump_options {
    /* Receives one message if one waits, and says whether one did. */
    bool (*read)(void *socket, void *context);
    void (*after_reads)(void *context); /* once a turn, if anything was read; may be NULL */
    void *context;
} ts_pump_options;

/* Owns the socket from now on, even when it fails and returns NULL. */
ts_pump *ts_pump_start(uv_loop_t *loop, void *socket, ts_pump_options options);
/* Call it after every send: a send can swallow the edge that would have told of a message. */
void ts_pump_poke(ts_pump *pump);
/* Takes a turn out of order, unless it has just had one: for a loop whose own turns are long. Not
   from within the callbacks. NULL is harmless. */
void ts_pump_serve(ts_pump *pump);
/* Closes the socket and ends the callbacks at once, even from within one. NULL is harmless. The
   loop frees the memory on its next turn. */
void ts_pump_close(ts_pump *pump);

#endif
