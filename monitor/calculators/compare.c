#include <math.h>
#include <string.h>

#include "core/calculators/pool.h"
#include "monitor/analysis/plugin_option.h"
#include "monitor/calculators/commands.h"
#include "monitor/calculators/finished_run.h"
#include "monitor/calculators/sheet.h"
#include "plugins/registry.h"

static const char *const SIDES[] = {"A", "B"};

typedef struct {
    ts_list *operands;
    size_t split; /* how many of them came before --vs */
    bool given;
} versus;

typedef struct {
    versus vs;
    bool json;
    ts_settings settings;
    ts_file_options files;
} options;

typedef struct {
    ts_pool pool;
    ts_finished_run runs[2];
    ts_profile *profiles[2];
    json_t *warnings;
    size_t count; /* of the parameters that both runs have */
    const char **names;
    size_t *columns[2];
    double *centres, *weights, confidence;
    ts_comparison *results;
    ts_estimate witness;
} job;

static int set_versus(void *field, const char *text, ts_error *error) {
    versus *vs = field;
    if (!vs->given) vs->split = vs->operands->count;
    vs->given = true;
    return ts_list_add(vs->operands, text, error);
}

static const ts_option OPTIONS[] = {
    {"vs", "FILE", "the second run: this file and all that follow", set_versus,
     offsetof(options, vs)},
    {"json", NULL, "print one JSON object", ts_set_flag, offsetof(options, json)},
    {0}};

static const char *text_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static double number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

/* Maps the name of each parameter that the analysis tracked to its column. */
static json_t *index_columns(const ts_finished_run *run) {
    json_t *all = json_object(), *tracked = json_object(), *parameter;
    bool failed = !all || !tracked;
    size_t i;
    for (i = 0; i < run->columns.count; i++)
        failed |=
            json_object_set_new(all, ts_text_clean(run->columns.items[i]), json_integer(i)) != 0;
    json_array_foreach(json_object_get(run->snapshot, "parameters"), i, parameter) {
        json_t *column = json_object_get(all, text_in(parameter, "name"));
        failed |= column && json_object_set(tracked, text_in(parameter, "name"), column) != 0;
    }
    json_decref(all);
    if (failed) json_decref(tracked);
    return failed ? NULL : tracked;
}

static int match_parameters(job *j, json_t *const columns[2], ts_error *error) {
    json_t *parameters = json_object_get(j->runs[0].snapshot, "parameters"), *parameter;
    size_t most = json_array_size(parameters), i;
    j->names = ts_pool_take(&j->pool, most, sizeof(const char *));
    j->results = ts_pool_take(&j->pool, most, sizeof *j->results);
    j->columns[0] = ts_pool_take(&j->pool, 2 * most, sizeof(size_t));
    j->centres = ts_pool_doubles(&j->pool, 2 * most);
    if (!columns[0] || !columns[1] || !j->names || !j->results || !j->columns[0] || !j->centres)
        return ts_fail_memory(error);
    j->columns[1] = j->columns[0] + most;
    j->weights = j->centres + most;
    json_array_foreach(parameters, i, parameter) {
        const char *name = text_in(parameter, "name");
        if (!json_object_get(columns[0], name) || !json_object_get(columns[1], name)) continue;
        for (int r = 0; r < 2; r++) j->columns[r][j->count] = (size_t)number_in(columns[r], name);
        j->centres[j->count] = number_in(
            parameter, json_is_number(json_object_get(parameter, "q50")) ? "q50" : "mean");
        j->names[j->count++] = name;
    }
    if (j->count == 0) return ts_fail(error, "the two runs have no parameter's name in common");
    for (int r = 0; r < 2; r++)
        if (json_object_size(columns[r]) > j->count)
            ts_warn(j->warnings, "unmatched",
                    "%s: %zu of its parameters are left out, since the other run lacks them",
                    SIDES[r], json_object_size(columns[r]) - j->count);
    return 0;
}

static int blame(int side, ts_error *error) {
    ts_error_set(error, error->code, "run %s: %s", SIDES[side], error->message);
    return error->code;
}

