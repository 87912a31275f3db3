/* The exact tail of a finite chain's returns to an atom. With Q the matrix and v the atom's row,
   both without the atom, h = (I - Q)^-1 1 holds the mean times to reach it, and
   beta(k) = v Q^(k-1) h. */
#include <tourstop/certificate.h>

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Solves for h by censoring one state after another, which never subtracts (Grassmann, Taksar and
   Heyman, 1985). Returns a state that cannot reach the atom, or `n`. */
static size_t solve_hitting_times(double *moves, size_t n, size_t atom, double *leaving,
                                  double *h) {
    for (size_t i = 0; i < n; i++) h[i] = i != atom;
    for (size_t k = 0; k < n; k++) {
        if (k == atom) continue;
        const double *from = moves + k * n;
        leaving[k] = atom < k ? from[atom] : 0;
        for (size_t j = k + 1; j < n; j++) leaving[k] += from[j];
        if (!(leaving[k] > 0)) return k;
        for (size_t i = k + 1; i < n; i++) {
            double *row = moves + i * n, share = row[k] / leaving[k];
            if (i == atom || share == 0) continue;
            if (atom < k) row[atom] += share * from[atom];
            for (size_t j = k + 1; j < n; j++) row[j] += share * from[j];
            h[i] += share * h[k];
        }
    }
    for (size_t k = n; k-- > 0;) {
        if (k == atom) continue;
        for (size_t j = k + 1; j < n; j++) h[k] += moves[k * n + j] * h[j];
        h[k] /= leaving[k];
    }
    return n;
}

typedef struct table {
    size_t count;
    double x[TS_CERTIFICATE_KNOTS], beta[TS_CERTIFICATE_KNOTS];
} table;

static void add_knot(table *knots, double x, double beta) {
    knots->x[knots->count] = x;
    knots->beta[knots->count++] = beta * (1 + 1e-9); /* for rounding */
}

/* Sets next = Q h, and returns the greatest next / h. As Q has no negative entry, every later step
   shrinks h by at least that ratio too. */
static double step_back(const double *matrix, size_t n, size_t atom, const double *h,
                        double *next) {
    double ratio = 0;
    for (size_t i = 0; i < n; i++) {
        next[i] = 0;
        for (size_t j = 0; j < n; j++) next[i] += matrix[i * n + j] * h[j];
        if (i != atom && next[i] > 0) ratio = fmax(ratio, next[i] / h[i]);
    }
    return ratio;
}

int ts_certificate_add_finite_chain(ts_certificate *certificate, const double *matrix,
                                    size_t states, size_t atom, double *work, ts_error *error) {
    if (atom >= states)
        return ts_fail_usage(error, "the atom is row %zu, but the matrix has %zu rows", atom + 1,
                             states);
    double *h = work + states * states, *next = h + states;
    memcpy(work, matrix, states * states * sizeof *work);
    size_t cut_off = solve_hitting_times(work, states, atom, next, h);
    if (cut_off < states)
        return ts_fail_usage(error, "the chain cannot get from row %zu to the atom, row %zu",
                             cut_off + 1, atom + 1);

    table knots = {0};
    double most_steps = fmax(64, 2e9 / ((double)states * (double)states)), due = 1;
    for (size_t k = 1;; k++) {
        double ratio = step_back(matrix, states, atom, h, next), beta = next[atom];
        if (k == 1) add_knot(&knots, 0, 1 + beta);
        bool last = beta < 1e-30 || (double)k >= fmin(most_steps, 1e7) ||
                    knots.count == TS_CERTIFICATE_KNOTS - 1;
        if (last || (double)k >= due) {
            add_knot(&knots, (double)k, beta);
            /* Each chord spans a fall of about a third, which it overstates by 2% at most. */
            due = (double)k + floor(fmin(0.4 / -log(ratio), (double)k / 5));
        }
        if (last)
            return ts_certificate_add_table(certificate, knots.x, knots.beta, knots.count,
                                            fmin(1, ratio * (1 + 1e-12)), error);
        next[atom] = 0;
        memcpy(h, next, states * sizeof *h);
    }
}
