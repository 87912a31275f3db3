#ifndef TS_WIRE_CLOCK_H
#define TS_WIRE_CLOCK_H

#include <time.h>

/* Seconds on a clock that is never set. Inline, so that its users need not link ZeroMQ. */
static inline double ts_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
