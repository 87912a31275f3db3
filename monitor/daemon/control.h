/* Asks a daemon for something, and waits for the answer. */
#ifndef TS_MONITOR_CONTROL_H
#define TS_MONITOR_CONTROL_H

#include <jansson.h>

#include "monitor/cli/options.h"

/* Zero is the default of each: see ts_attach_options. */
typedef struct ts_control {
    const char *address, *key, *server_key;
    double timeout; /* seconds; default 10 */
} ts_control;

/* --address, --key, --server-key and --timeout. */
ts_option_group ts_control_group(ts_control *control);

/* Sends a request, as docs/wire.md lists them, and drops the reference to it, which may be NULL
   for want of memory. Returns a new reference to the answer, or NULL. */
json_t *ts_control_request(const ts_control *control, json_t *request, ts_error *error);

/* A new list of the snapshots of the daemon's runs, live and lately finished, each with its `id`.
   `run` is a name or an id, or NULL for all. If `brief`, they have no `parameters`. */
json_t *ts_control_status(const ts_control *control, const char *run, bool brief, ts_error *error);

#endif
