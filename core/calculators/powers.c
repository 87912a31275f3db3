/* Powers of the matrix, and exact distances. They come from the eigenvectors where that is
   accurate, at one product each, and otherwise from repeated squaring, which never subtracts. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "core/calculators/chain.h"

int ts_powers_prepare(ts_markov *chain, ts_error *error) {
    size_t n = chain->n;
    if (chain->power) return 0;
    if (!(chain->power = ts_pool_doubles(&chain->pool, 2 * n * n + 3 * n)))
        return ts_fail_memory(error);
    chain->scratch = chain->power + n * n;
    chain->row = chain->scratch + n * n;
    chain->next_row = chain->row + n;
    chain->roots = chain->next_row + n;
    for (size_t x = 0; x < n; x++) chain->roots[x] = sqrt(chain->pi[x]);
    chain->squares[0] = chain->matrix;
    return 0;
}

/* Rescales the rows against drift, and drops what would make the next product subnormal. */
static void tidy(size_t n, size_t rows, double *product) {
    for (double *row = product; row < product + rows * n; row += n) {
        double scale = 1 / cblas_dasum(n, row, 1);
        for (size_t j = 0; j < n; j++) row[j] = row[j] < 1e-150 ? 0 : row[j] * scale;
    }
}

static void multiply(size_t n, size_t rows, const double *left, const double *right,
                     double *product) {
    if (rows == 1)
        cblas_dgemv(CblasRowMajor, CblasTrans, n, n, 1, right, n, left, 1, 0, product, 1);
    else
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, n, n, 1, left, n, right, n, 0,
                    product, n);
    tidy(n, rows, product);
}

/* From the lower half of a power's symmetric form to the power. */
static void unsymmetrise(const ts_markov *chain, double *power) {
    for (size_t n = chain->n, x = 0; x < n; x++)
        for (size_t y = 0; y < x; y++) {
            double ratio = chain->roots[y] / chain->roots[x];
            power[y * n + x] = power[x * n + y] / ratio;
            power[x * n + y] *= ratio;
        }
}

/* A reversible chain's square is symmetric once scaled, which halves the work. */
static void find_square(ts_markov *chain, const double *root, double *product) {
    size_t n = chain->n;
    if (chain->facts.reversible != TS_YES || chain->least_log_pi < log(1e-100)) {
        multiply(n, n, root, root, product);
        return;
    }
    for (size_t x = 0; x < n; x++)
        for (size_t y = 0; y < n; y++)
            chain->scratch[x * n + y] = root[x * n + y] * chain->roots[x] / chain->roots[y];
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, n, 1, chain->scratch, n, 0, product, n);
    unsymmetrise(chain, product);
    tidy(n, n, product);
}

static const double *square(ts_markov *chain, int k) {
    if (chain->squares[k]) return chain->squares[k];
    const double *root = square(chain, k - 1);
    double *product = root ? ts_pool_doubles(&chain->pool, chain->n * chain->n) : NULL;
    if (product) find_square(chain, root, product);
    chain->out_of_memory |= !product;
    return chain->squares[k] = product;
}

/* Writes `rows` rows of P^t, from `first`, for t >= 1. */
static bool by_squares(ts_markov *chain, size_t first, size_t rows, uint64_t t, double *out,
                       double *spare) {
    bool started = false;
    for (int k = 0; t >> k; k++) {
        if (!(t >> k & 1)) continue;
        const double *factor = square(chain, k);
        if (!factor) return false;
        if (started) multiply(chain->n, rows, out, factor, spare);
        memcpy(out, started ? spare : factor + first * chain->n, rows * chain->n * sizeof *out);
        started = true;
    }
    return true;
}

/* The k-th eigenvalue to the power t, or 0 if that is negligible. */
static double eigenvalue_power(const ts_markov *chain, size_t k, double t) {
    double gap = chain->gaps[k];
    double size = exp(t * log1p(gap <= 1 ? -gap : gap - 2));
    if (size < 1e-22) return 0;
    return gap > 1 && fmod(t, 2) == 1 ? -size : size;
}

