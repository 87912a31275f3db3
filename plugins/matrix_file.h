/* Transition matrices, and functions of a state, from a plain table or Matrix Market. The path "-"
   is standard input. Messages name the file. */
#ifndef TS_PLUGINS_MATRIX_FILE_H
#define TS_PLUGINS_MATRIX_FILE_H

#include <stddef.h>
#include <stdint.h>

#include <tourstop/error.h>

/* Row i has the positive values from starts[i] to starts[i + 1] - 1, by rising column. */
typedef struct ts_matrix_file {
    size_t states;
    size_t *starts;
    uint32_t *columns;
    double *values;   /* each row is rescaled to sum to 1 */
    double rounding;  /* how far writing so few decimals may have moved an entry */
    double rescaling; /* how far the worst row's sum was from 1 */
} ts_matrix_file;

/* Leaves nothing to free after a failure. */
int ts_matrix_file_read(const char *path, ts_matrix_file *matrix, ts_error *error);
void ts_matrix_file_free(ts_matrix_file *matrix);

/* The whole matrix, by rows. The caller frees it. */
int ts_read_dense_chain(const char *path, size_t most_states, double **matrix, size_t *states,
                        ts_error *error);
/* One row or one column, of one number for each state. */
int ts_read_state_function(const char *path, size_t states, double *values, ts_error *error);

#endif
