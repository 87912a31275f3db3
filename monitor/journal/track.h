/* One chain's blocks among those of the others.

   Block n of a chain points back to block n - 1, and to the block whose number is n with its lowest
   set bit cleared, as in a Fenwick tree. So any draw is found from the newest block in O(log² n)
   reads, reading on takes one header a block, and no index has to be kept in memory. */
#ifndef TS_MONITOR_JOURNAL_TRACK_H
#define TS_MONITOR_JOURNAL_TRACK_H

#include "monitor/journal/log.h"

typedef struct ts_link {
    uint64_t offset; /* of a block; 0 for none */
    uint64_t end;    /* the index after its last draw */
} ts_link;

/* All zero is empty. */
typedef struct ts_track {
    uint64_t blocks;
    ts_link *links; /* one for each set bit of `blocks`; the last is the newest block */
    size_t capacity;
} ts_track;

typedef struct ts_stop {
    uint64_t offset;
    ts_entry entry;
} ts_stop;

/* The blocks passed on the way back to the last one found, which are those wanted next. */
typedef struct ts_trail {
    ts_stop *stops;
    size_t count, capacity;
} ts_trail;

uint64_t ts_track_next(const ts_track *track);
/* Fills in the pointers of the block that is to come next. */
void ts_track_point(const ts_track *track, ts_entry *entry);
int ts_track_add(ts_track *track, const ts_entry *entry, uint64_t offset, ts_error *error);
/* The block that covers `draw`, which is below ts_track_next; good until the trail is next used. */
const ts_stop *ts_track_find(const ts_track *track, ts_trail *trail, const ts_log *log,
                             uint64_t draw, ts_error *error);

#endif
