/* Who a chain is: from its options, and failing those from the process's environment. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "transport/client/chain.h"

static bool whole_variable(const char *name, unsigned *value) {
    const char *text = ts_given_or_variable(NULL, name);
    if (!text || text[strspn(text, "0123456789")] || strlen(text) > 9) return false;
    *value = (unsigned)strtoul(text, NULL, 10);
    return true;
}

/* A launcher that was started by Slurm knows better than Slurm, so it comes first. */
static const char *const RANKS[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                       {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                       {"PMI_RANK", "PMI_SIZE"},
                                       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

static bool array_task(unsigned *chain, unsigned *chains) {
    unsigned task, count, least = 0, step = 1;
    if (!whole_variable("SLURM_ARRAY_TASK_ID", &task) ||
        !whole_variable("SLURM_ARRAY_TASK_COUNT", &count))
        return false;
    whole_variable("SLURM_ARRAY_TASK_MIN", &least);
    whole_variable("SLURM_ARRAY_TASK_STEP", &step);
    *chain = (task - least) / (step ? step : 1) + 1;
    *chains = count;
    return true;
}

static bool launched_task(unsigned *chain, unsigned *chains) {
    for (size_t i = 0; i < sizeof RANKS / sizeof *RANKS; i++) {
        unsigned rank, size;
        if (!whole_variable(RANKS[i][0], &rank) || !whole_variable(RANKS[i][1], &size)) continue;
        *chain = rank + 1;
        *chains = size;
        return true;
    }
    return false;
}

/* An array's tasks are one run's chains, unless each is a parallel job of its own. */
static bool is_array_of_chains(unsigned *chain, unsigned *chains) {
    return !(launched_task(chain, chains) && *chains > 1) && array_task(chain, chains);
}

bool ts_cluster_chain(unsigned *chain, unsigned *chains) {
    return is_array_of_chains(chain, chains) || launched_task(chain, chains);
}

static void write_token(FILE *body, const ts_attach_options *options) {
    static const char *const JOBS[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "PMIX_NAMESPACE",
                                       "OMPI_MCA_ess_base_jobid"};
    const char *token = ts_given_or_variable(options->token, "TOURSTOP_TOKEN");
    unsigned chain, chains;
    if (!token && options->from_cluster && is_array_of_chains(&chain, &chains))
        token = ts_given_or_variable(NULL, "SLURM_ARRAY_JOB_ID");
    if (token) {
        fputs(token, body);
        return;
    }
    bool has_job = false;
    for (size_t i = 0; i < sizeof JOBS / sizeof *JOBS; i++) {
        const char *job = ts_given_or_variable(NULL, JOBS[i]);
        if (job) fprintf(body, "%s=%s ", JOBS[i], job);
        has_job |= job != NULL;
    }
    /* The tasks of one srun share a step, and two sruns of one job do not. */
    unsigned step;
    if (whole_variable("SLURM_STEP_NUM_TASKS", &chains) && chains > 1 &&
        !getenv("OMPI_COMM_WORLD_RANK") && whole_variable("SLURM_STEP_ID", &step))
        fprintf(body, "step=%u", step);
    char host[HOST_NAME_MAX + 1] = "";
    if (!has_job && !gethostname(host, HOST_NAME_MAX)) fprintf(body, "%s:%d", host, getppid());
}

static bool number_from(const char *name, unsigned *value, ts_reason *reason) {
    const char *text = ts_given_or_variable(NULL, name);
    if (*value || !text || (whole_variable(name, value) && *value)) return true;
    return ts_because(reason, "%s must be a whole number from 1, not '%s'", name, text);
}

static bool set_numbers(const ts_attach_options *options, ts_message *hello, ts_reason *reason) {
    unsigned chain = options->chain, chains = options->chains, rank, size;
    if (options->from_cluster && ts_cluster_chain(&rank, &size)) {
        if (!chain) chain = rank;
        if (!chains) chains = size;
    }
    if (!number_from("TOURSTOP_CHAIN", &chain, reason) ||
        !number_from("TOURSTOP_CHAINS", &chains, reason))
        return false;
    hello->chain = chain;
    hello->chains = chains;
    if (getentropy(&hello->attach, sizeof hello->attach))
        return ts_because(reason, "cannot draw an attach id: %s", strerror(errno));
    return true;
}

static uint32_t count_words(const char *const *words) {
    uint32_t count = 0;
    while (words && words[count]) count++;
    return count;
}

static void write_body(FILE *body, const ts_attach_options *options, const char *run) {
    uint32_t goals = count_words(options->until), others = count_words(options->options);
    uint32_t numbers[] = {(uint32_t)options->max_treedepth, (uint32_t)options->count + 1,
                          goals + others};
    fwrite(numbers, sizeof numbers, 1, body);
    fprintf(body, "%s%c", run, 0);
    write_token(body, options);
    fputc(0, body);
    for (size_t i = 0; i < options->count; i++) fprintf(body, "%s%c", options->names[i], 0);
    fprintf(body, "regen__%c", 0);
    for (uint32_t i = 0; i < goals; i++) fprintf(body, "--until=%s%c", options->until[i], 0);
    for (uint32_t i = 0; i < others; i++) fprintf(body, "%s%c", options->options[i], 0);
}

static bool check_names(const ts_attach_options *options, ts_reason *reason) {
    if (!options->names || !options->count || options->count >= INT32_MAX)
        return ts_because(reason, "ts_attach needs the names of the columns, and their count");
    for (size_t i = 0; i < options->count; i++) {
        if (!options->names[i] || !*options->names[i])
            return ts_because(reason, "column %zu has no name", i + 1);
        if (!strcmp(options->names[i], "regen__"))
            return ts_because(reason, "the column regen__ is the client's own: give its value as "
                                      "the `regen` of each push");
    }
    return true;
}

bool ts_hello_compose(const ts_attach_options *options, ts_message *hello, ts_reason *reason) {
    if (!check_names(options, reason) || !set_numbers(options, hello, reason)) return false;
    const char *run = ts_given_or_variable(options->run, "TOURSTOP_RUN");
    hello->type = TS_HELLO;
    hello->flags = (run ? TS_HELLO_NAMED : 0) | (options->thinned ? TS_HELLO_THINNED : 0) |
                   (options->marks_warmup ? TS_HELLO_MARKS_WARMUP : 0);
    char *bytes = NULL;
    FILE *body = open_memstream(&bytes, &hello->size);
    if (!body) return ts_because(reason, "out of memory");
    write_body(body, options, run ? run : program_invocation_short_name);
    bool failed = ferror(body);
    failed |= fclose(body) != 0;
    hello->body = bytes;
    return (bytes && !failed) || ts_because(reason, "out of memory");
}
