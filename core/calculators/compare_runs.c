#include <math.h>

#include "core/calculators/profile.h"
#include "core/special.h"

static const double FALSE_ALARMS = 0.001;

static double draws_of(const ts_profile *run) {
    return (double)run->batches * run->batch_length;
}

static ts_long_run long_run_of_series(const ts_profile *run, size_t series) {
    return ts_long_run_of(run, run->series + series * run->capacity,
                          run->coefficients + series * run->waves, false);
}

typedef struct {
    double difference, error, degrees;
} contrast;

/* Welch's test */
static contrast contrast_of(ts_profile *const runs[2], size_t series) {
    ts_long_run a = long_run_of_series(runs[0], series), b = long_run_of_series(runs[1], series);
    double from_a = a.variance / draws_of(runs[0]),
           variance = from_a + b.variance / draws_of(runs[1]);
    double share = variance > 0 ? from_a / variance : 0.5;
    return (contrast){runs[0]->means[series] - runs[1]->means[series], sqrt(variance),
                      1 / (share * share / a.degrees + (1 - share) * (1 - share) / b.degrees)};
}

static double p_value_of(contrast c) {
    if (c.error == 0) return c.difference == 0;
    double t = c.difference / c.error;
    return ts_beta_cdf(c.degrees / (c.degrees + t * t), c.degrees / 2, 0.5);
}

static void test_agreement(ts_profile *const runs[2], size_t i, double confidence,
                           ts_comparison *result) {
    contrast mean = contrast_of(runs, TS_FEATURES * i + TS_VALUE);
    double margin = mean.error * ts_student_critical((1 - confidence) / 2, mean.degrees), least = 1;
    result->difference =
        (ts_estimate){mean.difference, mean.difference - margin, mean.difference + margin};
    for (size_t feature = 0; feature < TS_FEATURES; feature++)
        least = fmin(least, p_value_of(contrast_of(runs, TS_FEATURES * i + feature)));
    result->p_value = fmin(1, TS_FEATURES * least);
    result->agree = result->p_value >= FALSE_ALARMS / runs[0]->parameters;
}

static ts_comparison compare_parameter(ts_profile *const runs[2], size_t i, double confidence) {
    ts_comparison result = {{NAN, NAN, NAN}, {NAN, NAN, NAN}, .p_value = NAN};
    ts_long_run long_runs[2];
    for (int r = 0; r < 2; r++) {
        double shifted = runs[r]->means[TS_FEATURES * i], draws = draws_of(runs[r]);
        double variance = fmax(0, runs[r]->squares[i] / draws - shifted * shifted);
        long_runs[r] = long_run_of_series(runs[r], TS_FEATURES * i);
        result.means[r] = runs[r]->centres[i] + shifted;
        result.sds[r] = isfinite(shifted) ? sqrt(variance) : NAN;
        result.ess[r] = long_runs[r].variance > 0 ? draws * variance / long_runs[r].variance : NAN;
    }
    if (!isfinite(long_runs[0].variance + long_runs[1].variance))
        result.why_not = "it is not always finite";
    else if (fmin(result.ess[0], result.ess[1]) < TS_COMPARE_LEAST_ESS)
        result.why_not = "a run has fewer than 50 effective draws of it";
    else if (long_runs[0].too_short || long_runs[1].too_short)
        result.why_not = long_runs[0].too_short ? "run A is too short for its slowest part"
                                                : "run B is too short for its slowest part";
    if (result.why_not) return result;
    test_agreement(runs, i, confidence, &result);
    if (long_runs[0].variance > 0 && long_runs[1].variance > 0)
        result.ratio = ts_variance_ratio(long_runs[0], long_runs[1], confidence);
    else
        result.why_not = "it does not vary in one run or both";
    return result;
}

int ts_compare_runs(ts_profile *a, ts_profile *b, double confidence, ts_comparison *comparisons,
                    double *weights, ts_estimate *witness, ts_error *error) {
    ts_profile *const runs[] = {a, b};
    if (a->parameters != b->parameters)
        return ts_fail(error, "the runs differ in their parameters");
    if (!(confidence > 0 && confidence < 1))
        return ts_fail_usage(error, "the confidence must lie between 0 and 1, not at %g",
                             confidence);
    if (ts_profile_transform(a, error) || ts_profile_transform(b, error)) return error->code;
    for (size_t i = 0; i < a->parameters; i++)
        comparisons[i] = compare_parameter(runs, i, confidence);
    return ts_find_worst_combination(runs, comparisons, confidence, weights, witness, error);
}
