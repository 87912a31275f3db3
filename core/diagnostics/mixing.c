#include "core/diagnostics/mixing.h"

#include <math.h>

enum { FORECAST_EVERY = 16 };
static const double NOISE = 0.1;

ts_spread ts_spread_of(const ts_segment *segments, size_t count, double squares) {
    if (count == 0) return (ts_spread){0, NAN, NAN, NAN};
    double values = 0, offset = 0, between = 0, parts = (double)count;
    for (size_t s = 0; s < count; s++) {
        values += (double)segments[s].length;
        offset += (double)segments[s].length * (segments[s].mean - segments[0].mean);
    }
    double mean = segments[0].mean + offset / values;
    for (size_t s = 0; s < count; s++) {
        double distance = segments[s].mean - mean;
        between += (double)segments[s].length * distance * distance;
    }
    if (count > 1) between *= parts / (parts - 1);
    return (ts_spread){values, mean, squares / (values - parts), (squares + between) / values};
}

ts_spread ts_spread_within(const ts_spread *spread, size_t segments) {
    ts_spread within = *spread;
    within.total = spread->within * (1 - (double)segments / spread->count);
    return within;
}

double ts_spread_rhat(const ts_spread *spread) {
    return sqrt(spread->total / spread->within);
}

static double autocorrelation(ts_autocovariance *lags, const ts_spread *spread, size_t lag) {
    double covariance = ts_autocovariance_products(lags, lag) / spread->count;
    return 1 - (spread->within - covariance) / spread->total;
}

/* Where a correlation that decays exponentially would be lost in the noise. */
static double forecast(size_t lag, double correlation) {
    if (correlation >= 1) return INFINITY;
    return (double)lag * (correlation > NOISE ? log(NOISE) / log(correlation) : 1);
}

/* The ends of the sum, the time of 2 when no pair counts and the floor are those of posterior. */
ts_correlation ts_correlation_of(ts_autocovariance *lags, const ts_spread *spread) {
    if (lags->longest < 3 || !(spread->total > 0)) return (ts_correlation){NAN, NAN};
    double even = 1, odd = autocorrelation(lags, spread, 1), pair = INFINITY, sum = 0;
    size_t lag = 0;
    while (lag + 5 < lags->longest && even + odd > 0) {
        if (even + odd < pair) pair = even + odd;
        sum += pair;
        lag += 2;
        if (lag % FORECAST_EVERY == 0) ts_autocovariance_expect(lags, forecast(lag, even));
        even = autocorrelation(lags, spread, lag);
        odd = autocorrelation(lags, spread, lag + 1);
    }
    double time = lag == 0 ? 2 : 2 * sum - 1 + (even > 0 || even + odd >= 0 ? even : 0);
    return (ts_correlation){fmax(time, 1 / log10(spread->count)),
                            spread->count / (double)(2 * lag + 1)};
}
