/* A part with autocorrelation time tau adds h / (1 + (j / c)^2) to the power of wave j, where the
   corner c is 2 / pi times the number of tau that the run spans. Whittle's likelihood tests that
   against a flat spectrum. */
#include <cblas.h>
#include <math.h>

#include "core/calculators/profile.h"

enum { MOST_BANDS = 32, HEIGHTS = 11 };

/* Twice the log likelihood ratio, which a flat spectrum passes in about one run of 200. */
static const double EVIDENCE = 8;

typedef struct {
    double middle, waves, energy;
} band;

static double evidence_for(const band *bands, size_t count, double corner, double height) {
    double waves = 0, flat = 0, shaped = 0, logs = 0;
    for (const band *b = bands; b < bands + count; b++) {
        double power = 1 + height / (1 + pow(b->middle / corner, 2));
        waves += b->waves;
        flat += b->energy;
        shaped += b->energy / power;
        logs += b->waves * log(power);
    }
    return waves * log(flat / shaped) - logs;
}

double ts_slow_corner(const double *coefficients, size_t waves) {
    band bands[MOST_BANDS];
    size_t count = 0;
    for (size_t from = 0, to; from < waves && count < MOST_BANDS; from = to) {
        to = (size_t)fmin(waves, fmax(2, 1.5 * from));
        bands[count++] =
            (band){(from + to + 1) / 2.0, to - from,
                   cblas_ddot(to - from, coefficients + from, 1, coefficients + from, 1)};
    }
    double best = INFINITY, most = EVIDENCE;
    for (int step = 2; 2 * exp2(step / 2.0) <= waves; step++)
        for (int k = 0; k < HEIGHTS; k++) {
            double corner = exp2(step / 2.0);
            double evidence = evidence_for(bands, count, corner, ldexp(0.5, k));
            if (evidence > most) most = evidence, best = corner;
        }
    return best;
}
