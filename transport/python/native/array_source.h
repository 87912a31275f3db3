/* The caller's arrays as a source of draws. Packed doubles are read where they lie, and anything
   else is converted a window at a time. */
#ifndef TS_PYTHON_ARRAY_SOURCE_H
#define TS_PYTHON_ARRAY_SOURCE_H

#include "transport/python/native/native.h"

#include "monitor/analysis/source.h"

/* Each of `groups` is a list of arrays that lie side by side. Their axes are the chains, if
   `stacked`, then the draws, then any others. The names must outlive the source. */
ts_source *ts_array_source_open(PyObject *groups, bool stacked, ts_strings names);
/* Takes NULL too. */
void ts_array_source_close(ts_source *source);

#endif
