/* Failures of ten pumps at the Farley 1 plant (Gaver and O'Muircheartaigh, 1987), in the Gibbs
   sampler of Jerison (2016), section 5.1. The columns are beta and theta[1] to theta[10]. */
#ifndef EXAMPLES_PUMP_H
#define EXAMPLES_PUMP_H

#include "model.h"

extern const model pump_model;

void pump_init(double *state);
double pump_step(double *state, rng *random);

/* For --drift. The thesis rounds lambda down to 0.61, but PV/V reaches 0.6106. */
#define PUMP_DRIFT "lambda=0.611,K=3.05,eps=0.287,v_outside=4.0976"

/* Exact values, by quadrature. */
enum { PUMP_BETA = 0 };
#define PUMP_BETA_MEAN 2.470975
#define PUMP_BETA_Q025 1.316498
#define PUMP_BETA_Q50 2.389247
#define PUMP_BETA_Q975 4.090914
#define PUMP_MEAN_TOUR 3.95

#endif
