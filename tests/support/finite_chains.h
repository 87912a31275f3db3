/* Small random chains, and answers about them by brute force. */
#ifndef TS_TESTS_FINITE_CHAINS_H
#define TS_TESTS_FINITE_CHAINS_H

#include <tourstop/markov.h>

#include "examples/models/random.h"

enum { SMALL_STATES = 12 };

typedef struct small_chain {
    size_t n;
    long double P[SMALL_STATES][SMALL_STATES];
} small_chain;

typedef enum {
    REVERSIBLE,
    LAZY_REVERSIBLE,
    LAZY_BIRTH_DEATH,
    BIRTH_DEATH,
    GENERAL,
    CHAIN_KINDS
} chain_kind;

/* Irreducible and aperiodic, with some zeros. */
small_chain random_chain(rng *random, chain_kind kind, size_t n);
/* Metropolis for the same law as `like`, with random proposals. */
small_chain random_rival(rng *random, const small_chain *like);
ts_markov *markov_of(const small_chain *chain);

small_chain identity_chain(size_t n);
small_chain chain_product(const small_chain *a, const small_chain *b);
/* a A + (1 - a) B */
small_chain chain_mixture(double a, const small_chain *A, const small_chain *B);
/* A very high power, each of whose rows is the stationary law. */
small_chain chain_limit(const small_chain *chain);
double row_distance(const small_chain *power, const small_chain *limit, size_t row);
double worst_distance(const small_chain *power, const small_chain *limit);
/* Sums the autocovariances. */
double summed_variance(const small_chain *chain, const double *f);

#endif
