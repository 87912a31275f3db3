/* The inside of a finite chain. Matrices lie by rows. */
#ifndef TS_CALCULATORS_CHAIN_H
#define TS_CALCULATORS_CHAIN_H

#include <tourstop/markov.h>

#include "core/calculators/curves.h"
#include "core/calculators/low_rank.h"

/* Exact distances below this would be lost in rounding. */
#define TS_LEAST_TV 1e-9

enum { TS_MOST_MODES = 128 };

/* P(a stationary start has not hit the atom by t) <= the sum of weight (1 - gap)^t. */
typedef struct ts_hitting_law {
    size_t count;
    double weights[TS_MOST_MODES + 1], gaps[TS_MOST_MODES + 1];
} ts_hitting_law;

struct ts_markov {
    ts_pool pool;
    size_t n;
    double rounding;
    ts_markov_facts facts;
    ts_markov_details details;
    ts_atom atom;

    size_t root;         /* a state of a closed class */
    double *matrix;      /* NULL for a birth-and-death chain past the limit */
    double *holds;       /* its diagonal */
    double *up, *down;   /* of a birth-and-death chain */
    double *pi, *log_pi; /* NULL if there are several closed classes */
    double least_log_pi;

    double forward_gap;  /* 1 less the second eigenvalue of a reversible chain */
    double gap_error;    /* how far the computed gaps may be off */
    double log_constant; /* of Theorem 6; NaN if the matrix is not safely diagonalizable */
    /* Of a reversible chain: the rising eigenvalues of I - P, and in rows the eigenvectors of its
       symmetric form. */
    double *gaps, *vectors;
    bool spectral_powers; /* dividing those by the square root of pi loses little */
    ts_hitting_law hitting;

    double *squares[54]; /* P^(2^k), as far as they have been needed */
    ts_low_rank factors; /* of the last of those, which then stand for all later ones */
    int factored;        /* its k */
    double *power, *scratch, *row, *next_row;
    double *roots;      /* of pi */
    double power_steps; /* which power that is */
    bool out_of_memory;
};

/* Each fills in its part of a chain, in this order. */
int ts_find_classes(const ts_sparse_matrix *matrix, ts_markov *chain, ts_error *error);
int ts_find_stationary(ts_markov *chain, ts_error *error);
int ts_find_spectrum(ts_markov *chain, ts_error *error);
int ts_find_atom(ts_markov *chain, ts_error *error);

uint64_t ts_common_divisor(uint64_t a, uint64_t b);
/* Sets pi from log_pi, which need not be normalised before. */
void ts_normalise_law(ts_markov *chain);
/* Writes I - P in its symmetric form, for the law with these logarithms. */
void ts_symmetric_laplacian(const ts_markov *chain, const double *log_pi, double *laplacian);
/* Writes I - P, with a diagonal that has not cancelled. */
void ts_laplacian(const ts_markov *chain, double *laplacian);
/* Sets the gap of a reversible chain from the least and greatest nonzero eigenvalues of I - P. */
void ts_set_gaps(ts_markov *chain, double least, double greatest);

void ts_birth_death_stationary(ts_markov *chain);
int ts_birth_death_spectrum(ts_markov *chain, ts_error *error);
int ts_birth_death_hitting(ts_markov *chain, ts_error *error);
/* <f, (I - P)^-1 f> under pi, for f less its mean. */
double ts_birth_death_energy(const ts_markov *chain, const double *f, double mean);
void ts_add_birth_death_bounds(const ts_markov *chain, double tv, ts_bounds *bounds);

/* `obstacle`, if not NULL, is why no bound applies. */
void ts_add_hitting_bounds(ts_markov *chain, const char *obstacle, double tv, ts_bounds *bounds);

/* Why the chain never reaches stationarity from every start, or NULL. */
const char *ts_why_no_mixing(const ts_markov_facts *facts);
int ts_powers_prepare(ts_markov *chain, ts_error *error);
/* These give NULL or NaN, and set out_of_memory, if memory runs out. */
const double *ts_power(ts_markov *chain, double t);
double ts_distance_from(ts_markov *chain, size_t start, double t);
double ts_worst_distance(ts_markov *chain, double t, size_t *start);
double ts_exact_mixing_time(ts_markov *chain, double tv);

/* A result with no figures yet. */
ts_mixing ts_no_mixing(ts_question question, const ts_markov_facts *facts);

#endif
