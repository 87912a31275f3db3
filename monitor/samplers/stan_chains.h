/* Two ways in which a CmdStan command can fail to run its chains side by side. */
#ifndef TS_MONITOR_STAN_CHAINS_H
#define TS_MONITOR_STAN_CHAINS_H

#include "monitor/cli/list.h"

/* num_chains runs them one after another unless it has a thread and a core for each. If `command`
   will do that, sets `*text`, which the caller frees, to a line to paste that has `options`, those
   of `run`, and starts a process for each chain. */
int ts_stan_chains_in_parallel(ts_strings options, ts_strings command, char **text,
                               ts_error *error);

/* CmdStan refuses "sample id={chain} num_samples=N", because id= closes the section. In just that
   case this moves id= to the end, where it means the same, and adds a note to `advice`. */
int ts_stan_chains_place_id(ts_list *command, ts_list *advice, ts_error *error);

#endif
