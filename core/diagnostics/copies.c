/* Finds chains that repeat another draw for draw, as when they were given the same seed. */
#include "core/diagnostics/copies.h"

#include <string.h>

/* Discrete chains can agree by chance for a while, and chains that stand still show nothing. */
enum { DRAWS_NEEDED = 8, MOVES_NEEDED = 32 };

/* Whether the unbatched draws that both chains have are the same. Counts their moves. */
static bool agree(const ts_diagnostics *diagnostics, size_t one, size_t other, uint64_t *moves) {
    size_t length = ts_unbatched(diagnostics, one);
    if (ts_unbatched(diagnostics, other) < length) length = ts_unbatched(diagnostics, other);
    for (size_t start = 0; start < length; start += TS_SLAB_DRAWS) {
        size_t count = length - start < TS_SLAB_DRAWS ? length - start : TS_SLAB_DRAWS;
        for (size_t index = 0; index < diagnostics->full_count; index++) {
            const double *draws = ts_slab(diagnostics, start / TS_SLAB_DRAWS, index, one);
            const void *others = ts_slab(diagnostics, start / TS_SLAB_DRAWS, index, other);
            if (memcmp((const void *)draws, others, count * sizeof *draws) != 0) return false;
            for (size_t i = 1; i < count && length >= DRAWS_NEEDED && *moves < MOVES_NEEDED; i++)
                *moves += draws[i] < draws[i - 1] || draws[i] > draws[i - 1];
        }
    }
    return true;
}

size_t ts_diagnostics_copy_of(const ts_diagnostics *diagnostics, size_t chain) {
    const ts_chain_store *chains = diagnostics->chains;
    if (diagnostics->batching) {
        size_t original = chains[chain].copy_of;
        uint64_t moves = MOVES_NEEDED;
        if (original == chain || diagnostics->waiting > 0 ||
            chains[original].batched != chains[chain].batched)
            return original;
        return agree(diagnostics, original, chain, &moves) ? original : chain;
    }
    for (size_t earlier = 0; earlier < chain; earlier++) {
        uint64_t moves = 0;
        if (agree(diagnostics, earlier, chain, &moves) && moves >= MOVES_NEEDED) return earlier;
    }
    return chain;
}

void ts_copies_remember(ts_diagnostics *diagnostics) {
    for (size_t chain = 0; chain < diagnostics->shape.chains; chain++)
        diagnostics->chains[chain].copy_of = ts_diagnostics_copy_of(diagnostics, chain);
}
