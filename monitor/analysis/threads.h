#ifndef TS_MONITOR_THREADS_H
#define TS_MONITOR_THREADS_H

#include <tourstop/engine.h>

/* The caller's thread and libuv's pool: as many workers as TOURSTOP_THREADS says, or else as the
   process has cores, up to 8. Not for use from within the pool. */
ts_threads ts_pool_threads(void);

#endif
