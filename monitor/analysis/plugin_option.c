#include "monitor/analysis/plugin_option.h"

#include "plugins/registry.h"

static int load(void *field, const char *text, ts_error *error) {
    (void)field;
    return ts_registry_load(text, error);
}

ts_option_group ts_plugin_group(void) {
    static const ts_option options[] = {
        {"plugin", "FILE", "load readers, regenerators and sinks from a shared object; repeatable",
         load},
        {NULL}};
    static char no_target;
    return (ts_option_group){"Plugins", options, &no_target};
}
