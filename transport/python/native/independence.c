/* The C client's independence step. tourstop.IndependenceStep wraps this type. Each call brings
   the log density, so that the object holds no reference. */
#include "transport/python/native/numbers.h"

#include <math.h>

#include <tourstop/regenerate.h>

typedef struct py_step {
    PyObject base;
    ts_independence *step;
    size_t dimension;
} py_step;

/* Of the call in progress. A step reads it again after each use, which may itself make steps. */
static _Thread_local PyObject *current_density;

static PyObject *to_list(const double *values, size_t count) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = PyFloat_FromDouble(values[i]);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item)) Py_CLEAR(list);
    }
    return list;
}

/* After an exception it calls nothing, and the C function runs to its end. */
static double call_density(const double *state, void *context) {
    PyObject *density = current_density;
    PyObject *point = PyErr_Occurred() ? NULL : to_list(state, ((py_step *)context)->dimension);
    PyObject *result = point ? PyObject_CallFunctionObjArgs(density, point, NULL) : NULL;
    double value = result ? PyFloat_AsDouble(result) : NAN;
    Py_XDECREF(result);
    Py_XDECREF(point);
    current_density = density;
    return value;
}

static void fit(py_step *self, const ts_numbers *early, PyObject *density) {
    size_t rows = (size_t)early->view.shape[0];
    self->dimension = ts_numbers_row_size(early, 1);
    double *draws = PyMem_Calloc(rows, self->dimension * sizeof *draws);
    if (!draws) {
        PyErr_NoMemory();
        return;
    }
    ts_numbers_read_row(early, early->view.buf, 0, draws);
    const char *problem;
    current_density = density;
    self->step = ts_independence_fit(
        &(ts_independence_options){self->dimension, draws, rows, call_density, self}, &problem);
    if (problem && !PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, problem);
    PyMem_Free(draws);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    PyObject *density, *draws;
    ts_numbers early;
    if (!PyArg_ParseTuple(arguments, "OO", &density, &draws) || !ts_numbers_open(draws, &early))
        return NULL;
    PyObject *self = NULL;
    if (early.view.ndim < 1 || early.view.ndim > 2)
        PyErr_SetString(PyExc_ValueError, "the early draws need one row for each draw");
    else if ((self = PyType_GenericAlloc(type, 0)))
        fit((py_step *)self, &early, density);
    ts_numbers_close(&early);
    if (PyErr_Occurred()) Py_CLEAR(self);
    return self;
}

static bool read_state(const py_step *self, PyObject *object, double *state) {
    ts_numbers numbers;
    if (!ts_numbers_open(object, &numbers)) return false;
    size_t size = ts_numbers_row_size(&numbers, 0);
    if (size == self->dimension)
        ts_numbers_read_row(&numbers, numbers.view.buf, 0, state);
    else
        PyErr_Format(PyExc_ValueError, "a state needs %zu values, not %zu", self->dimension, size);
    ts_numbers_close(&numbers);
    return size == self->dimension;
}

static PyObject *step(py_step *self, PyObject *arguments) {
    PyObject *density, *object, *known;
    double state[TS_INDEPENDENCE_MOST];
    unsigned long long bits;
    if (!PyArg_ParseTuple(arguments, "OOOK", &density, &object, &known, &bits) ||
        !read_state(self, object, state))
        return NULL;
    double log_density = known == Py_None ? 0 : PyFloat_AsDouble(known);
    current_density = density;
    if (known == Py_None) log_density = call_density(state, self);
    double chance = ts_independence_step(self->step, state, &log_density, bits);
    if (PyErr_Occurred()) return NULL;
    return Py_BuildValue("Ndd", to_list(state, self->dimension), log_density, chance);
}

static PyObject *log_weight(py_step *self, PyObject *arguments) {
    PyObject *density, *object;
    double state[TS_INDEPENDENCE_MOST];
    if (!PyArg_ParseTuple(arguments, "OO", &density, &object) || !read_state(self, object, state))
        return NULL;
    current_density = density;
    double weight = ts_independence_log_weight(self->step, state);
    return PyErr_Occurred() ? NULL : PyFloat_FromDouble(weight);
}

static PyObject *vouch(py_step *self, PyObject *arguments) {
    double log_bound;
    if (!PyArg_ParseTuple(arguments, "Od", &current_density, &log_bound)) return NULL;
    const char *problem;
    double eps = ts_independence_vouch(self->step, log_bound, &problem);
    if (problem && !PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, problem);
    return PyErr_Occurred() ? NULL : PyFloat_FromDouble(eps);
}

static PyObject *proposal(py_step *self, PyObject *unused) {
    (void)unused;
    size_t order = self->dimension;
    PyObject *centre = to_list(ts_independence_centre(self->step), order);
    if (!centre) return NULL;
    return Py_BuildValue("NN", centre, to_list(ts_independence_factor(self->step), order * order));
}

static void deallocate(py_step *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    ts_independence_free(self->step);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyMethodDef METHODS[] = {{"step", TS_PY_METHOD(step), METH_VARARGS},
                                {"log_weight", TS_PY_METHOD(log_weight), METH_VARARGS},
                                {"vouch", TS_PY_METHOD(vouch), METH_VARARGS},
                                {"proposal", TS_PY_METHOD(proposal), METH_NOARGS},
                                {0}};

PyType_Spec ts_py_independence_type = {
    "tourstop._native.Independence", sizeof(py_step), 0, Py_TPFLAGS_DEFAULT,
    (PyType_Slot[]){
        {Py_tp_new, create}, {Py_tp_methods, METHODS}, {Py_tp_dealloc, deallocate}, {0}}};
