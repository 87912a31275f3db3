/* The C client's chain. tourstop.Chain derives from this type. */
#include "transport/python/native/numbers.h"

#include <math.h>
#include <time.h>

#include <tourstop/client.h>

enum { TICK_MS = 250, VALUES_BETWEEN_SIGNALS = 8192 };

typedef struct py_chain {
    PyObject base;
    ts_chain *chain; /* NULL if it could not be attached, or has been detached */
    size_t columns;
    double *row;
    bool open, stopped;
    bool failed;  /* its sampler has an error of its own to report */
    bool waiting; /* a call has released the GIL */
    int64_t next_tick;
    ts_list warnings; /* kept until the GIL is held and the client's call has returned */
} py_chain;

static void keep_warning(void *context, const char *message) {
    ts_error no_memory;
    ts_list_add(&((py_chain *)context)->warnings, message, &no_memory);
}

static bool give_warnings(py_chain *self) {
    ts_list warnings = self->warnings;
    self->warnings = (ts_list){0};
    bool fine = true;
    for (size_t i = 0; fine && !self->failed && i < warnings.count; i++)
        fine = !PyErr_WarnFormat(ts_py_warning, 1, "%s", warnings.items[i]);
    ts_list_free(&warnings);
    return fine;
}

static PyObject *after_warnings(py_chain *self, PyObject *result) {
    if (result && !give_warnings(self)) Py_CLEAR(result);
    return result;
}

static bool is_free(const py_chain *self) {
    if (self->waiting) PyErr_SetString(PyExc_RuntimeError, "another thread is using this chain");
    return !self->waiting;
}

static PyObject *attach(py_chain *self, PyObject *arguments, PyObject *keywords) {
    static char *parameters[] = {"names",      "words",        "run",           "chain",
                                 "chains",     "from_cluster", "token",         "marks_warmup",
                                 "thinned",    "address",      "max_treedepth", "key",
                                 "server_key", "buffer_bytes", "patience",      NULL};
    ts_attach_options options = {.warn = keep_warning, .context = self};
    ts_list names = {0}, words = {0};
    int from_cluster = 0, marks_warmup = 0, thinned = 0;
    bool parsed = PyArg_ParseTupleAndKeywords(
        arguments, keywords, "O&O&|$ziipzppzizznd:attach", parameters, ts_py_to_list, &names,
        ts_py_to_list, &words, &options.run, &options.chain, &options.chains, &from_cluster,
        &options.token, &marks_warmup, &thinned, &options.address, &options.max_treedepth,
        &options.key, &options.server_key, &options.buffer_bytes, &options.patience);
    if (parsed && self->row) PyErr_SetString(PyExc_RuntimeError, "a chain attaches only once");
    if (!PyErr_Occurred() && !(self->row = PyMem_Calloc(names.count, sizeof(double))))
        PyErr_NoMemory();
    if (!PyErr_Occurred()) {
        options.names = ts_list_strings(&names).items;
        options.count = self->columns = names.count;
        options.options = ts_list_strings(&words).items;
        options.from_cluster = from_cluster;
        options.marks_warmup = marks_warmup;
        options.thinned = thinned;
        self->chain = ts_attach(&options);
        self->open = true;
    }
    ts_list_free(&names);
    ts_list_free(&words);
    return PyErr_Occurred() ? NULL : after_warnings(self, TS_PY_NONE);
}

/* Pushing */

static bool can_push(const py_chain *self) {
    if (!self->open) PyErr_SetString(PyExc_ValueError, "the chain is closed");
    return self->open && is_free(self);
}

/* Infinity is how an independence step tells the monitor that its bound is false. */
static bool check_chance(double chance) {
    if ((chance >= 0 && chance <= 1) || chance == INFINITY) return true;
    PyErr_SetString(PyExc_ValueError, "regen must be a chance from 0 to 1, or None");
    return false;
}

static bool read_chance(PyObject *regen, double *chance) {
    *chance = regen ? PyFloat_AsDouble(regen) : TS_NO_REGEN;
    return !regen || (!PyErr_Occurred() && check_chance(*chance));
}

/* A new array, with a chance for each row. */
static double *read_chances(PyObject *regen, Py_ssize_t rows) {
    ts_numbers numbers;
    if (!ts_numbers_open(regen, &numbers)) return NULL;
    double *chances = NULL;
    if (numbers.view.ndim != 1 || numbers.view.shape[0] != rows)
        PyErr_Format(PyExc_ValueError, "regen needs one chance for each of the %zd draws", rows);
    else if (!(chances = PyMem_Calloc((size_t)rows, sizeof *chances)))
        PyErr_NoMemory();
    else
        ts_numbers_read_row(&numbers, numbers.view.buf, 0, chances);
    ts_numbers_close(&numbers);
    for (Py_ssize_t i = 0; chances && i < rows; i++) {
        if (check_chance(chances[i])) continue;
        PyMem_Free(chances);
        return NULL;
    }
    return chances;
}

