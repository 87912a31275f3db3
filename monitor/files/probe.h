/* A look at which files exist and which have changed. It shares nothing with the set of files, so
   it can wait for a slow disk on another thread. Opening a file afresh is what makes an NFS client
   ask the server for it. */
#ifndef TS_MONITOR_PROBE_H
#define TS_MONITOR_PROBE_H

#include "monitor/files/set.h"

/* The most that one turn of the loop scans, in bytes. */
enum { TS_SCAN_BUDGET = 8 << 20 };

typedef struct ts_sighting {
    char *path;
    size_t pattern;
    struct stat status;
    uint64_t scanned;
    int descriptor; /* -1 if it has not changed */
} ts_sighting;

typedef struct ts_sightings {
    ts_buffer items;
    size_t count;
} ts_sightings;

typedef struct ts_probe {
    ts_list patterns;
    ts_sightings known, found;
    ts_error error;
} ts_probe;

int ts_probe_prepare(ts_probe *probe, const ts_files *files, ts_error *error);
void ts_probe_run(ts_probe *probe);
void ts_probe_free(ts_probe *probe);
bool ts_status_differs(const struct stat *first, const struct stat *second);

typedef enum { TS_NEWS_NONE, TS_NEWS_SOME, TS_NEWS_MORE_TO_SCAN } ts_news;

/* Takes in what the probe found, scanning about `budget` bytes at most. */
int ts_files_apply(ts_files *files, ts_probe *probe, double now, uint64_t budget, ts_news *news,
                   ts_error *error);

#endif
