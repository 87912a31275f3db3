#include "tests/support/finite_chains.h"

#include "tests/support/check.h"

static void normalise(small_chain *chain) {
    for (size_t i = 0; i < chain->n; i++) {
        long double sum = 0;
        for (size_t j = 0; j < chain->n; j++) sum += chain->P[i][j];
        for (size_t j = 0; j < chain->n; j++) chain->P[i][j] /= sum;
    }
}

static double random_weight(rng *random, bool needed, double density) {
    return needed || rng_uniform(random) < density ? exp(rng_normal(random)) : 0;
}

small_chain random_chain(rng *random, chain_kind kind, size_t n) {
    small_chain chain = {n};
    bool line = kind == LAZY_BIRTH_DEATH || kind == BIRTH_DEATH;
    double density = 1.3 * rng_uniform(random);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            bool beside = j == i + 1 || (kind == GENERAL ? j == (i + 1) % n : i == j + 1);
            chain.P[i][j] =
                random_weight(random, beside || i + j == 0, line && i != j ? 0 : density);
            if (j < i && !line && kind != GENERAL) chain.P[i][j] = chain.P[j][i];
        }
    normalise(&chain);
    small_chain identity = identity_chain(n);
    return kind == LAZY_REVERSIBLE || kind == LAZY_BIRTH_DEATH
               ? chain_mixture(0.5, &chain, &identity)
               : chain;
}

small_chain random_rival(rng *random, const small_chain *like) {
    small_chain proposal = random_chain(random, REVERSIBLE, like->n), limit = chain_limit(like);
    small_chain rival = identity_chain(like->n);
    for (size_t i = 0; i < like->n; i++)
        for (size_t j = 0; j < like->n; j++) {
            if (i == j) continue;
            rival.P[i][j] =
                fminl(proposal.P[i][j], proposal.P[j][i] * limit.P[0][j] / limit.P[0][i]);
            rival.P[i][i] -= rival.P[i][j];
        }
    return rival;
}

ts_markov *markov_of(const small_chain *chain) {
    size_t starts[SMALL_STATES + 1] = {0}, count = 0;
    uint32_t columns[SMALL_STATES * SMALL_STATES];
    double values[SMALL_STATES * SMALL_STATES];
    for (size_t i = 0; i < chain->n; starts[++i] = count)
        for (uint32_t j = 0; j < chain->n; j++) {
            columns[count] = j;
            values[count] = (double)chain->P[i][j];
            count += chain->P[i][j] > 1e-18;
        }
    ts_markov *markov;
    ts_error error;
    if (ts_markov_create(&(ts_sparse_matrix){chain->n, starts, columns, values}, SMALL_STATES,
                         &markov, &error))
        fail_msg("%s", error.message);
    return markov;
}

small_chain identity_chain(size_t n) {
    small_chain identity = {n};
    for (size_t i = 0; i < n; i++) identity.P[i][i] = 1;
    return identity;
}

small_chain chain_product(const small_chain *a, const small_chain *b) {
    small_chain product = {a->n};
    for (size_t i = 0; i < a->n; i++)
        for (size_t j = 0; j < a->n; j++) {
            long double sum = 0;
            for (size_t k = 0; k < a->n; k++) sum += a->P[i][k] * b->P[k][j];
            product.P[i][j] = sum;
        }
    return product;
}

small_chain chain_mixture(double a, const small_chain *A, const small_chain *B) {
    small_chain mixture = {A->n};
    for (size_t i = 0; i < A->n; i++)
        for (size_t j = 0; j < A->n; j++)
            mixture.P[i][j] = a * A->P[i][j] + (1.0L - a) * B->P[i][j];
    return mixture;
}

small_chain chain_limit(const small_chain *chain) {
    small_chain limit = *chain;
    for (int squarings = 0; squarings < 36; squarings++) {
        limit = chain_product(&limit, &limit);
        normalise(&limit);
    }
    return limit;
}

double row_distance(const small_chain *power, const small_chain *limit, size_t row) {
    long double sum = 0;
    for (size_t j = 0; j < power->n; j++) sum += fabsl(power->P[row][j] - limit->P[0][j]);
    return (double)sum / 2;
}

double worst_distance(const small_chain *power, const small_chain *limit) {
    double worst = 0;
    for (size_t i = 0; i < power->n; i++) worst = fmax(worst, row_distance(power, limit, i));
    return worst;
}

/* With D = P - limit, doubles the number of terms of I + D + D^2 + … in each round. */
double summed_variance(const small_chain *chain, const double *f) {
    size_t n = chain->n;
    small_chain limit = chain_limit(chain), power = *chain;
    long double mean = 0, variance = 0, sum[SMALL_STATES], next[SMALL_STATES];
    for (size_t i = 0; i < n; i++) mean += limit.P[0][i] * f[i];
    for (size_t i = 0; i < n; i++) {
        sum[i] = f[i] - mean;
        for (size_t j = 0; j < n; j++) power.P[i][j] -= limit.P[0][j];
    }
    for (int round = 0;
         round < 36 &&
         fabsl(power.P[0][0]) + fabsl(power.P[n - 1][n - 1]) + fabsl(power.P[0][n - 1]) > 1e-200;
         round++) {
        for (size_t i = 0; i < n; i++) {
            next[i] = sum[i];
            for (size_t j = 0; j < n; j++) next[i] += power.P[i][j] * sum[j];
        }
        memcpy(sum, next, n * sizeof *sum);
        power = chain_product(&power, &power);
    }
    for (size_t i = 0; i < n; i++)
        variance += limit.P[0][i] * (f[i] - mean) * (2 * sum[i] - (f[i] - mean));
    return (double)variance;
}
