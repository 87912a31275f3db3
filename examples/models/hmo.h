/* A regression of the premiums of 341 health plans, in the Gibbs sampler of Jerison (2016), section
   5.2. The columns are beta0, beta1 (hospital costs), beta2 (New England) and lambda, the
   precision. */
#ifndef EXAMPLES_HMO_H
#define EXAMPLES_HMO_H

#include "model.h"

extern const model hmo_model;

void hmo_init(double *state);
double hmo_step(double *state, rng *random);

/* For --drift, and for --tail the weaker certificate that the thesis derives without v_outside. */
#define HMO_DRIFT "lambda=0.36,K=5250,eps=0.631,v_outside=14600"
#define HMO_TAIL "2.5765,0.09623"

/* Exact values, by quadrature. */
enum { HMO_BETA0, HMO_BETA1, HMO_BETA2, HMO_LAMBDA };
#define HMO_BETA0_MEAN 162.5581
#define HMO_BETA1_MEAN 4.01597
#define HMO_BETA2_MEAN 26.2580
#define HMO_BETA1_Q025 1.066947
#define HMO_BETA1_Q50 4.015813
#define HMO_BETA1_Q975 6.965879
#define HMO_MEAN_TOUR 1.60

#endif
