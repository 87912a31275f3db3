/* One side of a comparison: finished draws, with the warm-up that `summary` would drop. */
#ifndef TS_MONITOR_CALCULATORS_FINISHED_RUN_H
#define TS_MONITOR_CALCULATORS_FINISHED_RUN_H

#include <tourstop/compare.h>

#include "monitor/files/files.h"
#include "monitor/journal/journal.h"

typedef struct ts_finished_run {
    ts_files *files;
    ts_journal *journal;
    ts_source *source;
    ts_source_methods methods; /* the source's own, but for its release */
    json_t *snapshot;
    ts_list columns; /* their names as shown */
} ts_finished_run;

/* Fills a zeroed run, which must be closed even after a failure. `settings` are spelled as on the
   command line. */
int ts_finished_run_open(ts_finished_run *run, ts_strings paths, const ts_file_options *options,
                         ts_strings settings, ts_error *error);
/* Goes through the draws past warm-up again, for these columns. */
int ts_finished_run_profile(const ts_finished_run *run, size_t count, const size_t *columns,
                            const double *centres, ts_profile **profile, ts_error *error);
void ts_finished_run_close(ts_finished_run *run);

#endif
