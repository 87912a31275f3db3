#include "monitor/run/rates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/cli/text.h"

static const double SHORTEST_MEMORY = 5; /* seconds */

/* Draws and seconds, both fading at one pace, so that their ratio is a recent rate. */
struct ts_chain_rate {
    double received, draws, seconds;
    double quiet; /* seconds since a draw came */
    double pause; /* the last such wait: some samplers write in rare blocks */
};

static double update(struct ts_chain_rate *chain, double received, double seconds) {
    double fresh = received - chain->received;
    /* The first draws seen may be a backlog of any age. */
    if (chain->received == 0 || fresh < 0) {
        *chain = (struct ts_chain_rate){.received = received};
        return NAN;
    }
    chain->received = received;
    chain->quiet += seconds;
    if (fresh > 0) {
        chain->pause = chain->quiet;
        chain->quiet = 0;
    }
    double memory = fmax(SHORTEST_MEMORY, 4 * chain->pause);
    if (fresh > 0) {
        double kept = exp(-chain->pause / memory);
        chain->draws = chain->draws * kept + fresh;
        chain->seconds = chain->seconds * kept + chain->pause;
    }
    return chain->quiet > memory ? 0 : chain->draws / chain->seconds;
}

static bool has_ended(const json_t *chain) {
    const char *state = json_string_value(json_object_get(chain, "state"));
    return state && (!strcmp(state, "ended") || !strcmp(state, "waived") || !strcmp(state, "died"));
}

void ts_rates_stamp(ts_rates *rates, json_t *snapshot, double elapsed) {
    json_t *chains = json_object_get(snapshot, "chain_states");
    if (json_array_size(chains) != rates->count) {
        ts_rates_free(rates);
        rates->chains = calloc(json_array_size(chains) + 1, sizeof *rates->chains);
        if (rates->chains) rates->count = json_array_size(chains);
    }
    double slowest = INFINITY, live = 0;
    rates->moving = false;
    for (size_t c = 0; rates->chains && c < rates->count; c++) {
        json_t *chain = json_array_get(chains, c);
        double received = json_number_value(json_object_get(chain, "received"));
        double rate = update(&rates->chains[c], received, elapsed - rates->time);
        json_object_set_new(chain, "rate", ts_json_number(rate));
        rates->moving |= rate > 0;
        if (has_ended(chain)) continue;
        slowest = fmin(slowest, isnan(rate) ? 0 : rate);
        live++;
    }
    rates->time = elapsed;
    /* Chains are read in step, so the slowest sets the pace of all. */
    json_t *needed = json_object_get(snapshot, "draws_remaining");
    double seconds = json_is_number(needed) ? json_number_value(needed) / (slowest * live) : NAN;
    json_object_set_new(snapshot, "elapsed", ts_json_number(elapsed));
    json_object_set_new(snapshot, "seconds_remaining", ts_json_number(seconds));
}

void ts_rates_free(ts_rates *rates) {
    free(rates->chains);
    *rates = (ts_rates){0};
}
