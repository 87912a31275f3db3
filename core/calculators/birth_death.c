/* Chains that move only to neighbouring states, in linear time and memory. Jerison, section 7.1. */
#include <float.h>
#include <lapacke.h>
#include <math.h>

#include "core/calculators/chain.h"

void ts_birth_death_stationary(ts_markov *chain) {
    size_t n = chain->n, median = 0;
    long double sum = 0;
    for (size_t i = 1; i < n; i++)
        chain->log_pi[i] = (double)(sum += logl((long double)chain->up[i - 1] / chain->down[i]));
    ts_normalise_law(chain);
    sum = chain->pi[0];
    while (sum < 0.5 - 1e-14 && median + 1 < n) sum += chain->pi[++median];
    /* The mean time to move on from i is (1 + the chance to fall back * the time from there) / the
       chance to move on. */
    double from_below = 0, from_above = 0, step = 0;
    for (size_t i = 0; i < median; i++)
        from_below += step = (1 + chain->down[i] * step) / chain->up[i];
    for (size_t i = n - 1; i > median; i--)
        from_above += step = (i == n - 1 ? 1 : 1 + chain->up[i] * step) / chain->down[i];
    chain->details.median = median;
    chain->details.median_time = fmax(from_below, from_above);
    chain->facts.reversible = TS_YES;
}

/* The eigenvalues of I - P are the squares of those of the matrix with a zero diagonal and the
   roots of up[0], down[1], up[1], … beside it, and bisection finds those to full relative accuracy
   however small they are. This takes `size` rows of it from `first`, and the eigenvalue `rank`. */
static int squared_eigenvalue(const ts_markov *chain, size_t first, size_t size, size_t rank,
                              double *value, ts_error *error) {
    ts_pool pool = {0};
    double *zeros = ts_pool_doubles(&pool, 3 * size);
    lapack_int *blocks = ts_pool_take(&pool, 2 * size, sizeof *blocks), found, splits;
    if (!zeros || !blocks) return ts_pool_close(&pool, ts_fail_memory(error));
    double *beside = zeros + size, *values = beside + size;
    for (size_t k = first; k + 1 < first + size; k++)
        beside[k - first] = sqrt(k % 2 ? chain->down[k / 2 + 1] : chain->up[k / 2]);
    int info = LAPACKE_dstebz('I', 'E', size, 0, 0, rank, rank, 2 * DBL_MIN, zeros, beside, &found,
                              &splits, values, blocks, blocks + size);
    *value = values[0] * values[0];
    return ts_pool_close(&pool, ts_lapack_status(info, error));
}

int ts_birth_death_spectrum(ts_markov *chain, ts_error *error) {
    size_t size = 2 * chain->n - 1;
    double least = 0, greatest = 0;
    if (squared_eigenvalue(chain, 0, size, chain->n + 1, &least, error) ||
        squared_eigenvalue(chain, 0, size, size, &greatest, error))
        return error->code;
    ts_set_gaps(chain, least, greatest);
    chain->gap_error = 8 * DBL_EPSILON * (chain->n * least + (2 - greatest < 2 * least));
    return 0;
}

/* Before it hits the median, the chain stays on one side, and each side decays at its own rate. */
int ts_birth_death_hitting(ts_markov *chain, ts_error *error) {
    size_t median = chain->details.median;
    size_t firsts[] = {0, median + 1}, counts[] = {median, chain->n - 1 - median};
    ts_hitting_law *law = &chain->hitting;
    for (size_t side = 0; side < 2; side++) {
        if (counts[side] == 0) continue;
        double gap = 0;
        if (squared_eigenvalue(chain, side ? 2 * median + 1 : 0, 2 * counts[side], counts[side] + 1,
                               &gap, error))
            return error->code;
        for (size_t i = 0; i < counts[side]; i++)
            law->weights[law->count] += chain->pi[firsts[side] + i];
        law->gaps[law->count++] = gap * (1 - 8 * DBL_EPSILON * chain->n);
    }
    return 0;
}

/* The sum over edges of (the mass of f on one side)^2 / the flow across. Each mass is kept over the
   chance of the edge's outer state, so that it does not underflow. */
double ts_birth_death_energy(const ts_markov *chain, const double *f, double mean) {
    double energy = 0, mass = 0;
    for (size_t i = 0; i < chain->details.median; i++) {
        mass = f[i] - mean + (i > 0 ? mass * chain->down[i] / chain->up[i - 1] : 0);
        energy += chain->pi[i] * mass * mass / chain->up[i];
    }
    for (size_t i = chain->n - 1; i > chain->details.median; i--) {
        mass = f[i] - mean + (i + 1 < chain->n ? mass * chain->up[i] / chain->down[i + 1] : 0);
        energy += chain->pi[i] * mass * mass / chain->down[i];
    }
    return energy;
}

typedef struct {
    double hitting, gap;
} times;

/* (7.10), which Theorem 7.3 rounds up, at the delta that is best for a small gap. */
static double theorem_7_3(void *context, double t) {
    const times *chain = context;
    double delta = fmax(0, sqrt((t + 1) / chain->hitting) - 1);
    double log_alpha = log1p(delta / (1 + delta) * chain->gap / (2 - chain->gap));
    return 2 * exp(log_alpha * ((1 + delta) * chain->hitting - t - 1));
}

/* (7.7) is t = (sqrt(t_hit) + sqrt(2 t_rel log(2 / distance)))^2. */
static double corollary_7_4(void *context, double t) {
    const times *chain = context;
    double beyond = fmax(0, sqrt(t) - sqrt(chain->hitting));
    return 2 * exp(-beyond * beyond * chain->gap / 2);
}

void ts_add_birth_death_bounds(const ts_markov *chain, double tv, ts_bounds *bounds) {
    const char *assumes = "a lazy, irreducible birth-and-death chain", *why_not = NULL;
    for (size_t i = 0; i < chain->n; i++)
        if (chain->holds[i] < 0.5 - 1e-14)
            why_not = "the chain is not lazy: a state holds with a chance below 1/2";
    if (!chain->details.birth_death) why_not = "it is not an irreducible birth-and-death chain";
    times data = {chain->details.median_time, chain->forward_gap};
    ts_bound theorem = {"birth_death", "Jerison, Theorem 7.3", TS_FROM_ANYWHERE, assumes, why_not};
    ts_bound corollary = {"birth_death_window", "Jerison, Corollary 7.4", TS_FROM_ANYWHERE, assumes,
                          why_not};
    ts_bounds_add(bounds, theorem, theorem_7_3, &data, tv);
    ts_bounds_add(bounds, corollary, corollary_7_4, &data, tv);
}
