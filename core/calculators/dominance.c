/* Which of two chains estimates every function better. With L = I - P on functions of mean 0, the
   asymptotic variance of f is 2 <f, L^-1 f> - <f, f>. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "core/calculators/chain.h"

/* Sets `slack` to how far rounding shows in the entries: 0 if all is consistent to the last digits.
 */
static int check_laws(const ts_markov *p, const ts_markov *q, double *slack, ts_error *error) {
    double drift = p->rounding / fmax(p->forward_gap, p->facts.gap + 1e-9) +
                   q->rounding / fmax(q->forward_gap, q->facts.gap + 1e-9);
    size_t worst = 0;
    bool same = true, exact = !p->details.balanced && !q->details.balanced;
    for (size_t x = 0; x < p->n; x++) {
        double apart = fabs(p->pi[x] - q->pi[x]), ratio = fabs(p->log_pi[x] - q->log_pi[x]);
        if (apart > fabs(p->pi[worst] - q->pi[worst]) * (1 + 1e-9)) worst = x;
        exact &= !(ratio > 1e-11);
        same &= !(ratio > 1e-8) || (apart <= fmin(0.01, 2 * drift) && ratio < 0.1);
    }
    *slack = exact ? 0 : p->rounding + q->rounding;
    if (same) return 0;
    return ts_fail(error,
                   "the chains have different stationary laws: state %zu has the chance %.9g under "
                   "the first and %.9g under the second",
                   worst + 1, p->pi[worst], q->pi[worst]);
}

static bool peskun_dominates(const ts_markov *p, const ts_markov *q, double slack) {
    for (size_t n = p->n, i = 0; i < n * n; i++)
        if (i % (n + 1) != 0 && p->matrix[i] < q->matrix[i] * (1 - 1e-12) - slack) return false;
    return true;
}

/* Whether L maps the span of the first `count` rows of W into itself. */
static int preserves(size_t n, const double *L, const double *W, size_t count, bool *preserved,
                     ts_error *error) {
    ts_pool pool = {0};
    double *image = ts_pool_doubles(&pool, count * n),
           *inside = ts_pool_doubles(&pool, count * count);
    if (!image || !inside) return ts_pool_close(&pool, ts_fail_memory(error));
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, n, n, 1, W, n, L, n, 0, image, n);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, count, n, 1, image, n, W, n, 0,
                inside, count);
    double whole = cblas_dnrm2(count * n, image, 1);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, n, count, -1, inside, count, W, n,
                1, image, n);
    *preserved = cblas_dnrm2(count * n, image, 1) <= 1e-9 * whole;
    return ts_pool_close(&pool, 0);
}

/* If L_Q g = mu L_P g, then f = L_P g has <f, L_Q^-1 f> = <f, L_P^-1 f> / mu. So the greatest mu
   gives a witness whenever P does not dominate, and Theorem 29's where that applies. It overwrites
   both matrices. */
static int find_witness(const ts_markov *p, double *Lp, double *Lq, double *work,
                        ts_dominance *dominance, double *f, ts_error *error) {
    size_t n = p->n;
    double *g = work + n, scale = p->gaps[n - 1];
    for (size_t x = 0; x < n; x++) f[x] = sqrt(p->pi[x]);
    cblas_dger(CblasRowMajor, n, n, scale, f, 1, f, 1, Lp, n); /* constants get mu = 0 */
    int info = LAPACKE_dsygvd(LAPACK_COL_MAJOR, 1, 'V', 'L', n, Lq, n, Lp, n, work);
    if (ts_lapack_status(info, error)) return error->code;
    double mu = work[n - 1];
    cblas_dcopy(n, Lq + (n - 1) * n, 1, g, 1);
    ts_symmetric_laplacian(p, p->log_pi, Lp);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, 1, Lp, n, g, 1, 0, f, 1);
    double norm = cblas_dnrm2(n, f, 1), energy = cblas_ddot(n, f, 1, g, 1) / (norm * norm);
    norm = copysign(norm, f[cblas_idamax(n, f, 1)]);
    for (size_t x = 0; x < n; x++) f[x] = p->pi[x] > 1e-24 ? f[x] / norm / sqrt(p->pi[x]) : 0;
    dominance->witness_variance_p = 2 * energy - 1;
    dominance->witness_variance_q = fmax(0, 2 * energy / mu - 1);
    return 0;
}

/* Theorems 23 and 24: P dominates Q just if Q - P has no negative eigenvalue. */
static int compare(const ts_markov *p, const ts_markov *q, ts_pool *pool, ts_dominance *dominance,
                   double *witness, ts_error *error) {
    size_t n = p->n;
    double *Lp = ts_pool_doubles(pool, 3 * n * n + 2 * n);
    if (!Lp) return ts_fail_memory(error);
    double *Lq = Lp + n * n, *difference = Lq + n * n, *values = difference + n * n;
    ts_symmetric_laplacian(p, p->log_pi, Lp);
    ts_symmetric_laplacian(q, p->log_pi, Lq);
    for (size_t i = 0; i < n * n; i++) difference[i] = Lp[i] - Lq[i];
    if (ts_lapack_status(LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', n, difference, n, values),
                         error))
        return error->code;
    dominance->least_eigenvalue = values[0];
    while (dominance->worse_dimensions < n &&
           values[dominance->worse_dimensions] < -dominance->tolerance)
        dominance->worse_dimensions++;
    dominance->dominates = dominance->worse_dimensions == 0 ? TS_YES : TS_NO;
    dominance->dominated = values[n - 1] <= dominance->tolerance ? TS_YES : TS_NO;
    if (dominance->dominates == TS_YES) return 0;
    if (preserves(n, Lp, difference, dominance->worse_dimensions, &dominance->shared_eigenvectors,
                  error))
        return error->code;
    return find_witness(p, Lp, Lq, values, dominance, witness, error);
}

int ts_markov_dominance(const ts_markov *p, const ts_markov *q, ts_dominance *dominance,
                        double *witness, ts_error *error) {
    if (p->n != q->n)
        return ts_fail(error, "the first chain has %zu states and the second has %zu", p->n, q->n);
    if (!p->matrix || !q->matrix)
        return ts_fail(error, "%zu states are too many to compare; --max-states raises the limit",
                       p->n);
    double slack = 0;
    if (p->pi && q->pi && check_laws(p, q, &slack, error)) return error->code;
    *dominance = (ts_dominance){
        TS_UNDECIDED, TS_UNDECIDED, peskun_dominates(p, q, slack), NULL,
        NAN,          NAN,          .witness_variance_p = NAN,     .witness_variance_q = NAN};
    if (q->facts.reversible != TS_YES) dominance->why_not = "the second chain is not reversible";
    if (p->facts.reversible != TS_YES) dominance->why_not = "the first chain is not reversible";
    if (!q->facts.irreducible) dominance->why_not = "the second chain is not irreducible";
    if (!p->facts.irreducible) dominance->why_not = "the first chain is not irreducible";
    if (dominance->why_not || !p->pi) return 0;
    double size = fmax(p->gaps[p->n - 1], q->gaps[q->n - 1]);
    dominance->tolerance = 1e-13 * size * sqrt(p->n) + slack * sqrt(p->n);
    ts_pool pool = {0};
    return ts_pool_close(&pool, compare(p, q, &pool, dominance, witness, error));
}
