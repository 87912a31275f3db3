/* Eigenvalues, and the constant of Theorem 6. Its vectors v are left eigenvectors, in which a
   starting law expands; from the state x, their coefficients are the right eigenvectors at x. */
#include <cblas.h>
#include <complex.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/calculators/chain.h"

void ts_symmetric_laplacian(const ts_markov *chain, const double *log_pi, double *laplacian) {
    size_t n = chain->n;
    const double *P = chain->matrix;
    ts_laplacian(chain, laplacian);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            laplacian[i * n + j] = laplacian[j * n + i] = -sqrt(P[i * n + j] * P[j * n + i]);
    if (log_pi == chain->log_pi) return;
    for (size_t i = 0; i < n; i++) {
        double leaving = 0;
        for (size_t j = 0; j < n; j++)
            if (j != i && laplacian[i * n + j] != 0)
                leaving -= laplacian[i * n + j] * exp((log_pi[j] - log_pi[i]) / 2);
        laplacian[i * n + i] = leaving;
    }
}

void ts_set_gaps(ts_markov *chain, double least, double greatest) {
    chain->forward_gap = least;
    chain->facts.second_eigenvalue = 1 - least;
    chain->facts.least_eigenvalue = fmax(-1, 1 - greatest);
    chain->facts.gap = chain->facts.period > 1 ? 0 : fmax(0, fmin(least, 2 - greatest));
}

static void reversible_constant(ts_markov *chain, double *roots, double *sums) {
    size_t n = chain->n;
    double error = 4 * DBL_EPSILON * sqrt(n); /* in an entry, which may be divided by a tiny root */
    for (size_t x = 0; x < n; x++) roots[x] = sqrt(chain->pi[x]);
    for (size_t k = 1; k < n; k++) {
        const double *u = chain->vectors + k * n;
        double left_norm = error;
        for (size_t x = 0; x < n; x++) left_norm += fabs(u[x]) * roots[x];
        for (size_t x = 0; x < n; x++) sums[x] += (fabs(u[x]) + error) * left_norm;
    }
    chain->log_constant = -INFINITY;
    for (size_t x = 0; x < n; x++)
        chain->log_constant = fmax(chain->log_constant, log(sums[x] / 2) - chain->log_pi[x] / 2);
}

static int reversible_spectrum(ts_markov *chain, ts_error *error) {
    size_t n = chain->n;
    chain->vectors = ts_pool_doubles(&chain->pool, n * n);
    chain->gaps = ts_pool_doubles(&chain->pool, 3 * n);
    if (!chain->vectors || !chain->gaps) return ts_fail_memory(error);
    ts_symmetric_laplacian(chain, chain->log_pi, chain->vectors);
    int info = LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', n, chain->vectors, n, chain->gaps);
    if (ts_lapack_status(info, error)) return error->code;
    chain->gaps[0] = 0;
    ts_set_gaps(chain, n > 1 ? chain->gaps[1] : 1, n > 1 ? chain->gaps[n - 1] : 1);
    chain->gap_error = 8 * DBL_EPSILON * sqrt(n) * chain->gaps[n - 1];
    chain->spectral_powers =
        chain->least_log_pi > log(1e-10) && chain->facts.gap > 1e6 * chain->gap_error;
    reversible_constant(chain, chain->gaps + n, chain->gaps + 2 * n);
    return 0;
}

typedef struct {
    double *real, *imaginary,
        *left;    /* eigenvalues of I - P, and eigenvectors as dgeev packs them */
    size_t first; /* the place of the eigenvalue 0 */
} general_spectrum;

/* Leaves the constant unknown unless the eigenvectors are well clear of being dependent. */
static int general_constant(ts_markov *chain, const general_spectrum *s, ts_pool *pool,
                            ts_error *error) {
    size_t n = chain->n;
    double complex *V = ts_pool_take(pool, n * n, sizeof *V);
    double *norms = ts_pool_doubles(pool, n), widest = 0, constant = 0, conditioning = 0;
    lapack_int *pivots = ts_pool_take(pool, n, sizeof *pivots);
    if (!V || !norms || !pivots) return ts_fail_memory(error);
    for (size_t k = 0; k < n; k++) {
        const double *v = s->left + (s->imaginary[k] < 0 ? k - 1 : k) * n;
        for (size_t x = 0; x < n; x++) {
            V[k * n + x] = v[x];
            if (s->imaginary[k] != 0) V[k * n + x] += I * copysign(1, s->imaginary[k]) * v[n + x];
            norms[k] += cabs(V[k * n + x]);
        }
        widest = fmax(widest, norms[k]);
    }
    if (LAPACKE_zgetrf(LAPACK_COL_MAJOR, n, n, V, n, pivots) > 0) return 0;
    int info = LAPACKE_zgecon(LAPACK_COL_MAJOR, '1', n, V, n, widest, &conditioning);
    if (info || conditioning * n < 1e-6) return ts_lapack_status(info, error);
    info = LAPACKE_zgetri(LAPACK_COL_MAJOR, n, V, n, pivots);
    for (size_t x = 0; x < n; x++) {
        double sum = 0;
        for (size_t k = 0; k < n; k++) sum += k == s->first ? 0 : cabs(V[x * n + k]) * norms[k];
        constant = fmax(constant, sum / 2);
    }
    chain->log_constant = log(constant) + 1e-9;
    chain->gap_error = 8 * DBL_EPSILON * (1 + constant) * sqrt(n);
    return ts_lapack_status(info, error);
}

static int general_eigenvalues(ts_markov *chain, ts_error *error) {
    size_t n = chain->n;
    ts_pool pool = {0};
    double *A = ts_pool_doubles(&pool, n * n);
    general_spectrum s = {ts_pool_doubles(&pool, n), ts_pool_doubles(&pool, n),
                          ts_pool_doubles(&pool, n * n)};
    if (!A || !s.real || !s.imaginary || !s.left)
        return ts_pool_close(&pool, ts_fail_memory(error));
    ts_laplacian(chain, A);
    /* LAPACK sees the transpose, whose right eigenvectors are our left ones. */
    int info =
        LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'V', n, A, n, s.real, s.imaginary, NULL, 1, s.left, n);
    if (info) return ts_pool_close(&pool, ts_lapack_status(info, error));
    for (size_t k = 0; k < n; k++)
        if (hypot(s.real[k], s.imaginary[k]) < hypot(s.real[s.first], s.imaginary[s.first]))
            s.first = k;
    double gap = 1;
    for (size_t k = 0; k < n; k++) {
        double a = s.real[k], b = s.imaginary[k];
        if (k != s.first) gap = fmin(gap, (a * (2 - a) - b * b) / (1 + hypot(1 - a, b)));
    }
    chain->facts.gap = fmax(0, gap);
    return ts_pool_close(&pool, general_constant(chain, &s, &pool, error));
}

int ts_find_spectrum(ts_markov *chain, ts_error *error) {
    if (chain->facts.reversible != TS_YES)
        return chain->facts.period > 1 ? 0 : general_eigenvalues(chain, error);
    if (chain->matrix && reversible_spectrum(chain, error)) return error->code;
    return chain->details.birth_death ? ts_birth_death_spectrum(chain, error) : 0;
}
