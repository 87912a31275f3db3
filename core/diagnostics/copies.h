#ifndef TS_DIAGNOSTICS_COPIES_H
#define TS_DIAGNOSTICS_COPIES_H

#include "core/diagnostics/store.h"

/* Notes which chains are copies, before the draws that show it are batched. */
void ts_copies_remember(ts_diagnostics *diagnostics);

#endif
