/* A high power of a chain has forgotten all but its slowest modes, so it is the product of two thin
   matrices, whose own powers cost next to nothing. */
#ifndef TS_CALCULATORS_LOW_RANK_H
#define TS_CALCULATORS_LOW_RANK_H

#include <stdbool.h>
#include <stdint.h>

#include "core/calculators/pool.h"

/* A = L Q, so A^m = L (Q L)^(m - 1) Q. Matrices lie by rows. */
typedef struct ts_low_rank {
    ts_pool pool;
    size_t n, rank; /* a rank of 0 means that there are no factors */
    double *left;   /* L, n by rank */
    double *right;  /* Q, rank by n, with orthonormal rows */
    double *cores;  /* (Q L)^(2^k), of which `core_count` are known */
    size_t core_count;
    double *thin[2]; /* room for n by rank */
} ts_low_rank;

/* Whether factors of this rank give each row of the n by n matrix to within `tolerance`, summed
   over the row. False too if memory runs out. `work` is as large as the matrix. */
bool ts_low_rank_find(ts_low_rank *factors, const double *matrix, size_t n, size_t rank,
                      double tolerance, double *work);
/* `rows` rows of L (Q L)^(m - 1), from `first`, for 1 <= m <= 2^53. They last until the next call.
 */
const double *ts_low_rank_left(ts_low_rank *factors, size_t first, size_t rows, uint64_t m);

/* product = left right, where `left` is rows by inner and `right` is inner by columns. */
void ts_multiply(size_t rows, size_t inner, size_t columns, const double *left, const double *right,
                 double *product);

#endif
