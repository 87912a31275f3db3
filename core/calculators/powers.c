/* Powers of the matrix, and exact distances. They come from the eigenvectors where that is
   accurate, at one product each, and otherwise from repeated squaring, which never subtracts, until
   a square has a low rank. */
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

/* From the lower half of a power's symmetric form to the power. */
static void unsymmetrise(const ts_markov *chain, double *power) {
    enum { STRIP = 32 }; /* columns at a time, so that their mirror image stays in the cache */
    for (size_t n = chain->n, from = 0; from < n; from += STRIP)
        for (size_t x = from; x < n; x++)
            for (size_t y = from; y < x && y < from + STRIP; y++) {
                double ratio = chain->roots[y] / chain->roots[x];
                power[y * n + x] = power[x * n + y] / ratio;
                power[x * n + y] *= ratio;
            }
}

/* A reversible chain's square is symmetric once scaled, which halves the work. */
static void find_square(ts_markov *chain, const double *root, double *product) {
    size_t n = chain->n;
    if (chain->facts.reversible != TS_YES || chain->least_log_pi < log(1e-100)) {
        ts_multiply(n, n, n, root, root, product);
        tidy(n, n, product);
        return;
    }
    for (size_t x = 0; x < n; x++)
        for (size_t y = 0; y < n; y++)
            chain->scratch[x * n + y] = root[x * n + y] * chain->roots[x] / chain->roots[y];
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, n, 1, chain->scratch, n, 0, product, n);
    unsymmetrise(chain, product);
    tidy(n, n, product);
}

/* The k-th eigenvalue to the power t, or 0 if that is negligible. */
static double eigenvalue_power(const ts_markov *chain, size_t k, double t) {
    double gap = chain->gaps[k];
    double size = exp(t * log1p(gap <= 1 ? -gap : gap - 2));
    if (size < 1e-22) return 0;
    return gap > 1 && fmod(t, 2) == 1 ? -size : size;
}

/* The eigenvalues say what rank a square has. The factors' error adds up once for each use, until
   the chain has mixed, and the total must stay below the least distance that may be asked for. */
static void try_factors(ts_markov *chain, int k) {
    if (!chain->gaps) return;
    size_t n = chain->n, rank = 16;
    double steps = ldexp(1, k), mixed = (2 - chain->least_log_pi / 2) / chain->facts.gap;
    double tolerance = TS_LEAST_TV / 2 * steps / fmax(mixed, 1000 * steps);
    for (size_t mode = 0; mode < n; mode++)
        rank += fabs(eigenvalue_power(chain, mode, steps)) > 1e-17;
    if (rank > n / 5 || tolerance < 2e-14) return;
    if (ts_low_rank_find(&chain->factors, chain->squares[k], n, rank, tolerance, chain->scratch))
        chain->factored = k;
}

/* Squares until it has every square that P^t needs, or factors for them. */
static bool find_squares(ts_markov *chain, uint64_t t) {
    for (int k = 1; t >> k && !chain->factors.rank; k++) {
        if (chain->squares[k]) continue;
        if (k > 1) try_factors(chain, k - 1);
        if (chain->factors.rank) break;
        chain->squares[k] = ts_pool_doubles(&chain->pool, chain->n * chain->n);
        chain->out_of_memory |= !chain->squares[k];
        if (!chain->squares[k]) return false;
        find_square(chain, chain->squares[k - 1], chain->squares[k]);
    }
    return true;
}

/* Multiplies the rows in `out` by P^t. */
static void advance(const ts_markov *chain, size_t rows, uint64_t t, double *out, double *spare) {
    for (size_t n = chain->n, k = 0; t >> k; k++) {
        if (!(t >> k & 1)) continue;
        ts_multiply(rows, n, n, out, chain->squares[k], spare);
        memcpy(out, spare, rows * n * sizeof *out);
    }
}

/* The steps left over go through whichever has fewer rows: the result, or the right factor. */
static void by_factors(ts_markov *chain, size_t first, size_t rows, uint64_t t, double *out,
                       double *spare) {
    ts_low_rank *factors = &chain->factors;
    size_t n = chain->n, rank = factors->rank;
    uint64_t uses = t >> chain->factored, rest = t - (uses << chain->factored);
    const double *left = ts_low_rank_left(factors, first, rows, uses);
    if (rows <= rank) {
        ts_multiply(rows, rank, n, left, factors->right, out);
        advance(chain, rows, rest, out, spare);
        return;
    }
    advance(chain, rank, rest, memcpy(spare, factors->right, rank * n * sizeof *spare), out);
    ts_multiply(rows, rank, n, left, spare, out);
}

/* Writes `rows` rows of P^t, from `first`, for t >= 1. */
static bool by_squares(ts_markov *chain, size_t first, size_t rows, uint64_t t, double *out,
                       double *spare) {
    if (!find_squares(chain, t)) return false;
    if (chain->factors.rank && t >> chain->factored) {
        by_factors(chain, first, rows, t, out, spare);
    } else {
        const double *lowest = chain->squares[__builtin_ctzll(t)];
        memcpy(out, lowest + first * chain->n, rows * chain->n * sizeof *out);
        advance(chain, rows, t & (t - 1), out, spare);
    }
    tidy(chain->n, rows, out);
    return true;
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
    /* A search from step 1 tries round binary numbers, which take the fewest products. */
    double target = ts_with_ties(tv), t = journey_at(&from, 0) > target ? 0 : -1;
    do t = ts_first_time(journey_at, &from, target, t + 1);
    while (!isnan(t) && ts_worst_distance(chain, t, &from.start) > target);
    return t;
}
