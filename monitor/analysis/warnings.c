/* What stands between a run and its goals, with what to do about it. */
#include <inttypes.h>
#include <string.h>

#include "core/names.h"
#include "monitor/analysis/health_warnings.h"
#include "monitor/analysis/state.h"
#include "monitor/cli/text.h"

enum { PATIENT_DRAWS = 1000 };

/* The length of what to exclude for the parameter at `*index`: its whole array, if every element
   is in the way. Moves the index to the last parameter that this covers. */
static size_t blocking_name(const ts_attempt *now, size_t count, size_t *index) {
    const char *name = now->names.items[ts_engine_parameter(now->engine, *index).column];
    size_t base = strcspn(name, "["), last = *index;
    for (size_t i = 0; name[base] && i < count; i++) {
        ts_parameter other = ts_engine_parameter(now->engine, i);
        if (strncmp(now->names.items[other.column], name, base + 1) != 0) continue;
        if (!other.blocks_goal) return strlen(name);
        if (i == last + 1) last = i;
    }
    *index = last;
    return base;
}

/* Appends " --exclude 'NAME'", quoted for a shell. */
static char *add_exclusion(char *end, const char *name, size_t length) {
    end = stpcpy(end, " --exclude '");
    for (size_t i = 0; i < length; i++)
        if (name[i] == '\'')
            end = stpcpy(end, "'\\''");
        else
            *end++ = name[i];
    return stpcpy(end, "'");
}

static void warn_out_of_reach(const ts_attempt *now, const ts_run_figures *run, json_t *warnings) {
    enum { LISTED_BYTES = 600 };
    char options[LISTED_BYTES + 4 * TS_NAME_MAX + 16] = "", *end = options;
    ts_parameter first = {0};
    size_t blocking = 0;
    for (size_t i = 0; i < run->parameters; i++) {
        ts_parameter figures = ts_engine_parameter(now->engine, i);
        if (!figures.blocks_goal) continue;
        if (blocking++ == 0) first = figures;
        if (end - options >= LISTED_BYTES) continue;
        size_t from = i;
        end = add_exclusion(end, now->names.items[figures.column],
                            blocking_name(now, run->parameters, &i));
        blocking += i - from;
    }
    if (!blocking) return;
    char others[64] = "";
    if (blocking > 1) snprintf(others, sizeof others, ", like %zu more,", blocking - 1);
    ts_warn(warnings, "out-of-reach",
            "%s %s, so it%s keeps a goal open however long the run. To leave %s out, add%s",
            now->names.items[first.column],
            first.flags & TS_NON_FINITE ? "has values that are not finite" : "never moves", others,
            blocking > 1 ? "them" : "it", options);
}

static void warn_of_regenerations(const ts_analysis *analysis, json_t *warnings) {
    const ts_attempt *now = &analysis->now;
    if (!now->settled) return;
    if (!now->verdict.useful) {
        ts_warn(warnings, "rare-tours", "%s. The run goes on with the asymptotic guarantee.",
                now->verdict.description);
        return;
    }
    if (analysis->settings->certificate.steps &&
        now->config.certificate == &now->verdict.certificate)
        ts_warn(warnings, "certificate-unused", "The certificate that was given is not used: %s.",
                now->verdict.certificate.steps
                    ? "the rule derives its own"
                    : "it cannot describe the tours of constants that were learnt from this run. "
                      "Give the rule's constants in --regen");
    for (size_t chain = 0; chain < now->chains; chain++) {
        ts_chain_figures figures = ts_engine_chain(now->engine, chain);
        if (figures.has_regenerated || figures.draws < PATIENT_DRAWS) continue;
        ts_warn(warnings, "no-regeneration",
                "Chain %zu has not regenerated in %" PRIu64 " draws, so goals that rest on tours "
                "stay open. If the sampler has no regenerations, push TS_NO_REGEN or give "
                "--regen none.",
                chain + 1, figures.draws);
        return;
    }
}

void ts_analysis_warnings(const ts_analysis *analysis, json_t *warnings) {
    const ts_source *source = analysis->source;
    const ts_attempt *now = &analysis->now;
    ts_run_figures run = now->engine ? ts_engine_run(now->engine) : (ts_run_figures){0};
    for (size_t i = 0; i < run.refutation_count; i++)
        ts_warn(warnings, run.refutations[i].code, "%s", run.refutations[i].message);
    if (now->engine) {
        warn_out_of_reach(now, &run, warnings);
        warn_of_regenerations(analysis, warnings);
        ts_health_warnings(now->engine, ts_list_strings(&now->names), warnings);
    }
    if (now->stage == TS_CONCLUDED && run.draws == 0 && !analysis->error.code)
        ts_warn(warnings, "no-draws", "There is no draw%s, so there are no figures.",
                ts_attempt_marked(now) + run.warmup ? " past warm-up" : "");
    if (source->methods->warnings) source->methods->warnings(source, warnings);
}
