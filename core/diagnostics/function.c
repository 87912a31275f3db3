#include "core/diagnostics/function.h"

#include <string.h>

void ts_function_centre(ts_function *function, const ts_moments *moments) {
    function->scale = moments->scale;
    function->origin = moments->origin * moments->scale;
    function->mean = moments->mean;
    function->centred_at = moments->count;
}

TS_VECTORISED static void apply(ts_function f, const double *x, size_t count, double *values) {
    size_t i = 0;
    for (; i + TS_LANES <= count; i += TS_LANES) {
        ts_lanes four = TS_AT(x + i);
        ts_function_lanes(&f, f.kind, &four);
        TS_AT(values + i) = four;
    }
    ts_lanes rest = {0};
    memcpy(&rest, x + i, (count - i) * sizeof *x);
    ts_function_lanes(&f, f.kind, &rest);
    memcpy(values + i, &rest, (count - i) * sizeof *x);
}

void ts_function_apply(const ts_function *function, const double *draws, size_t count,
                       double *values) {
    apply(*function, draws, count, values);
}
