/* Seeded random numbers for the examples. */
#ifndef EXAMPLES_RANDOM_H
#define EXAMPLES_RANDOM_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* SplitMix64 (Steele, Lea and Flood, 2014): a counter, scrambled. */
typedef struct rng {
    uint64_t counter;
    double spare_normal;
    bool has_spare;
} rng;

static inline uint64_t rng_scramble(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* Each pair of a seed and a stream starts at its own random place in a cycle of 2^64. */
static inline rng rng_seeded(uint64_t seed, uint64_t stream) {
    return (rng){rng_scramble(rng_scramble(seed + 1) + stream), 0, false};
}

static inline uint64_t rng_bits(rng *random) {
    return rng_scramble(random->counter += 0x9e3779b97f4a7c15U);
}

/* Strictly between 0 and 1. */
static inline double rng_uniform(rng *random) {
    return ((double)(rng_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* Marsaglia's polar method, which gives two at a time. */
static inline double rng_normal(rng *random) {
    random->has_spare = !random->has_spare;
    if (!random->has_spare) return random->spare_normal;
    double u, v, square;
    do {
        u = 2 * rng_uniform(random) - 1;
        v = 2 * rng_uniform(random) - 1;
        square = u * u + v * v;
    } while (square >= 1);
    double scale = sqrt(-2 * log(square) / square);
    random->spare_normal = v * scale;
    return u * scale;
}

/* Marsaglia and Tsang (2000). The mean is shape / rate. */
static inline double rng_gamma(rng *random, double shape, double rate) {
    if (shape < 1) rate /= pow(rng_uniform(random), 1 / shape++);
    double mode = shape - 1.0 / 3, spread = 1 / sqrt(9 * mode);
    for (;;) {
        double z = rng_normal(random), root = 1 + spread * z;
        if (root <= 0) continue;
        double cube = root * root * root, u = rng_uniform(random);
        if (u < 1 - 0.0331 * z * z * z * z || log(u) < z * z / 2 + mode * (1 - cube + log(cube)))
            return mode * cube / rate;
    }
}

#endif