static bool push_block(py_chain *self, const ts_numbers *block, PyObject *regen) {
    Py_ssize_t rows = block->view.shape[0];
    double *chances = regen ? read_chances(regen, rows) : NULL;
    bool fine = (!regen || chances) && can_push(self);
    size_t values = 0;
    for (Py_ssize_t i = 0; fine && i < rows; i++) {
        const char *start = (const char *)block->view.buf + i * block->view.strides[0];
        ts_numbers_read_row(block, start, 1, self->row);
        self->stopped = ts_push(self->chain, self->row, chances ? chances[i] : TS_NO_REGEN);
        if (self->stopped) break;
        if ((values += self->columns) < VALUES_BETWEEN_SIGNALS) continue;
        values = 0;
        fine = !PyErr_CheckSignals() && can_push(self);
    }
    PyMem_Free(chances);
    return fine;
}

/* `self->row` is filled only once no Python code can run before the push. */
static bool push_numbers(py_chain *self, const ts_numbers *numbers, PyObject *regen) {
    int axes = numbers->view.ndim;
    size_t width = axes ? (size_t)numbers->view.shape[axes - 1] : 1;
    if (axes > 2)
        return PyErr_Format(PyExc_ValueError,
                            "push takes a draw or a 2-d block of draws, not %d axes", axes);
    if (width != self->columns)
        return PyErr_Format(PyExc_ValueError, "a draw needs %zu values, one for each name, not %zu",
                            self->columns, width);
    if (axes == 2) return push_block(self, numbers, regen);
    double chance;
    if (!read_chance(regen, &chance) || !can_push(self)) return false;
    ts_numbers_read_row(numbers, numbers->view.buf, 0, self->row);
    self->stopped = ts_push(self->chain, self->row, chance);
    return true;
}

static bool read_float(PyObject *object, double *value) {
    if (!PyFloat_Check(object) && !PyLong_CheckExact(object)) return false;
    *value = PyFloat_Check(object) ? PyFloat_AsDouble(object) : PyLong_AsDouble(object);
    return *value != -1 || !PyErr_Occurred();
}

/* The short way for a number, or a list or tuple of them. False for anything else. */
static bool read_floats(py_chain *self, PyObject *draw) {
    bool list = PyList_CheckExact(draw);
    if (!list && !PyTuple_CheckExact(draw))
        return self->columns == 1 && read_float(draw, self->row);
    if ((size_t)Py_SIZE(draw) != self->columns) return false;
    for (Py_ssize_t i = 0; i < Py_SIZE(draw); i++)
        if (!read_float(list ? PyList_GetItem(draw, i) : PyTuple_GetItem(draw, i), self->row + i))
            return false;
    return true;
}

static bool push_object(py_chain *self, PyObject *draw, PyObject *regen) {
    if (!can_push(self)) return false;
    if ((!regen || PyFloat_Check(regen) || PyLong_Check(regen)) && read_floats(self, draw)) {
        double chance;
        if (!read_chance(regen, &chance)) return false;
        self->stopped = ts_push(self->chain, self->row, chance);
        return true;
    }
    ts_numbers numbers;
    if (PyErr_Occurred() || !ts_numbers_open(draw, &numbers)) return false;
    bool pushed = push_numbers(self, &numbers, regen);
    ts_numbers_close(&numbers);
    return pushed;
}

/* Progress is drawn from within push, so Python needs no thread. This clock costs nanoseconds. */
static bool tick(py_chain *self) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1000000;
    if (now < self->next_tick) return true;
    self->next_tick = now + TICK_MS;
    PyObject *result = PyObject_CallMethod((PyObject *)self, "_tick", NULL);
    Py_XDECREF(result);
    return result;
}

static PyObject *push(py_chain *self, PyObject *const *arguments, Py_ssize_t count,
                      PyObject *keywords) {
    bool named = keywords && Py_SIZE(keywords) > 0;
    Py_ssize_t all = count + (named ? Py_SIZE(keywords) : 0);
    if (count < 1 || all > 2 ||
        (named && PyUnicode_CompareWithASCIIString(PyTuple_GetItem(keywords, 0), "regen")))
        return PyErr_Format(PyExc_TypeError, "push() takes a draw, and optionally regen");
    PyObject *regen = all == 2 && arguments[1] != Py_None ? arguments[1] : NULL;
    if (!push_object(self, arguments[0], regen)) return NULL;
    if ((self->warnings.count && !give_warnings(self)) || !tick(self)) return NULL;
    return PyBool_FromLong(self->stopped);
}

