/* The asymptotic tier without an engine around it, and chains to give it. */
#ifndef TS_TESTS_DIAGNOSED_H
#define TS_TESTS_DIAGNOSED_H

#include "core/diagnostics/diagnostics.h"
#include "examples/models/random.h"

/* Draw i of a chain has its value for column j at values[(chain * length + i) * columns + j]. */
typedef struct draws {
    size_t chains, length, columns;
    double *values;
} draws;

draws draws_new(size_t chains, size_t length, size_t columns);
/* Stationary AR(1) chains with variance 1, in every column. */
draws draws_autoregressive(size_t chains, size_t length, size_t columns, double rho, uint64_t seed);
double *draws_at(const draws *all, size_t chain, size_t draw, size_t column);

/* Those of a ts_parameter from its mean to its R-hat. */
enum { FIGURE_BYTES = 13 * sizeof(double) };

typedef struct diagnosed {
    void *memory;
    ts_diagnostics *diagnostics;
} diagnosed;

/* Parameter j is column j, and the last shape.brief_parameters are brief. */
diagnosed diagnosed_new(ts_diagnostics_shape shape, const ts_quantity *quantities);
/* Feeds the chains in step, `block` rows at a time. `lengths` may cut them short, or be NULL. */
void diagnosed_feed(diagnosed *tier, const draws *all, const size_t *lengths, size_t block);
/* Both at once. */
diagnosed diagnosed_of(const draws *all, const ts_quantity *quantities, size_t count);
ts_parameter diagnosed_figures(const draws *all, size_t column);

#endif
