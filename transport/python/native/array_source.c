#include "transport/python/native/array_source.h"

#include "transport/python/native/numbers.h"

enum { WINDOW_VALUES = 32768 };

typedef struct array_chain {
    const ts_numbers *parts;
    size_t part_count;
    Py_ssize_t index; /* on the axis of chains */
    uint64_t draws;
    double *window; /* holds `held` draws from `first` */
    uint64_t first, held;
} array_chain;

typedef struct array_source {
    ts_source source;
    int row_axis;
    ts_numbers *parts;
    size_t part_count;
    array_chain *chains;
} array_source;

static const char *draw_in(const array_source *self, const array_chain *chain,
                           const ts_numbers *part, uint64_t draw) {
    const Py_ssize_t *strides = part->view.strides;
    return (const char *)part->view.buf + chain->index * strides[0] +
           (Py_ssize_t)(draw - 1) * strides[self->row_axis - 1];
}

static int fill_window(const array_source *self, array_chain *chain, uint64_t first,
                       ts_error *error) {
    size_t columns = self->source.names.count, rows = WINDOW_VALUES / columns + 16;
    if (rows > chain->draws) rows = chain->draws;
    if (!chain->window && !(chain->window = malloc(rows * columns * sizeof(double))))
        return ts_fail_memory(error);
    chain->first = first;
    chain->held = chain->draws + 1 - first < rows ? chain->draws + 1 - first : rows;
    double *out = chain->window;
    for (const ts_numbers *part = chain->parts; part < chain->parts + chain->part_count; part++) {
        ts_numbers_read_rows(part, draw_in(self, chain, part, first), self->row_axis, chain->held,
                             out, columns);
        out += ts_numbers_row_size(part, self->row_axis);
    }
    return 0;
}

static int read_draws(ts_source *source, size_t index, uint64_t first, ts_span *span,
                      ts_error *error) {
    array_source *self = (array_source *)source;
    array_chain *chain = &self->chains[index];
    if (first > chain->draws) {
        *span = (ts_span){TS_SPAN_END, chain->draws};
    } else if (chain->part_count == 1 && ts_numbers_are_packed(chain->parts, self->row_axis)) {
        const void *values = draw_in(self, chain, chain->parts, first);
        *span = (ts_span){TS_SPAN_DRAWS, chain->draws + 1 - first, values};
    } else {
        bool held = first >= chain->first && first - chain->first < chain->held;
        if (!held && fill_window(self, chain, first, error)) return error->code;
        uint64_t skipped = first - chain->first;
        *span = (ts_span){TS_SPAN_DRAWS, chain->held - skipped,
                          chain->window + skipped * source->names.count};
    }
    return 0;
}

static ts_chain_progress progress(const ts_source *source, size_t chain) {
    const array_source *self = (const array_source *)source;
    return (ts_chain_progress){.state = "ended", .received = self->chains[chain].draws};
}

static const ts_source_methods METHODS = {.read = read_draws, .progress = progress};

static bool check_group(const array_source *self, const ts_numbers *parts, size_t count) {
    size_t columns = 0;
    for (const ts_numbers *part = parts; part < parts + count; part++) {
        bool fits = part->view.ndim >= self->row_axis;
        for (int axis = 0; fits && axis < self->row_axis; axis++)
            fits = part->view.shape[axis] == parts->view.shape[axis];
        if (!fits) {
            PyErr_SetString(PyExc_ValueError, "all variables need the same chains and draws");
            return false;
        }
        columns += ts_numbers_row_size(part, self->row_axis);
    }
    if (columns && columns == self->source.names.count) return true;
    PyErr_Format(PyExc_ValueError, "there are %zu names, but a draw has %zu values",
                 self->source.names.count, columns);
    return false;
}

static bool add_group(array_source *self, PyObject *arrays, size_t room) {
    ts_numbers *parts = self->parts + self->part_count;
    size_t count = 0;
    for (; (Py_ssize_t)count < PyList_Size(arrays) && self->part_count < room; count++) {
        if (!ts_numbers_open(PyList_GetItem(arrays, (Py_ssize_t)count), parts + count))
            return false;
        self->part_count++;
    }
    if (!check_group(self, parts, count)) return false;
    Py_ssize_t *shape = parts->view.shape, added = self->row_axis == 2 ? shape[0] : 1;
    array_chain *chains =
        PyMem_Realloc(self->chains, (self->source.chains + (size_t)added) * sizeof *chains);
    if (!chains) return PyErr_NoMemory();
    self->chains = chains;
    for (Py_ssize_t i = 0; i < added; i++)
        chains[self->source.chains++] =
            (array_chain){parts, count, i, (uint64_t)shape[self->row_axis - 1]};
    return true;
}

static bool add_groups(array_source *self, PyObject *groups) {
    Py_ssize_t room = 0;
    for (Py_ssize_t i = 0; i < PyList_Size(groups); i++)
        room += PyList_Size(PyList_GetItem(groups, i));
    if (PyErr_Occurred()) return false;
    if (!(self->parts = PyMem_Calloc((size_t)room, sizeof *self->parts))) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < PyList_Size(groups); i++)
        if (!add_group(self, PyList_GetItem(groups, i), (size_t)room)) return false;
    return true;
}

ts_source *ts_array_source_open(PyObject *groups, bool stacked, ts_strings names) {
    array_source *self = PyMem_Calloc(1, sizeof *self);
    if (!self) {
        PyErr_NoMemory();
        return NULL;
    }
    self->source = (ts_source){.methods = &METHODS, .names = names, .complete = true};
    self->row_axis = stacked ? 2 : 1;
    if (add_groups(self, groups)) return &self->source;
    ts_array_source_close(&self->source);
    return NULL;
}

void ts_array_source_close(ts_source *source) {
    array_source *self = (array_source *)source;
    if (!self) return;
    for (size_t i = 0; i < source->chains; i++) free(self->chains[i].window);
    for (size_t i = 0; i < self->part_count; i++) ts_numbers_close(&self->parts[i]);
    PyMem_Free(self->chains);
    PyMem_Free(self->parts);
    PyMem_Free(self);
}
