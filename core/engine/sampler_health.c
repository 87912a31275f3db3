#include "core/engine/sampler_health.h"

#include <math.h>

#include "core/names.h"

ts_health_columns ts_health_find_columns(ts_strings names, int max_treedepth) {
    enum { USUAL_MAX_TREEDEPTH = 10 };
    return (ts_health_columns){ts_name_find(names, "divergent__"),
                               ts_name_find(names, "treedepth__"), ts_name_find(names, "energy__"),
                               max_treedepth > 0 ? max_treedepth : USUAL_MAX_TREEDEPTH};
}

static void add_energy(ts_sampler_health *health, double energy) {
    if (health->energies++ == 0) health->first_energy = health->last_energy = energy;
    double shifted = energy - health->first_energy, jump = energy - health->last_energy;
    health->energy_sum += shifted;
    health->energy_squares += shifted * shifted;
    health->jump_squares += jump * jump;
    health->last_energy = energy;
}

void ts_health_add(ts_sampler_health *health, const ts_health_columns *columns,
                   const ts_block *block) {
    if ((columns->divergent & columns->treedepth & columns->energy) == SIZE_MAX) return;
    for (size_t row = 0; row < block->rows; row++) {
        const double *draw = block->values + row * block->stride;
        if (columns->divergent != SIZE_MAX) health->divergences += draw[columns->divergent] > 0;
        if (columns->treedepth != SIZE_MAX)
            health->at_max_treedepth += draw[columns->treedepth] >= columns->max_treedepth;
        if (columns->energy != SIZE_MAX) add_energy(health, draw[columns->energy]);
    }
}

double ts_health_ebfmi(const ts_sampler_health *health) {
    if (health->energies < 3) return NAN;
    double spread =
        health->energy_squares - health->energy_sum * health->energy_sum / health->energies;
    return spread > 0 ? health->jump_squares / spread : NAN;
}
