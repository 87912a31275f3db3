/* Four doubles at a time. Sums run in these four lanes on every processor, so their digits do not
   depend on the width of its registers. */
#ifndef TS_CORE_VECTOR_H
#define TS_CORE_VECTOR_H

#include <stddef.h>
#include <stdint.h>

enum { TS_LANES = 4 };
typedef double ts_lanes __attribute__((vector_size(32), aligned(8), may_alias));
typedef int64_t ts_lane_mask __attribute__((vector_size(32), aligned(8)));

/* Macros, because the way to pass a vector to a function depends on the instruction set. */
#define TS_AT(pointer) (*(ts_lanes *)(pointer))
#define TS_TOTAL(lanes) (((lanes)[0] + (lanes)[1]) + ((lanes)[2] + (lanes)[3]))

/* Compiles a function twice, for the loader to choose. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#define TS_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define TS_VECTORISED
#endif

/* Compiled into its caller, and so for the same instruction set. */
#define TS_INLINE __attribute__((always_inline)) static inline

/* The sum of values[i] - origin. */
static inline double ts_sum_from(const double *values, size_t count, double origin) {
    ts_lanes even = {0}, odd = {0};
    size_t i = 0;
    for (; i + 2 * (size_t)TS_LANES <= count; i += 2 * (size_t)TS_LANES) {
        even += TS_AT(values + i) - origin;
        odd += TS_AT(values + i + TS_LANES) - origin;
    }
    even += odd;
    double sum = TS_TOTAL(even);
    for (; i < count; i++) sum += values[i] - origin;
    return sum;
}

#endif
