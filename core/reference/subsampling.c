/* Quantiles by order statistics, and their standard error by subsampling. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <tourstop/reference.h>

#include "core/metropolis.h"

/* The guard keeps 100 * 0.07, which rounds up, at rank 7. */
static double at_rank(const double *sorted, size_t count, double q) {
    return sorted[(size_t)ceil((double)count * q * (1 - 1e-15)) - 1];
}

double ts_order_quantile(const double *values, size_t count, double q, double *work) {
    if (!count || !(q > 0 && q < 1)) return NAN;
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i])) return NAN;
        work[i] = values[i];
    }
    qsort(work, count, sizeof *work, ts_ascending);
    return at_rank(work, count, q);
}

/* Keeps a window in order as one value leaves it and another comes. */
static void replace(double *sorted, size_t count, double leaving, double coming) {
    const double *found = bsearch(&leaving, sorted, count, sizeof *sorted, ts_ascending);
    size_t i = (size_t)(found - sorted);
    for (; i > 0 && sorted[i - 1] > coming; i--) sorted[i] = sorted[i - 1];
    for (; i + 1 < count && sorted[i + 1] < coming; i++) sorted[i] = sorted[i + 1];
    sorted[i] = coming;
}

ts_subsampled_quantile ts_subsample_quantile(const double *values, size_t count, double q,
                                             size_t window, double *work) {
    ts_subsampled_quantile result = {ts_order_quantile(values, count, q, work), NAN};
    if (!window) window = (size_t)sqrt((double)count);
    if (isnan(result.estimate) || window >= count) return result;
    double windows = 1, mean = ts_order_quantile(values, window, q, work), squares = 0;
    for (size_t i = window; i < count; i++) {
        replace(work, window, values[i - window], values[i]);
        double quantile = at_rank(work, window, q), change = quantile - mean;
        mean += change / ++windows;
        squares += change * (quantile - mean);
    }
    result.standard_error = sqrt((double)window * squares / windows / (double)count);
    return result;
}
