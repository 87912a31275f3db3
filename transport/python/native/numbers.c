#include "transport/python/native/numbers.h"

#include <math.h>
#include <stdalign.h>
#include <string.h>

static double from_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 0   ? ldexp(fraction, -24)
                  : exponent < 31 ? ldexp(1024 + fraction, exponent - 25)
                  : fraction      ? NAN
                                  : INFINITY;
    return bits >> 15 ? -size : size;
}

#define READER(name, type, value)                                                                  \
    static void name(const char *first, Py_ssize_t stride, Py_ssize_t count, double *out,          \
                     size_t out_stride) {                                                          \
        for (Py_ssize_t i = 0; i < count; i++, out += out_stride) {                                \
            type x;                                                                                \
            memcpy(&x, first + i * stride, sizeof x);                                              \
            *out = (double)(value);                                                                \
        }                                                                                          \
    }

READER(read_double, double, x)
READER(read_float, float, x)
READER(read_half, uint16_t, from_half(x))
READER(read_long_double, long double, x)
READER(read_bool, uint8_t, x != 0)
READER(read_i8, int8_t, x)
READER(read_i16, int16_t, x)
READER(read_i32, int32_t, x)
READER(read_i64, int64_t, x)
READER(read_u8, uint8_t, x)
READER(read_u16, uint16_t, x)
READER(read_u32, uint32_t, x)
READER(read_u64, uint64_t, x)

static const struct {
    const char *codes; /* of the struct module */
    size_t size;
    ts_number_reader read;
} TYPES[] = {{"d", 8, read_double}, {"f", 4, read_float},
             {"e", 2, read_half},   {"g", sizeof(long double), read_long_double},
             {"?", 1, read_bool},   {"b", 1, read_i8},
             {"h", 2, read_i16},    {"iln", 4, read_i32},
             {"lqn", 8, read_i64},  {"B", 1, read_u8},
             {"H", 2, read_u16},    {"ILN", 4, read_u32},
             {"LQN", 8, read_u64}};

static ts_number_reader reader_for(const char *code, size_t size) {
    if (!code[0] || code[1]) return NULL;
    if (*code == 'd' && size == sizeof(double)) return read_double;
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++)
        if (TYPES[i].size == size && strchr(TYPES[i].codes, *code)) return TYPES[i].read;
    return NULL;
}

static bool view_numbers(PyObject *object, ts_numbers *numbers) {
    Py_buffer *view = &numbers->view;
    if (PyObject_GetBuffer(object, view, PyBUF_RECORDS_RO)) return false;
    const char *code = view->format ? view->format : "B";
    numbers->swapped = PY_LITTLE_ENDIAN ? *code == '>' || *code == '!' : *code == '<';
    if (*code != 'd' && *code && strchr("@=<>!^", *code)) code++;
    numbers->read = reader_for(code, (size_t)view->itemsize);
    numbers->plain = numbers->read == read_double && !numbers->swapped &&
                     (uintptr_t)view->buf % alignof(double) == 0;
    if (numbers->read && (view->strides || !view->ndim)) return true;
    PyBuffer_Release(view);
    PyErr_SetString(PyExc_TypeError, "draws must be real numbers");
    return false;
}

bool ts_numbers_open(PyObject *object, ts_numbers *numbers) {
    if (PyObject_CheckBuffer(object) && !PyBytes_Check(object) && view_numbers(object, numbers))
        return true;
    PyErr_Clear();
    PyObject *arrays = PyImport_ImportModule("tourstop._arrays");
    PyObject *buffer = arrays ? PyObject_CallMethod(arrays, "as_buffer", "(O)", object) : NULL;
    bool viewed = buffer && view_numbers(buffer, numbers);
    Py_XDECREF(buffer);
    Py_XDECREF(arrays);
    return viewed;
}

void ts_numbers_close(ts_numbers *numbers) {
    PyBuffer_Release(&numbers->view);
}

size_t ts_numbers_row_size(const ts_numbers *numbers, int axis) {
    size_t size = 1;
    for (; axis < numbers->view.ndim; axis++) size *= (size_t)numbers->view.shape[axis];
    return size;
}

bool ts_numbers_are_packed(const ts_numbers *numbers, int axis) {
    const Py_buffer *view = &numbers->view;
    Py_ssize_t stride = sizeof(double);
    for (int i = view->ndim - 1; i >= 0; stride *= view->shape[i--]) {
        bool within_rows = i >= axis - 1 && view->shape[i] > 1;
        if (within_rows ? view->strides[i] != stride : view->strides[i] % sizeof(double) != 0)
            return false;
    }
    return numbers->plain;
}

static void read_line(const ts_numbers *numbers, const char *first, Py_ssize_t stride,
                      Py_ssize_t count, double *out, size_t out_stride) {
    if (!numbers->swapped) {
        numbers->read(first, stride, count, out, out_stride);
        return;
    }
    Py_ssize_t size = numbers->view.itemsize;
    for (Py_ssize_t i = 0; i < count; i++, out += out_stride) {
        char bytes[sizeof(long double)];
        for (Py_ssize_t k = 0; k < size; k++) bytes[k] = first[i * stride + size - 1 - k];
        numbers->read(bytes, 0, 1, out, 1);
    }
}

void ts_numbers_read_row(const ts_numbers *numbers, const char *start, int axis, double *out) {
    const Py_buffer *view = &numbers->view;
    if (axis == view->ndim) {
        read_line(numbers, start, 0, 1, out, 1);
    } else if (axis == view->ndim - 1) {
        read_line(numbers, start, view->strides[axis], view->shape[axis], out, 1);
    } else {
        size_t inner = ts_numbers_row_size(numbers, axis + 1);
        for (Py_ssize_t i = 0; i < view->shape[axis]; i++, out += inner)
            ts_numbers_read_row(numbers, start + i * view->strides[axis], axis + 1, out);
    }
}

void ts_numbers_read_rows(const ts_numbers *numbers, const char *start, int axis, size_t rows,
                          double *out, size_t out_stride) {
    Py_ssize_t stride = numbers->view.strides[axis - 1];
    if (ts_numbers_row_size(numbers, axis) == 1) {
        read_line(numbers, start, stride, (Py_ssize_t)rows, out, out_stride);
        return;
    }
    for (size_t i = 0; i < rows; i++, start += stride, out += out_stride)
        ts_numbers_read_row(numbers, start, axis, out);
}
