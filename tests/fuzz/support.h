/* What the fuzz targets share. They write files in the current folder, which run.py provides. */
#ifndef TS_TESTS_FUZZ_SUPPORT_H
#define TS_TESTS_FUZZ_SUPPORT_H

#include <stdlib.h>
#include <string.h>

#include "monitor/daemon/roster.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) ((condition) ? (void)0 : fuzz_abort(#condition))
_Noreturn void fuzz_abort(const char *condition);

/* A failure must come with a message. Returns whether the call succeeded. */
bool fuzz_went_well(int result, const ts_error *error);
/* In memory of just that size, so that a read past its end is caught. */
void *fuzz_copy(const void *bytes, size_t size);
/* The input's lines, each cut at any zero byte. */
ts_list fuzz_lines(const uint8_t *data, size_t size);
void fuzz_write(const char *path, const char *mode, const void *bytes, size_t size);

/* Reads the source to its end and then again from the middle, which must give the same draws.
   False if a read failed. */
bool fuzz_read_all(ts_source *source);

/* A daemon without sockets, and with small limits. */
ts_roster *fuzz_roster_open(void);
void fuzz_roster_turn(ts_roster *roster);
void fuzz_roster_close(ts_roster *roster);

#endif
