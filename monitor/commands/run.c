#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "monitor/commands/command.h"
#include "monitor/run/job.h"
#include "monitor/samplers/stan_chains.h"

typedef struct run_options {
    ts_job_options job;
    ts_list follow;
    bool from_stdout;
    const char *output;
} run_options;

static const ts_option OPTIONS[] = {
    {"chains", "N",
     "start N copies, with {chain} in their arguments and TOURSTOP_CHAIN from 1 to N",
     ts_set_chains, offsetof(run_options, job.chains)},
    {"follow", "GLOB", "read the draws from the files that the command writes; repeatable",
     ts_set_list, offsetof(run_options, follow)},
    {"stdout", NULL, "read the draws from the command's standard output, which is kept in a file",
     ts_set_flag, offsetof(run_options, from_stdout)},
    {"output", "FILE",
     "that file, with {chain} if there are several (default draws-DATE-TIME-PID-{chain}.csv)",
     ts_set_text, offsetof(run_options, output)},
    {0}};

static int check(const run_options *options, const ts_arguments *arguments, ts_error *error) {
    const ts_list *command = &arguments->operands;
    if (!command->count) return ts_fail_usage(error, "give the sampler's command after --");
    if (arguments->before_dashes && arguments->before_dashes < command->count)
        return ts_fail_usage(error, "'%s' stands before --; if it comes from a glob, quote that",
                             command->items[0]);
    if (options->from_stdout && options->follow.count)
        return ts_fail_usage(error, "--follow and --stdout cannot be used together");
    if (options->output && !options->from_stdout)
        return ts_fail_usage(error, "--output needs --stdout");
    if (options->output && options->job.chains > 1 && !strstr(options->output, TS_CHAIN_MARK))
        return ts_fail_usage(error, "--output needs " TS_CHAIN_MARK ", to give each chain a file");
    if (options->job.stop_command && !options->from_stdout && !options->follow.count)
        return ts_fail_usage(error, "--stop-command needs --follow or --stdout");
    for (size_t i = 0; !options->job.chains && i < command->count; i++)
        if (strstr(command->items[i], TS_CHAIN_MARK))
            return ts_fail_usage(error, "the command has " TS_CHAIN_MARK ", which needs --chains");
    return 0;
}

static int add_for_chains(ts_list *list, const char *pattern, size_t chains, ts_error *error) {
    size_t count = chains && strstr(pattern, TS_CHAIN_MARK) ? chains : 1;
    for (size_t chain = 1; chain <= count; chain++)
        if (ts_add_for_chain(list, pattern, chain, error)) return error->code;
    return 0;
}

static int name_outputs(run_options *options, ts_error *error) {
    ts_job_options *job = &options->job;
    char moment[32], usual[96];
    strftime(moment, sizeof moment, "%Y%m%d-%H%M%S", localtime(&(time_t){time(NULL)}));
    snprintf(usual, sizeof usual, "draws-%s-%d-" TS_CHAIN_MARK ".csv", moment, getpid());
    if (add_for_chains(&job->outputs, options->output ? options->output : usual, job->chains,
                       error))
        return error->code;
    for (size_t i = 0; i < job->outputs.count; i++) {
        const char *path = job->outputs.items[i];
        struct stat status;
        if (!job->files.resume && !stat(path, &status) && status.st_size)
            return ts_fail(error,
                           "%s is there already; name another, or give --resume if the sampler "
                           "continues it with no new header",
                           path);
        if (ts_list_add(&job->patterns, path, error)) return error->code;
    }
    return 0;
}

static int advise(ts_job_options *job, ts_call *call, ts_error *error) {
    if (job->chains) return ts_stan_chains_place_id(&call->arguments.operands, &job->advice, error);
    if (call->arguments.before_dashes || !job->settings.goals.count) return 0;
    ts_strings before_dashes = {call->words.items, call->words.count - job->command.count - 1};
    return ts_stan_chains_in_parallel(before_dashes, job->command, &job->parallel_command, error);
}

static void remove_empty_files(const ts_list *paths) {
    struct stat status;
    for (size_t i = 0; i < paths->count; i++)
        if (!stat(paths->items[i], &status) && !status.st_size) unlink(paths->items[i]);
}

static int start(run_options *options, ts_error *error) {
    ts_job_options *job = &options->job;
    if (options->from_stdout && name_outputs(options, error)) return error->code;
    for (size_t i = 0; i < options->follow.count; i++)
        if (add_for_chains(&job->patterns, options->follow.items[i], job->chains, error))
            return error->code;
    int result = job->patterns.count ? ts_job_follow(job, error) : ts_job_serve(job, error);
    if (!options->output) remove_empty_files(&job->outputs);
    return result;
}

static int run_main(ts_call *call, ts_error *error) {
    run_options options = {0};
    ts_job_options *job = &options.job;
    ts_option_group groups[] = {
        {"The sampler", OPTIONS, &options}, ts_settings_group(&job->settings),
        ts_stopping_group(job, false),      ts_file_options_group(&job->files, true),
        ts_limits_group(&job->limits),      ts_job_group(job),
        ts_views_group(&job->views),        ts_plugin_group()};
    int result = ts_command_parse(call, groups, sizeof groups / sizeof *groups, error);
    if (result == TS_BAD_USAGE && call->arguments.operands.count)
        ts_error_set(error, result, "%s; if '%s' is the sampler, put -- before it", error->message,
                     call->arguments.operands.items[0]);
    job->command = ts_list_strings(&call->arguments.operands);
    if (!result) result = check(&options, &call->arguments, error);
    if (!result && options.follow.count) result = advise(job, call, error);
    if (!result) result = start(&options, error);
    ts_list_free(&options.follow);
    return ts_job_conclude(job, result, error);
}

const ts_command ts_command_run = {
    .name = "run",
    .summary = "start a sampler, watch it, and stop it at its goals",
    .usage = "[OPTION]... -- COMMAND...",
    .description =
        "Starts a sampler and stops it once every --until goal is settled. The draws come from the "
        "files that it writes (--follow), from its standard output (--stdout), or else from a "
        "tourstop client inside it, which finds a private socket in TOURSTOP_ADDRESS.\n"
        "Ctrl-C and SIGTERM stop the sampler safely and print the result so far. A hang-up, an "
        "error or tourstop's death leaves it running. Where a stopped sampler's own tools need "
        "its files mended, copies go into a folder named 'repaired'.",
    .examples =
        (const ts_example[]){
            {"Four chains of CmdStan",
             "tourstop run --chains 4 --until 'ess>=1000' --until 'rhat<1.01' \\\n"
             "      --follow 'out_*.csv' -- ./model id={chain} sample num_samples=1000000 \\\n"
             "      output file=out_{chain}.csv"},
            {"MrBayes",
             "tourstop run --until 'ess>=400' --follow 'primates.*.p' -- mb primates.nex"},
            {"A program that prints a table",
             "tourstop run --until 'mean(mu) +- 0.01' --stdout -- ./gibbs"},
            {"A script that calls tourstop.attach",
             "tourstop run --chains 4 --until 'ess>=1000' -- python3 fit.py"},
            {0}},
    .main = run_main,
};
