/* What a Hamiltonian sampler reports about itself, in divergent__, treedepth__ and energy__. */
#ifndef TS_CORE_SAMPLER_HEALTH_H
#define TS_CORE_SAMPLER_HEALTH_H

#include <tourstop/engine.h>

typedef struct ts_health_columns {
    size_t divergent, treedepth, energy; /* SIZE_MAX if there is none */
    int max_treedepth;
} ts_health_columns;

typedef struct ts_sampler_health {
    uint64_t divergences, at_max_treedepth;
    double energies, first_energy, last_energy;
    double energy_sum, energy_squares, jump_squares; /* the first two around first_energy */
} ts_sampler_health;

ts_health_columns ts_health_find_columns(ts_strings names, int max_treedepth);
void ts_health_add(ts_sampler_health *health, const ts_health_columns *columns,
                   const ts_block *block);
/* The energy Bayesian fraction of missing information (Betancourt, 2016). */
double ts_health_ebfmi(const ts_sampler_health *health);

#endif
