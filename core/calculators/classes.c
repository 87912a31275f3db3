/* Closed classes and the period, from the graph of possible moves. */
#include <math.h>
#include <string.h>

#include "core/calculators/chain.h"

typedef struct {
    const size_t *starts;
    const uint32_t *targets;
} graph;

/* Gives each unmarked state that `root` leads to its distance plus 1, and returns how many. */
static size_t search(graph moves, size_t root, size_t *levels, size_t *queue) {
    size_t count = 0;
    levels[queue[count++] = root] = 1;
    for (size_t next = 0; next < count; next++) {
        size_t from = queue[next];
        for (size_t k = moves.starts[from]; k < moves.starts[from + 1]; k++)
            if (!levels[moves.targets[k]])
                levels[queue[count++] = moves.targets[k]] = levels[from] + 1;
    }
    return count;
}

static graph reversed(graph moves, size_t n, size_t *starts, uint32_t *targets) {
    for (size_t k = 0; k < moves.starts[n]; k++) starts[moves.targets[k] + 2]++;
    for (size_t i = 2; i < n + 2; i++) starts[i] += starts[i - 1];
    for (size_t i = 0; i < n; i++)
        for (size_t k = moves.starts[i]; k < moves.starts[i + 1]; k++)
            targets[starts[moves.targets[k] + 1]++] = (uint32_t)i;
    return (graph){starts, targets};
}

static size_t period_of(graph moves, size_t n, const size_t *levels) {
    size_t period = 0;
    for (size_t i = 0; i < n && period != 1; i++)
        for (size_t k = moves.starts[i]; levels[i] && k < moves.starts[i + 1]; k++)
            period = ts_common_divisor(period, levels[i] + 1 - levels[moves.targets[k]]);
    return period;
}

uint64_t ts_common_divisor(uint64_t a, uint64_t b) {
    return b == 0 ? a : ts_common_divisor(b, a % b);
}

int ts_find_classes(const ts_sparse_matrix *matrix, ts_markov *chain, ts_error *error) {
    size_t n = chain->n;
    ts_pool pool = {0};
    size_t *levels = ts_pool_take(&pool, 3 * n + 2, sizeof *levels);
    uint32_t *sources = ts_pool_take(&pool, matrix->starts[n], sizeof *sources);
    if (!levels || !sources) return ts_pool_close(&pool, ts_fail_memory(error));
    size_t *queue = levels + n;
    graph forward = {matrix->starts, matrix->columns};
    graph backward = reversed(forward, n, queue + n, sources);
    /* The last state to start a backward search leads to no state outside its own class. */
    for (size_t i = 0; i < n; i++)
        if (!levels[i]) search(backward, chain->root = i, levels, queue);
    memset(levels, 0, n * sizeof *levels);
    bool one_class = search(backward, chain->root, levels, queue) == n;
    memset(levels, 0, n * sizeof *levels);
    chain->facts.irreducible = search(forward, chain->root, levels, queue) == n;
    chain->facts.period = one_class ? (double)period_of(forward, n, levels) : NAN;
    return ts_pool_close(&pool, 0);
}
