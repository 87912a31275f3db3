#include "transport/python/native/native.h"

#include <tourstop/regenerate.h>

#include "monitor/analysis/analysis.h"
#include "monitor/cli/text.h"
#include "monitor/views/result.h"
#include "monitor/views/words.h"
#include "transport/wire/socket.h"

PyObject *ts_py_warning;

PyObject *ts_py_from_text(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace") : TS_PY_NONE;
}

PyObject *ts_py_raise(const ts_error *error) {
    bool no_memory = !strncmp(error->message, "out of memory", strlen("out of memory"));
    return PyErr_Format(no_memory ? PyExc_MemoryError : PyExc_ValueError, "%s", error->message);
}

int ts_py_to_list(PyObject *strings, void *list) {
    for (Py_ssize_t i = 0; i < PyList_Size(strings); i++) {
        PyObject *bytes;
        ts_error error;
        if (!PyUnicode_FSConverter(PyList_GetItem(strings, i), (void *)&bytes)) return 0;
        int failure = ts_list_add(list, PyBytes_AsString(bytes), &error);
        Py_DECREF(bytes);
        if (failure) return ts_py_raise(&error) != NULL;
    }
    return !PyErr_Occurred();
}

int ts_py_parse(const ts_list *words, ts_settings *settings, const ts_option_group *more,
                ts_error *error) {
    ts_option_group groups[] = {ts_settings_group(settings), more ? *more : (ts_option_group){0}};
    ts_arguments arguments = {0};
    int result = ts_options_parse(ts_list_strings(words), groups, more ? 2 : 1, &arguments, error);
    ts_list_free(&arguments.operands);
    return result;
}

static PyObject *from_list(const ts_list *list) {
    PyObject *strings = PyList_New((Py_ssize_t)list->count);
    for (size_t i = 0; strings && i < list->count; i++) {
        PyObject *item = PyUnicode_DecodeFSDefault(list->items[i]);
        if (!item || PyList_SetItem(strings, (Py_ssize_t)i, item)) Py_CLEAR(strings);
    }
    return strings;
}

/* Checks only what no option or plugin of the monitor's own could put right. */
static int check_names(const ts_settings *settings, const ts_list *names, ts_error *error) {
    ts_settings naming = {.goals = settings->goals,
                          .params = settings->params,
                          .exclude = settings->exclude,
                          .ranges = settings->ranges};
    return names->count ? ts_analysis_check(&naming, ts_list_strings(names), error) : 0;
}

static PyObject *check_options(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *spelled = NULL;
    ts_list words = {0}, names = {0};
    ts_settings settings = {0};
    ts_error error;
    if (PyArg_ParseTuple(arguments, "O&O&", ts_py_to_list, &words, ts_py_to_list, &names)) {
        bool bad =
            ts_py_parse(&words, &settings, NULL, &error) || check_names(&settings, &names, &error);
        spelled = bad ? ts_py_raise(&error) : from_list(&settings.spelled);
    }
    ts_settings_free(&settings);
    ts_list_free(&words);
    ts_list_free(&names);
    return spelled;
}

static PyObject *describe_in_full(const json_t *snapshot) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) return PyErr_NoMemory();
    ts_pen pen = ts_pen_for(stream);
    pen.colour = false;
    bool whole = ts_result_print(&pen, snapshot) && !ferror(stream);
    whole &= fclose(stream) == 0;
    PyObject *described = whole && text ? ts_py_from_text(text) : PyErr_NoMemory();
    free(text);
    return described;
}

static PyObject *describe(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *text;
    int briefly;
    if (!PyArg_ParseTuple(arguments, "sp", &text, &briefly)) return NULL;
    json_error_t error;
    json_t *snapshot = json_loads(text, 0, &error);
    if (!snapshot) return PyErr_Format(PyExc_ValueError, "not a snapshot: %s", error.text);
    ts_words line = ts_words_progress(snapshot);
    PyObject *described =
        briefly ? ts_py_from_text(ts_text_clean(line.text)) : describe_in_full(snapshot);
    json_decref(snapshot);
    return described;
}

static PyObject *default_socket(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    char address[TS_ADDRESS_MAX];
    const char *path = ts_ipc_path(ts_default_address(address));
    ts_reason reason;
    if (ts_folder_is_private(path, &reason)) return PyUnicode_DecodeFSDefault(path);
    return PyErr_Format(PyExc_OSError, "%s", reason.text);
}

static PyObject *cluster_chain(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    unsigned chain, chains;
    return ts_cluster_chain(&chain, &chains) ? Py_BuildValue("II", chain, chains) : TS_PY_NONE;
}

static PyObject *gamma_gibbs_chance(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"value", "shape", "rate", "low", "high", NULL};
    double value, shape, rate, low, high;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "ddddd", names, &value, &shape, &rate,
                                     &low, &high))
        return NULL;
    if (!(value >= 0 && shape > 0 && rate > 0 && low > 0 && low <= high))
        return PyErr_Format(PyExc_ValueError,
                            "value must not be negative, shape and rate must be positive, and "
                            "0 < low <= high");
    return PyFloat_FromDouble(ts_gamma_gibbs_chance(value, shape, rate, low, high));
}

static PyMethodDef FUNCTIONS[] = {
    {"check_options", check_options, METH_VARARGS},
    {"describe", describe, METH_VARARGS},
    {"default_socket", default_socket, METH_NOARGS},
    {"summarise_arrays", ts_py_summarise_arrays, METH_VARARGS},
    {"summarise_files", ts_py_summarise_files, METH_VARARGS},
    {"cluster_chain", cluster_chain, METH_NOARGS,
     "cluster_chain()\n--\n\nThis process's chain, from 1, and the number of chains, from its MPI "
     "rank or Slurm task; or None."},
    {"gamma_gibbs_chance", TS_PY_METHOD(gamma_gibbs_chance), METH_VARARGS | METH_KEYWORDS,
     "gamma_gibbs_chance(value, shape, rate, low, high)\n--\n\n"
     "The `regen` of a two-block Gibbs sweep that first drew `value` from Gamma(shape, rate).\n\n"
     "The previous draw must enter through `rate` alone. The small set holds the states whose\n"
     "rate lies from `low` to `high`."},
    {0}};

static bool add_type(PyObject *module, PyType_Spec *specification) {
    PyObject *type = PyType_FromSpec(specification);
    bool added = type && !PyModule_AddType(module, (PyTypeObject *)type);
    Py_XDECREF(type);
    return added;
}

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "tourstop._native", NULL, -1,
                                     FUNCTIONS};
    PyObject *module = PyModule_Create(&definition);
    if (!module) return NULL;
    ts_py_warning = PyErr_NewExceptionWithDoc(
        "tourstop.MonitorWarning", "A problem with the monitor or the run. Sampling goes on.",
        PyExc_RuntimeWarning, NULL);
    if (!ts_py_warning || PyModule_AddObjectRef(module, "MonitorWarning", ts_py_warning) ||
        PyModule_AddStringConstant(module, "VERSION", TOURSTOP_VERSION) ||
        !add_type(module, &ts_py_chain_type) || !add_type(module, &ts_py_independence_type))
        Py_CLEAR(module);
    return module;
}
