#include "monitor/analysis/health_warnings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "monitor/cli/text.h"

enum { NAMES_SHOWN = 3, NAME_WIDTH = 80, EBFMI_DRAWS = 100 };
/* Betancourt (2016), as Stan applies it. */
static const double LOW_EBFMI = 0.3;

/* "a, b, c and 4 more" in the making. */
typedef struct roll {
    char text[NAMES_SHOWN * (NAME_WIDTH + 2) + 32];
    size_t count;
} roll;

static void roll_add(roll *names, const char *name) {
    size_t length = strlen(names->text);
    if (names->count++ < NAMES_SHOWN)
        snprintf(names->text + length, sizeof names->text - length, "%s%.*s", length ? ", " : "",
                 NAME_WIDTH, name);
}

static const char *roll_finish(roll *names) {
    size_t length = strlen(names->text);
    if (names->count > NAMES_SHOWN)
        snprintf(names->text + length, sizeof names->text - length, " and %zu more",
                 names->count - NAMES_SHOWN);
    return names->text;
}

static void warn_of_transitions(const ts_engine *engine, const ts_run_figures *run,
                                json_t *warnings) {
    if (run->divergences > 0)
        ts_warn(warnings, "divergences",
                "%" PRIu64 " of %" PRIu64 " draws diverged, so the figures may be biased however "
                "long the run. Raise the target acceptance rate (adapt_delta), or reparameterise "
                "the model.",
                run->divergences, run->draws);
    uint64_t saturated = 0;
    for (size_t chain = 0; chain < run->chains; chain++)
        saturated += ts_engine_chain(engine, chain).at_max_treedepth;
    if (saturated > 0)
        ts_warn(warnings, "tree-depth",
                "%" PRIu64 " of %" PRIu64 " draws hit the maximum tree depth, which costs time but "
                "causes no bias. Raise that maximum, or rescale the parameters.",
                saturated, run->draws);
}

static void warn_of_chains(const ts_engine *engine, const ts_run_figures *run, json_t *warnings) {
    roll low_energy = {0}, copies = {0};
    char entry[NAME_WIDTH];
    for (size_t chain = 0; chain < run->chains; chain++) {
        ts_chain_figures figures = ts_engine_chain(engine, chain);
        if (figures.draws >= EBFMI_DRAWS && figures.ebfmi < LOW_EBFMI) {
            snprintf(entry, sizeof entry, "chain %zu (%.2f)", chain + 1, figures.ebfmi);
            roll_add(&low_energy, entry);
        }
        if (figures.copy_of != chain) {
            snprintf(entry, sizeof entry, "chain %zu repeats chain %zu", chain + 1,
                     figures.copy_of + 1);
            roll_add(&copies, entry);
        }
    }
    if (low_energy.count > 0)
        ts_warn(warnings, "low-ebfmi",
                "E-BFMI is below %g in %s, so the sampler may be missing the tails. Reparameterise "
                "the model, or give it priors with lighter tails.",
                LOW_EBFMI, roll_finish(&low_energy));
    if (copies.count > 0)
        ts_warn(warnings, "identical-chains",
                "Some chains are copies: %s. They agree by construction and overstate the ESS. "
                "Give each chain its own seed, and name each file once.",
                roll_finish(&copies));
}

/* The message is the finding, the columns, and the advice. */
typedef struct symptom {
    unsigned flag;
    const char *code, *finding, *advice;
} symptom;

static const symptom SYMPTOMS[] = {
    {TS_STUCK, "stuck-chain", "A chain has stopped moving in",
     "Check its starting point and step size, and run it again."},
    {TS_DISAGREES, "chains-disagree", "The chains sit in different places for",
     "If more draws do not bring them together, look for several modes or for parameters that the "
     "data do not identify."},
    {TS_NON_FINITE, "non-finite", "There are NaN or infinite values in",
     "No goal on such a column can be met: mend the model, or leave it out with --exclude."},
    {TS_HEAVY_TAILS, "heavy-tails", "The tails look too heavy for a mean in",
     "Do not trust the mean, the sd or their errors there: use quantiles."},
    {TS_CONSTANT, "constant", "Every draw has the same value in",
     "A constant has no ESS or R-hat, and does not hold back goals over all parameters. If it "
     "should vary, check the sampler."},
    {TS_BRIEF, "memory", "To save memory, only the mean and sd are kept for",
     "Raise --max-memory, or track fewer columns with --params."},
};
enum { SYMPTOM_COUNT = sizeof SYMPTOMS / sizeof *SYMPTOMS };

static void add_column(roll *columns, unsigned flag, const ts_parameter *parameter,
                       const char *name) {
    char entry[NAME_WIDTH];
    if (columns->count < NAMES_SHOWN && (flag & (TS_STUCK | TS_DISAGREES))) {
        snprintf(entry, sizeof entry, "%.48s (chain %zu)", name, parameter->odd_chain + 1);
        name = entry;
    }
    roll_add(columns, name);
}

static void warn_of_columns(const ts_engine *engine, const ts_run_figures *run, ts_strings names,
                            json_t *warnings) {
    roll columns[SYMPTOM_COUNT] = {0};
    for (size_t index = 0; index < run->parameters; index++) {
        ts_parameter parameter = ts_engine_parameter(engine, index);
        for (size_t s = 0; s < SYMPTOM_COUNT; s++)
            if (parameter.flags & SYMPTOMS[s].flag)
                add_column(&columns[s], SYMPTOMS[s].flag, &parameter,
                           names.items[parameter.column]);
    }
    for (size_t s = 0; s < SYMPTOM_COUNT; s++)
        if (columns[s].count > 0)
            ts_warn(warnings, SYMPTOMS[s].code, "%s %s. %s", SYMPTOMS[s].finding,
                    roll_finish(&columns[s]), SYMPTOMS[s].advice);
}

void ts_health_warnings(const ts_engine *engine, ts_strings names, json_t *warnings) {
    ts_run_figures run = ts_engine_run(engine);
    warn_of_transitions(engine, &run, warnings);
    warn_of_chains(engine, &run, warnings);
    warn_of_columns(engine, &run, names, warnings);
}
