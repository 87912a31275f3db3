#include "monitor/commands/command.h"
#include "monitor/run/job.h"

static const ts_option OPTIONS[] = {{"output", "FILE", "the HTML file to write", ts_set_text,
                                     offsetof(ts_view_options, report), 'o'},
                                    {"json", NULL,
                                     "print the final snapshot too, as one JSON object",
                                     ts_set_flag, offsetof(ts_view_options, json)},
                                    {0}};

static int report_main(ts_call *call, ts_error *error) {
    ts_job_options options = {.views.verdict_only = true};
    ts_option_group groups[] = {{"Output", OPTIONS, &options.views},
                                ts_settings_group(&options.settings),
                                ts_file_options_group(&options.files, false),
                                ts_job_group(&options),
                                ts_plugin_group()};
    int result = ts_command_parse(call, groups, sizeof groups / sizeof *groups, error);
    if (!result && !options.views.report)
        result = ts_fail_usage(error, "report needs a file to write, such as -o report.html");
    if (!result) result = ts_job_take_files(&options, call, error);
    if (!result) result = ts_job_summary(&options, error);
    return ts_job_conclude(&options, result, error);
}

const ts_command ts_command_report = {
    .name = "report",
    .summary = "write finished files or a recording as one HTML page",
    .usage = "-o FILE.html [OPTION]... FILE...",
    .description =
        "Analyses the draws as summary does, and writes the page that --web serves as one file, "
        "which needs no network. It ends with a paragraph for a paper's methods section.\n"
        "Give the --until goals that the run had, for that paragraph to state them. The page lists "
        "every parameter and plots the 250 that mix worst; --params chooses others.",
    .examples = (const ts_example[]){{"Report on CmdStan's chains",
                                      "tourstop report -o fit.html output_*.csv"},
                                     {"Report on a recording, with its stopping rule",
                                      "tourstop report -o fit.html --until 'ess>=1000' recording"},
                                     {0}},
    .main = report_main,
};
