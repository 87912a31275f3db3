#ifndef TS_CORE_LEAST_H
#define TS_CORE_LEAST_H

#include <stdint.h>

static inline uint64_t ts_least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t ts_most(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

#endif