static int compute(job *j, const options *o, ts_error *error) {
    ts_strings all = ts_list_strings(o->vs.operands);
    if (o->vs.split == 0)
        return ts_fail_usage(error, "give one run's files, then --vs and the other's");
    ts_strings paths[] = {{all.items, o->vs.split},
                          {all.items + o->vs.split, all.count - o->vs.split}};
    for (int r = 0; r < 2; r++) {
        if (ts_finished_run_open(&j->runs[r], paths[r], &o->files,
                                 ts_list_strings(&o->settings.spelled), error))
            return blame(r, error);
        json_t *warning;
        size_t i;
        json_array_foreach(json_object_get(j->runs[r].snapshot, "warnings"), i, warning) ts_warn(
            j->warnings, text_in(warning, "code"), "%s: %s", SIDES[r], text_in(warning, "message"));
    }
    json_t *const columns[] = {index_columns(&j->runs[0]), index_columns(&j->runs[1])};
    int status = match_parameters(j, columns, error);
    json_decref(columns[0]);
    json_decref(columns[1]);
    if (status) return status;
    for (int r = 0; r < 2; r++)
        if (ts_finished_run_profile(&j->runs[r], j->count, j->columns[r], j->centres,
                                    &j->profiles[r], error))
            return blame(r, error);
    return ts_compare_runs(j->profiles[0], j->profiles[1], j->confidence, j->results, j->weights,
                           &j->witness, error);
}

static void put_estimate(ts_sheet *sheet, const char *const keys[3], ts_estimate estimate) {
    ts_sheet_number(sheet, keys[0], NULL, estimate.value);
    ts_sheet_number(sheet, keys[1], NULL, estimate.lower);
    ts_sheet_number(sheet, keys[2], NULL, estimate.upper);
}

static const char *const RATIO_KEYS[] = {"ratio", "lower", "upper"};

static ts_answer agreement_of(const ts_comparison *c) {
    return isnan(c->p_value) ? TS_UNDECIDED : c->agree ? TS_YES : TS_NO;
}

static void put_parameter(ts_sheet *sheet, const char *name, const ts_comparison *c) {
    static const char *const keys[2][3] = {{"mean_a", "sd_a", "ess_a"},
                                           {"mean_b", "sd_b", "ess_b"}};
    ts_sheet_text(sheet, "name", NULL, name);
    put_estimate(sheet, RATIO_KEYS, c->ratio);
    ts_sheet_answer(sheet, "agree", NULL, agreement_of(c));
    ts_sheet_number(sheet, "p_value", NULL, c->p_value);
    put_estimate(sheet, (const char *const[]){"difference", "difference_lower", "difference_upper"},
                 c->difference);
    for (int r = 0; r < 2; r++)
        put_estimate(sheet, keys[r], (ts_estimate){c->means[r], c->sds[r], c->ess[r]});
    ts_sheet_text(sheet, "why_not", NULL, c->why_not);
}

static void show_parameters(ts_sheet *sheet, const job *j) {
    int width = (int)strlen("parameter");
    for (size_t i = 0; i < j->count; i++) width = (int)fmax(width, fmin(40, strlen(j->names[i])));
    ts_sheet_section(sheet, NULL, "Efficiency of a draw of A over one of B: above 1, A is better");
    ts_sheet_print(sheet, "  %-*s %8s %8s %8s %11s %11s %8s %8s  agree", width, "parameter",
                   "ratio", "lower", "upper", "mean A", "mean B", "ESS A", "ESS B");
    json_t *list = json_array();
    for (size_t i = 0; i < j->count; i++) {
        const ts_comparison *c = &j->results[i];
        sheet->object = json_object();
        put_parameter(sheet, j->names[i], c);
        sheet->failed |= json_array_append_new(list, sheet->object) != 0;
        ts_sheet_print(sheet, "  %-*s %8s %8s %8s %11s %11s %8s %8s  %s%s%s", width, j->names[i],
                       ts_cell_of(c->ratio.value, 3).text, ts_cell_of(c->ratio.lower, 3).text,
                       ts_cell_of(c->ratio.upper, 3).text, ts_cell_of(c->means[0], 5).text,
                       ts_cell_of(c->means[1], 5).text, ts_cell_of(round(c->ess[0]), 8).text,
                       ts_cell_of(round(c->ess[1]), 8).text,
                       isnan(c->p_value) ? "-"
                       : c->agree        ? "yes"
                                         : "NO",
                       c->why_not ? "; no ratio: " : "", c->why_not ? c->why_not : "");
    }
    ts_sheet_section(sheet, NULL, NULL);
    ts_sheet_put(sheet, "parameters", list);
}

