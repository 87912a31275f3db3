#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "monitor/commands/command.h"
#include "monitor/run/job.h"

enum { MOST_WORDS = 4 };

typedef struct demo {
    const char *name, *story;
    const char *certificate;
    const char *words[MOST_WORDS]; /* its other default options */
} demo;

static const demo DEMOS[] = {
    {"hmo",
     "A Gibbs sampler regresses the premiums of 341 health plans on hospital costs. It will be "
     "stopped once it is certified, at 99% confidence, that the 95% credible interval for the "
     "slope, "
     "beta1, lies between 0.51 and 7.52.",
     "--drift=lambda=0.36,K=5250,eps=0.631,v_outside=14600",
     {"--until=prob(beta1<=0.51)<0.025", "--until=prob(beta1>=7.52)<0.025", "--confidence=0.99"}},
    {"pump",
     "A Gibbs sampler fits the failure rates of ten pumps in a power plant. It will be stopped "
     "once the median of their prior's rate, beta, is certified to within 0.02. The exact answer "
     "is "
     "2.389247.",
     "--drift=lambda=0.611,K=3.05,eps=0.287,v_outside=4.0976",
     {"--until=quantile(beta,0.5)+-0.02"}},
    {"trap",
     "Once in 2,000 tours this chain sticks at 1 for some 200 steps. A short run sees no such "
     "tour, "
     "and the usual error bars close around 0.091. The certified interval waits for them, and "
     "holds the true mean, 0.1666.",
     "--tail=1.0051,0.005",
     {"--until=mean(x)+-0.02", "--range=x=0,1"}},
};

static const ts_option OPTIONS[] = {{"chains", "N", "start N copies of the sampler", ts_set_chains,
                                     offsetof(ts_job_options, chains)},
                                    {0}};

static const demo *find_demo(const char *name) {
    for (size_t i = 0; i < sizeof DEMOS / sizeof *DEMOS; i++)
        if (!strcmp(DEMOS[i].name, name)) return &DEMOS[i];
    return NULL;
}

static int apply_defaults(const demo *chosen, ts_job_options *options, ts_error *error) {
    const char *words[MOST_WORDS + 1];
    size_t count = 0;
    for (; count < MOST_WORDS && chosen->words[count]; count++) words[count] = chosen->words[count];
    /* Certificates add up, so the user's must stand alone. */
    if (!options->settings.certificate.steps) words[count++] = chosen->certificate;
    return ts_job_set_defaults(options, (ts_strings){words, count}, error);
}

static int start(ts_job_options *options, const ts_arguments *arguments, ts_error *error) {
    const ts_list *operands = &arguments->operands;
    if (arguments->before_dashes > 1) return ts_fail_usage(error, "name one demo at a time");
    const char *name = arguments->before_dashes ? operands->items[0] : DEMOS[0].name;
    const demo *chosen = find_demo(name);
    if (!chosen) return ts_fail_usage(error, "there is no demo '%s'; try hmo, pump or trap", name);
    bool as_told = !options->settings.goals.count && !options->settings.confidence;
    char path[PATH_MAX];
    if (ts_helper_program(name, path, sizeof path, error) || apply_defaults(chosen, options, error))
        return error->code;

    ts_list command = {0};
    int result = ts_list_add(&command, path, error);
    for (size_t i = arguments->before_dashes; !result && i < operands->count; i++)
        result = ts_list_add(&command, operands->items[i], error);
    options->command = ts_list_strings(&command);
    if (!result && as_told && !options->views.quiet) ts_print_wrapped(stderr, chosen->story);
    if (!result) result = ts_job_serve(options, error);
    options->command = (ts_strings){&chosen->name, 1};
    ts_list_free(&command);
    return result;
}

static int demo_main(ts_call *call, ts_error *error) {
    ts_job_options options = {.disposable = true, .views.keep_page = isatty(STDIN_FILENO)};
    ts_option_group groups[] = {{"The sampler", OPTIONS, &options},
                                ts_settings_group(&options.settings),
                                ts_job_group(&options),
                                ts_views_group(&options.views),
                                ts_plugin_group()};
    int result = ts_command_parse(call, groups, sizeof groups / sizeof *groups, error);
    if (!result) result = start(&options, &call->arguments, error);
    return ts_job_conclude(&options, result, error);
}

const ts_command ts_command_demo = {
    .name = "demo",
    .summary = "watch a bundled sampler, and stop it on a certified bound",
    .usage = "[hmo|pump|trap] [OPTION]... [-- ARGUMENT...]",
    .description =
        "Starts a bundled sampler as a separate process, watches it over ZeroMQ, and stops it. "
        "Each comes with goals and a certificate, which your options replace. Arguments after -- "
        "go to the sampler.\n"
        "hmo, the default, is a regression on 341 health plans. pump is a hierarchical model of "
        "pump failures. trap is a chain whose rare long tours fool the usual error bars, but not "
        "a certified bound.",
    .examples = (const ts_example[]){{"A certified answer on real data", "tourstop demo"},
                                     {"Another goal, with four chains, in a browser",
                                      "tourstop demo pump --chains 4 --web \\\n"
                                      "      --until 'interval(beta, 0.95) +- 0.01'"},
                                     {"Other random numbers", "tourstop demo hmo -- --seed 7"},
                                     {0}},
    .main = demo_main,
};
