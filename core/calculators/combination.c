/* The combination of parameters on which run A does worst against run B. It is chosen on every
   other wave and judged on the rest, so that the search does not flatter its ratio. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/calculators/profile.h"

typedef struct {
    size_t parameter;
    double ratio, scale;
} candidate;

typedef struct {
    ts_profile *const *runs;
    size_t waves[2], count;
    candidate *candidates;
} search;

static const double *series_of(const ts_profile *run, size_t parameter) {
    return run->series + TS_FEATURES * parameter * run->capacity;
}

static const double *waves_of(const ts_profile *run, size_t parameter) {
    return run->coefficients + TS_FEATURES * parameter * run->waves;
}

static double covariance(const search *s, int r, size_t i, size_t j) {
    size_t count = (s->waves[r] + 1) / 2;
    return cblas_ddot(count, waves_of(s->runs[r], i), 2, waves_of(s->runs[r], j), 2) / count *
           s->runs[r]->batch_length;
}

static int by_ratio(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->ratio != b->ratio) return a->ratio < b->ratio ? -1 : 1;
    return a->parameter < b->parameter ? -1 : 1;
}

/* Keeps the worst parameters, as many as the waves can tell apart. */
static void choose_candidates(search *s, const ts_comparison *comparisons) {
    for (size_t i = 0; i < s->runs[0]->parameters; i++) {
        if (comparisons[i].why_not) continue;
        s->candidates[s->count++].parameter = i;
        for (int r = 0; r < 2; r++) {
            size_t waves =
                ts_usable_waves(s->runs[r], series_of(s->runs[r], i), waves_of(s->runs[r], i))
                    .waves;
            s->waves[r] = (size_t)fmin(s->waves[r], TS_SEARCH_WAVES * waves);
        }
    }
    for (candidate *c = s->candidates; c < s->candidates + s->count; c++) {
        double a = covariance(s, 0, c->parameter, c->parameter);
        double b = covariance(s, 1, c->parameter, c->parameter);
        *c = (candidate){c->parameter, b / (a + b), 1 / sqrt(a + b)};
    }
    qsort(s->candidates, s->count, sizeof *s->candidates, by_ratio);
    s->count = (size_t)fmin(s->count, fmax(2, fmin(s->waves[0], s->waves[1]) / 8));
}

/* Maximises A's share of the two variances. The ridge keeps out combinations that are constant, as
   when one parameter is the sum of others. */
static int solve(const search *s, double *work, double *weights, ts_error *error) {
    size_t n = s->count;
    double *part = work, *whole = part + n * n, *best = part + (n - 1) * n;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            const candidate *x = &s->candidates[i], *y = &s->candidates[j];
            part[i * n + j] = covariance(s, 0, x->parameter, y->parameter) * x->scale * y->scale;
            whole[i * n + j] = part[i * n + j] + (i == j ? 1e-7 : 0) +
                               covariance(s, 1, x->parameter, y->parameter) * x->scale * y->scale;
        }
    int info = LAPACKE_dsygv(LAPACK_COL_MAJOR, 1, 'V', 'L', n, part, n, whole, n, whole + n * n);
    if (ts_lapack_status(info, error)) return error->code;
    size_t greatest = cblas_idamax(n, best, 1);
    for (size_t i = 0; i < n; i++)
        weights[s->candidates[i].parameter] =
            best[i] * s->candidates[i].scale / (best[greatest] * s->candidates[greatest].scale);
    return 0;
}

static ts_long_run judge(const search *s, const ts_profile *run, const double *weights,
                         double *work) {
    double *series = work, *coefficients = work + run->batches;
    memset(work, 0, (run->batches + run->waves) * sizeof *work);
    for (const candidate *c = s->candidates; c < s->candidates + s->count; c++) {
        cblas_daxpy(run->batches, weights[c->parameter], series_of(run, c->parameter), 1, series,
                    1);
        cblas_daxpy(run->waves, weights[c->parameter], waves_of(run, c->parameter), 1, coefficients,
                    1);
    }
    return ts_long_run_of(run, series, coefficients, s->count > 1);
}

int ts_find_worst_combination(ts_profile *const runs[2], const ts_comparison *comparisons,
                              double confidence, double *weights, ts_estimate *ratio,
                              ts_error *error) {
    ts_pool pool = {0};
    search s = {runs,
                {runs[0]->waves, runs[1]->waves},
                0,
                ts_pool_take(&pool, runs[0]->parameters, sizeof(candidate))};
    if (!s.candidates) return ts_fail_memory(error);
    memset(weights, 0, runs[0]->parameters * sizeof *weights);
    *ratio = (ts_estimate){NAN, NAN, NAN};
    choose_candidates(&s, comparisons);
    if (s.count == 0) return ts_pool_close(&pool, 0);
    double *work =
        ts_pool_doubles(&pool, 3 * s.count * s.count + 2 * (runs[0]->batches + runs[1]->batches));
    int status = work ? solve(&s, work, weights, error) : ts_fail_memory(error);
    if (status) return ts_pool_close(&pool, status);
    ts_long_run a = judge(&s, runs[0], weights, work), b = judge(&s, runs[1], weights, work);
    *ratio = ts_variance_ratio(a, b, confidence);
    return ts_pool_close(&pool, 0);
}