static PyObject *mark_warmup(py_chain *self, PyObject *arguments) {
    int warmup = 1;
    if (!PyArg_ParseTuple(arguments, "|p", &warmup) || !can_push(self)) return NULL;
    ts_mark_warmup(self->chain, warmup);
    return TS_PY_NONE;
}

/* Questions. The caller keeps each wait short, so that Ctrl-C is heard. */

static PyThreadState *begin_wait(py_chain *self) {
    self->waiting = true;
    return PyEval_SaveThread();
}

static void end_wait(py_chain *self, PyThreadState *thread) {
    PyEval_RestoreThread(thread);
    self->waiting = false;
}

static PyObject *state(py_chain *self, PyObject *arguments) {
    static const char *const STATES[] = {"unheard", "watched", "stopped", "refused"};
    double seconds = 0;
    if (!PyArg_ParseTuple(arguments, "|d", &seconds) || !is_free(self)) return NULL;
    PyThreadState *thread = begin_wait(self);
    ts_client_state found = ts_wait(self->chain, seconds);
    end_wait(self, thread);
    return after_warnings(self, PyUnicode_FromString(STATES[found]));
}

static PyObject *ask(py_chain *self, PyObject *arguments) {
    int final;
    double seconds;
    if (!PyArg_ParseTuple(arguments, "pd", &final, &seconds) || !is_free(self)) return NULL;
    PyThreadState *thread = begin_wait(self);
    const char *answer = (final ? ts_result : ts_snapshot)(self->chain, seconds);
    end_wait(self, thread);
    return after_warnings(self, ts_py_from_text(answer));
}

static PyObject *progress(py_chain *self, PyObject *unused) {
    (void)unused;
    return is_free(self) ? after_warnings(self, ts_py_from_text(ts_progress(self->chain))) : NULL;
}

static PyObject *number(py_chain *self, PyObject *unused) {
    (void)unused;
    if (!is_free(self)) return NULL;
    return after_warnings(self, PyLong_FromUnsignedLong(ts_chain_number(self->chain)));
}

static PyObject *end(py_chain *self, PyObject *in_good_order) {
    if (!is_free(self)) return NULL;
    if (self->open) self->failed = in_good_order != Py_True;
    self->open = false;
    ts_end(self->chain, !self->failed);
    return after_warnings(self, TS_PY_NONE);
}

static void release(py_chain *self) {
    PyThreadState *thread = begin_wait(self);
    ts_detach(self->chain);
    end_wait(self, thread);
    self->chain = NULL;
    self->open = false;
}

static PyObject *detach(py_chain *self, PyObject *unused) {
    (void)unused;
    if (!is_free(self)) return NULL;
    release(self);
    return after_warnings(self, TS_PY_NONE);
}

/* A chain that nobody closed may have been abandoned by a sampler that failed. */
static void deallocate(py_chain *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    ts_end(self->chain, false);
    if (self->chain) release(self);
    ts_list_free(&self->warnings);
    PyMem_Free(self->row);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyMethodDef METHODS[] = {
    {"push", TS_PY_METHOD(push), METH_FASTCALL | METH_KEYWORDS,
     "push($self, draw, /, regen=None)\n--\n\n"
     "Hands over a draw, or a 2-d block with a draw in each row. True once it is time to stop.\n\n"
     "`regen` is the chance that the draw starts a tour, or for a block one for each draw."},
    {"mark_warmup", TS_PY_METHOD(mark_warmup), METH_VARARGS,
     "mark_warmup($self, warmup=True, /)\n--\n\n"
     "Says whether the draws pushed from now on are warm-up. At first they are not."},
    {"_attach", TS_PY_METHOD(attach), METH_VARARGS | METH_KEYWORDS},
    {"_state", TS_PY_METHOD(state), METH_VARARGS},
    {"_ask", TS_PY_METHOD(ask), METH_VARARGS},
    {"_progress", TS_PY_METHOD(progress), METH_NOARGS},
    {"_number", TS_PY_METHOD(number), METH_NOARGS},
    {"_end", TS_PY_METHOD(end), METH_O},
    {"_detach", TS_PY_METHOD(detach), METH_NOARGS},
    {0}};

PyType_Spec ts_py_chain_type = {
    "tourstop._native.Chain", sizeof(py_chain), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    (PyType_Slot[]){{Py_tp_methods, METHODS}, {Py_tp_dealloc, deallocate}, {0}}};
