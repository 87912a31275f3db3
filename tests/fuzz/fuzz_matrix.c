/* A file as a transition matrix, and as a function of three states. */
#include <math.h>

#include "plugins/matrix_file.h"
#include "tests/fuzz/support.h"

static void check_stochastic(const ts_matrix_file *matrix) {
    for (size_t i = 0; i < matrix->states; i++) {
        double sum = 0;
        for (size_t k = matrix->starts[i]; k < matrix->starts[i + 1]; k++) {
            require(matrix->values[k] > 0 && matrix->columns[k] < matrix->states);
            require(k == matrix->starts[i] || matrix->columns[k] > matrix->columns[k - 1]);
            sum += matrix->values[k];
        }
        require(fabs(sum - 1) < 1e-9);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { STATES = 3 };
    fuzz_write("matrix", "w", data, size);
    ts_matrix_file matrix;
    ts_error error = {0};
    if (fuzz_went_well(ts_matrix_file_read("matrix", &matrix, &error), &error)) {
        check_stochastic(&matrix);
        ts_matrix_file_free(&matrix);
    }
    double values[STATES];
    if (fuzz_went_well(ts_read_state_function("matrix", STATES, values, &error), &error))
        for (size_t i = 0; i < STATES; i++) require(isfinite(values[i]));
    return 0;
}
