#include "core/diagnostics/ensemble.h"

#include <math.h>
#include <string.h>

#include "core/diagnostics/mixing.h"

ts_ensemble ts_ensemble_layout(ts_arena *arena, size_t longest_half) {
    double *average = ts_arena_take(arena, longest_half, 2 * sizeof(double));
    return (ts_ensemble){average, ts_autocovariance_layout(arena, 2, longest_half)};
}

ts_mean_error ts_ensemble_error(ts_ensemble *ensemble, const double *values,
                                const ts_segment *halves, size_t count) {
    if (count == 0) return (ts_mean_error){NAN, NAN};
    size_t length = halves[0].length;
    for (size_t half = 1; half < count; half++)
        if (halves[half].length < length) length = halves[half].length;
    memset(ensemble->average, 0, 2 * length * sizeof(double));
    double share = 2 / (double)count;
    for (size_t half = 0; half < count; half++) {
        double *average = ensemble->average + half % 2 * length;
        const double *own = values + halves[half].start;
        for (size_t i = 0; i < length; i++) average[i] += share * own[i];
    }
    ts_segment joint[] = {{0, length}, {length, length}};
    double squares = ts_autocovariance_load(&ensemble->lags, ensemble->average, joint, 2);
    ts_spread spread = ts_spread_of(joint, 2, squares);
    ts_correlation correlation = ts_correlation_of(&ensemble->lags, &spread);
    return (ts_mean_error){spread.total * correlation.time / spread.count, correlation.degrees};
}
