/* Rank normalisation and folding (Vehtari et al., 2021). */
#ifndef TS_DIAGNOSTICS_RANKS_H
#define TS_DIAGNOSTICS_RANKS_H

#include "core/diagnostics/sort.h"

typedef struct ts_ranker {
    double *scores; /* of the ranks 1, 1.5, 2, …, `count`; every column of a run shares them */
    size_t count;
    ts_ordered folded;
} ts_ranker;

/* Blom's plotting position. */
static inline double ts_rank_share(double rank, double count) {
    return (rank - 0.375) / (count + 0.25);
}

ts_ranker ts_ranker_layout(ts_arena *arena, size_t capacity);
/* Writes each value's normal score to its place in `scores`. Ties share their mean rank. */
void ts_rank_scores(ts_ranker *ranker, const ts_ordered *ordered, double *scores);
/* The distances from a finite `centre`, in order. They last until the next call. */
const ts_ordered *ts_rank_fold(ts_ranker *ranker, const ts_ordered *ordered, double centre);

#endif
