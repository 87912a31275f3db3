#ifndef TS_MONITOR_PLUGIN_OPTION_H
#define TS_MONITOR_PLUGIN_OPTION_H

#include "monitor/cli/options.h"

/* --plugin FILE, which loads as it is parsed. It runs the file's code, so it is no setting: only a
   command line may give it, never a client or a recording. */
ts_option_group ts_plugin_group(void);

#endif
