#include "core/tours/bets.h"

#include <math.h>

#include "core/special.h"

double ts_bet_growth(const ts_bet *bet, ts_gains gains) {
    double eta = bet->eta, price = bet->psi * gains.squares;
    /* psi charges every gain as if it were -x. Where most are far smaller, it is cheaper to take
       the logarithm's series to its fourth term, with the cubes bounded by Cauchy and Schwarz. */
    if (gains.fourths > 0)
        price = fmin(
            price, eta * eta * (gains.squares / 2 + eta * sqrt(gains.squares * gains.fourths) / 3) +
                       bet->quartic * gains.fourths);
    return eta * gains.sum - price;
}

bool ts_bets_accept(const ts_bets *bets, ts_gains gains) {
    if (!(gains.sum > 0 && gains.squares >= 0)) return false;
    gains.squares = fmax(gains.squares, gains.sum * gains.sum / gains.finished);
    /* No bet does better than sum^2 / (2 squares), which rules most claims out at once. */
    if (bets->power * gains.sum * gains.sum < 2 * gains.squares * bets->log_needed) return false;
    double tours = gains.finished + gains.charged, wealth = 0;
    for (const ts_bet *bet = bets->items; bet < bets->items + bets->count; bet++) {
        double log_growth = ts_bet_growth(bet, gains) - tours * bet->eta * bet->excess +
                            gains.charged * bet->log_charge;
        double log_share = bet->log_weight + bets->power * log_growth - bets->log_needed;
        if (log_share >= 0) return true;
        if (log_share > -12) wealth += exp(log_share);
    }
    return wealth >= 1;
}

double ts_certificate_reach(const ts_certificate *certificate, double excess) {
    double short_of = 1, enough = 1;
    while (enough < 1e18 && ts_certificate_excess(certificate, enough) > excess) {
        short_of = enough;
        enough *= 2;
    }
    while (enough - short_of > 1e-3 * enough) {
        double middle = (short_of + enough) / 2;
        *(ts_certificate_excess(certificate, middle) > excess ? &short_of : &enough) = middle;
    }
    return enough;
}

static ts_bet make_bet(const ts_certificate *certificate, double eta, double x) {
    double stake = eta * x, log_charge = log1p(-stake);
    /* What -log(1 - s) has beyond its cubic term. For a small s that cancels, so it is bounded. */
    double rest = stake < 0.05 ? pow(stake, 4) / (4 * (1 - stake))
                               : -log_charge - stake - stake * stake * (0.5 + stake / 3);
    return (ts_bet){.eta = eta,
                    .x = x,
                    .psi = eta * eta * (0.5 + stake / 3) + rest / (x * x),
                    .quartic = rest / pow(x, 4),
                    .excess = ts_certificate_excess(certificate, x),
                    .log_charge = log_charge};
}

/* The bet that grows fastest if each tour brings these gains. */
static ts_bet best_bet(const ts_certificate *certificate, ts_gains tour) {
    double shortest = ts_certificate_reach(certificate, tour.sum / 2), best_growth = -INFINITY;
    ts_bet best = make_bet(certificate, 0.5 / shortest, shortest);
    for (int i = 0; i < 32; i++) {
        double x = shortest * pow(1.05, i), edge = tour.sum - ts_certificate_excess(certificate, x);
        /* The best eta lies between that under psi and that for normal gains. */
        double low = fmin(edge / (tour.squares + edge * x), 0.99 / x);
        double high = fmin(edge / tour.squares, 0.99 / x);
        for (int step = 0; step <= 4 && edge > 0; step++) {
            ts_bet bet = make_bet(certificate, low + (high - low) * step / 4, x);
            double growth = ts_bet_growth(&bet, tour) - bet.eta * bet.excess;
            if (growth <= best_growth) continue;
            best_growth = growth;
            best = bet;
        }
    }
    return best;
}

/* Per draw, with a little autocorrelation. A value seldom fills its range as an indicator does. */
static double presumed_variance(ts_aim aim, double mu) {
    return 1.2 * mu * (1 - mu) * (aim.two_valued ? 1 : 0.05);
}

/* The truth may lie at any distance from a threshold: one bet for each of several. Returns the
   weight that they take. */
