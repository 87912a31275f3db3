/* A nameless file that takes the place of a pipe to a child. A writer never waits for it and never
   gets SIGPIPE, whatever becomes of the reader. */
#ifndef TS_MONITOR_SPOOL_H
#define TS_MONITOR_SPOOL_H

#include "monitor/views/views.h"

typedef struct ts_spool {
    int file;   /* -1 if there is none */
    off_t read; /* the bytes passed on */
} ts_spool;

int ts_spool_open(ts_spool *spool, ts_error *error);
/* Passes on some of what is new as the child's descriptor `fd`, and tells whether there may be
   more. `whole_lines` holds back an unfinished one, so that children do not garble each other. */
bool ts_spool_relay(ts_spool *spool, ts_views *views, int fd, bool whole_lines);
void ts_spool_close(ts_spool *spool);

#endif
