#include "monitor/analysis/settings.h"

#include <stdlib.h>
#include <string.h>

#include "core/goals/goal.h"
#include "core/scan.h"
#include "monitor/analysis/certificate_options.h"
#include "plugins/registry.h"

static int set_goal(void *field, const char *text, ts_error *error) {
    ts_goal goal;
    return ts_goal_parse(text, &goal, error) ? error->code : ts_list_add(field, text, error);
}

static int set_range(void *field, const char *text, ts_error *error) {
    ts_range range;
    return ts_range_parse(text, &range, error) ? error->code : ts_list_add(field, text, error);
}

static int set_warmup(void *field, const char *text, ts_error *error) {
    ts_warmup_setting *warmup = field;
    *warmup = (ts_warmup_setting){.given = true, .rule = TS_WARMUP_FIXED};
    const char *word = text, *share = text, *none = text;
    double number;
    if (ts_scan_word(&word, "auto") && !*word)
        warmup->rule = TS_WARMUP_AUTO;
    else if (ts_scan_fraction(&share, &warmup->fraction) && !*share)
        warmup->rule = TS_WARMUP_FRACTION;
    else if (ts_scan_number(&none, &number) && number == 0 && !strcmp(none, "%"))
        warmup->draws = 0;
    else if (ts_set_whole(&warmup->draws, text, error))
        return ts_fail_usage(error, "'%s' is not a number of draws, a share such as 25%%, or auto",
                             text);
    return 0;
}

static int set_divergence_limit(void *field, const char *text, ts_error *error) {
    if (ts_set_whole(field, text, error)) return error->code;
    ++*(uint64_t *)field;
    return 0;
}

#define FIELD(name) offsetof(ts_settings, name)

enum { LOCAL_OPTIONS = 2 }; /* the last ones, which read a file */

static const ts_option options[] = {
    {"until", "GOAL",
     "stop once every goal is met or refuted; repeatable. Such as 'ess>=1000', 'rhat<1.01', "
     "'mean(mu) +- 0.05sd', 'interval(mu, 0.95) +- 0.1' or 'prob(mu<=0) < 0.025'",
     set_goal, FIELD(goals)},
    {"confidence", "LEVEL", "for all interval goals together; default 0.95", ts_set_fraction,
     FIELD(confidence)},
    {"params", "GLOB", "track only these columns; repeatable", ts_set_list, FIELD(params)},
    {"exclude", "GLOB", "do not track these columns; repeatable", ts_set_list, FIELD(exclude)},
    {"warmup", "N|25%|auto",
     "draws to drop from each chain; default: those that the sampler marks, else 0 with "
     "regenerations, else auto",
     set_warmup, FIELD(warmup)},
    {"expect", "N", "how many chains there will be", ts_set_count, FIELD(expect)},
    {"ensemble", NULL, "the chains interact, as emcee's walkers do; errors allow for that",
     ts_set_flag, FIELD(ensemble)},
    {"waive", "CHAIN", "go on without this chain if it is missing, silent or dead; repeatable",
     ts_set_list, FIELD(waive)},
    {"min-draws", "N", "no stop before this many draws past warm-up; default 100", ts_set_count,
     FIELD(min_draws)},
    {"max-draws", "N", "stop anyway once a chain has this many", ts_set_count, FIELD(max_draws)},
    {"max-time", "TIME", "stop anyway after this long, such as 90s or 2h", ts_set_duration,
     FIELD(max_time)},
    {"max-divergences", "N", "stop anyway after more than this many", set_divergence_limit,
     FIELD(divergence_limit)},
    {"allow-divergences", "N", "with more, a run that meets its goals is suspect; default 0",
     ts_set_whole, FIELD(allow_divergences)},
    {"max-memory", "SIZE", "past it, columns that no goal names keep only mean and sd", ts_set_size,
     FIELD(max_memory)},
    {"regen", "RULE",
     "column:NAME, atom:COLUMNS, independence:…, random-walk:… or none; default: the column "
     "regen__ if there is one",
     ts_set_text, FIELD(regen)},
    {"seed", "N", "of the coins that decide regenerations; default 0", ts_set_whole, FIELD(seed)},
    {"range", "NAME=LO,HI", "vouch that a parameter stays within these; repeatable", set_range,
     FIELD(ranges)},
    {"reversible", NULL,
     "vouch that the chain is reversible with nonnegative eigenvalues, for a certified burn-in",
     ts_set_flag, FIELD(reversible)},
    {"tv", "DISTANCE", "the total variation distance of that burn-in; default 0.01",
     ts_set_fraction, FIELD(tv)},
    {"tail", "A,a", "certificate: a tour lasts t draws or more with chance at most A exp(-a t)",
     ts_set_tail, FIELD(certificate)},
    {"minorization", "EPS", "certificate: every step starts a tour with at least this chance",
     ts_set_minorization, FIELD(certificate)},
    {"drift", "CONSTANTS", "certificate: lambda=…,K=…,eps=…[,m=…][,v_outside=…]", ts_set_drift,
     FIELD(certificate)},
    {"excess", "TABLE", "certificate: 0:B,X:B,…,RATIO, bounds on a tour's mean excess over X",
     ts_set_excess, FIELD(certificate)},
    {"matrix", "FILE", "certificate: the transition matrix of a finite chain, with --atom",
     ts_set_matrix, 0},
    {"atom", "ROW", "the matrix's row, from 1, of the state that starts each tour", ts_set_atom, 0},
    {0}};