static double aim_at_threshold(ts_bets *bets, const ts_certificate *certificate, ts_aim aim) {
    static const struct {
        double distance, weight; /* distance is a share of the way to the nearer of 0 and 1 */
    } cases[TS_AIMED_BETS] = {{0.85, 0.12}, {0.6, 0.28},  {0.4, 0.16},  {0.25, 0.09},
                              {0.12, 0.06}, {0.06, 0.05}, {0.03, 0.04}, {0.015, 0.04}};
    double p = aim.level, tour = fmin(2, ts_certificate_excess(certificate, 0)), taken = 0;
    /* Away from 0 and 1, the largest gaps are settled so soon that no weight is spent on them. */
    double room = fmin(fmin(p, 1 - p), sqrt(0.03 * fmin(p, 1 - p)));
    for (size_t i = 0; i < TS_AIMED_BETS; i++) {
        double gap = cases[i].distance * room, mu = p - gap;
        double variance = presumed_variance(aim, mu);
        ts_bet *bet = &bets->items[bets->count++];
        double square = tour * (variance + tour * gap * gap) / ((1 - p) * (1 - p));
        double jump = tour * (aim.two_valued ? fmax(1, p / (1 - p)) : sqrt(square));
        *bet = best_bet(certificate,
                        (ts_gains){tour * gap / (1 - p), square, 1, 0, 3 * jump * jump * square});
        bet->log_weight = log(cases[i].weight);
        taken += cases[i].weight;
    }
    return taken;
}

/* Where a precision goal is likely to be decided, as a range of log eta. A goal that is out
   of reach is treated as one that takes about 10^7 draws. */
static void aim_at_width(ts_aim aim, double log_needed, double *centre, double *spread) {
    bool known = !isnan(aim.level);
    double p = known ? aim.level : 0.5;
    double variance = presumed_variance(aim, p) / ((1 - p) * (1 - p)); /* of the gain */
    double draws = 2e6;
    if (!isnan(aim.gap))
        draws = fmin(1.5e7, 2 * (log_needed + 2) * variance * pow((1 - p) / aim.gap, 2));
    *centre = 0.5 * log(2 * (log_needed + 2) / (draws * variance));
    *spread = known && !isnan(aim.gap) ? 1.2 : 2.5;
}

void ts_bets_choose(ts_bets *bets, const ts_certificate *certificate, double alpha, ts_aim aim) {
    /* Odd and even tours are each independent, and Cauchy and Schwarz join their products. */
    bool one_dependent = certificate->steps > 1;
    bets->power = one_dependent ? 0.5 : 1;
    bets->log_needed = log((one_dependent ? 2 : 1) / alpha);
    bets->count = TS_LADDER_BETS;

    /* A rare event needs a smaller excess. A small gap hints at one, unless it is out of reach. */
    double rarity = fmin(0.025, !isnan(aim.level) ? aim.level : aim.gap > 1e-7 ? 100 * aim.gap : 1);
    double largest = 0.95 / ts_certificate_reach(certificate, 0.03);
    double aimed = 0, centre = 0, spread = 1, bump[TS_LADDER_BETS], bump_total = 0;
    if (aim.kind == TS_AIM_THRESHOLD) aimed = aim_at_threshold(bets, certificate, aim);
    if (aim.kind == TS_AIM_WIDTH) aim_at_width(aim, bets->log_needed, &centre, &spread);
    for (int k = 0; k < TS_LADDER_BETS; k++) {
        double eta = largest / exp2(k / 2.0);
        double x = fmin(0.95 / eta, ts_certificate_reach(certificate, eta * rarity / 25));
        bets->items[k] = make_bet(certificate, eta, x);
        double distance = (log(eta) - fmin(centre, log(largest))) / spread;
        bump_total += bump[k] = 1 / (1 + pow(distance, 8));
    }
    double bumped = aim.kind == TS_AIM_WIDTH ? 0.9 : 0;
    for (int k = 0; k < TS_LADDER_BETS; k++)
        bets->items[k].log_weight =
            log((1 - aimed - bumped) * 4 / ((k + 4) * (k + 5)) + bumped * bump[k] / bump_total);
}

/* The half width of a precision goal on the scale of [0, 1], as far as the goal tells it. */
static double scaled_half_width(const ts_goal *goal, const ts_quantity *quantity, double span) {
    if (quantity->kind != TS_QUANTILE)
        return goal->target * (!goal->in_sd ? 1 / span : quantity->kind == TS_MEAN ? 0.15 : 0.4);
    double z = ts_normal_quantile(quantity->level);
    return goal->in_sd ? goal->target * exp(-z * z / 2) / sqrt(2 * M_PI) : NAN;
}

ts_aim ts_aim_for(const ts_goal *goal, const ts_quantity *quantity, double low, double high,
                  bool upper_end) {
    ts_aim aim = {TS_AIM_WIDTH, NAN, NAN, quantity->kind != TS_MEAN};
    if (goal->relation == TS_WITHIN) {
        aim.gap = scaled_half_width(goal, quantity, high - low);
    } else {
        aim.kind = TS_AIM_THRESHOLD;
        aim.level = (upper_end ? goal->target - low : high - goal->target) / (high - low);
    }
    /* A quantile is below c if the chance of lying above c is below 1 - level. */
    if (quantity->kind == TS_QUANTILE)
        aim.level = upper_end ? 1 - quantity->level : quantity->level;
    if (aim.level <= 0 || aim.level >= 1) return (ts_aim){TS_AIM_NOWHERE, NAN, NAN, false};
    return aim;
}
