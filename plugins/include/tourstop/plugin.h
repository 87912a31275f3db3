/* What a shared object defines to be loaded with --plugin FILE:

       static const ts_regenerator *const rules[] = {&my_rule, NULL};
       const ts_plugin tourstop_plugin = {TS_PLUGIN_VERSION, .regenerators = rules};
*/
#ifndef TOURSTOP_PLUGIN_H
#define TOURSTOP_PLUGIN_H

#include <tourstop/reader.h>
#include <tourstop/regenerator.h>
#include <tourstop/sink.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises with any change to a structure that a plugin sees. Another version is refused. */
#define TS_PLUGIN_VERSION 1

/* Each list ends in NULL, and may itself be NULL. */
typedef struct ts_plugin {
    unsigned version;
    const ts_reader *const *readers;
    const ts_regenerator *const *regenerators;
    const ts_sink *const *sinks;
} ts_plugin;

extern __attribute__((visibility("default"))) const ts_plugin tourstop_plugin;

#ifdef __cplusplus
}
#endif
#endif
