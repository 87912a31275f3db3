/* The best atom, its tail certificate, and the bounds from the time to hit it. Q is the matrix
   without the atom. */
#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/calculators/chain.h"

/* A faster decay would only raise A. */
static const double MOST_GAP = 0.9;

/* Keeps P(tau >= t) <= leaving (1 - gap)^(t - 2), for t >= 2, if it brings E (tau - x)+ down to
   0.03 sooner than the certificate so far, since the monitor's bets start from there. */
static void offer_tail(ts_atom *atom, double leaving, double gap) {
    gap = fmin(gap, MOST_GAP) * (1 - 1e-9);
    double a = -log1p(-gap), A = fmax(1, leaving / (1 - gap)) / (1 - gap) * (1 + 1e-12);
    if (!(a > 0 && isfinite(A)) || log(A / a / 0.03) / a >= log(atom->A / atom->a / 0.03) / atom->a)
        return;
    atom->A = A;
    atom->a = a;
    atom->why_not = NULL;
}

/* Takes the state of least E_pi tau = Z(x, x) / pi(x), with Z the fundamental matrix. */
static void choose_atom(ts_markov *chain, const double *diagonal) {
    double least = INFINITY;
    for (size_t x = 0; x < chain->n; x++) {
        /* Z(x, x) is at least this, whatever rounding has made of it. */
        double time = fmax(diagonal[x], pow(1 - chain->pi[x], 2) / 2) / chain->pi[x];
        if (time < least * (1 - 1e-9)) least = time, chain->atom.state = x;
    }
}

typedef struct {
    size_t count;
    double *places, *masses;
} poles;

/* The sum of mass / (place - s)^power, for s at `offset` from the pole `origin`. */
static double secular(const poles *p, size_t origin, double offset, int power) {
    double sum = 0;
    for (size_t k = 0; k < p->count; k++) {
        double apart = p->places[k] - p->places[origin] - offset;
        sum += p->masses[k] / (power == 1 ? apart : apart * apart);
    }
    return sum;
}

/* Between two poles lies one eigenvalue s of I - Q, where the secular function is 0. It is found as
   an offset from the nearer pole, which keeps its weight accurate. */
static void add_mode(const poles *p, size_t below, ts_hitting_law *law) {
    double half = (p->places[below + 1] - p->places[below]) / 2;
    bool lower = secular(p, below, half, 1) > 0;
    size_t origin = lower ? below : below + 1;
    double sign = lower ? 1 : -1, near = half * 1e-60, far = half;
    for (int i = 0; i < 62; i++) {
        double middle = sqrt(near * far);
        *(sign * secular(p, origin, sign * middle, 1) > 0 ? &far : &near) = middle;
    }
    double s = p->places[origin] + sign * far;
    law->gaps[law->count] = s;
    law->weights[law->count++] = p->masses[0] / (s * s * secular(p, origin, sign * far, 2));
}

/* The slowest modes of Q, from the spectrum of P; the rest decay no slower than the last. */
static void find_modes(ts_markov *chain, poles p) {
    size_t n = chain->n, atom = chain->atom.state;
    ts_hitting_law *law = &chain->hitting;
    p.masses[p.count++] = chain->pi[atom];
    for (size_t k = 1; k < n; k++) {
        double mass = pow(chain->vectors[k * n + atom], 2);
        if (mass < 1e-28 && k > 1) continue;
        if (chain->gaps[k] - p.places[p.count - 1] > 1e-14 * chain->gaps[k])
            p.places[p.count++] = chain->gaps[k];
        p.masses[p.count - 1] += fmax(mass, 1e-28);
    }
    double rest = 1 - chain->pi[atom];
    for (size_t k = 0; k + 1 < p.count && k < TS_MOST_MODES; k++) {
        add_mode(&p, k, law);
        rest -= law->weights[k];
        law->gaps[k] -= chain->gap_error;
    }
    if (p.count <= TS_MOST_MODES + 1) return;
    law->gaps[law->count] = law->gaps[law->count - 1];
    law->weights[law->count++] = fmax(0, rest);
}

static int spectral_atom(ts_markov *chain, ts_pool *pool, ts_error *error) {
    size_t n = chain->n;
    double *diagonal = ts_pool_doubles(pool, 3 * n);
    if (!diagonal) return ts_fail_memory(error);
    for (size_t k = 1; k < n; k++)
        for (size_t x = 0; x < n; x++)
            diagonal[x] += chain->vectors[k * n + x] * chain->vectors[k * n + x] / chain->gaps[k];
    choose_atom(chain, diagonal);
    find_modes(chain, (poles){0, diagonal + n, diagonal + 2 * n});
    return 0;
}

/* Any V > 0 with Q V <= (1 - gap) V certifies that gap, and inverse iteration improves V. */
static void iterate_tail(ts_markov *chain, const double *factors, const lapack_int *pivots,
                         double *V) {
    size_t n = chain->n, atom = chain->atom.state;
    for (size_t x = 0; x < n; x++) V[x] = x != atom;
    for (int round = 0; round < 24; round++) {
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'T', n, 1, factors, n, pivots, V, n);
        V[atom] = 0;
        double least = INFINITY, gap = 1;
        for (size_t x = 0; x < n; x++) {
            if (x == atom) continue;
            least = fmin(least, V[x]);
            gap = fmin(gap, 1 - cblas_ddot(n, chain->matrix + x * n, 1, V, 1) / V[x]);
        }
        if (!(least > 0)) return;
        cblas_dscal(n, 1 / least, V, 1);
        offer_tail(&chain->atom, cblas_ddot(n, chain->matrix + atom * n, 1, V, 1),
                   gap - 4 * DBL_EPSILON * sqrt(n));
    }
}

