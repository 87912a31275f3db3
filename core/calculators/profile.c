#include "core/calculators/profile.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/special.h"

enum { LEAST_DRAWS = 100, LEAST_WAVES = 6, WAVES_AT_ONCE = 32 };

/* The share of the degrees of freedom that is counted; the rest pays for choosing the waves from
   the same draws, and for what bias is left. */
static const double TRUSTED_DEGREES = 0.85;

/* Far fewer than a single time scale would allow: a slow component that hardly shows in the
   variance can carry much of the asymptotic one, and only the slowest waves see it. */
static size_t waves_for(const ts_profile *profile, double effective_batches) {
    double waves = sqrt(effective_batches) * cbrt(profile->batch_length);
    return (size_t)fmax(LEAST_WAVES, fmin(waves, effective_batches / 8));
}

static bool lay_out(ts_profile *profile, size_t parameters, uint64_t draws) {
    size_t count = TS_FEATURES * parameters;
    uint64_t most_batches = (uint64_t)fmax(512, fmin(16384, 4e6 / count));
    profile->parameters = parameters;
    profile->batch_length = (draws + most_batches - 1) / most_batches;
    profile->capacity = draws / profile->batch_length;
    profile->waves = TS_SEARCH_WAVES * waves_for(profile, profile->capacity);
    profile->centres = ts_pool_doubles(&profile->pool, parameters);
    profile->squares = ts_pool_doubles(&profile->pool, parameters);
    profile->open = ts_pool_doubles(&profile->pool, count + parameters);
    profile->means = ts_pool_doubles(&profile->pool, count);
    profile->series = ts_pool_doubles(&profile->pool, count * profile->capacity);
    profile->coefficients = ts_pool_doubles(&profile->pool, count * profile->waves);
    return profile->centres && profile->squares && profile->open && profile->means &&
           profile->series && profile->coefficients;
}

int ts_profile_create(size_t parameters, const double *centres, uint64_t draws,
                      ts_profile **profile, ts_error *error) {
    *profile = NULL;
    if (draws < LEAST_DRAWS)
        return ts_fail(error, "it has %d draws past warm-up, and a comparison needs %d", (int)draws,
                       LEAST_DRAWS);
    ts_profile *made = calloc(1, sizeof *made);
    if (!made || !lay_out(made, parameters, draws)) {
        ts_profile_free(made);
        return ts_fail_memory(error);
    }
    memcpy(made->centres, centres, parameters * sizeof *centres);
    *profile = made;
    return 0;
}

void ts_profile_free(ts_profile *profile) {
    if (profile) ts_pool_close(&profile->pool, 0);
    free(profile);
}

void ts_profile_add(ts_profile *profile, const double *draw, const size_t *columns) {
    size_t count = TS_FEATURES * profile->parameters;
    double *open = profile->open;
    if (profile->batches == profile->capacity) return;
    for (size_t i = 0; i < profile->parameters; i++) {
        double x = draw[columns[i]] - profile->centres[i];
        open[TS_FEATURES * i + TS_VALUE] += x;
        open[TS_FEATURES * i + TS_SPREAD] += fabs(x);
        open[TS_FEATURES * i + TS_BELOW] += x <= 0;
        open[count + i] += x * x;
    }
    if (++profile->filled < profile->batch_length) return;
    for (size_t k = 0; k < count; k++)
        profile->series[k * profile->capacity + profile->batches] = open[k] / profile->batch_length;
    for (size_t i = 0; i < profile->parameters; i++) profile->squares[i] += open[count + i];
    memset(open, 0, (count + profile->parameters) * sizeof *open);
    profile->filled = 0;
    profile->batches++;
}

static void take_out_means(ts_profile *profile) {
    for (size_t k = 0; k < TS_FEATURES * profile->parameters; k++) {
        double *series = profile->series + k * profile->capacity, sum = 0;
        for (size_t t = 0; t < profile->batches; t++) sum += series[t] - series[0];
        profile->means[k] = series[0] + sum / profile->batches;
        for (size_t t = 0; t < profile->batches; t++) series[t] -= profile->means[k];
    }
}

