#include "core/diagnostics/function.h"

#include "core/diagnostics/vector.h"

void ts_function_centre(ts_function *function, const ts_moments *moments) {
    function->scale = moments->scale;
    function->origin = moments->origin * moments->scale;
    function->mean = moments->mean;
    function->centred_at = moments->count;
}

TS_VECTORISED static void apply(ts_function f, const double *x, size_t count, double *values) {
    switch (f.kind) {
    case TS_OF_VALUE:
        for (size_t i = 0; i < count; i++) values[i] = x[i] * f.scale - f.origin - f.mean;
        break;
    case TS_OF_SQUARE:
        for (size_t i = 0; i < count; i++) {
            double u = x[i] * f.scale - f.origin - f.mean;
            values[i] = u * u;
        }
        break;
    case TS_OF_EVENT:
        for (size_t i = 0; i < count; i++) values[i] = (x[i] >= f.low) & (x[i] <= f.high);
        break;
    case TS_OF_UP_TO:
        for (size_t i = 0; i < count; i++) values[i] = x[i] <= f.high ? 1 : 0;
        break;
    case TS_OF_SIDE:
        for (size_t i = 0; i < count; i++) values[i] = 0.5 * ((x[i] < f.high) + (x[i] <= f.high));
        break;
    default:
        break;
    }
}

void ts_function_apply(const ts_function *function, const double *draws, size_t count,
                       double *values) {
    apply(*function, draws, count, values);
}
