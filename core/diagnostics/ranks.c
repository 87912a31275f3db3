#include "core/diagnostics/ranks.h"

#include <math.h>

#include "core/special.h"
#include "core/vector.h"

static const double ROOT_TWO_PI = 2.50662827463100050242;

ts_ranker ts_ranker_layout(ts_arena *arena, size_t capacity) {
    ts_ranker ranker = {.folded = ts_ordered_layout(arena, capacity)};
    ranker.scores = ts_arena_take(arena, capacity, 2 * sizeof(double));
    return ranker;
}

/* Writes the normal quantiles of p + i * step, for |i| <= reach, from the Taylor series about p.
   The n-th derivative is P_n(z) / φ(z)^n, where P_1 = 1 and P_(n+1) = P_n' + n z P_n. */
TS_VECTORISED static void expand_quantile(double *middle, int reach, double p, double step) {
    double z = ts_normal_quantile(p), s = z * z;
    double unit = step * ROOT_TWO_PI * exp(s / 2);
    double c2 = z / 2, c3 = (1 + 2 * s) / 6, c4 = z * (7 + 6 * s) / 24;
    double c5 = (7 + s * (46 + 24 * s)) / 120, c6 = z * (127 + s * (326 + 120 * s)) / 720;
    for (int i = -reach; i <= reach; i++) {
        double u = i * unit;
        middle[i] = z + u * (1 + u * (c2 + u * (c3 + u * (c4 + u * (c5 + u * c6)))));
    }
}

/* Every look has a new count, so the table must cost little more than one pass over the draws.
   A series that reaches a 32nd of p is good to 1e-11. */
static void tabulate(ts_ranker *ranker, size_t count) {
    double *scores = ranker->scores, step = 0.5 / ((double)count + 0.25);
    size_t median = count - 1;
    for (size_t first = 0; first < median;) {
        size_t reach = first / 32, middle = first + reach;
        double p = ts_rank_share(1 + 0.5 * (double)middle, (double)count);
        expand_quantile(scores + middle, (int)reach, p, step);
        first = middle + reach + 1;
    }
    scores[median] = 0;
    for (size_t i = 0; i < median; i++) scores[2 * median - i] = -scores[i];
    ranker->count = count;
}

void ts_rank_scores(ts_ranker *ranker, const ts_ordered *ordered, double *scores) {
    size_t count = ordered->count;
    if (count == 0) return;
    if (ranker->count != count) tabulate(ranker, count);
    const double *values = ordered->values, *table = ranker->scores;
    const uint32_t *places = ordered->places;
    for (size_t first = 0; first < count; first++) {
        size_t last = first;
        while (last + 1 < count && values[last + 1] == values[first]) last++;
        double score = table[first + last];
        for (; first < last; first++) scores[places[first]] = score;
        scores[places[last]] = score;
    }
}

/* Merges the values below the centre with those above. Each step waits for the one before, so one
   merge runs inwards from the ends while another runs outwards. */
const ts_ordered *ts_rank_fold(ts_ranker *ranker, const ts_ordered *ordered, double centre) {
    ts_ordered *folded = &ranker->folded;
    const double *values = ordered->values;
    const uint32_t *places = ordered->places;
    size_t count = folded->count = ordered->count, split = ts_ordered_below(ordered, centre);
    size_t pairs = split < count - split ? split : count - split, low = 0, inner = split - 1;
    for (size_t left = count, near = 0; left > near; left--) {
        size_t high = low + left - 1;
        size_t from_below = centre - values[low] > values[high] - centre;
        size_t taken = high - ((left - 1) & -from_below);
        folded->values[left - 1] = fabs(values[taken] - centre);
        folded->places[left - 1] = places[taken];
        low += from_below;
        if (near >= pairs) continue;
        high = inner + near + 1;
        from_below = centre - values[inner] <= values[high] - centre;
        taken = high - ((near + 1) & -from_below);
        folded->values[near] = fabs(values[taken] - centre);
        folded->places[near++] = places[taken];
        inner -= from_below;
    }
    return folded;
}
