/* Finished draws, analysed in this process. */
#include "transport/python/native/array_source.h"

#include "monitor/analysis/analysis.h"
#include "monitor/analysis/threads.h"
#include "monitor/files/files.h"

/* Taking the GIL back from a busy thread costs 5 ms, so do it seldom. */
enum { SIGNALS_EVERY_NS = 50000000 };

static PyObject *from_json(json_t *json);

static PyObject *from_object(json_t *object) {
    PyObject *dict = PyDict_New();
    const char *key;
    json_t *member;
    json_object_foreach(object, key, member) {
        PyObject *value = dict ? from_json(member) : NULL;
        if (!value || PyDict_SetItemString(dict, key, value)) Py_CLEAR(dict);
        Py_XDECREF(value);
    }
    return dict;
}

static PyObject *from_array(json_t *array) {
    PyObject *list = PyList_New((Py_ssize_t)json_array_size(array));
    for (size_t i = 0; list && i < json_array_size(array); i++) {
        PyObject *item = from_json(json_array_get(array, i));
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item)) Py_CLEAR(list);
    }
    return list;
}

static PyObject *from_json(json_t *json) {
    if (json_is_real(json)) return PyFloat_FromDouble(json_real_value(json));
    if (json_is_integer(json)) return PyLong_FromLongLong(json_integer_value(json));
    if (json_is_boolean(json)) return PyBool_FromLong(json_is_true(json));
    if (json_is_object(json)) return from_object(json);
    if (json_is_array(json)) return from_array(json);
    return ts_py_from_text(json_string_value(json));
}

static bool step_to_the_end(ts_analysis *analysis) {
    for (ts_step step = TS_STEP_AGAIN; step == TS_STEP_AGAIN;) {
        PyThreadState *thread = PyEval_SaveThread();
        uint64_t until = uv_hrtime() + SIGNALS_EVERY_NS;
        while ((step = ts_analysis_step(analysis)) == TS_STEP_AGAIN && uv_hrtime() < until)
            continue;
        PyEval_RestoreThread(thread);
        if (PyErr_CheckSignals()) return false;
    }
    return !ts_analysis_error(analysis) || ts_py_raise(ts_analysis_error(analysis));
}

static pid_t pool_owner;

static void do_nothing(void *argument, size_t index, size_t worker) {
    (void)argument, (void)index, (void)worker;
}

/* libuv joins its pool's threads at exit, which crashes the child of a fork, where they are gone.
   Using the pool makes new ones. */
static void renew_pool(void) {
    if (getpid() != pool_owner) ts_pool_threads().run(2, do_nothing, NULL);
}

static void prepare_for_forks(void) {
    if (!pool_owner && !atexit(renew_pool)) pool_owner = getpid();
}

static PyObject *analyse(const ts_settings *settings, ts_source *source, const char *run) {
    ts_error error;
    if (ts_settings_check(settings, &error)) return ts_py_raise(&error);
    prepare_for_forks();
    ts_analysis *analysis = ts_analysis_create(settings, source, (ts_tap){0});
    if (!analysis) return PyErr_NoMemory();
    PyObject *result = NULL;
    if (step_to_the_end(analysis)) {
        json_t *snapshot = ts_analysis_snapshot(analysis, run);
        result = snapshot ? from_json(snapshot) : PyErr_NoMemory();
        json_decref(snapshot);
    }
    ts_analysis_free(analysis);
    return result;
}

PyObject *ts_py_summarise_arrays(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *groups, *result = NULL;
    int stacked, past_warmup;
    ts_list names = {0}, words = {0};
    ts_settings settings = {0};
    ts_source *source = NULL;
    ts_error error;
    if (PyArg_ParseTuple(arguments, "O!ppO&O&", &PyList_Type, &groups, &stacked, &past_warmup,
                         ts_py_to_list, &names, ts_py_to_list, &words) &&
        (source = ts_array_source_open(groups, stacked, ts_list_strings(&names)))) {
        source->marks_warmup = past_warmup;
        result = ts_py_parse(&words, &settings, NULL, &error)
                     ? ts_py_raise(&error)
                     : analyse(&settings, source, "arrays");
    }
    ts_array_source_close(source);
    ts_settings_free(&settings);
    ts_list_free(&names);
    ts_list_free(&words);
    return result;
}

static PyObject *summarise_files(const ts_list *patterns, const ts_list *words, const char *run) {
    ts_settings settings = {0};
    ts_file_options options = {0};
    ts_option_group group = ts_file_options_group(&options, false);
    ts_files *files = NULL;
    ts_error error;
    prepare_for_forks();
    PyThreadState *thread = PyEval_SaveThread();
    bool failed = ts_py_parse(words, &settings, &group, &error) ||
                  ts_files_open(ts_list_strings(patterns), &options, &files, &error);
    PyEval_RestoreThread(thread);
    PyObject *result =
        failed ? ts_py_raise(&error) : analyse(&settings, ts_files_source(files), run);
    ts_files_free(files);
    ts_settings_free(&settings);
    return result;
}

PyObject *ts_py_summarise_files(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *result = NULL;
    ts_list patterns = {0}, words = {0};
    if (PyArg_ParseTuple(arguments, "O&O&", ts_py_to_list, &patterns, ts_py_to_list, &words))
        result = summarise_files(&patterns, &words, "files");
    ts_list_free(&patterns);
    ts_list_free(&words);
    return result;
}
