/* Random walks on finite abelian groups, whose eigenvectors are the characters (Theorem 50).
   An element's number has the first coordinate as its fastest digit. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "core/calculators/chain.h"

/* Multiplications that one exact distance may take. */
static const double MOST_WORK = 3e8;

typedef struct {
    const ts_group_walk *walk;
    size_t n;
    double *log_sizes, *angles;  /* of the eigenvalues */
    double complex *roots;       /* exp(-2 pi i k / n) */
    double complex *law, *spare; /* the difference from the uniform law, as it is transformed */
    bool too_much_work;
} group;

static int check(const ts_group_walk *walk, size_t *states, ts_error *error) {
    double n = 1, sum = 0;
    for (size_t k = 0; k < walk->rank; k++) {
        if (walk->orders[k] < 1)
            return ts_fail_usage(error, "a cyclic group cannot have order %g",
                                 (double)walk->orders[k]);
        n *= walk->orders[k];
    }
    if (n > TS_GROUP_MOST_STATES)
        return ts_fail_usage(error, "the group has %.0f elements, and the limit is %d", n,
                             TS_GROUP_MOST_STATES);
    for (size_t s = 0; s < walk->step_count; s++) {
        if (!(walk->chances[s] > 0))
            return ts_fail_usage(error, "step %zu needs a chance above 0, not %g", s + 1,
                                 walk->chances[s]);
        sum += walk->chances[s];
    }
    *states = (size_t)n;
    if (fabs(sum - 1) < 1e-11) return 0;
    return ts_fail_usage(error, "the steps' chances sum to %.10g, not to 1", sum);
}

/* The character's angle at a step, in n-ths of a turn. */
static size_t phase_of(const group *g, size_t character, size_t step) {
    uint64_t phase = 0;
    for (size_t k = 0; k < g->walk->rank; k++) {
        int64_t order = g->walk->orders[k], move = g->walk->steps[step * g->walk->rank + k] % order;
        phase += character % order * (move + order) % order * (g->n / order);
        character /= order;
    }
    return phase % g->n;
}

/* Works with 1 - cos x = 2 sin^2(x/2), so that a small gap keeps its digits. */
static void find_eigenvalues(group *g, ts_markov_facts *facts) {
    size_t fixed = 0, turning = 0;
    double slowest = -INFINITY, skew = 0, second = -1, least = 1;
    for (size_t m = 0; m < g->n; m++) {
        double a = 0, b = 0;
        size_t first = phase_of(g, m, 0);
        bool same = true;
        for (size_t s = 0; s < g->walk->step_count; s++) {
            size_t phase = phase_of(g, m, s);
            double angle = 2 * M_PI * ((double)phase - (2 * phase > g->n ? g->n : 0)) / g->n;
            a += g->walk->chances[s] * 2 * pow(sin(angle / 2), 2);
            b += g->walk->chances[s] * sin(angle);
            same &= phase == first;
        }
        fixed += same && first == 0;
        turning += same;
        double loss = a * (2 - a) - b * b;
        g->log_sizes[m] = same ? 0 : loss < 0.5 ? log1p(-loss) / 2 : log(hypot(1 - a, b));
        g->angles[m] = atan2(b, 1 - a);
        g->roots[m] = cexp(-2 * M_PI * I * m / g->n);
        if (m == 0) continue;
        slowest = fmax(slowest, g->log_sizes[m]);
        skew = fmax(skew, fabs(b));
        second = fmax(second, 1 - a);
        least = fmin(least, 1 - a);
    }
    *facts = (ts_markov_facts){g->n, fixed == 1, TS_UNDECIDED, NAN, fabs(expm1(slowest)), NAN, NAN};
    if (!facts->irreducible) return;
    facts->period = turning;
    facts->reversible = skew < 1e-13 ? TS_YES : TS_NO;
    if (facts->reversible == TS_NO || g->n == 1) return;
    facts->second_eigenvalue = second;
    facts->least_eigenvalue = least;
}

static double theorem_50(void *context, double t) {
    const group *g = context;
    double sum = 0;
    for (size_t m = 1; m < g->n; m++) {
        double exponent = t > 0 ? 2 * t * g->log_sizes[m] : 0;
        if (exponent > -700) sum += exp(exponent);
    }
    return sqrt(sum) / 2;
}

