/* Where snapshots go as JSON text: the log, users' sinks and the --on-stop command. */
#ifndef TS_VIEWS_OUTLETS_H
#define TS_VIEWS_OUTLETS_H

#include "monitor/views/views.h"

typedef struct ts_open_sink ts_open_sink;

typedef struct ts_outlets {
    ts_views *views; /* for messages */
    uv_loop_t *loop;
    const ts_view_options *options;
    int log; /* its descriptor, or -1 */
    ts_open_sink *sinks;
    size_t sink_count;
    size_t commands; /* how many are still running */
} ts_outlets;

/* Fill the first three fields beforehand. Close it even after a failure. */
int ts_outlets_open(ts_outlets *outlets, ts_error *error);
void ts_outlets_close(ts_outlets *outlets);

/* After a failure, nothing more is logged. */
int ts_outlets_log(ts_outlets *outlets, const json_t *snapshot, ts_error *error);
void ts_outlets_feed_sinks(ts_outlets *outlets, const json_t *snapshot, bool final);
int ts_outlets_start_command(ts_outlets *outlets, const json_t *snapshot, ts_error *error);

#endif
