/* The stationary law, reversibility, and the asymptotic variance of a function. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/calculators/chain.h"

void ts_normalise_law(ts_markov *chain) {
    double greatest = -INFINITY, sum = 0;
    for (size_t i = 0; i < chain->n; i++) greatest = fmax(greatest, chain->log_pi[i]);
    for (size_t i = 0; i < chain->n; i++) sum += chain->pi[i] = exp(chain->log_pi[i] - greatest);
    chain->least_log_pi = 0;
    for (size_t i = 0; i < chain->n; i++) {
        chain->pi[i] /= sum;
        chain->log_pi[i] -= greatest + log(sum);
        chain->least_log_pi = fmin(chain->least_log_pi, chain->log_pi[i]);
    }
}

/* Follows detailed balance along a spanning tree, and tells whether every other move obeys it. */
static bool balance_holds(ts_markov *chain, size_t *queue) {
    size_t n = chain->n, count = 1;
    const double *P = chain->matrix;
    double *log_pi = chain->log_pi;
    for (size_t i = 1; i < n; i++) log_pi[i] = NAN;
    for (size_t next = 0; next < count; next++)
        for (size_t i = queue[next], j = 0; j < n; j++) {
            if (P[i * n + j] == 0 || (j < i && !isnan(log_pi[j]) && P[j * n + i] > 0)) continue;
            double implied = log_pi[i] + log(P[i * n + j] / P[j * n + i]);
            if (isnan(log_pi[j])) log_pi[queue[count++] = j] = implied;
            if (!(fabs(implied - log_pi[j]) < 1e-11)) return false;
        }
    return true;
}

/* Removes the states from `high` - 1 down to `low`, but leaves the corner above `low` for later. */
static void eliminate_panel(double *A, size_t n, size_t low, size_t high) {
    for (size_t k = high - 1; k >= low; k--) {
        double leaving = 0;
        for (size_t j = 0; j < k; j++) leaving += A[k * n + j];
        for (size_t i = 0; i < k; i++) {
            double visits = A[i * n + k] /= leaving;
            for (size_t j = i < low ? low : 0; j < k; j++) A[i * n + j] += visits * A[k * n + j];
        }
    }
}

/* The elimination of Grassmann, Taksar and Heyman (1985), which never subtracts, so that the
   smallest probabilities are as accurate as the largest. The root goes last. */
static void eliminate(ts_markov *chain, double *A) {
    size_t n = chain->n;
    double *pi = chain->pi;
    memcpy(A, chain->matrix, n * n * sizeof *A);
    cblas_dswap(n, A, 1, A + chain->root * n, 1);
    cblas_dswap(n, A, n, A + chain->root, n);
    for (size_t high = n, low; high > 1; high = low) {
        low = high > 33 ? high - 32 : 1;
        eliminate_panel(A, n, low, high);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, low, low, high - low, 1, A + low, n,
                    A + low * n, n, 1, A, n);
    }
    pi[0] = 1;
    for (size_t k = 1; k < n; k++) {
        pi[k] = cblas_ddot(k, pi, 1, A + k, n);
        if (pi[k] > 1e100) cblas_dscal(k + 1, 1 / pi[k], pi, 1);
    }
    cblas_dswap(1, pi, 1, pi + chain->root, 1);
    for (size_t i = 0; i < n; i++) chain->log_pi[i] = log(pi[i]);
}

/* Whether rounding explains every lack of balance, and that lack is a small part of each state's
   traffic. A visible move with no way back is never put down to rounding. */
static bool nearly_balanced(const ts_markov *chain) {
    size_t n = chain->n;
    const double *P = chain->matrix, *pi = chain->pi;
    for (size_t i = 0; i < n; i++) {
        double traffic = 0, lack = 0;
        for (size_t j = 0; j < n; j++) {
            double out = pi[i] * P[i * n + j], back = pi[j] * P[j * n + i];
            if (fabs(out - back) > 2 * chain->rounding * (pi[i] + pi[j]) + 1e-11 * out)
                return false;
            if (back == 0 && P[i * n + j] > 1e-5) return false;
            traffic += j == i ? 0 : out;
            lack += fabs(out - back);
        }
        if (!(lack < 0.05 * traffic)) return false;
    }
    return true;
}