/* One coordinate's Fourier transform. Near the mixing time few terms are left, and it skips the
   others. Returns false once the work would be too much. */
static bool transform(group *g, size_t order, size_t stride, double *work) {
    for (size_t i = 0; i < g->n; i++) *work += g->law[i] != 0 ? order : 0;
    if (*work > MOST_WORK) return false;
    memset(g->spare, 0, g->n * sizeof *g->spare);
    for (size_t i = 0; i < g->n; i++) {
        if (g->law[i] == 0) continue;
        size_t m = i / stride % order, turn = m * (g->n / order), phase = 0;
        double complex *line = g->spare + i - m * stride;
        for (size_t x = 0; x < order; x++) {
            line[x * stride] += g->law[i] * g->roots[phase];
            phase += turn - (phase + turn >= g->n ? g->n : 0);
        }
    }
    memcpy(g->law, g->spare, g->n * sizeof *g->law);
    return true;
}

static double exact_distance(void *context, double t) {
    group *g = context;
    if (t == 0) return 1 - 1.0 / g->n;
    for (size_t m = 0; m < g->n; m++)
        g->law[m] =
            m > 0 && t * g->log_sizes[m] > -40 ? cexp(t * (g->log_sizes[m] + I * g->angles[m])) : 0;
    double work = 0, sum = 0;
    for (size_t k = 0, stride = 1; k < g->walk->rank; stride *= g->walk->orders[k++])
        if (g->too_much_work ||
            (g->too_much_work = !transform(g, g->walk->orders[k], stride, &work)))
            return NAN;
    for (size_t x = 0; x < g->n; x++) sum += fabs(creal(g->law[x]));
    return sum / g->n / 2;
}

static void find_mixing(group *g, ts_question question, const ts_markov_facts *facts,
                        ts_mixing *mixing) {
    *mixing = ts_no_mixing(question, facts);
    const char *assumes = "a random walk on an abelian group, irreducible and aperiodic";
    ts_bound sum = {"characters", "Theorem 50", TS_FROM_ANYWHERE, assumes, mixing->why_not};
    ts_bound slowest = {"characters_slowest", "Theorem 50", TS_FROM_ANYWHERE, assumes,
                        mixing->why_not};
    if (!mixing->why_not) {
        double latest = ts_first_time(theorem_50, g, question.tv, 0);
        mixing->time = ts_first_time_within(exact_distance, g, ts_with_ties(question.tv),
                                            mixing->least_time, latest);
        if (isnan(latest)) mixing->why_not = "it is more than 2^53 steps";
        if (g->too_much_work)
            mixing->why_not = "it takes over 3e8 multiplications for each distance";
        if (g->too_much_work) mixing->time = NAN;
        if (isnan(question.at)) mixing->bounds.at = mixing->time;
    }
    if (facts->irreducible && !isnan(mixing->bounds.at))
        mixing->distance = exact_distance(g, mixing->bounds.at);
    ts_decay decay = {log(sqrt(g->n - 1.0) / 2), log1p(-facts->gap)};
    ts_bounds_add(&mixing->bounds, sum, theorem_50, g, question.tv);
    ts_bounds_add(&mixing->bounds, slowest, ts_decay_at, &decay, question.tv);
}

int ts_group_mixing(const ts_group_walk *walk, ts_question question, ts_markov_facts *facts,
                    ts_mixing *mixing, ts_error *error) {
    group g = {walk};
    if (ts_question_check(question, TS_LEAST_TV, error) || check(walk, &g.n, error))
        return error->code;
    ts_pool pool = {0};
    g.log_sizes = ts_pool_doubles(&pool, 2 * g.n);
    g.roots = ts_pool_take(&pool, 3 * g.n, sizeof *g.roots);
    if (!g.log_sizes || !g.roots) return ts_pool_close(&pool, ts_fail_memory(error));
    g.angles = g.log_sizes + g.n;
    g.law = g.roots + g.n;
    g.spare = g.law + g.n;
    find_eigenvalues(&g, facts);
    find_mixing(&g, question, facts, mixing);
    return ts_pool_close(&pool, 0);
}
