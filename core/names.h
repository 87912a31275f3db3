/* Column names: one spelling for theta.1.2 and theta[1,2], globs, and suggestions. */
#ifndef TS_CORE_NAMES_H
#define TS_CORE_NAMES_H

#include <tourstop/engine.h>

enum { TS_NAME_MAX = 512 }; /* bytes in a name, its terminator and brackets included */

/* Writes the name as it is shown. */
void ts_name_shown(const char *name, char shown[TS_NAME_MAX]);
/* `*` and `?` are wild and brackets are not. "theta" also matches every "theta[…]". */
bool ts_name_matches(const char *pattern, const char *name);
/* Whether it describes the sampler, as divergent__ does, and so is no parameter. */
bool ts_name_is_sampler(const char *name);
/* The column with just this name, or SIZE_MAX. */
size_t ts_name_find(ts_strings names, const char *name);
/* The name that is fewest edits away, or NULL if there are none. */
const char *ts_name_nearest(ts_strings names, const char *name);
/* Fails, with a message that offers the nearest name. `place` is such as "--params". */
int ts_name_unknown(ts_strings names, const char *pattern, const char *place, ts_error *error);

#endif
