#include "trap.h"

enum { X, PLACE };

const double trap_matrix[TRAP_STATES * TRAP_STATES] = {
    0.89955, 0.09995, 0.0005, /* from home */
    1,       0,       0,      /* from a single 1 */
    0.005,   0,       0.995,  /* from a long run */
};

/* The first step leads home, and so starts a tour. */
void trap_init(double *state) {
    state[X] = 1;
    state[PLACE] = TRAP_BRIEF;
}

double trap_step(double *state, rng *random) {
    const double *row = trap_matrix + TRAP_STATES * (size_t)state[PLACE];
    double u = rng_uniform(random);
    int place = (u >= row[TRAP_HOME]) + (u >= row[TRAP_HOME] + row[TRAP_BRIEF]);
    state[X] = place != TRAP_HOME;
    state[PLACE] = place;
    return place == TRAP_HOME;
}

static const char *const columns[] = {"x"};
const model trap_model = {"trap", columns, 1, trap_init, trap_step};
