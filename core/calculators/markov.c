#include <math.h>
#include <stdlib.h>

#include "core/calculators/chain.h"

static int check_rows(const ts_sparse_matrix *matrix, bool *tridiagonal, ts_error *error) {
    if (matrix->states == 0) return ts_fail(error, "the matrix has no rows");
    *tridiagonal = matrix->states > 1;
    for (size_t i = 0; i < matrix->states; i++) {
        double sum = 0;
        for (size_t k = matrix->starts[i]; k < matrix->starts[i + 1]; k++) {
            size_t j = matrix->columns[k];
            if (j >= matrix->states || (k > matrix->starts[i] && j <= matrix->columns[k - 1]))
                return ts_fail(error, "row %zu has column %zu out of place", i + 1, j + 1);
            if (!(matrix->values[k] > 0))
                return ts_fail(error, "row %zu, column %zu is not positive: %g", i + 1, j + 1,
                               matrix->values[k]);
            *tridiagonal &= j + 1 >= i && j <= i + 1;
            sum += matrix->values[k];
        }
        if (!(fabs(sum - 1) < 1e-11))
            return ts_fail(error, "row %zu sums to %.15g, not to 1", i + 1, sum);
    }
    return 0;
}

static int copy_matrix(const ts_sparse_matrix *matrix, size_t most_states, ts_markov *chain,
                       ts_error *error) {
    size_t n = chain->n;
    if (n > most_states && !chain->details.birth_death)
        return ts_fail(error,
                       "it has %zu states, and the limit is %zu for all but irreducible "
                       "birth-and-death chains; --max-states raises it",
                       n, most_states);
    chain->holds = ts_pool_doubles(&chain->pool, 5 * n);
    if (n <= most_states) chain->matrix = ts_pool_doubles(&chain->pool, n * n);
    if (!chain->holds || (n <= most_states && !chain->matrix)) return ts_fail_memory(error);
    chain->up = chain->holds + n;
    chain->down = chain->up + n;
    if (!isnan(chain->facts.period)) {
        chain->details.stationary = chain->pi = chain->down + n;
        chain->log_pi = chain->pi + n;
    }
    for (size_t i = 0; i < n; i++)
        for (size_t k = matrix->starts[i]; k < matrix->starts[i + 1]; k++) {
            size_t j = matrix->columns[k];
            if (chain->matrix) chain->matrix[i * n + j] = matrix->values[k];
            if (j == i) chain->holds[i] = matrix->values[k];
            if (j == i + 1) chain->up[i] = matrix->values[k];
            if (j + 1 == i) chain->down[i] = matrix->values[k];
        }
    return 0;
}

/* Theorem 43. Conversely, two states that both hold can trade some of that for moves to each other,
   which is better in Peskun's order. */
static void judge_trace(ts_markov *chain) {
    ts_markov_details *details = &chain->details;
    if (chain->facts.reversible != TS_YES) return;
    double greatest = 0, slack = 1e-12 + 4 * fmin(chain->rounding, 1e-3);
    size_t holding = 0;
    details->trace = 0;
    for (size_t i = 0; i < chain->n; i++) {
        details->trace += chain->holds[i];
        holding += chain->holds[i] > 1e-14;
        greatest = fmax(greatest, chain->pi[i]);
    }
    details->least_trace = fmax(0, 2 - 1 / greatest);
    if (holding > 1)
        details->can_be_dominated = TS_YES;
    else if (details->trace <= details->least_trace + (details->least_trace > 0 ? slack : 1e-14))
        details->can_be_dominated = TS_NO;
}

static int analyse(const ts_sparse_matrix *matrix, size_t most_states, ts_markov *chain,
                   ts_error *error) {
    bool tridiagonal;
    if (check_rows(matrix, &tridiagonal, error) || ts_find_classes(matrix, chain, error))
        return error->code;
    chain->details.birth_death = tridiagonal && chain->facts.irreducible;
    if (copy_matrix(matrix, most_states, chain, error)) return error->code;
    if (!chain->pi) return 0;
    if (ts_find_stationary(chain, error) || ts_find_spectrum(chain, error)) return error->code;
    judge_trace(chain);
    return chain->facts.irreducible ? ts_find_atom(chain, error) : 0;
}

int ts_markov_create(const ts_sparse_matrix *matrix, size_t most_states, ts_markov **chain,
                     ts_error *error) {
    if (!(*chain = malloc(sizeof **chain))) return ts_fail_memory(error);
    **chain =
        (ts_markov){.n = matrix->states,
                    .rounding = matrix->rounding,
                    .facts = {(double)matrix->states, false, TS_UNDECIDED, NAN, 0, NAN, NAN},
                    .details = {.median_time = NAN, .can_be_dominated = TS_UNDECIDED, NAN, NAN},
                    .atom = {0, NAN, NAN, NAN, "the chain is not irreducible"},
                    .log_constant = NAN,
                    .power_steps = NAN};
    if (analyse(matrix, most_states, *chain, error) == 0) return 0;
    ts_markov_free(*chain);
    *chain = NULL;
    return error->code;
}

void ts_markov_free(ts_markov *chain) {
    if (!chain) return;
    ts_pool_close(&chain->factors.pool, 0);
    ts_pool_close(&chain->pool, 0);
    free(chain);
}

ts_markov_facts ts_markov_facts_of(const ts_markov *chain) {
    return chain->facts;
}

ts_markov_details ts_markov_details_of(const ts_markov *chain) {
    return chain->details;
}

ts_atom ts_markov_atom(const ts_markov *chain) {
    return chain->atom;
}
