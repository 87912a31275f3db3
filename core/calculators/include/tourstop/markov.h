/* Exact answers and bounds for Markov chains on finitely many states, which count from 0.

   A theorem with a plain number, such as Theorem 6, is from the paper on finite chains that
   docs/calculators.md cites. A figure that does not exist is NaN. */
#ifndef TOURSTOP_MARKOV_H
#define TOURSTOP_MARKOV_H

#include <stdint.h>

#include <tourstop/bounds.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { TS_UNDECIDED = -1, TS_NO, TS_YES } ts_answer;

/* Row i has the positive values from starts[i] to starts[i + 1] - 1, by rising column. */
typedef struct ts_sparse_matrix {
    size_t states;
    const size_t *starts;
    const uint32_t *columns;
    const double *values;
    double rounding; /* how far each value may be from the one that was meant */
} ts_sparse_matrix;

/* One thread at a time may use a chain. */
typedef struct ts_markov ts_markov;

enum { TS_MARKOV_DENSE_STATES = 3000 };

/* Keeps no pointer into the matrix. Past `most_states`, it takes only irreducible birth-and-death
   chains, in linear memory and with no exact distances. */
int ts_markov_create(const ts_sparse_matrix *matrix, size_t most_states, ts_markov **chain,
                     ts_error *error);
void ts_markov_free(ts_markov *chain);

typedef struct ts_markov_facts {
    double states;
    bool irreducible;
    ts_answer reversible;
    double period; /* of its closed class of states, if it has only one */
    double gap;    /* 1 less the largest modulus of an eigenvalue but the first */
    double second_eigenvalue, least_eigenvalue; /* of a reversible chain */
} ts_markov_facts;

typedef struct ts_markov_details {
    const double *stationary; /* NULL if there are several; it belongs to the chain */
    bool balanced;            /* reversible only within rounding, and so made exactly reversible */
    bool birth_death;         /* irreducible, and it moves only to neighbouring states */
    size_t median;            /* these two are for birth-and-death chains */
    double median_time;       /* the mean time to it from the worse end */
    ts_answer can_be_dominated; /* in efficiency, by another reversible chain (Theorem 43) */
    double trace, least_trace;
} ts_markov_details;

ts_markov_facts ts_markov_facts_of(const ts_markov *chain);
ts_markov_details ts_markov_details_of(const ts_markov *chain);

/* In total variation, from the worst start. */
typedef struct ts_mixing {
    double time;          /* the first step at which the distance is at most `tv` */
    double least_time;    /* a lower bound on that */
    double distance;      /* after bounds.at steps */
    double atom_distance; /* the same from the atom, where the bound "hitting" starts */
    const char *why_not;  /* why there is no time, or NULL */
    ts_bounds bounds;
} ts_mixing;

int ts_markov_mixing(ts_markov *chain, ts_question question, ts_mixing *mixing, ts_error *error);

/* The state that is reached soonest from stationarity. For the tours between its visits,
   P(tau >= t) <= A exp(-a t). */
typedef struct ts_atom {
    size_t state;
    double mean_tour, A, a;
    const char *why_not;
} ts_atom;

ts_atom ts_markov_atom(const ts_markov *chain);

typedef struct ts_moments {
    double mean, variance;      /* under the stationary law */
    double asymptotic_variance; /* the limit of N times the variance of the mean of N draws */
    const char *why_not;
} ts_moments;

int ts_markov_moments(const ts_markov *chain, const double *f, ts_moments *moments,
                      ts_error *error);

typedef struct ts_dominance {
    ts_answer dominates, dominated; /* no function has a larger variance under P; or under Q */
    bool peskun;                    /* P is nowhere below Q, off the diagonal */
    const char *why_not;            /* why dominance is undecided, or NULL */
    double least_eigenvalue;        /* of Q - P */
    double tolerance;               /* eigenvalues this near 0 count as 0 */
    size_t worse_dimensions;  /* P is at least as good on a subspace that lacks only so many */
    bool shared_eigenvectors; /* P preserves the negative eigenspace of Q - P, as Theorems 29 and
                                 35 assume */
    double witness_variance_p, witness_variance_q;
} ts_dominance;

/* Fails unless the chains have one stationary law. If P does not dominate Q, fills `witness`, which
   has a value for each state, with a function of mean 0 and variance 1 that Q estimates better. */
int ts_markov_dominance(const ts_markov *p, const ts_markov *q, ts_dominance *dominance,
                        double *witness, ts_error *error);

/* Chains whose matrices are never formed */

/* Independent chains that all step at once, with `copies` of each. */
int ts_product_mixing(ts_markov *const *chains, size_t count, double copies, ts_question question,
                      ts_markov_facts *facts, ts_mixing *mixing, ts_error *error);

enum { TS_GROUP_MOST_STATES = 1 << 22, TS_HYPERCUBE_MOST_DIMENSIONS = 1000000 };

/* A random walk on the product of cyclic groups of the given orders. */
typedef struct ts_group_walk {
    size_t rank, step_count;
    const int64_t *orders;
    const int64_t *steps; /* `rank` coordinates for each step */
    const double *chances;
} ts_group_walk;

int ts_group_mixing(const ts_group_walk *walk, ts_question question, ts_markov_facts *facts,
                    ts_mixing *mixing, ts_error *error);
/* The lazy simple random walk, which sets one coordinate to a fair bit. */
int ts_hypercube_mixing(size_t dimensions, ts_question question, ts_markov_facts *facts,
                        ts_mixing *mixing, ts_error *error);

#ifdef __cplusplus
}
#endif
#endif
