/* Arrays of any real type, byte order and strides, read as doubles. */
#ifndef TS_PYTHON_NUMBERS_H
#define TS_PYTHON_NUMBERS_H

#include "transport/python/native/native.h"

typedef void (*ts_number_reader)(const char *first, Py_ssize_t stride, Py_ssize_t count,
                                 double *out, size_t out_stride);

typedef struct ts_numbers {
    Py_buffer view;
    ts_number_reader read;
    bool swapped;
    bool plain; /* aligned doubles in this machine's byte order */
} ts_numbers;

/* Views an array. Any other object first goes through tourstop._arrays.as_buffer. */
bool ts_numbers_open(PyObject *object, ts_numbers *numbers);
void ts_numbers_close(ts_numbers *numbers);

/* The rest need no GIL. A *row* is what the axes from `axis` on hold, in C order. */

size_t ts_numbers_row_size(const ts_numbers *numbers, int axis);
/* Whether the rows along `axis - 1` can be used as they lie: as one array of doubles. */
bool ts_numbers_are_packed(const ts_numbers *numbers, int axis);
void ts_numbers_read_row(const ts_numbers *numbers, const char *start, int axis, double *out);
/* Reads rows that follow one another along `axis - 1`, and puts them `out_stride` apart. */
void ts_numbers_read_rows(const ts_numbers *numbers, const char *start, int axis, size_t rows,
                          double *out, size_t out_stride);

#endif
