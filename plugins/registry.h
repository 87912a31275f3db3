/* The readers, regenerators and sinks that this process knows: built in, or loaded by --plugin. */
#ifndef TS_PLUGINS_REGISTRY_H
#define TS_PLUGINS_REGISTRY_H

#include <tourstop/plugin.h>

/* Call before any other thread uses the registry. A plugin stays loaded until the process ends. */
int ts_registry_load(const char *path, ts_error *error);
/* Takes all of a plugin's tables, or none. */
int ts_registry_add(const ts_plugin *plugin, ts_error *error);

/* Ends in NULL. Plugins come first, since the last built-in reader takes anything. */
const ts_reader *const *ts_registry_readers(void);
/* NULL past the end. */
const ts_sink *ts_registry_sink(size_t index);

/* Each gives NULL and a usage error that lists the known names. */
const ts_regenerator *ts_find_regenerator(const char *name, ts_error *error);
const ts_reader *ts_find_reader(const char *name, ts_error *error);

#endif
