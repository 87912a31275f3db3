/* Recognises a chain that repeats much of another, at any offset. Two chains with one seed come to
   that if their steps use different amounts of random numbers before they coalesce. */
#ifndef TS_DIAGNOSTICS_FINGERPRINT_H
#define TS_DIAGNOSTICS_FINGERPRINT_H

#include <tourstop/engine.h>

enum { TS_FINGERPRINT_MARKS = 32, TS_FINGERPRINT_COLUMNS = 8 };

/* Every stretch of 64 moves has a hash. Those that are least in their class are the marks, so two
   chains have about as large a share of marks in common as of stretches (Broder, 1997). All zero is
   empty. */
typedef struct ts_fingerprint {
    uint64_t draws, moves, moved_at;
    uint64_t state, stretch;              /* hashes of the last draw and the last 64 moves */
    uint64_t marks[TS_FINGERPRINT_MARKS]; /* complemented, so that 0 is none */
    uint64_t places[TS_FINGERPRINT_MARKS];
    uint64_t witnesses[TS_FINGERPRINT_MARKS]; /* a hash of every column of the draw there */
} ts_fingerprint;

/* `columns` lists those of the block that count. */
void ts_fingerprint_add(ts_fingerprint *print, const ts_block *block, const size_t *columns,
                        size_t count);
bool ts_fingerprints_overlap(const ts_fingerprint *one, const ts_fingerprint *other);

#endif
