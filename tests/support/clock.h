#ifndef TS_TESTS_CLOCK_H
#define TS_TESTS_CLOCK_H

#include <time.h>

/* The calling thread's CPU time. */
static inline double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

#endif
