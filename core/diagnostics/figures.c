/* A parameter's figures, as Vehtari et al. (2021) and R's posterior define them. */
#include <math.h>

#include "core/diagnostics/symptoms.h"
#include "core/special.h"

/* The normal distribution function at -1 and 1, to the digits that posterior uses. */
static const double ONE_BELOW = 0.1586553, ONE_ABOVE = 0.8413447;

static ts_parameter no_figures(size_t column) {
    return (ts_parameter){column, 0,   0,   NAN, NAN, NAN, NAN, NAN,
                          NAN,    NAN, NAN, NAN, NAN, NAN, NAN, NAN};
}

static ts_parameter brief_figures(const ts_diagnostics *diagnostics, size_t index) {
    ts_parameter figures = no_figures(diagnostics->brief[index]);
    figures.flags = TS_BRIEF;
    ts_brief_sums all = {0};
    double count = 0;
    for (size_t chain = 0; chain < diagnostics->shape.chains; chain++) {
        double draws = (double)diagnostics->chains[chain].draws;
        if (draws == 0) continue;
        const ts_brief_sums *sums =
            &diagnostics->brief_sums[chain * diagnostics->brief_count + index];
        if (count == 0) all.origin = sums->origin;
        double step = sums->origin - all.origin + sums->mean - all.mean;
        all.squares += sums->squares + step * step * (count * draws / (count + draws));
        count += draws;
        all.mean += step * (draws / count);
        all.non_finite += sums->non_finite;
    }
    if (all.non_finite != 0) {
        figures.flags |= TS_NON_FINITE;
        figures.mean = all.non_finite;
        return figures;
    }
    if (count > 0) figures.mean = all.origin + all.mean;
    if (count > 1) figures.sd = sqrt(all.squares / (count - 1));
    if (figures.sd == 0) figures.flags |= TS_CONSTANT;
    return figures;
}

static double effective_size(ts_view *view, ts_track_name name) {
    ts_view_load(view, name);
    return ts_view_effective(view).size;
}

static double quantile_error(ts_view *view, double level, double size) {
    if (isnan(size)) return NAN;
    double a = size * level + 1, b = size * (1 - level) + 1, count = view->moments.count;
    double low = ts_view_value(view, floor(count * ts_beta_quantile(ONE_BELOW, a, b)));
    double high = ts_view_value(view, ceil(count * ts_beta_quantile(ONE_ABOVE, a, b)));
    return (high - low) / 2;
}

static void add_errors(ts_view *view, ts_parameter *figures) {
    figures->mcse_mean = figures->sd / sqrt(effective_size(view, TS_TRACK_VALUE));
    double excess = ts_moments_kurtosis(&view->moments) - 1, count = view->moments.count;
    figures->mcse_sd = figures->sd / 2 *
                       sqrt((count - 1) / count * excess / effective_size(view, TS_TRACK_SQUARE));
    double lower = effective_size(view, TS_TRACK_Q5), upper = effective_size(view, TS_TRACK_Q95);
    figures->ess_tail = isnan(lower + upper) ? NAN : fmin(lower, upper);
    figures->mcse_q5 = quantile_error(view, 0.05, lower);
    figures->mcse_q50 = quantile_error(view, 0.5, effective_size(view, TS_TRACK_Q50));
    figures->mcse_q95 = quantile_error(view, 0.95, upper);
}

/* Where all draws are equally far from the median, the bulk's R-hat stands alone. */
static void add_rank_figures(ts_view *view, ts_parameter *figures) {
    figures->ess_bulk = effective_size(view, TS_TRACK_SCORE);
    double bulk = ts_spread_rhat(&view->spread);
    if (ts_chains_disagree(view, &figures->odd_chain)) figures->flags |= TS_DISAGREES;
    if (!isfinite(figures->q50)) return;
    ts_view_load(view, TS_TRACK_FOLDED_SCORE);
    figures->rhat = fmax(bulk, ts_spread_rhat(&view->spread));
}

ts_parameter ts_diagnostics_parameter(const ts_diagnostics *diagnostics, size_t parameter,
                                      size_t worker) {
    ts_place place = diagnostics->places[parameter];
    if (place.brief) return brief_figures(diagnostics, place.index);
    ts_parameter figures = no_figures(diagnostics->full[place.index]);
    ts_view view = ts_view_open(diagnostics, place.index, worker);
    bool finite = ts_moments_finite(&view.moments);
    figures.mean = ts_moments_mean(&view.moments);
    figures.sd = ts_moments_sd(&view.moments);
    if (!finite) figures.flags |= TS_NON_FINITE;
    if (!ts_view_has_order(&view)) return figures;
    if (view.moments.least == view.moments.most) {
        figures.q5 = figures.q50 = figures.q95 = view.moments.least;
        if (finite && view.moments.count > 1) figures.flags |= TS_CONSTANT;
        return figures;
    }
    figures.q5 = ts_view_quantile(&view, 0.05);
    figures.q50 = ts_view_quantile(&view, 0.5);
    figures.q95 = ts_view_quantile(&view, 0.95);
    add_rank_figures(&view, &figures);
    if (!finite) return figures;
    add_errors(&view, &figures);
    if (ts_has_stuck_chain(&view, &figures.odd_chain)) figures.flags |= TS_STUCK;
    if (!(figures.flags & TS_DISAGREES) && ts_has_heavy_tails(&view))
        figures.flags |= TS_HEAVY_TAILS;
    return figures;
}

double ts_diagnostics_sd(const ts_diagnostics *diagnostics, size_t parameter, size_t worker) {
    ts_place place = diagnostics->places[parameter];
    if (place.brief) return brief_figures(diagnostics, place.index).sd;
    ts_view view = ts_view_open(diagnostics, place.index, worker);
    return ts_moments_sd(&view.moments);
}
