/* Metropolis samplers of targets with known answers, which know nothing of regeneration. */
#ifndef TS_TESTS_METROPOLIS_H
#define TS_TESTS_METROPOLIS_H

#include "examples/models/model.h"

/* k: Poisson with mean 3, by steps of one. */
extern const model poisson_walk;
/* x, log_weight__, accepted__: a standard normal, from Laplace proposals. */
extern const model laplace_independence;
/* k, log_weight__, accepted__: 1 to 4 with chances k / 10, from uniform proposals. */
extern const model dice_independence;
/* a, b, lp__: normal with means 3 and -1, unit variances and correlation 0.6. */
extern const model normal_walk;
/* b[1] to b[5], lp__: a Bayesian logistic regression. */
extern const model logistic_walk;

/* No log density here is normalised, and this one is far from it. */
#define LAPLACE_OFFSET (-1000.0)
#define LAPLACE_BOUND "-999.5"
#define NORMAL_WALK_COVARIANCE "covariance=4,1,1,2.5"
#define LOGISTIC_SCALE "scale=0.22"
enum { LOGISTIC_TERMS = 5 };

double normal_log_density(const double *point, void *unused);
double logistic_log_density(const double *coefficients, void *unused);
/* The posterior mean of b[2], by quadrature. */
double logistic_mean(void);

/* `rows` draws of one chain, from malloc. */
double *sample_model(const model *sampler, size_t rows, uint64_t seed);

#endif
