/* The CPU time of all that `tourstop chain` computes for a dense reversible chain, over that of one
   LAPACK eigendecomposition of it. Usage: bench.dense_chain [STATES], with OPENBLAS_NUM_THREADS=1.
 */
#include <lapacke.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <tourstop/markov.h>

#include "examples/models/random.h"
#include "plugins/matrix_file.h"

typedef enum { FAST, LAZY, LOCAL, STEEP, STEEP_LOCAL, SHAPES } shape;

static const char *const NAMES[] = {"random weights", "the same, lazy", "local moves, slow",
                                    "steep law", "steep law, slow"};

static double seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Symmetric flows, each of whose rows gives a row of the matrix. */
static void fill_flows(shape kind, size_t n, double *flows, double *sums) {
    rng random = rng_seeded(1, kind);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) {
            double flow = rng_uniform(&random);
            if (kind == LOCAL || kind == STEEP_LOCAL) flow /= 1 + pow((i - j) / 10.0, 4);
            if (kind >= STEEP) flow *= exp(-36.0 * i / n);
            flows[i * n + j] = flows[j * n + i] = flow;
        }
    for (size_t i = 0; i < n; i++) {
        sums[i] = 0;
        for (size_t j = 0; j < n; j++) sums[i] += flows[i * n + j];
        if (kind == FAST) continue;
        flows[i * n + i] += sums[i];
        sums[i] *= 2;
    }
}

static int write_matrix(const char *path, size_t n, const double *flows, const double *sums) {
    FILE *file = fopen(path, "w");
    if (!file) return 1;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            fprintf(file, "%.17g%c", flows[i * n + j] / sums[i], j + 1 < n ? ',' : '\n');
    return fclose(file);
}

static int measure(shape kind, size_t n, const char *path, double *flows, double *sums) {
    fill_flows(kind, n, flows, sums);
    if (write_matrix(path, n, flows, sums)) return 1;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) flows[i * n + j] /= sqrt(sums[i] * sums[j]);
    double start = seconds();
    if (LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', n, flows, n, sums)) return 1;
    double lapack = seconds() - start;
    ts_matrix_file file;
    ts_markov *chain = NULL;
    ts_mixing mixing;
    ts_error error;
    start = seconds();
    int failed = ts_matrix_file_read(path, &file, &error);
    double reading = seconds() - start;
    ts_sparse_matrix matrix = {file.states, file.starts, file.columns, file.values, file.rounding};
    failed = failed || ts_markov_create(&matrix, n, &chain, &error) ||
             ts_markov_mixing(chain, (ts_question){0.01, NAN}, &mixing, &error);
    double all = seconds() - start;
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("%-20s mixes in %6.0f; dsyevd %.2f s; ratio %.2f, or %.2f with reading the file\n",
               NAMES[kind], mixing.time, lapack, (all - reading) / lapack, all / lapack);
    ts_markov_free(chain);
    ts_matrix_file_free(&file);
    return failed;
}

int main(int count, char **words) {
    size_t n = count > 1 ? strtoul(words[1], NULL, 10) : 2000;
    char path[] = "/tmp/tourstop-bench-XXXXXX";
    int descriptor = mkstemp(path);
    if (descriptor < 0) return 1;
    close(descriptor);
    double *flows = calloc(n * n + n, sizeof *flows);
    int failed = !flows;
    for (shape kind = 0; kind < SHAPES && !failed; kind++)
        failed = measure(kind, n, path, flows, flows + n * n);
    free(flows);
    unlink(path);
    return failed;
}
