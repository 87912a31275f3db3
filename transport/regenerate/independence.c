#include <tourstop/regenerate.h>

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "core/metropolis.h"

enum { MOST_WEIGHTS = 512, TRIALS = 20000 };
static const double degrees = 4;

struct ts_independence {
    size_t order;
    double (*log_density)(const double *state, void *context);
    void *context;
    double log_peak;      /* the proposal's log density at its centre */
    double level, bound;  /* log c, and the vouched log sup w or infinity */
    double early_highest; /* among the early draws' log weights */
    double *factor, centre[];
};

typedef struct stream {
    uint64_t key, position;
} stream;

static double uniform(stream *random) {
    random->position++;
    return ldexp((double)(XXH3_64bits(random, sizeof *random) >> 12) + 0.5, -52);
}

static double log_proposal(const ts_independence *step, double square) {
    return step->log_peak - (degrees + (double)step->order) / 2 * log1p(square / degrees);
}

static double log_proposal_at(const ts_independence *step, const double *state) {
    double point[TS_INDEPENDENCE_MOST];
    memcpy(point, state, step->order * sizeof *point);
    return log_proposal(step, ts_whiten(point, step->centre, step->factor, step->order));
}

static double log_target(const ts_independence *step, const double *state) {
    double value = step->log_density(state, step->context);
    return isnan(value) ? -INFINITY : value;
}

/* Draws from the proposal, and returns its log density there. */
static double propose(const ts_independence *step, stream *random, double *point) {
    size_t order = step->order;
    /* A chi-square with four degrees of freedom is a sum of two exponentials. */
    double product = uniform(random);
    product *= uniform(random);
    double stretch = degrees / (-2 * log(product)), square = 0, noise[TS_INDEPENDENCE_MOST];
    for (size_t i = 0; i < order; i++) {
        if (i % 2 == 0) { /* Box and Muller (1958) */
            double length = sqrt(-2 * log(uniform(random)) * stretch);
            double angle = 2 * M_PI * uniform(random);
            noise[i] = length * cos(angle);
            noise[i + 1] = length * sin(angle);
        }
        square += noise[i] * noise[i];
        point[i] = step->centre[i];
        for (size_t k = 0; k <= i; k++) point[i] += step->factor[i * order + k] * noise[k];
    }
    return log_proposal(step, square);
}

static const char *fit_proposal(ts_independence *step, const double *draws, size_t rows) {
    size_t order = step->order;
    for (size_t i = 0; i < rows * order; i++) {
        if (!isfinite(draws[i])) return "an early draw holds a NaN or an infinity";
        size_t count = i / order + 1;
        step->centre[i % order] += (draws[i] - step->centre[i % order]) / (double)count;
    }
    for (const double *draw = draws; draw < draws + rows * order; draw += order)
        for (size_t i = 0; i < order; i++) {
            double share = (draw[i] - step->centre[i]) / (double)(rows - 1);
            for (size_t j = 0; j <= i; j++)
                step->factor[i * order + j] += share * (draw[j] - step->centre[j]);
        }
    if (!ts_factor_covariance(step->factor, order))
        return "the early draws do not move in every direction: a coordinate is constant or "
               "follows from the others";
    step->log_peak =
        log(tgamma((degrees + (double)order) / 2)) - (double)order / 2 * log(degrees * M_PI);
    for (size_t i = 0; i < order; i++) step->log_peak -= log(step->factor[i * order + i]);
    return NULL;
}

/* Regenerations are most frequent with c near the median weight under the target. */
static const char *fit_level(ts_independence *step, const double *draws, size_t rows) {
    double weights[MOST_WEIGHTS];
    size_t count = rows < MOST_WEIGHTS ? rows : MOST_WEIGHTS;
    for (size_t i = 0; i < count; i++)
        weights[i] = ts_independence_log_weight(step, draws + i * rows / count * step->order);
    qsort(weights, count, sizeof *weights, ts_ascending);
    step->level = weights[count / 2];
    step->early_highest = weights[count - 1];
    return isfinite(step->level) ? NULL : "the log density is not finite at most early draws";
}

static const char *check_options(const ts_independence_options *options) {
    if (!options->log_density) return "the independence step needs a log density";
    if (options->dimension < 1 || options->dimension > TS_INDEPENDENCE_MOST)
        return "the independence step takes from 1 to 256 coordinates";
    if (!options->draws || options->rows < 10 * options->dimension)
        return "the independence step needs at least 10 early draws for each coordinate";
    return NULL;
}

ts_independence *ts_independence_fit(const ts_independence_options *options, const char **problem) {
    *problem = check_options(options);
    if (*problem) return NULL;
    size_t order = options->dimension;
    ts_independence *step = calloc(1, sizeof *step + order * (order + 1) * sizeof(double));
    if (!step) {
        *problem = "out of memory";
        return NULL;
    }
    step->order = order;
    step->log_density = options->log_density;
    step->context = options->context;
    step->bound = INFINITY;
    step->factor = step->centre + order;
    *problem = fit_proposal(step, options->draws, options->rows);
    if (!*problem) *problem = fit_level(step, options->draws, options->rows);
    if (!*problem) return step;
    free(step);
    return NULL;
}

void ts_independence_free(ts_independence *step) {
    free(step);
}

double ts_independence_step(const ts_independence *step, double *state, double *log_density,
                            uint64_t random) {
    stream numbers = {random, 0};
    double point[TS_INDEPENDENCE_MOST];
    double from = log_density ? *log_density : log_target(step, state);
    from = isnan(from) ? -INFINITY : from - log_proposal_at(step, state);
    double proposed = propose(step, &numbers, point), density = log_target(step, point);
    double to = density - proposed;
    bool accepted = log(uniform(&numbers)) < to - from;
    if (accepted) {
        memcpy(state, point, step->order * sizeof *point);
        if (log_density) *log_density = density;
    }
    if (fmax(from, to) > step->bound + TS_WEIGHT_ROUNDING) return INFINITY;
    return accepted ? exp(ts_log_split(from, to, step->level)) : 0;
}

double ts_independence_log_weight(const ts_independence *step, const double *state) {
    return log_target(step, state) - log_proposal_at(step, state);
}

const double *ts_independence_centre(const ts_independence *step) {
    return step->centre;
}

const double *ts_independence_factor(const ts_independence *step) {
    return step->factor;
}

/* With c = sup w, a step from any state regenerates with chance E_q w / c. That holds the target's
   unknown normalising constant, so proposals bound it from below. */
double ts_independence_vouch(ts_independence *step, double log_bound, const char **problem) {
    stream numbers = {0, 0};
    double point[TS_INDEPENDENCE_MOST], sum = 0, highest = step->early_highest;
    for (int i = 0; i < TRIALS; i++) {
        double proposed = propose(step, &numbers, point);
        double weight = log_target(step, point) - proposed;
        highest = fmax(highest, weight);
        sum += exp(fmin(weight - log_bound, 0));
    }
    double mass = ts_least_expectation(sum / TRIALS, TRIALS);
    *problem = NULL;
    if (!isfinite(log_bound))
        *problem = "the bound on the log weight must be a finite number";
    else if (highest > log_bound + TS_WEIGHT_ROUNDING)
        *problem = "the bound is refuted: an early draw or a proposal has a higher log weight";
    else if (sum < 10)
        *problem = "the bound is so far above most weights that tours are too rare";
    if (*problem) return 0;
    step->level = step->bound = log_bound;
    return mass;
}
