/* Records any source, such as followed files, while an analysis reads it. */
#ifndef TS_MONITOR_RECORDER_H
#define TS_MONITOR_RECORDER_H

#include "monitor/journal/journal.h"

typedef struct ts_recorder ts_recorder;

/* Starts a recording in `folder`. The source need not be ready, and must outlive the recorder. */
ts_recorder *ts_recorder_create(ts_source *source, const char *folder, const ts_journal_run *run,
                                ts_error *error);
/* Give the analysis this in place of the original, which it mirrors. */
ts_source *ts_recorder_source(ts_recorder *recorder);
/* Call it whenever the original may have changed, before the analysis is next used. Flushes. */
int ts_recorder_update(ts_recorder *recorder, ts_error *error);
/* Records the draws that the analysis did not read, the halt unless it is TS_RUNNING, and the final
   snapshot. */
int ts_recorder_finish(ts_recorder *recorder, ts_status halt, const json_t *snapshot,
                       ts_error *error);
void ts_recorder_free(ts_recorder *recorder);

#endif
