/* The fields of a snapshot that need a clock. */
#ifndef TS_MONITOR_RATES_H
#define TS_MONITOR_RATES_H

#include <jansson.h>
#include <stdbool.h>

/* All zero is the start. */
typedef struct ts_rates {
    struct ts_chain_rate *chains;
    size_t count;
    double time; /* of the last snapshot */
    bool moving; /* some chain's rate is above 0 */
} ts_rates;

/* Adds `elapsed`, `seconds_remaining` and each chain's `rate`. */
void ts_rates_stamp(ts_rates *rates, json_t *snapshot, double elapsed);
void ts_rates_free(ts_rates *rates);

#endif
