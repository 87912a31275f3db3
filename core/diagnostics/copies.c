/* Finds chains that repeat another draw for draw. With one seed they do so from the start, or, from
   different starts, once they have coalesced. */
#include "core/diagnostics/copies.h"

#include <math.h>

/* Discrete chains can agree by chance for a while, and chains that stand still show nothing. */
enum { MOVES_FROM_THE_START = 16, MOVES_AFTER_COALESCING = 64 };

static double draw_at(const ts_diagnostics *diagnostics, size_t index, size_t chain, size_t draw) {
    return ts_slab(diagnostics, draw / TS_SLAB_DRAWS, index, chain)[draw % TS_SLAB_DRAWS];
}

typedef struct agreement {
    size_t moves; /* in the closing stretch where two chains are equal, up to a sufficient number */
    bool whole;   /* that stretch is all the unbatched draws that both have */
} agreement;

static agreement agreement_of(const ts_diagnostics *diagnostics, size_t one, size_t other) {
    size_t length = ts_unbatched(diagnostics, one), moves = 0;
    if (ts_unbatched(diagnostics, other) < length) length = ts_unbatched(diagnostics, other);
    for (size_t draw = length; draw-- > 0 && moves < MOVES_AFTER_COALESCING;) {
        bool moved = false;
        for (size_t index = 0; index < diagnostics->full_count; index++) {
            double x = draw_at(diagnostics, index, one, draw);
            double y = draw_at(diagnostics, index, other, draw);
            if (x != y && !(isnan(x) && isnan(y))) return (agreement){moves, false};
            if (!moved && draw + 1 < length)
                moved = islessgreater(x, draw_at(diagnostics, index, one, draw + 1));
        }
        moves += moved;
    }
    return (agreement){moves, moves < MOVES_AFTER_COALESCING};
}

static size_t copy_in_step(const ts_diagnostics *diagnostics, size_t chain) {
    const ts_chain_store *chains = diagnostics->chains;
    size_t known = diagnostics->batching ? chains[chain].copy_of : chain;
    if (diagnostics->waiting > 0 || chains[known].batched != chains[chain].batched) return known;
    for (size_t earlier = 0; earlier < chain; earlier++) {
        if (chains[earlier].batched != chains[chain].batched) continue;
        agreement seen = agreement_of(diagnostics, earlier, chain);
        bool from_the_start = !diagnostics->batching && seen.moves >= MOVES_FROM_THE_START;
        if (seen.moves >= MOVES_AFTER_COALESCING) return earlier;
        if (seen.whole && (from_the_start || earlier == known)) return earlier;
    }
    return chain;
}

size_t ts_diagnostics_copy_of(const ts_diagnostics *diagnostics, size_t chain) {
    const ts_chain_store *chains = diagnostics->chains;
    size_t original = copy_in_step(diagnostics, chain);
    for (size_t earlier = 0; original == chain && earlier < chain; earlier++)
        if (ts_fingerprints_overlap(&chains[earlier].fingerprint, &chains[chain].fingerprint))
            return earlier;
    return original;
}

void ts_copies_remember(ts_diagnostics *diagnostics) {
    for (size_t chain = 0; chain < diagnostics->shape.chains; chain++)
        diagnostics->chains[chain].copy_of = copy_in_step(diagnostics, chain);
}
