/* A random walk that regenerates because an independence step is mixed in, and is certified by a
   bound on that step's weight. The target is the location of three Cauchy observations, under a
   normal prior.

       tourstop run --until 'prob(mu <= 0) +- 0.01' -- mixed
*/
#include <stdio.h>
#include <stdlib.h>

#include <tourstop/client.h>
#include <tourstop/regenerate.h>

#include "models/random.h"

enum { EARLY = 2000, MOST_DRAWS = 10000000 };

static double log_density(const double *mu, void *context) {
    (void)context;
    static const double data[] = {-3, 1, 4};
    double sum = -*mu * *mu / 50;
    for (int i = 0; i < 3; i++) sum -= log1p((data[i] - *mu) * (data[i] - *mu));
    return sum;
}

static void walk(double *mu, double *density, rng *random) {
    double next = *mu + rng_normal(random), next_density = log_density(&next, NULL);
    if (log(rng_uniform(random)) >= next_density - *density) return;
    *mu = next;
    *density = next_density;
}

/* Past 50 the normal prior keeps the weight falling. Within, the log weight's slope is below 10, so
   it rises less than 0.01 between nodes. */
static double bound_log_weight(const ts_independence *step) {
    double highest = -INFINITY;
    for (int node = -50000; node <= 50000; node++)
        highest = fmax(highest, ts_independence_log_weight(step, &(double){node / 1000.0}));
    return highest + 0.01;
}

int main(void) {
    /* Every chain makes the same early draws, and so has the same proposal and certificate. */
    rng random = rng_seeded(1, 0);
    double early[EARLY], mu = 0, density = log_density(&mu, NULL);
    for (int i = 0; i < EARLY; i++) {
        walk(&mu, &density, &random);
        early[i] = mu;
    }
    const char *problem;
    ts_independence *step = ts_independence_fit(
        &(ts_independence_options){
            .dimension = 1, .draws = early, .rows = EARLY, .log_density = log_density},
        &problem);
    double eps = step ? ts_independence_vouch(step, bound_log_weight(step), &problem) : 0;
    if (problem) {
        fprintf(stderr, "mixed: %s\n", problem);
        ts_independence_free(step);
        return 1;
    }

    char certificate[64];
    snprintf(certificate, sizeof certificate, "--minorization=%.17g", eps);
    ts_chain *chain =
        ts_attach(&(ts_attach_options){.names = (const char *[]){"mu"},
                                       .count = 1,
                                       .options = (const char *[]){certificate, NULL}});
    const char *number = getenv("TOURSTOP_CHAIN");
    random = rng_seeded(2, number ? strtoull(number, NULL, 10) : 1);
    for (long i = 0; i < MOST_DRAWS; i++) {
        walk(&mu, &density, &random);
        double regen = ts_independence_step(step, &mu, &density, rng_bits(&random));
        if (ts_push(chain, &mu, regen)) break;
    }
    ts_detach(chain);
    ts_independence_free(step);
    return 0;
}
