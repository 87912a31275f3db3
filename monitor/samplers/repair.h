/* Makes a stopped sampler's output fit for its own tools, and loses no draw. A torn last line is
   cut off in place. Anything more is done to copies, in a new folder beside the originals. */
#ifndef TS_MONITOR_REPAIR_H
#define TS_MONITOR_REPAIR_H

#include "monitor/cli/list.h"
#include "monitor/samplers/sampler.h"

/* All zero is empty. The caller frees the lists. */
typedef struct ts_repairs {
    ts_list copies;
    ts_list notes; /* what was done, for the user */
} ts_repairs;

/* `draws` are the files that were followed, and `written` any that the sampler had open, among
   which its tree files are found. Nothing may be writing to them. */
int ts_repair(ts_sampler sampler, ts_strings draws, ts_strings written, ts_repairs *repairs,
              ts_error *error);

#endif
