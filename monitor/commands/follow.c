#include "monitor/commands/command.h"
#include "monitor/run/job.h"

static int follow_main(ts_call *call, ts_error *error) {
    ts_job_options options = {0};
    ts_option_group groups[] = {ts_settings_group(&options.settings),
                                ts_stopping_group(&options, true),
                                ts_file_options_group(&options.files, true),
                                ts_job_group(&options),
                                ts_views_group(&options.views),
                                ts_plugin_group()};
    int result = ts_command_parse(call, groups, sizeof groups / sizeof *groups, error);
    if (!result) result = ts_job_take_files(&options, call, error);
    if (!result) result = ts_job_follow(&options, error);
    return ts_job_conclude(&options, result, error);
}

const ts_command ts_command_follow = {
    .name = "follow",
    .summary = "watch files that something else is writing",
    .usage = "[OPTION]... FILE...",
    .description =
        "Reads a sampler's files as they grow, and exits once the goals are settled. Quote a glob, "
        "so that it also matches files that come later.\n"
        "It changes no file, and stops nothing without --pid or --stop-command. Ctrl-C prints the "
        "result so far and leaves the sampler running; SIGTERM stops it too.",
    .examples =
        (const ts_example[]){
            {"Watch BEAST in a browser", "tourstop follow --web 'chain*.log'"},
            {"Stop a process at the goal", "tourstop follow --until 'ess>=200' --pid 4242 run.log"},
            {"Cancel a cluster job at the goal",
             "tourstop follow --until 'ess>=400' --stop-command 'scancel 81234' 'out_*.csv'"},
            {0}},
    .main = follow_main,
};
