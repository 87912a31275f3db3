#ifndef TS_VIEWS_METHODS_H
#define TS_VIEWS_METHODS_H

#include "monitor/views/words.h"

/* A new string for a paper's methods section: the stopping rule, whether it was met, and what that
   guarantees. */
json_t *ts_methods_paragraph(const json_t *snapshot);

#endif
