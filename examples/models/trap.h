/* A chain that fools the central limit theorem. Each tour is one draw of 0, then with chance 0.0005
   a geometric run of 1s with mean 200, else with chance 0.1 a single 1. The rare long runs hold
   half of the mean, and a short run of the chain sees none. The one column is x. */
#ifndef EXAMPLES_TRAP_H
#define EXAMPLES_TRAP_H

#include "model.h"

extern const model trap_model;

void trap_init(double *state);
double trap_step(double *state, rng *random);

/* For --tail, or as loosely for --minorization: every state goes to 0 with chance 0.005 or more. */
#define TRAP_TAIL "1.0051,0.005"
#define TRAP_MINORIZATION 0.005
/* The exact certificate: the transition matrix by rows, whose state 0 is the atom. */
enum { TRAP_HOME, TRAP_BRIEF, TRAP_CAUGHT, TRAP_STATES };
extern const double trap_matrix[TRAP_STATES * TRAP_STATES];

#define TRAP_MEAN_TOUR (1 + 0.0005 * 200 + 0.9995 * 0.1)
#define TRAP_MEAN (1 - 1 / TRAP_MEAN_TOUR)

#endif
