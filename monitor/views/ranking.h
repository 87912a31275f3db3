/* Keeps the few highest of many scores. */
#ifndef TS_VIEWS_RANKING_H
#define TS_VIEWS_RANKING_H

#include <stddef.h>

enum { TS_RANKING_MAX = 512 };

/* Highest first; of equal scores, the one offered first. Set `most` and `indices` to start. */
typedef struct ts_ranking {
    size_t most, count;
    size_t *indices;
    double scores[TS_RANKING_MAX];
} ts_ranking;

static inline void ts_ranking_offer(ts_ranking *ranking, size_t index, double score) {
    size_t at = ranking->count;
    if (ranking->count < ranking->most) ranking->count++;
    for (; at > 0 && ranking->scores[at - 1] < score; at--) {
        if (at == ranking->most) continue;
        ranking->scores[at] = ranking->scores[at - 1];
        ranking->indices[at] = ranking->indices[at - 1];
    }
    if (at == ranking->most) return;
    ranking->scores[at] = score;
    ranking->indices[at] = index;
}

#endif
