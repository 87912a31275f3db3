/* A command's part of the man page and of bash completion. */
#ifndef TS_MONITOR_MANUAL_H
#define TS_MONITOR_MANUAL_H

#include "monitor/cli/command.h"

/* The build passes one of these as a command's only word. */
#define TS_WRITE_MANUAL "--write-manual"
#define TS_WRITE_COMPLETION "--write-completion"

void ts_manual_print(const ts_command *command, const ts_option_group *groups, size_t group_count);
/* One branch of a shell `case`, which sets `options` and `valued`. */
void ts_completion_print(const ts_command *command, const ts_option_group *groups,
                         size_t group_count);

#endif