/* Sums the positive terms and then the negative ones, each as one symmetric product. */
static void spectral_power(ts_markov *chain, double t) {
    size_t n = chain->n;
    double *power = chain->power;
    for (int sign = 1; sign >= -1; sign -= 2) {
        size_t rank = 0;
        for (size_t k = 0; k < n; k++) {
            double weight = sign * eigenvalue_power(chain, k, t);
            if (weight <= 0) continue;
            cblas_dcopy(n, chain->vectors + k * n, 1, chain->scratch + rank * n, 1);
            cblas_dscal(n, sqrt(weight), chain->scratch + rank++ * n, 1);
        }
        if (rank > 0)
            cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, n, rank, sign, chain->scratch, n,
                        sign < 0, power, n);
    }
    unsymmetrise(chain, power);
}

const double *ts_power(ts_markov *chain, double t) {
    size_t n = chain->n;
    if (t == 1) return chain->matrix;
    if (t == chain->power_steps) return chain->power;
    chain->power_steps = NAN;
    if (t == 0)
        for (size_t i = 0; i < n * n; i++) chain->power[i] = i % (n + 1) == 0;
    else if (chain->spectral_powers)
        spectral_power(chain, t);
    else if (!by_squares(chain, 0, n, (uint64_t)t, chain->power, chain->scratch))
        return NULL;
    chain->power_steps = t;
    return chain->power;
}

static double distance_of(const ts_markov *chain, const double *law) {
    double sum = 0;
    for (size_t y = 0; y < chain->n; y++) sum += fabs(law[y] - chain->pi[y]);
    return sum / 2;
}

double ts_distance_from(ts_markov *chain, size_t start, double t) {
    size_t n = chain->n;
    double *law = chain->row;
    if (t == 0) return 1 - chain->pi[start];
    if (t == 1 || !chain->spectral_powers)
        return by_squares(chain, start, 1, (uint64_t)t, law, chain->next_row)
                   ? distance_of(chain, law)
                   : NAN;
    memset(law, 0, n * sizeof *law);
    for (size_t k = 0; k < n; k++)
        cblas_daxpy(n, eigenvalue_power(chain, k, t) * chain->vectors[k * n + start],
                    chain->vectors + k * n, 1, law, 1);
    for (size_t y = 0; y < n; y++) law[y] *= chain->roots[y] / chain->roots[start];
    return distance_of(chain, law);
}

double ts_worst_distance(ts_markov *chain, double t, size_t *start) {
    const double *power = ts_power(chain, t);
    double worst = NAN;
    for (size_t x = 0; power && x < chain->n; x++) {
        double distance = distance_of(chain, power + x * chain->n);
        if (!(distance <= worst)) worst = distance, *start = x;
    }
    return worst;
}

typedef struct {
    ts_markov *chain;
    size_t start;
} journey;

static double journey_at(void *context, double t) {
    const journey *from = context;
    return ts_distance_from(from->chain, from->start, t);
}

/* The start that stands furthest out along the slowest eigenvector, or else the rarest. */
static size_t likely_worst_start(const ts_markov *chain) {
    size_t n = chain->n, worst = 0, mode = chain->facts.gap < chain->forward_gap ? n - 1 : n > 1;
    double furthest = -INFINITY;
    for (size_t x = 0; x < n; x++) {
        double reach = -chain->log_pi[x] / 2;
        if (chain->spectral_powers) reach += log(fabs(chain->vectors[mode * n + x]));
        if (reach > furthest) furthest = reach, worst = x;
    }
    return worst;
}

/* Following one start costs n times less than following all. So find when a bad start has mixed,
   check all starts there, and go on with the worst of them. */
double ts_exact_mixing_time(ts_markov *chain, double tv) {
    journey from = {chain, likely_worst_start(chain)};
    double target = ts_with_ties(tv), t = -1;
    do t = ts_first_time(journey_at, &from, target, t + 1);
    while (!isnan(t) && ts_worst_distance(chain, t, &from.start) > target);
    return t;
}
