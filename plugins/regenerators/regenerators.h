/* The built-in rules. */
#ifndef TS_PLUGINS_REGENERATORS_H
#define TS_PLUGINS_REGENERATORS_H

#include <tourstop/regenerator.h>

extern const ts_regenerator ts_column_regenerator, ts_atom_regenerator, ts_independence_regenerator,
    ts_random_walk_regenerator;

#endif