int ts_profile_transform(ts_profile *profile, ts_error *error) {
    size_t length = profile->batches, turn = 4 * length;
    if (length < profile->capacity) return ts_fail(error, "a run has fewer draws than it promised");
    double *cosines = calloc(turn + WAVES_AT_ONCE * length, sizeof *cosines);
    if (!cosines) return ts_fail_memory(error);
    double *basis = cosines + turn;
    take_out_means(profile);
    for (size_t k = 0; k < turn; k++) cosines[k] = sqrt(2.0 / length) * cos(2 * M_PI * k / turn);
    for (size_t first = 0; first < profile->waves; first += WAVES_AT_ONCE) {
        size_t count = (size_t)fmin(WAVES_AT_ONCE, profile->waves - first);
        for (size_t j = 0; j < count; j++)
            for (size_t t = 0, wave = first + j + 1, phase = wave; t < length; t++) {
                basis[j * length + t] = cosines[phase];
                phase += 2 * wave - (phase + 2 * wave >= turn ? turn : 0);
            }
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, TS_FEATURES * profile->parameters,
                    count, length, 1, profile->series, length, basis, length, 0,
                    profile->coefficients + first, profile->waves);
    }
    free(cosines);
    return 0;
}

static double mean_square(const double *coefficients, size_t waves) {
    return cblas_ddot(waves, coefficients, 1, coefficients, 1) / waves;
}

ts_usable ts_usable_waves(const ts_profile *profile, const double *series,
                          const double *coefficients) {
    double energy = cblas_ddot(profile->batches, series, 1, series, 1), effective;
    size_t waves, fewer = profile->waves;
    do { /* Too many waves overstate the effective draws, but by less each time that they are cut.
          */
        waves = fewer;
        effective = fmin(energy / mean_square(coefficients, waves), profile->batches);
        fewer = waves_for(profile, effective);
    } while (fewer < waves);
    /* A single time scale would leave this many waves nearly flat. */
    double flat = fmin(profile->waves, fmax(2 * LEAST_WAVES, effective / 3));
    double corner = ts_slow_corner(coefficients, (size_t)flat);
    return (ts_usable){(size_t)fmin(waves, fmax(LEAST_WAVES, corner / 3)),
                       corner * M_PI / 2 < TS_COMPARE_LEAST_SPAN};
}

/* What rare, large excursions add to the relative variance of a mean square: the fourth cumulant of
   the sums over blocks, each a few autocorrelation times long. */
static double burstiness(const double *series, size_t length, size_t blocks) {
    double squares = 0, fourths = 0;
    for (size_t block = 0, t = 0; block < blocks; block++) {
        double sum = 0;
        for (; t < (block + 1) * length / blocks; t++) sum += series[t];
        squares += sum * sum;
        fourths += sum * sum * sum * sum;
    }
    return fmax(0, fourths / (squares * squares) - 3.0 / (blocks + 2));
}

ts_long_run ts_long_run_of(const ts_profile *profile, const double *series,
                           const double *coefficients, bool held_out) {
    ts_usable usable = ts_usable_waves(profile, series, coefficients);
    size_t waves = usable.waves, first = held_out, stride = 1 + held_out;
    size_t count = (waves - first + stride - 1) / stride;
    double energy = cblas_ddot(count, coefficients + first, stride, coefficients + first, stride);
    /* Twice, because a run that saw too few excursions understates their weight as well. */
    double noise = 2.0 / count + 2 * burstiness(series, profile->batches, 4 * waves);
    return (ts_long_run){energy / count * profile->batch_length, TRUSTED_DEGREES * 2 / noise,
                         usable.too_short};
}

static double f_quantile(double p, double above, double below) {
    double x = ts_beta_quantile(p, above / 2, below / 2);
    return below * x / (above * (1 - x));
}

ts_estimate ts_variance_ratio(ts_long_run a, ts_long_run b, double confidence) {
    if (a.too_short || b.too_short) return (ts_estimate){NAN, NAN, NAN};
    double ratio = b.variance / a.variance, tail = (1 - confidence) / 2;
    return (ts_estimate){ratio, ratio * f_quantile(tail, a.degrees, b.degrees),
                         ratio * f_quantile(1 - tail, a.degrees, b.degrees)};
}
