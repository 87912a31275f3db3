/* The commands that send a daemon one request: status, stop and waive. */
#include <stddef.h>

#include "monitor/cli/text.h"
#include "monitor/commands/command.h"
#include "monitor/daemon/control.h"
#include "monitor/views/views.h"

typedef struct status_options {
    ts_view_options shown;
    bool brief;
} status_options;

static const ts_option STATUS_OPTIONS[] = {
    {"json", NULL, "print a list of snapshots", ts_set_flag, offsetof(status_options, shown.json)},
    {"csv", NULL, "print the parameters as CSV", ts_set_flag, offsetof(status_options, shown.csv)},
    {"brief", NULL, "leave out the parameters, and all but 20 goals", ts_set_flag,
     offsetof(status_options, brief)},
    {0}};

static int status_main(ts_call *call, ts_error *error) {
    ts_control control = {0};
    status_options options = {0};
    ts_option_group groups[] = {{"Output", STATUS_OPTIONS, &options}, ts_control_group(&control)};
    int result = ts_command_parse(call, groups, 2, error);
    if (result) return result;
    const ts_list *operands = &call->arguments.operands;
    if (operands->count > 1) return ts_fail_usage(error, "status takes one run at most");
    const char *run = operands->count ? operands->items[0] : NULL;
    bool is_text = !options.shown.json && !options.shown.csv;
    json_t *snapshots = ts_control_status(&control, run, options.brief || (is_text && !run), error);
    if (!snapshots) return error->code;
    bool in_detail = is_text && run && json_array_size(snapshots) == 1;
    result =
        ts_views_print(in_detail ? json_array_get(snapshots, 0) : snapshots, &options.shown, error);
    json_decref(snapshots);
    return result;
}

/* `chain` is 0 for a request about the whole run. */
static int command_run(const ts_control *control, const char *verb, const char *run, uint64_t chain,
                       ts_error *error) {
    json_t *request = json_pack("{s:s,s:o,s:I}", "request", verb, "run", ts_json_text(run), "chain",
                                (json_int_t)chain);
    json_t *answer = ts_control_request(control, request, error);
    const char *name = json_string_value(json_object_get(answer, "run"));
    if (name && chain) ts_print(stdout, "waived chain %zu of run '%s'\n", (size_t)chain, name);
    if (name && !chain) ts_print(stdout, "stopping run '%s'\n", name);
    json_decref(answer);
    return answer ? 0 : error->code;
}

static int parse_control(ts_call *call, ts_control *control, ts_error *error) {
    ts_option_group group = ts_control_group(control);
    return ts_command_parse(call, &group, 1, error);
}

static int stop_main(ts_call *call, ts_error *error) {
    ts_control control = {0};
    int result = parse_control(call, &control, error);
    if (result) return result;
    const ts_list *operands = &call->arguments.operands;
    if (operands->count != 1) return ts_fail_usage(error, "stop needs one run's name or id");
    return command_run(&control, "stop", operands->items[0], 0, error);
}

static int waive_main(ts_call *call, ts_error *error) {
    ts_control control = {0};
    int result = parse_control(call, &control, error);
    if (result) return result;
    const ts_list *operands = &call->arguments.operands;
    if (operands->count < 2) return ts_fail_usage(error, "waive needs a run and a chain's number");
    uint64_t chain;
    for (size_t i = 1; i < operands->count; i++)
        if (ts_set_count(&chain, operands->items[i], error)) return error->code;
    for (size_t i = 1; i < operands->count; i++)
        if (ts_set_count(&chain, operands->items[i], error) ||
            command_run(&control, "waive", operands->items[0], chain, error))
            return error->code;
    return 0;
}

const ts_command ts_command_status = {
    .name = "status",
    .summary = "list a daemon's runs, or show one",
    .usage = "[OPTION]... [RUN]",
    .description = "Lists the unfinished runs and the latest finished ones. With a run's name or "
                   "id, shows its goals and parameters.",
    .examples = (const ts_example[]){{"List the runs", "tourstop status"},
                                     {"Get one run's figures", "tourstop status --json fit"},
                                     {0}},
    .main = status_main};

const ts_command ts_command_stop = {
    .name = "stop",
    .summary = "stop a run's samplers by hand",
    .usage = "[OPTION]... RUN",
    .description =
        "Tells every chain of a run to stop. The run ends as 'stopped', with the figures "
        "so far. If two unfinished runs have one name, give the id that status shows.",
    .examples = (const ts_example[]){{"Stop the run called fit", "tourstop stop fit"}, {0}},
    .main = stop_main};

const ts_command ts_command_waive = {
    .name = "waive",
    .summary = "let a run go on without a chain",
    .usage = "[OPTION]... RUN CHAIN...",
    .description =
        "A chain that is missing, silent or dead holds its run back, since a chain that got stuck "
        "may be the one that matters. Waiving it ends it where it is: its draws so far count, and "
        "later ones do not. Do so only when you know that the cause was not the model.",
    .examples =
        (const ts_example[]){{"Go on without chain 3, whose node failed", "tourstop waive fit 3"},
                             {0}},
    .main = waive_main};
