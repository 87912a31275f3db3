#include "monitor/views/methods.h"

#include <stdlib.h>

#include "monitor/views/figures.h"

static void write_rule(FILE *out, const json_t *snapshot) {
    if (!ts_field_length(snapshot, "goals")) {
        fputs("No stopping rule was applied, and the figures describe the draws as they stood. ",
              out);
        return;
    }
    fputs("The rule was to stop at the first check at which every goal was settled, the goals "
          "being ",
          out);
    for (ts_goal_group group = {0}; ts_goal_next(snapshot, &group);) {
        bool last = group.first + group.count == ts_field_length(snapshot, "goals");
        const char *joint = last ? " and " : ", ";
        fprintf(out, "%s“%s” (%s; %s)", group.first ? joint : "",
                ts_field_text(group.worst, "goal"), ts_goal_group_guarantee(snapshot, &group),
                ts_goal_group_state(&group));
    }
    bool settled = true;
    ts_field_each(entry, snapshot, "goals") settled &= !ts_field_is(entry, "state", "open");
    fputs(settled ? ". " : ". The run ended before this rule was satisfied. ", out);
}

static bool has_interval(const json_t *snapshot, const char *guarantee) {
    ts_field_each(entry, snapshot, "goals") {
        bool bounded =
            !isnan(ts_field_number(entry, "lower")) || !isnan(ts_field_number(entry, "upper"));
        if (bounded && ts_field_is(entry, "guarantee", guarantee)) return true;
    }
    return false;
}

static void write_guarantees(FILE *out, const json_t *snapshot) {
    static const struct {
        const char *label, *meaning;
    } MEANINGS[] = {
        {"certified",
         "Certified intervals come from an empirical-Bernstein confidence sequence on the "
         "independent tours between regenerations. Provided that the regeneration rule and the "
         "stated bound on tour lengths are correct, they hold at every sample size at once, with "
         "no limit theorem, so stopping on them costs no coverage. "},
        {"regenerative",
         "Regenerative intervals rest on the central limit theorem for the independent tours "
         "between regenerations; their coverage is asymptotic, and can fall short if very long "
         "tours have not yet been seen. "},
        {"asymptotic",
         "Asymptotic intervals rest on the Markov chain central limit theorem with estimated "
         "autocorrelation; their coverage is approximate, and assumes that the chains have found "
         "every region of appreciable probability. "},
    };
    bool any = false;
    for (size_t i = 0; i < sizeof MEANINGS / sizeof *MEANINGS; i++) {
        if (!has_interval(snapshot, MEANINGS[i].label)) continue;
        if (!any)
            fprintf(out,
                    "The intervals describe Monte Carlo error, at a joint confidence of %g%%. ",
                    100 * ts_field_number(snapshot, "confidence"));
        fputs(MEANINGS[i].meaning, out);
        any = true;
    }
}

static void write_diagnostics(FILE *out, const json_t *snapshot) {
    double rhat = NAN, bulk = NAN, tail = NAN;
    double divergences = ts_field_number(snapshot, "divergences");
    ts_field_each(parameter, snapshot, "parameters") {
        rhat = fmax(rhat, ts_field_number(parameter, "rhat"));
        bulk = fmin(bulk, ts_field_number(parameter, "ess_bulk"));
        tail = fmin(tail, ts_field_number(parameter, "ess_tail"));
    }
    if (!isnan(rhat) && !isnan(bulk)) {
        fprintf(out,
                "The largest rank-normalised split R-hat was %s and the smallest bulk "
                "effective sample size %s",
                ts_figure_rhat(rhat).text, ts_figure_count(bulk).text);
        if (!isnan(tail)) fprintf(out, " (tail: %s)", ts_figure_count(tail).text);
        fputs(", as defined by Vehtari et al. (2021); these diagnostics can reveal a failure to "
              "converge but cannot rule one out. ",
              out);
    }
    if (divergences > 0)
        fprintf(out, "After warm-up, %s transition%s diverged, which may bias the estimates. ",
                ts_figure_count(divergences).text, ts_plural(divergences));
    ts_field_each(warning, snapshot, "warnings") {
        fprintf(out, "%s%s", warning_index ? ", " : "The monitor gave these warnings: ",
                ts_field_text(warning, "code"));
    }
    if (ts_field_length(snapshot, "warnings")) fputs(". ", out);
}

json_t *ts_methods_paragraph(const json_t *snapshot) {
    if (ts_field_is(snapshot, "status", "failed")) return json_null();
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out) return NULL;
    fputs("The Markov chain Monte Carlo output was assessed with tourstop " TOURSTOP_VERSION ". ",
          out);
    write_rule(out, snapshot);
    fprintf(out, "The estimates rest on %s ", ts_words_draws(snapshot).text);
    write_guarantees(out, snapshot);
    write_diagnostics(out, snapshot);
    json_t *paragraph = fclose(out) == 0 && size ? json_stringn(text, size - 1) : NULL;
    free(text);
    return paragraph;
}
