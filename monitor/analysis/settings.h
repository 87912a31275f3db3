/* The options that say how a run is analysed. They are the ones that a client may send. */
#ifndef TS_MONITOR_SETTINGS_H
#define TS_MONITOR_SETTINGS_H

#include <tourstop/regenerator.h>

#include "monitor/cli/options.h"

typedef struct ts_warmup_setting {
    bool given;
    ts_warmup_rule rule;
    uint64_t draws;
    double fraction;
} ts_warmup_setting;

/* All zero is the default. */
typedef struct ts_settings {
    ts_list spelled; /* each option given, as "--name=value": what a journal keeps */
    ts_list goals, params, exclude, ranges;
    ts_list waive; /* chains, by number or label, that end when missing, silent or dead */
    double confidence;
    ts_warmup_setting warmup;
    uint64_t expect, min_draws, max_draws, allow_divergences, max_memory, seed;
    uint64_t divergence_limit; /* one more than --max-divergences */
    double max_time;           /* seconds */
    const char *regen;
    ts_certificate certificate;
    const char *matrix; /* with `atom`, until both are known and become the certificate */
    uint64_t atom;
    bool ensemble, reversible;
    double tv;
} ts_settings;

/* For a command's own ts_options_parse. */
ts_option_group ts_settings_group(ts_settings *settings);
/* Applies more options, such as a client's on top of a daemon's, and refuses any that is not a
   setting. Goals among them replace the earlier goals, and a certificate the earlier one. Keeps no
   pointer into `words`. */
int ts_settings_apply(ts_settings *settings, ts_strings words, ts_error *error);
/* Finds what is wrong before any column is known. */
int ts_settings_check(const ts_settings *settings, ts_error *error);
/* The rule that --regen names, with what follows its colon. NULL if it names none. */
int ts_settings_regenerator(const ts_settings *settings, const ts_regenerator **regenerator,
                            const char **arguments, ts_error *error);
/* Takes an option that has a value out of `spelled`. */
void ts_settings_unspell(ts_settings *settings, const char *option);
void ts_settings_free(ts_settings *settings);

#endif