enum { SHARED_OPTIONS = sizeof options / sizeof *options - 1 - LOCAL_OPTIONS };

ts_option_group ts_settings_group(ts_settings *settings) {
    return (ts_option_group){"Goals and analysis", options, settings, &settings->spelled};
}

void ts_settings_unspell(ts_settings *settings, const char *option) {
    ts_list *spelled = &settings->spelled;
    size_t kept = 0, length = strlen(option);
    for (size_t i = 0; i < spelled->count; i++) {
        char *word = spelled->items[i];
        if (!strncmp(word + 2, option, length) && word[length + 2] == '=')
            free(word);
        else
            spelled->items[kept++] = word;
    }
    if (spelled->items) spelled->items[spelled->count = kept] = NULL;
}

static int parse_shared(ts_settings *settings, ts_strings words, ts_error *error) {
    ts_option shared[SHARED_OPTIONS + 1] = {0};
    memcpy(shared, options, SHARED_OPTIONS * sizeof *options);
    ts_option_group group = {NULL, shared, settings, &settings->spelled};
    ts_arguments arguments = {0};
    int result = ts_options_parse(words, &group, 1, &arguments, error);
    if (!result && (arguments.operands.count || arguments.help))
        result = ts_fail_usage(error, "'%s' is not an option of a run",
                               arguments.help ? "--help" : arguments.operands.items[0]);
    ts_list_free(&arguments.operands);
    return result;
}

int ts_settings_apply(ts_settings *settings, ts_strings words, ts_error *error) {
    ts_settings alone = {0};
    int result = parse_shared(&alone, words, error);
    if (!result && alone.goals.count) {
        ts_list_free(&settings->goals);
        ts_settings_unspell(settings, "until");
    }
    if (!result && alone.certificate.steps) {
        settings->certificate = (ts_certificate){0};
        for (const ts_option *option = options; option->name; option++)
            if (option->offset == FIELD(certificate)) ts_settings_unspell(settings, option->name);
    }
    ts_settings_free(&alone);
    return result ? result : parse_shared(settings, words, error);
}

int ts_settings_check(const ts_settings *settings, ts_error *error) {
    if (settings->matrix || settings->atom)
        return ts_fail_usage(error, "--matrix and --atom go together");
    if (settings->tv > 0 && !settings->reversible)
        return ts_fail_usage(error,
                             "--tv is the distance of the burn-in that --reversible asks for");
    if (settings->max_draws && settings->warmup.draws >= settings->max_draws)
        return ts_fail_usage(error, "--warmup would drop all of --max-draws");
    const ts_regenerator *regenerator;
    const char *arguments;
    return ts_settings_regenerator(settings, &regenerator, &arguments, error);
}

int ts_settings_regenerator(const ts_settings *settings, const ts_regenerator **regenerator,
                            const char **arguments, ts_error *error) {
    *regenerator = NULL;
    if (!settings->regen || !strcmp(settings->regen, "none")) return 0;
    char name[64];
    size_t length = strcspn(settings->regen, ":");
    snprintf(name, sizeof name, "%.*s", (int)length, settings->regen);
    *arguments = settings->regen + length + (settings->regen[length] == ':');
    *regenerator = ts_find_regenerator(name, error);
    return *regenerator ? 0 : error->code;
}

void ts_settings_free(ts_settings *settings) {
    ts_list *lists[] = {&settings->spelled, &settings->goals,  &settings->params,
                        &settings->exclude, &settings->ranges, &settings->waive};
    for (size_t i = 0; i < sizeof lists / sizeof(ts_list *); i++) ts_list_free(lists[i]);
    *settings = (ts_settings){0};
}
