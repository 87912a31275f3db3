/* The commands of the tourstop program. monitor/cli/command.h says what one is. */
#ifndef TS_MONITOR_COMMAND_H
#define TS_MONITOR_COMMAND_H

#include "monitor/cli/command.h"

extern const ts_command ts_command_demo, ts_command_run, ts_command_follow, ts_command_summary,
    ts_command_serve, ts_command_status, ts_command_top, ts_command_stop, ts_command_waive,
    ts_command_keygen, ts_command_report, ts_command_export;

/* The path of a program that is installed with tourstop, such as "tourstop-calc". */
int ts_helper_program(const char *name, char *path, size_t size, ts_error *error);

#endif
