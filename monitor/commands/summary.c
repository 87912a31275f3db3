#include "monitor/commands/command.h"
#include "monitor/run/job.h"

static int summary_main(ts_call *call, ts_error *error) {
    ts_job_options options = {0};
    ts_option_group groups[] = {
        ts_settings_group(&options.settings), ts_file_options_group(&options.files, false),
        ts_job_group(&options), ts_views_group(&options.views), ts_plugin_group()};
    int result = ts_command_parse(call, groups, sizeof groups / sizeof *groups, error);
    if (!result) result = ts_job_take_files(&options, call, error);
    if (!result) result = ts_job_summary(&options, error);
    return ts_job_conclude(&options, result, error);
}

const ts_command ts_command_summary = {
    .name = "summary",
    .summary = "summarise finished files, a recording, or standard input",
    .usage = "[OPTION]... FILE...",
    .description =
        "Prints each parameter's mean, quantiles, Monte Carlo error, ESS and R-hat. A FILE is a "
        "sampler's output, a glob, a recording's folder, or - for standard input.\n"
        "With --until it reports the look at which a live run would have stopped. Without, it uses "
        "all the draws.",
    .examples =
        (const ts_example[]){
            {"Summarise CmdStan's chains", "tourstop summary output_*.csv"},
            {"Drop a quarter of each MrBayes run", "tourstop summary --warmup 25% primates.*.p"},
            {"Ask whether the draws were enough",
             "tourstop summary --until 'mean(mu) +- 0.01' chain1.csv chain2.csv"},
            {"Read a compressed file", "zcat draws.csv.gz | tourstop summary --csv -"},
            {0}},
    .main = summary_main,
};
