/* Small files that explain a chain's file and lie beside it. */
#ifndef TS_PLUGINS_SIDECAR_H
#define TS_PLUGINS_SIDECAR_H

#include "plugins/readers/fields.h"

/* Calls `take` with each line that is no comment, until one fails. */
int ts_sidecar_read(const char *path, int (*take)(void *context, ts_text line, ts_error *error),
                    void *context, ts_error *error);

#endif