static int general_atom(ts_markov *chain, ts_pool *pool, ts_error *error) {
    size_t n = chain->n;
    double *A = ts_pool_doubles(pool, n * n), *V = ts_pool_doubles(pool, n);
    lapack_int *pivots = ts_pool_take(pool, n, sizeof *pivots);
    if (!A || !V || !pivots) return ts_fail_memory(error);
    ts_laplacian(chain, A);
    for (size_t x = 0; x < n; x++) cblas_daxpy(n, 1, chain->pi, 1, A + x * n, 1);
    if (LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, A, n, pivots) > 0) return 0;
    if (ts_lapack_status(LAPACKE_dgetri(LAPACK_COL_MAJOR, n, A, n, pivots), error))
        return error->code;
    for (size_t x = 0; x < n; x++) V[x] = A[x * n + x] - chain->pi[x];
    choose_atom(chain, V);
    size_t atom = chain->atom.state;
    ts_laplacian(chain, A);
    for (size_t x = 0; x < n; x++) A[atom * n + x] = A[x * n + atom] = x == atom;
    if (LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, A, n, pivots) == 0)
        iterate_tail(chain, A, pivots, V);
    return 0;
}

int ts_find_atom(ts_markov *chain, ts_error *error) {
    ts_pool pool = {0};
    int status;
    chain->atom.why_not = "its tours are too long for double precision";
    if (chain->details.birth_death) {
        chain->atom.state = chain->details.median; /* on a tree, no state is reached sooner */
        status = ts_birth_death_hitting(chain, error);
    } else if (chain->vectors && chain->forward_gap > 100 * chain->gap_error) {
        status = spectral_atom(chain, &pool, error);
    } else {
        status = general_atom(chain, &pool, error);
    }
    chain->atom.mean_tour = 1 / chain->pi[chain->atom.state];
    /* By reversibility, the tail of a tour is a mixture, with positive weights, of the modes. */
    double slowest = 1;
    for (size_t k = 0; k < chain->hitting.count; k++)
        slowest = fmin(slowest, chain->hitting.gaps[k]);
    if (chain->hitting.count > 0 || chain->n == 1)
        offer_tail(&chain->atom, 1 - chain->holds[chain->atom.state], slowest);
    return ts_pool_close(&pool, status);
}

static double not_yet_hit(void *context, double t) {
    const ts_hitting_law *law = context;
    double sum = 0;
    for (size_t k = 0; k < law->count; k++)
        sum += ts_decay_at(&(ts_decay){log(law->weights[k]), log1p(-fmin(1, law->gaps[k]))}, t);
    return sum;
}

/* For each lambda = 1 - s, the least drift function V(x) = E_x lambda^-tau is the atom's column of
   (I - P - s)^-1 over its value at the atom. Theorem 4.5 then gives 2 V lambda^(t+1). */
static void find_drifts(ts_markov *chain, ts_envelope *envelope) {
    size_t n = chain->n, atom = chain->atom.state;
    double slowest = 1, *weights = chain->row, *column = chain->next_row;
    for (size_t k = 0; k < chain->hitting.count; k++)
        slowest = fmin(slowest, chain->hitting.gaps[k]);
    for (int rung = -3; rung <= 8; rung++) {
        double s = slowest / (1 + exp2(-rung)), greatest = 1;
        for (size_t k = 0; k < n; k++)
            weights[k] = chain->vectors[k * n + atom] / (chain->gaps[k] - s);
        cblas_dgemv(CblasRowMajor, CblasTrans, n, n, 1, chain->vectors, n, weights, 1, 0, column,
                    1);
        for (size_t x = 0; x < n; x++)
            greatest =
                fmax(greatest, column[x] / column[atom] * sqrt(chain->pi[atom] / chain->pi[x]));
        envelope->decays[envelope->count++] =
            (ts_decay){log(2 * greatest) + log1p(-s) + 1e-3, log1p(-s)};
    }
}

void ts_add_hitting_bounds(ts_markov *chain, const char *obstacle, double tv, ts_bounds *bounds) {
    const char *why_not = obstacle;
    if (!why_not && chain->facts.least_eigenvalue < -1e-13)
        why_not = "the chain has a negative eigenvalue";
    if (!why_not && chain->hitting.count == 0)
        why_not = chain->n == 1 ? "there is one state" : "the gap is lost in rounding";
    ts_bound hitting = {"hitting",  "Jerison, Theorem 1.2", TS_TOTAL_VARIATION,
                        "the atom", TS_NEEDS_POSITIVE,      why_not};
    ts_bounds_add(bounds, hitting, not_yet_hit, &chain->hitting, tv);

    if (!why_not && !chain->matrix) why_not = "it needs the whole matrix";
    if (!why_not && !chain->spectral_powers)
        why_not = "the gap or a stationary chance is too small to compute it safely";
    ts_envelope envelope = {0};
    if (!why_not) find_drifts(chain, &envelope);
    ts_bound drift = {"hitting_drift", "Jerison, Theorem 4.5", TS_FROM_ANYWHERE, TS_NEEDS_POSITIVE,
                      why_not};
    ts_bounds_add(bounds, drift, ts_envelope_at, &envelope, tv);
}
