/* A chain's exact mixing time, and the bounds beside it. */
#include <math.h>
#include <string.h>

#include "core/calculators/chain.h"

/* Theorem 8 */
const char *ts_why_no_mixing(const ts_markov_facts *facts) {
    if (isnan(facts->period)) return "the chain has more than one closed class, so it never mixes";
    return facts->period > 1 ? "the chain is periodic, so it never mixes" : NULL;
}

/* Some start is at least half the slowest eigenvalue's power away. */
ts_mixing ts_no_mixing(ts_question question, const ts_markov_facts *facts) {
    ts_mixing mixing = {NAN, NAN, NAN, NAN, ts_why_no_mixing(facts), {question.at}};
    if (!mixing.why_not && facts->gap > 0)
        mixing.least_time = fmax(0, floor(log(2 * question.tv) / log1p(-fmin(1, facts->gap))));
    return mixing;
}

static void add_spectral_bounds(const ts_markov *chain, const char *obstacle,
                                const char *not_reversible, double tv, ts_bounds *bounds) {
    double gap = chain->facts.gap - chain->gap_error;
    const char *no_gap = gap > 0 ? NULL : "the gap is lost in rounding";
    ts_bound general = {"spectral", "Theorems 6 and 8", TS_FROM_ANYWHERE,
                        "one closed class, aperiodic, and a diagonalizable matrix", no_gap};
    if (isnan(chain->log_constant))
        general.why_not = chain->matrix ? "the matrix is not diagonalizable, or too nearly so"
                                        : "it needs the whole matrix";
    if (obstacle) general.why_not = obstacle;
    ts_decay decay = {chain->log_constant, log1p(-fmin(1, gap))};
    ts_bounds_add(bounds, general, ts_decay_at, &decay, tv);

    ts_bound reversible = {"spectral_reversible", "Jerison, (7.13)", TS_FROM_ANYWHERE,
                           "reversible and aperiodic", not_reversible ? not_reversible : no_gap};
    decay.log_scale = -log(2) - chain->least_log_pi / 2;
    ts_bounds_add(bounds, reversible, ts_decay_at, &decay, tv);
}

typedef struct {
    double steps, mass;
} minorization;

static double doeblin_at(void *context, double t) {
    const minorization *shared = context;
    return ts_decay_at(&(ts_decay){0, log1p(-shared->mass)}, floor(t / shared->steps));
}

/* Proposition 55: the mass that all rows of a power share, less what rounding may have added. */
static minorization minorize(ts_markov *chain, double steps) {
    size_t n = chain->n;
    const double *power = ts_power(chain, steps);
    if (!power) return (minorization){steps, 0};
    double *least = memcpy(chain->row, power, n * sizeof *least), mass = 0;
    for (size_t x = 1; x < n; x++)
        for (size_t y = 0; y < n; y++)
            least[y] = power[x * n + y] < least[y] ? power[x * n + y] : least[y];
    for (size_t y = 0; y < n; y++) mass += least[y];
    bool subtracted = chain->spectral_powers || chain->factors.rank;
    mass = steps > 1 && subtracted ? mass - 1e-9 : mass * (1 - 1e-14);
    return (minorization){steps, fmin(1, fmax(0, mass))};
}

/* Each power costs a product of matrices, so a large chain stops at the first that will do. */
static minorization best_minorization(ts_markov *chain, double mixing_time, double tv) {
    minorization best = {1, 0};
    double soonest = INFINITY;
    for (int quarters = 4; quarters <= 16; quarters += chain->n > 200 ? 4 : 1) {
        double steps = ceil(fmax(1, mixing_time) * quarters / 4);
        if (!(steps < fmin(soonest, TS_LAST_STEP)) || (chain->n > 200 && best.mass > 0.01)) break;
        minorization next = minorize(chain, steps);
        double time = ts_first_time(doeblin_at, &next, tv, 0);
        if (time < soonest) soonest = time, best = next;
    }
    return best;
}

static void add_doeblin_bounds(ts_markov *chain, const char *obstacle, double tv,
                               ts_mixing *mixing) {
    minorization one = {1, 0}, many = {1, 0};
    if (!obstacle && chain->matrix) one = minorize(chain, 1);
    ts_bound single = {"doeblin", "Theorem 53", TS_FROM_ANYWHERE,
                       "a state that every state can reach in one step", obstacle};
    if (!obstacle && one.mass == 0) single.why_not = "no state can be reached from all in one step";
    if (!obstacle && !chain->matrix) single.why_not = "it needs the whole matrix";
    ts_bounds_add(&mixing->bounds, single, doeblin_at, &one, tv);

    if (!obstacle && !isnan(mixing->time)) many = best_minorization(chain, mixing->time, tv);
    ts_bound several = {"doeblin_steps", "Theorem 57", TS_FROM_ANYWHERE,
                        "a state that every state can reach in the same number of steps", obstacle};
    if (!obstacle && many.mass == 0)
        several.why_not = chain->matrix ? "no power that was tried has a state that all can reach"
                                        : "it needs the whole matrix";
    ts_bounds_add(&mixing->bounds, several, doeblin_at, &many, tv);
}

static void find_exact(ts_markov *chain, double tv, ts_mixing *mixing) {
    if (!mixing->why_not) mixing->time = ts_exact_mixing_time(chain, tv);
    if (!mixing->why_not && isnan(mixing->time)) mixing->why_not = "it is more than 2^53 steps";
    if (isnan(mixing->bounds.at)) mixing->bounds.at = mixing->time;
    if (isnan(mixing->bounds.at)) return;
    mixing->distance = ts_worst_distance(chain, mixing->bounds.at, &(size_t){0});
    if (chain->facts.irreducible)
        mixing->atom_distance = ts_distance_from(chain, chain->atom.state, mixing->bounds.at);
}

int ts_markov_mixing(ts_markov *chain, ts_question question, ts_mixing *mixing, ts_error *error) {
    if (ts_question_check(question, TS_LEAST_TV, error)) return error->code;
    *mixing = ts_no_mixing(question, &chain->facts);
    const char *obstacle = mixing->why_not, *not_reversible = obstacle;
    if (!obstacle && chain->facts.reversible != TS_YES)
        not_reversible = chain->facts.irreducible ? "the chain is not reversible"
                                                  : "the chain is not irreducible";
    chain->out_of_memory = false;
    if (chain->matrix && chain->pi) {
        if (ts_powers_prepare(chain, error)) return error->code;
        find_exact(chain, question.tv, mixing);
    } else if (!obstacle) {
        mixing->why_not = "it needs the whole matrix, which is past the limit of --max-states";
    }
    ts_add_birth_death_bounds(chain, question.tv, &mixing->bounds);
    add_spectral_bounds(chain, obstacle, not_reversible, question.tv, &mixing->bounds);
    add_doeblin_bounds(chain, obstacle, question.tv, mixing);
    ts_add_hitting_bounds(chain, not_reversible, question.tv, &mixing->bounds);
    return chain->out_of_memory ? ts_fail_memory(error) : 0;
}
