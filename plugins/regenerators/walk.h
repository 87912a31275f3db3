/* What the files of the random-walk rule share. */
#ifndef TS_PLUGINS_WALK_H
#define TS_PLUGINS_WALK_H

#include "plugins/regenerators/early.h"

/* Tours grow about threefold with each coordinate, and are out of reach long before this. */
enum { TS_WALK_MOST = 32 };

typedef struct ts_walk {
    ts_early early; /* its columns are the coordinates, then the log density */
    ts_strings names;
    size_t order;
    double factor[TS_WALK_MOST * TS_WALK_MOST]; /* L, where L L' is the proposal's covariance */
    double centre[TS_WALK_MOST];
    double radius, level; /* D and log c; they and the centre are NaN until known */
} ts_walk;

/* Sets up a zeroed ts_walk from --regen. */
int ts_walk_configure(void *state, const ts_regenerator_setup *setup, ts_regenerator_plan *plan,
                      ts_error *error);
/* Fails if the early steps cannot have come from the sampler that the rule assumes. */
int ts_walk_audit(const ts_walk *walk, ts_error *error);

#endif
