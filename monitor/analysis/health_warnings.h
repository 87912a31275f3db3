/* Warnings about the sampler's health, each with advice. */
#ifndef TS_MONITOR_HEALTH_WARNINGS_H
#define TS_MONITOR_HEALTH_WARNINGS_H

#include <jansson.h>

#include <tourstop/engine.h>

/* Appends at most one warning of each kind. `names` has every column, as it is shown. */
void ts_health_warnings(const ts_engine *engine, ts_strings names, json_t *warnings);

#endif
