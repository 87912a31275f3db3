/* Theorem 60: a product is no nearer than any factor, and no further than their sum. */
#include <math.h>

#include "core/calculators/chain.h"

typedef struct {
    ts_markov *const *chains;
    size_t count;
    double copies;
} product;

static double sum_of_distances(void *context, double t) {
    const product *all = context;
    double sum = 0;
    for (size_t i = 0; i < all->count; i++)
        sum += ts_worst_distance(all->chains[i], t, &(size_t){0});
    return all->copies * sum;
}

/* Two periods with a common factor keep the factors' phases locked, which splits the states. */
static ts_markov_facts facts_of(const product *all) {
    ts_markov_facts facts = {1, true, TS_YES, 1, 1, NAN, NAN};
    for (size_t i = 0; i < all->count; i++) {
        ts_markov_facts factor = all->chains[i]->facts;
        bool split = isnan(facts.period * factor.period) ||
                     (factor.period > 1 && all->copies > 1) ||
                     ts_common_divisor(fmod(facts.period, factor.period), factor.period) > 1;
        facts.states *= pow(factor.states, all->copies);
        facts.period = split ? NAN : facts.period * factor.period;
        facts.irreducible &= factor.irreducible && !split;
        facts.gap = fmin(facts.gap, factor.gap);
        if (factor.reversible == TS_NO) facts.reversible = TS_NO;
    }
    if (!facts.irreducible) facts.reversible = TS_UNDECIDED;
    return facts;
}

int ts_product_mixing(ts_markov *const *chains, size_t count, double copies, ts_question question,
                      ts_markov_facts *facts, ts_mixing *mixing, ts_error *error) {
    product all = {chains, count, copies};
    if (!(copies >= 1) || count == 0) return ts_fail_usage(error, "a product needs a factor");
    if (ts_question_check(question, TS_LEAST_TV * copies, error)) return error->code;
    *facts = facts_of(&all);
    *mixing = ts_no_mixing(question, facts);
    for (size_t i = 0; i < count && !mixing->why_not; i++) {
        if (!chains[i]->matrix)
            return ts_fail(error, "factor %zu has too many states; --max-states raises the limit",
                           i + 1);
        if (ts_powers_prepare(chains[i], error)) return error->code;
        mixing->least_time = fmax(mixing->least_time, ts_exact_mixing_time(chains[i], question.tv));
    }
    ts_bound sum = {"product", "Theorem 60", TS_FROM_ANYWHERE,
                    "independent chains that all step at once", mixing->why_not};
    ts_bounds_add(&mixing->bounds, sum, sum_of_distances, &all, question.tv);
    if (mixing->bounds.items[0].steps == mixing->least_time)
        mixing->time = mixing->least_time;
    else if (!mixing->why_not)
        mixing->why_not = "the factors give only bounds on it";
    for (size_t i = 0; i < count; i++)
        if (chains[i]->out_of_memory) return ts_fail_memory(error);
    return 0;
}
