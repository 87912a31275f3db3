/* CmdStan's num_chains runs its chains one after another unless it has a thread and a core for
   each. Chains are read in step, so no goal is met until the last has begun. */
#ifndef TS_MONITOR_STAN_CHAINS_H
#define TS_MONITOR_STAN_CHAINS_H

#include "monitor/cli/list.h"

/* If `command` will do that, adds to `advice` a warning that ends in a line to paste, which has
   `options`, those of `run`, and starts a process for each chain. */
int ts_stan_chains_advise(ts_strings options, ts_strings command, ts_list *advice, ts_error *error);

#endif
