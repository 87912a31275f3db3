/* The extension module tourstop._native, on the stable ABI of Python 3.11. A function that fails
   sets a Python exception, and returns NULL or false. */
#ifndef TS_PYTHON_NATIVE_H
#define TS_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "monitor/analysis/settings.h"

/* Py_RETURN_NONE of later headers takes no reference, which Python 3.11 needs. */
#define TS_PY_NONE Py_NewRef(Py_None)
#define TS_PY_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* module.c */

extern PyObject *ts_py_warning; /* the class */

/* Raises ValueError, or MemoryError. */
PyObject *ts_py_raise(const ts_error *error);
/* Converters for "O&". This one fills a ts_list from a list of str; the caller frees it. */
int ts_py_to_list(PyObject *strings, void *list);
PyObject *ts_py_from_text(const char *text);
/* Parses the options of a run and, unless it is NULL, those of `more`. */
int ts_py_parse(const ts_list *words, ts_settings *settings, const ts_option_group *more,
                ts_error *error);

/* summary.c */

PyObject *ts_py_summarise_arrays(PyObject *module, PyObject *arguments);
PyObject *ts_py_summarise_files(PyObject *module, PyObject *arguments);

extern PyType_Spec ts_py_chain_type, ts_py_independence_type;

#endif
