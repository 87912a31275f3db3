/* How the command `chain` shows each of its results. States count from 1 there, as rows do. */
#ifndef TS_MONITOR_CALCULATORS_CHAIN_SHEET_H
#define TS_MONITOR_CALCULATORS_CHAIN_SHEET_H

#include "monitor/calculators/sheet.h"

/* `details` is NULL for a chain with no matrix. */
void ts_show_mixing(ts_sheet *sheet, const ts_markov_facts *facts, const ts_markov_details *details,
                    const ts_mixing *mixing, double tv);
void ts_show_atom(ts_sheet *sheet, ts_atom atom);
/* `other` holds the same under the chain of --vs, or is NULL. */
void ts_show_moments(ts_sheet *sheet, const ts_moments *moments, const ts_moments *other);
void ts_show_dominance(ts_sheet *sheet, const ts_dominance *dominance, const double *witness,
                       size_t states);

#endif
