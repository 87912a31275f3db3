#include <stdlib.h>

#include "monitor/cli/text.h"
#include "monitor/views/goals.h"
#include "monitor/views/run_view.h"
#include "monitor/views/table.h"

typedef struct metric metric;

/* One metric of one run. */
typedef struct scrape {
    FILE *stream;
    const metric *metric;
    const ts_run_view *view;
} scrape;

struct metric {
    const char *name, *help;
    void (*write)(const scrape *at);
    const char *key;
};

static void write_label(FILE *stream, const char *name, const char *value) {
    char copy[1024];
    snprintf(copy, sizeof copy, "%s", value);
    fprintf(stream, ",%s=\"", name);
    for (const char *at = ts_text_clean(copy); *at; at++) {
        if (*at == '"' || *at == '\\') putc('\\', stream);
        putc(*at, stream);
    }
    putc('"', stream);
}

/* `labels` holds names and values by turns, and ends in NULL. */
static void write_sample(const scrape *at, const char *const *labels, double value) {
    if (!isfinite(value)) return;
    fprintf(at->stream, "tourstop_%s{id=\"%lld\"", at->metric->name, at->view->id);
    write_label(at->stream, "run", ts_field_text(at->view->snapshot, "run"));
    for (; labels && *labels; labels += 2) write_label(at->stream, labels[0], labels[1]);
    fprintf(at->stream, "} %.17g\n", value);
}

static void write_field(const scrape *at) {
    write_sample(at, NULL, ts_field_number(at->view->snapshot, at->metric->key));
}

static void write_length(const scrape *at) {
    write_sample(at, NULL, ts_field_length(at->view->snapshot, at->metric->key));
}

static void write_status(const scrape *at) {
    const char *labels[] = {"status", ts_field_text(at->view->snapshot, "status"), NULL};
    write_sample(at, labels, 1);
}

static void write_worst(const scrape *at) {
    double (*worse)(double, double) = strcmp(at->metric->key, "rhat") == 0 ? fmax : fmin;
    double worst = NAN;
    ts_field_each(parameter, at->view->snapshot, "parameters") {
        worst = worse(worst, ts_field_number(parameter, at->metric->key));
    }
    write_sample(at, NULL, worst);
}

static void write_goals(const scrape *at) {
    const json_t *snapshot = at->view->snapshot;
    double number = 0;
    for (ts_goal_group group = {0}; ts_goal_next(snapshot, &group);) {
        ts_figure place = ts_figure_ess(++number);
        const char *labels[] = {"number", place.text, "goal", ts_field_text(group.worst, "goal"),
                                NULL};
        write_sample(at, labels,
                     at->metric->key ? strcmp(ts_goal_group_state(&group), at->metric->key) == 0
                                     : ts_goal_group_progress(snapshot, &group));
    }
}

static void write_chains(const scrape *at) {
    ts_field_each(chain, at->view->snapshot, "chain_states") {
        ts_figure number = ts_figure_ess(ts_field_number(chain, "chain"));
        const char *labels[] = {"chain", number.text, NULL};
        write_sample(at, labels, ts_field_number(chain, at->metric->key));
    }
}

static const metric METRICS[] = {
    {"status", "Always 1; the label holds the run's status.", write_status},
    {"chains", "Chains in the run.", write_field, "chains"},
    {"received_draws_total", "Draws that have arrived.", write_field, "received"},
    {"draws", "Draws that the figures rest on.", write_field, "draws"},
    {"warmup_draws", "Draws dropped from the start of each chain.", write_field, "warmup"},
    {"tours", "Finished tours that count.", write_field, "tours"},
    {"divergences", "Divergent transitions past warm-up.", write_field, "divergences"},
    {"warnings", "Warnings that apply now.", write_length, "warnings"},
    {"elapsed_seconds", "Time since the run began.", write_field, "elapsed"},
    {"remaining_seconds", "Estimated time until every goal is settled.", write_field,
     "seconds_remaining"},
    {"progress_ratio", "Progress of the goal that is furthest off.", write_field, "progress"},
    {"lowest_ess_bulk", "Lowest bulk ESS of any parameter.", write_worst, "ess_bulk"},
    {"lowest_ess_tail", "Lowest tail ESS of any parameter.", write_worst, "ess_tail"},
    {"highest_rhat", "Highest R-hat of any parameter.", write_worst, "rhat"},
    {"goal_progress_ratio", "Draws so far over an estimate of those needed.", write_goals},
    {"goal_met", "1 if the goal is met.", write_goals, "met"},
    {"goal_refuted", "1 if the goal is refuted.", write_goals, "refuted"},
    {"chain_received_draws_total", "Draws that have come from a chain.", write_chains, "received"},
    {"chain_lost_draws", "Draws of a chain that were lost on the way.", write_chains, "lost"},
};

json_t *ts_metrics(const ts_run_view *newest) {
    char *text = NULL;
    size_t size = 0;
    scrape at = {open_memstream(&text, &size)};
    if (!at.stream) return NULL;
    for (at.metric = METRICS; at.metric < METRICS + sizeof METRICS / sizeof *METRICS; at.metric++) {
        const char *name = at.metric->name;
        fprintf(at.stream, "# HELP tourstop_%s %s\n# TYPE tourstop_%s %s\n", name, at.metric->help,
                name, strstr(name, "_total") ? "counter" : "gauge");
        for (at.view = newest; at.view; at.view = at.view->next)
            if (at.view->snapshot) at.metric->write(&at);
    }
    json_t *result = fclose(at.stream) == 0 ? json_stringn(text, size) : NULL;
    free(text);
    return result;
}
