#ifndef TS_MONITOR_CALCULATORS_COMMANDS_H
#define TS_MONITOR_CALCULATORS_COMMANDS_H

#include "monitor/cli/command.h"

extern const ts_command ts_command_bound, ts_command_chain, ts_command_compare;

#endif
