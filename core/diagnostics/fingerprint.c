#include "core/diagnostics/fingerprint.h"

#include <string.h>

#include "core/vector.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Discrete chains share stretches by chance, but hardly ever several at one offset. */
enum { MOVES_IN_STRETCH = 64, MARKS_AT_ONE_OFFSET = 4 };

static inline uint64_t mix(uint64_t x) {
    return XXH3_64bits(&x, sizeof x);
}

static inline uint64_t hash_of(const double *draw, const size_t *columns, size_t count,
                               size_t step) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i += step) {
        uint64_t bits;
        memcpy(&bits, draw + columns[i], sizeof bits);
        hash = (hash << 13 | hash >> 51) + bits;
    }
    return hash;
}

void ts_fingerprint_add(ts_fingerprint *print, const ts_block *block, const size_t *columns,
                        size_t count) {
    size_t step = (count + TS_FINGERPRINT_COLUMNS - 1) / TS_FINGERPRINT_COLUMNS;
    uint64_t last = print->state, stretch = print->stretch, moves = print->moves;
    uint64_t place = print->draws, moved_at = print->moved_at;
    for (size_t row = 0; row < block->rows; row++, place++) {
        const double *draw = block->values + row * block->stride;
        uint64_t state = hash_of(draw, columns, count, step);
        if (state == last) continue;
        /* The waits count too: between two states, the moves alone are always the same. */
        stretch = 2 * stretch + mix(state + place - moved_at);
        last = state;
        moved_at = place;
        uint64_t mark = ~stretch;
        size_t class = (stretch >> 32) % TS_FINGERPRINT_MARKS;
        if (++moves < MOVES_IN_STRETCH || mark <= print->marks[class]) continue;
        print->marks[class] = mark;
        print->places[class] = place;
        print->witnesses[class] = hash_of(draw, columns, count, 1);
    }
    print->state = last;
    print->stretch = stretch;
    print->moves = moves;
    print->draws = place;
    print->moved_at = moved_at;
}

TS_VECTORISED static size_t count_shared(const uint64_t *marks, const uint64_t *others) {
    size_t shared = 0;
    for (size_t i = 0; i < TS_FINGERPRINT_MARKS; i++)
        shared += (marks[i] == others[i]) & (marks[i] != 0);
    return shared;
}

bool ts_fingerprints_overlap(const ts_fingerprint *one, const ts_fingerprint *other) {
    if (count_shared(one->marks, other->marks) < MARKS_AT_ONE_OFFSET) return false;
    uint64_t offsets[TS_FINGERPRINT_MARKS];
    for (size_t i = 0, count = 0; i < TS_FINGERPRINT_MARKS; i++) {
        if (!one->marks[i] || one->marks[i] != other->marks[i] ||
            one->witnesses[i] != other->witnesses[i])
            continue;
        uint64_t offset = offsets[count++] = one->places[i] - other->places[i];
        size_t alike = 0;
        for (size_t j = 0; j < count; j++) alike += offsets[j] == offset;
        if (alike == MARKS_AT_ONE_OFFSET) return true;
    }
    return false;
}
