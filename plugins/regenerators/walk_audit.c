/* Tests the early steps against the sampler that the random-walk rule assumes, since the rule's
   chances look just as plausible when they are wrong. */
#include "core/metropolis.h"
#include "core/special.h"
#include "plugins/regenerators/walk.h"

/* A move stands for the 1 / acceptance proposals that it takes to make one, up to MOST_PROPOSALS.
 */
enum { SHARES = 4, MOST_PROPOSALS = 6 };
static const double shares[SHARES] = {0.3, 0.1, 0.01, 0.001};

typedef struct tally {
    double steps, moves;
    double unseen;              /* steps that changed the density and no coordinate */
    double still[TS_WALK_MOST]; /* moves that left this coordinate as it was */
    /* Proposals among what should be the shortest and the longest `shares`, in each coordinate and,
       last, in all together. */
    double shortest[TS_WALK_MOST + 1][SHARES], longest[TS_WALK_MOST + 1][SHARES];
} tally;

static void count_length(tally *counts, size_t place, double longer_share, double proposals) {
    for (size_t k = 0; k < SHARES; k++) {
        counts->longest[place][k] += longer_share < shares[k] ? proposals : 0;
        counts->shortest[place][k] += longer_share > 1 - shares[k] ? proposals : 0;
    }
}

static void count_step(const ts_walk *walk, const double *from, const double *to, tally *counts) {
    size_t order = walk->order, changed = 0;
    double step[TS_WALK_MOST];
    for (size_t j = 0; j < order; j++) {
        step[j] = to[j];
        changed += to[j] != from[j];
    }
    counts->steps++;
    counts->unseen += !changed && to[order] != from[order];
    if (!changed) return;
    counts->moves++;
    double proposals = fmin(exp(fmax(from[order] - to[order], 0)), MOST_PROPOSALS);
    double square = ts_whiten(step, from, walk->factor, order);
    count_length(counts, order, ts_gamma_tail((double)order / 2, square / 2), proposals);
    for (size_t j = 0; j < order; j++) {
        counts->still[j] += to[j] == from[j];
        count_length(counts, j, erfc(fabs(step[j]) / sqrt(2)), proposals);
    }
}

static const char *column_name(const ts_walk *walk, size_t place) {
    return walk->names.items[walk->early.columns[place]];
}

/* The counts fall short of the true proposals, if anything, so only an excess is evidence. */
static int check_lengths(const ts_walk *walk, const tally *counts, size_t place, ts_error *error) {
    for (size_t k = 0; k < SHARES; k++) {
        double brief = counts->shortest[place][k], far = counts->longest[place][k];
        double share = fmax(brief, far) / counts->steps;
        double least = MOST_PROPOSALS * ts_least_expectation(share / MOST_PROPOSALS, counts->steps);
        if (least <= shares[k]) continue;
        return ts_fail(
            error,
            "--regen random-walk: the steps of '%s' are too %s for the given proposal "
            "(at least %.3g%% of them, where it allows %g%%); give the scale or covariance of "
            "the frozen normal proposal, step size included, and send every step in "
            "the coordinates that the sampler moves in",
            place < walk->order ? column_name(walk, place) : "the state",
            far > brief ? "long" : "short", 100 * least, 100 * shares[k]);
    }
    return 0;
}

/* Rounding in a file hides a few changes. */
static bool is_common(double count, double among) {
    return count > 5 + among / 50;
}

int ts_walk_audit(const ts_walk *walk, ts_error *error) {
    const ts_early *early = &walk->early;
    tally counts = {0};
    for (size_t i = 0; i < early->rows; i++)
        if (early->marks[i] & TS_EARLY_FOLLOWS)
            count_step(walk, ts_early_row(early, i - 1), ts_early_row(early, i), &counts);
    if (is_common(counts.unseen, counts.moves))
        return ts_fail(error,
                       "--regen random-walk: '%s' changes while the state does not, so the "
                       "sampler moves something that is not named",
                       column_name(walk, walk->order));
    for (size_t j = 0; j < walk->order; j++)
        if (is_common(counts.still[j], counts.moves))
            return ts_fail(error,
                           "--regen random-walk needs all coordinates to move at once, but '%s' "
                           "stood still in %.0f of %.0f moves; if it is no coordinate, name the "
                           "columns that are",
                           column_name(walk, j), counts.still[j], counts.moves);
    for (size_t place = 0; counts.moves > 0 && place <= walk->order; place++)
        if (check_lengths(walk, &counts, place, error)) return error->code;
    return 0;
}
