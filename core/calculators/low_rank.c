#include "core/calculators/low_rank.h"

#include <cblas.h>
#include <lapacke.h>

enum { MOST_CORES = 54 };

void ts_multiply(size_t rows, size_t inner, size_t columns, const double *left, const double *right,
                 double *product) {
    if (rows == 1)
        cblas_dgemv(CblasRowMajor, CblasTrans, inner, columns, 1, right, columns, left, 1, 0,
                    product, 1);
    else
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, inner, 1, left, inner,
                    right, columns, 0, product, columns);
}

/* Random mixtures of the rows span them all (Halko, Martinsson and Tropp, 2011). */
static bool find_factors(ts_low_rank *factors, const double *matrix) {
    enum { UNIFORM_AROUND_ZERO = 2 };
    size_t n = factors->n, rank = factors->rank;
    double *mixtures = factors->thin[0], *reflectors = factors->thin[1], *right = factors->right;
    LAPACKE_dlarnv(UNIFORM_AROUND_ZERO, (lapack_int[]){1, 2, 3, 5}, rank * n, mixtures);
    ts_multiply(rank, n, n, mixtures, matrix, right);
    if (LAPACKE_dgeqrf(LAPACK_COL_MAJOR, n, rank, right, n, reflectors) ||
        LAPACKE_dorgqr(LAPACK_COL_MAJOR, n, rank, rank, right, n, reflectors))
        return false;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, n, rank, n, 1, matrix, n, right, n, 0,
                factors->left, rank);
    return true;
}

static bool fits(const ts_low_rank *factors, const double *matrix, double tolerance, double *work) {
    size_t n = factors->n;
    ts_multiply(n, factors->rank, n, factors->left, factors->right, work);
    cblas_daxpy(n * n, -1, matrix, 1, work, 1);
    for (size_t x = 0; x < n; x++)
        if (!(cblas_dasum(n, work + x * n, 1) <= tolerance)) return false;
    return true;
}

bool ts_low_rank_find(ts_low_rank *factors, const double *matrix, size_t n, size_t rank,
                      double tolerance, double *work) {
    ts_low_rank found = {.n = n, .rank = rank, .core_count = 1};
    found.left = ts_pool_doubles(&found.pool, (4 * n + MOST_CORES * rank) * rank);
    if (!found.left) return false;
    found.right = found.left + n * rank;
    found.thin[0] = found.right + n * rank;
    found.thin[1] = found.thin[0] + n * rank;
    found.cores = found.thin[1] + n * rank;
    if (!find_factors(&found, matrix) || !fits(&found, matrix, tolerance, work))
        return ts_pool_close(&found.pool, false);
    ts_multiply(rank, n, rank, found.right, found.left, found.cores);
    *factors = found;
    return true;
}

static const double *core(ts_low_rank *factors, size_t k) {
    size_t rank = factors->rank, size = rank * rank;
    for (; factors->core_count <= k; factors->core_count++) {
        double *next = factors->cores + factors->core_count * size;
        ts_multiply(rank, rank, rank, next - size, next - size, next);
    }
    return factors->cores + k * size;
}

const double *ts_low_rank_left(ts_low_rank *factors, size_t first, size_t rows, uint64_t m) {
    const double *left = factors->left + first * factors->rank;
    for (size_t k = 0; (m - 1) >> k; k++) {
        if (!((m - 1) >> k & 1)) continue;
        double *next = factors->thin[left == factors->thin[0]];
        ts_multiply(rows, factors->rank, factors->rank, left, core(factors, k), next);
        left = next;
    }
    return left;
}
