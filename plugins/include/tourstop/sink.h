/* A sink is given each snapshot of each run, to send wherever it likes. */
#ifndef TOURSTOP_SINK_H
#define TOURSTOP_SINK_H

#include <stdbool.h>

#include <tourstop/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Calls come from the monitor's event loop, so they should return quickly. A sink that fails is
   reported, closed and left out from then on; the run goes on. */
typedef struct ts_sink {
    const char *name;
    int (*open)(void **state, ts_error *error); /* may be NULL */
    /* `json` is one object on one line, good until the call returns. It comes about once a second
       while a run is live, and once more, with `final` set, when the run has ended. */
    int (*snapshot)(void *state, const char *json, bool final, ts_error *error);
    void (*close)(void *state); /* may be NULL */
} ts_sink;

#ifdef __cplusplus
}
#endif
#endif