static void show_witness(ts_sheet *sheet, const job *j) {
    bool found = false;
    for (size_t i = 0; i < j->count; i++) found |= j->weights[i] != 0;
    if (!found) {
        ts_sheet_put(sheet, "witness", json_null());
        return;
    }
    ts_sheet_section(sheet, "witness", "The combination on which A does worst against B");
    put_estimate(sheet, RATIO_KEYS, j->witness);
    bool measured = !isnan(j->witness.value);
    if (measured)
        ts_sheet_print(sheet, "  %-26s %.3g (%.3g to %.3g)", "its ratio", j->witness.value,
                       j->witness.lower, j->witness.upper);
    ts_sheet_text(sheet, "why_not", measured ? NULL : "no ratio",
                  measured ? NULL : "a run is too short for its slowest part");
    json_t *weights = json_object();
    for (size_t i = 0; i < j->count; i++) {
        sheet->failed |= json_object_set_new(weights, j->names[i], json_real(j->weights[i])) != 0;
        if (j->weights[i] != 0) ts_sheet_print(sheet, "  %+12.4g * %s", j->weights[i], j->names[i]);
    }
    ts_sheet_put(sheet, "weights", weights);
}

static void show(ts_sheet *sheet, const job *j) {
    for (int r = 0; r < 2; r++) {
        ts_sheet_section(sheet, r ? "b" : "a", r ? "Run B" : "Run A");
        ts_sheet_whole(sheet, "chains", "chains", number_in(j->runs[r].snapshot, "chains"));
        ts_sheet_whole(sheet, "draws", "draws", number_in(j->runs[r].snapshot, "draws"));
        ts_sheet_whole(sheet, "warmup", "warm-up in each chain",
                       number_in(j->runs[r].snapshot, "warmup"));
    }
    show_parameters(sheet, j);
    ts_answer agree = TS_YES;
    for (size_t i = 0; i < j->count && agree != TS_NO; i++)
        if (agreement_of(&j->results[i]) != TS_YES) agree = agreement_of(&j->results[i]);
    ts_sheet_section(sheet, NULL, "The posterior");
    ts_sheet_answer(sheet, "agree", "the runs agree", agree);
    ts_sheet_number(sheet, "confidence", "confidence of an interval", j->confidence);
    if (agree == TS_NO)
        ts_warn(j->warnings, "runs-disagree",
                "the runs do not sample the same law, so their efficiencies cannot be compared");
    show_witness(sheet, j);
    ts_sheet_warnings(sheet, j->warnings);
}

/* Those of summary's settings that mean something here. */
static ts_option_group chosen_settings(ts_settings *settings, ts_option chosen[5]) {
    ts_option_group group = ts_settings_group(settings);
    size_t count = 0;
    for (const ts_option *option = group.options; option->name; option++) {
        bool level = strcmp(option->name, "confidence") == 0;
        if (!level && strcmp(option->name, "params") != 0 && strcmp(option->name, "exclude") != 0 &&
            strcmp(option->name, "warmup") != 0)
            continue;
        chosen[count++] = *option;
        if (level) chosen[count - 1].help = "for each interval; default 0.95";
    }
    return (ts_option_group){"Analysis", chosen, group.target, group.spelled};
}

static int compare_main(ts_call *call, ts_error *error) {
    options o = {.vs = {&call->arguments.operands}};
    ts_option chosen[5] = {{0}};
    ts_option_group groups[] = {{"Comparison", OPTIONS, &o},
                                chosen_settings(&o.settings, chosen),
                                ts_file_options_group(&o.files, false),
                                ts_plugin_group()};
    int status = ts_command_parse(call, groups, sizeof groups / sizeof *groups, error);
    o.files.readers = ts_registry_readers();
    job j = {.warnings = json_array(),
             .confidence = o.settings.confidence > 0 ? o.settings.confidence : 0.95};
    ts_sheet sheet = ts_sheet_open(o.json);
    if (!status) status = compute(&j, &o, error);
    if (!status) show(&sheet, &j);
    for (int r = 0; r < 2; r++) {
        ts_profile_free(j.profiles[r]);
        ts_finished_run_close(&j.runs[r]);
    }
    json_decref(j.warnings);
    ts_settings_free(&o.settings);
    return ts_sheet_close(&sheet, ts_pool_close(&j.pool, status), error);
}

const ts_command ts_command_compare = {
    .name = "compare",
    .summary = "compare the efficiency of two samplers from their draws",
    .usage = "[OPTION]... A-FILE... --vs B-FILE...",
    .description =
        "For each parameter, gives how much a draw of run A is worth against a draw of run B, with "
        "an interval, and whether the runs agree on its posterior. It also finds the linear "
        "combination of parameters on which A does worst.\n"
        "Each run is given as for summary: its chains' files, a glob, or a recording's folder.",
    .examples =
        (const ts_example[]){{"Compare two parameterisations",
                              "tourstop compare centred_*.csv --vs noncentred_*.csv"},
                             {"Look at some parameters only",
                              "tourstop compare --params 'beta*' --json old.log --vs new.log"},
                             {0}},
    .main = compare_main,
};
