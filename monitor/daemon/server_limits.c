#include "monitor/daemon/server.h"

#include <stddef.h>
#include <uv.h>

enum { SMALLEST_MESSAGE = 1 << 16 }; /* clients send batches of this size without asking */

static int set_message_size(void *field, const char *text, ts_error *error) {
    if (ts_set_size(field, text, error)) return error->code;
    uint64_t size = *(uint64_t *)field;
    if (size >= SMALLEST_MESSAGE && size <= UINT64_C(1) << 40) return 0;
    return ts_fail_usage(error, "'%s' is not between 64K and 1T", text);
}

#define FIELD(name) offsetof(ts_limits, name)

static const ts_option OPTIONS[] = {
    {"max-columns", "N", "the most columns in a run (default 1000000)", ts_set_count,
     FIELD(columns)},
    {"max-chains", "N", "the most chains in a run (default 10000)", ts_set_count, FIELD(chains)},
    {"max-runs", "N", "the most unfinished runs (default 1000)", ts_set_count, FIELD(runs)},
    {"max-message", "SIZE", "the largest message, such as a list of columns (default 64M)",
     set_message_size, FIELD(message)},
    {"max-backlog", "SIZE",
     "past this much in a run's unread draws, hold back the chains that are ahead (default 16G)",
     ts_set_size, FIELD(backlog)},
    {"max-total-memory", "SIZE", "for all runs' analyses together (default: the machine's)",
     ts_set_size, FIELD(memory)},
    {"silent-after", "TIME", "call a chain silent after this long without a word (default 10s)",
     ts_set_duration, FIELD(silent_after)},
    {"dead-after", "TIME", "and dead after this long (default 24h)", ts_set_duration,
     FIELD(dead_after)},
    {"keep", "N", "the finished runs to remember (default 200)", ts_set_count, FIELD(keep)},
    {0}};

ts_option_group ts_limits_group(ts_limits *limits) {
    return (ts_option_group){"Limits", OPTIONS, limits};
}

static uint64_t machine_memory(void) {
    uint64_t total = uv_get_total_memory(), allowed = uv_get_constrained_memory();
    return allowed && allowed < total ? allowed : total;
}

void ts_limits_fill(ts_limits *limits) {
    if (!limits->columns) limits->columns = 1000000;
    if (!limits->chains) limits->chains = 10000;
    if (!limits->runs) limits->runs = 1000;
    if (!limits->message) limits->message = 64 << 20;
    if (!limits->backlog) limits->backlog = UINT64_C(16) << 30;
    if (!limits->memory) limits->memory = machine_memory();
    if (!limits->silent_after) limits->silent_after = 10;
    if (!limits->dead_after) limits->dead_after = 24 * 3600;
    if (!limits->keep) limits->keep = 200;
}
