/* A Markov chain that knows its own chance of regeneration. */
#ifndef EXAMPLES_MODEL_H
#define EXAMPLES_MODEL_H

#include <stddef.h>

#include "random.h"

enum { MODEL_STATE = 12 }; /* doubles in a state: its columns, then what else the chain keeps */

typedef struct model {
    const char *name;
    const char *const *columns;
    size_t count;
    void (*init)(double *state);
    /* Moves on one step, and returns the chance that the new state starts a tour. */
    double (*step)(double *state, rng *random);
} model;

#endif