/* Averaging the two flows keeps both the stationary law and the sums of the rows. */
static void balance(ts_markov *chain) {
    size_t n = chain->n;
    double *P = chain->matrix, *pi = chain->pi;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++) {
            double flow = (pi[i] * P[i * n + j] + pi[j] * P[j * n + i]) / 2;
            P[i * n + j] = flow / pi[i];
            P[j * n + i] = flow / pi[j];
        }
}

static int dense_stationary(ts_markov *chain, ts_error *error) {
    ts_pool pool = {0};
    size_t *queue = ts_pool_take(&pool, chain->n, sizeof *queue);
    double *work = ts_pool_doubles(&pool, chain->n * chain->n);
    if (!queue || !work) return ts_pool_close(&pool, ts_fail_memory(error));
    bool exact = chain->facts.irreducible && balance_holds(chain, queue);
    if (!exact) eliminate(chain, work);
    ts_normalise_law(chain);
    if (isnan(chain->pi[0]))
        return ts_pool_close(&pool,
                             ts_fail(error, "its stationary law is beyond double precision"));
    if (!chain->facts.irreducible) return ts_pool_close(&pool, 0);
    chain->details.balanced = !exact && nearly_balanced(chain);
    if (chain->details.balanced) balance(chain);
    chain->facts.reversible = exact || chain->details.balanced ? TS_YES : TS_NO;
    return ts_pool_close(&pool, 0);
}

int ts_find_stationary(ts_markov *chain, ts_error *error) {
    if (!chain->details.birth_death) return dense_stationary(chain, error);
    ts_birth_death_stationary(chain);
    return 0;
}

void ts_laplacian(const ts_markov *chain, double *laplacian) {
    for (size_t n = chain->n, i = 0; i < n; i++) {
        double leaving = 0;
        for (size_t j = 0; j < n; j++) {
            laplacian[i * n + j] = -chain->matrix[i * n + j];
            leaving += j == i ? 0 : chain->matrix[i * n + j];
        }
        laplacian[i * n + i] = leaving;
    }
}

/* Solves the Poisson equation (I - P + 1 pi) g = f - mean, for <f - mean, g>. */
static int dense_energy(const ts_markov *chain, const double *f, double mean, double *energy,
                        ts_error *error) {
    size_t n = chain->n;
    ts_pool pool = {0};
    double *A = ts_pool_doubles(&pool, n * n), *g = ts_pool_doubles(&pool, n);
    lapack_int *pivots = ts_pool_take(&pool, n, sizeof *pivots);
    if (!A || !g || !pivots) return ts_pool_close(&pool, ts_fail_memory(error));
    ts_laplacian(chain, A);
    double scale = n > 1 ? fabs(A[cblas_idamax(n, A, n + 1) * (n + 1)]) : 1;
    for (size_t i = 0; i < n; i++) {
        cblas_daxpy(n, scale, chain->pi, 1, A + i * n, 1);
        g[i] = f[i] - mean;
    }
    int info = LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, A, n, pivots);
    if (!info) info = LAPACKE_dgetrs(LAPACK_COL_MAJOR, 'T', n, 1, A, n, pivots, g, n);
    *energy = 0;
    for (size_t i = 0; i < n; i++) *energy += chain->pi[i] * (f[i] - mean) * g[i];
    return ts_pool_close(&pool, ts_lapack_status(info, error));
}

/* Theorem 17, whose formula needs no reversibility when it is written as 2 <f, g> - <f, f>. */
int ts_markov_moments(const ts_markov *chain, const double *f, ts_moments *moments,
                      ts_error *error) {
    *moments = (ts_moments){NAN, NAN, NAN, "the chain has more than one stationary law"};
    if (!chain->pi) return 0;
    double mean = f[0], variance = 0, energy = 0;
    for (size_t i = 0; i < chain->n; i++) mean += chain->pi[i] * (f[i] - f[0]);
    for (size_t i = 0; i < chain->n; i++) variance += chain->pi[i] * (f[i] - mean) * (f[i] - mean);
    if (chain->details.birth_death)
        energy = ts_birth_death_energy(chain, f, mean);
    else if (dense_energy(chain, f, mean, &energy, error))
        return error->code;
    *moments = (ts_moments){mean, variance, fmax(0, 2 * energy - variance), NULL};
    return 0;
}
