/* A load generator on the public client: any number of chains of independent uniform draws, which
   depend only on the seed and the chain's number. It prints what happened as JSON. */
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <tourstop/client.h>

#include "monitor/cli/options.h"
#include "monitor/cli/text.h"

typedef struct plan {
    uint64_t copies, chain, chains, draws, columns, seed, warmup, lead, buffer, pause_at;
    double regen, rate, patience, result;
    const char *run, *token, *prefix, *csv;
    ts_list until, options;
    bool cluster, fail, vanish;
} plan;

#define FIELD(name) offsetof(plan, name)

static const ts_option OPTIONS[] = {
    {"copies", "N", "chains in this process, which take turns", ts_set_count, FIELD(copies)},
    {"chain", "N", "the first one's number", ts_set_count, FIELD(chain)},
    {"chains", "N", "the number to announce", ts_set_count, FIELD(chains)},
    {"cluster", NULL, "take both from MPI or Slurm", ts_set_flag, FIELD(cluster)},
    {"draws", "N", "the most turns", ts_set_whole, FIELD(draws)},
    {"lead", "N", "the first chain's draws in each turn", ts_set_count, FIELD(lead)},
    {"rate", "N", "turns a second", ts_set_number, FIELD(rate)},
    {"columns", "N", "called x1, x2, ...", ts_set_count, FIELD(columns)},
    {"prefix", "TEXT", "in place of x", ts_set_text, FIELD(prefix)},
    {"seed", "N", "of the draws", ts_set_whole, FIELD(seed)},
    {"regen", "CHANCE", "that each draw starts a tour", ts_set_number, FIELD(regen)},
    {"warmup", "N", "turns to mark as warm-up", ts_set_whole, FIELD(warmup)},
    {"run", "NAME", "the run's name", ts_set_text, FIELD(run)},
    {"token", "TEXT", "the job's token", ts_set_text, FIELD(token)},
    {"until", "GOAL", "repeatable", ts_set_list, FIELD(until)},
    {"option", "WORD", "for the monitor; repeatable", ts_set_list, FIELD(options)},
    {"buffer", "SIZE", "of each chain", ts_set_size, FIELD(buffer)},
    {"patience", "TIME", "before draws are dropped", ts_set_duration, FIELD(patience)},
    {"result", "TIME", "wait this long for the final snapshot", ts_set_duration, FIELD(result)},
    {"pause-at", "N", "after this turn, wait for standard input", ts_set_count, FIELD(pause_at)},
    {"fail", NULL, "end as a sampler that failed", ts_set_flag, FIELD(fail)},
    {"vanish", NULL, "exit without detaching", ts_set_flag, FIELD(vanish)},
    {"csv", "STEM", "attach to nothing, and write STEM-CHAIN.csv", ts_set_text, FIELD(csv)},
    {0}};

typedef struct sampler {
    ts_chain *chain;
    FILE *file;
    uint64_t random, pushed;
    bool stopped;
} sampler;

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void *must(void *pointer) {
    if (pointer) return pointer;
    perror("load");
    exit(1);
}

/* SplitMix64. */
static double uniform(uint64_t *state) {
    uint64_t z = *state += UINT64_C(0x9E3779B97F4A7C15);
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return (double)(int64_t)((z ^ z >> 31) >> 11) * 0x1p-53;
}

static void start(sampler *self, const plan *how, const ts_list *names, uint64_t copy) {
    uint64_t number = how->chain ? how->chain + copy : 0;
    if (how->csv) {
        char path[4096];
        snprintf(path, sizeof path, "%s-%zu.csv", how->csv, (size_t)number);
        self->file = must(fopen(path, "w"));
        for (size_t j = 0; j < names->count; j++) fprintf(self->file, "%s,", names->items[j]);
        fputs("regen__\n", self->file);
    } else {
        self->chain =
            ts_attach(&(ts_attach_options){.names = ts_list_strings(names).items,
                                           .count = names->count,
                                           .until = ts_list_strings(&how->until).items,
                                           .options = ts_list_strings(&how->options).items,
                                           .run = how->run,
                                           .token = how->token,
                                           .chain = (unsigned)number,
                                           .chains = (unsigned)how->chains,
                                           .from_cluster = how->cluster,
                                           .buffer_bytes = how->buffer,
                                           .patience = how->patience});
        if (!number) number = ts_chain_number(self->chain);
    }
    self->random = (how->seed << 20) + (number ? number : copy + 1);
    self->random = (uint64_t)(uniform(&self->random) * 0x1p63);
}

static void step(sampler *self, const plan *how, double *state) {
    for (size_t j = 0; j < how->columns; j++) state[j] = uniform(&self->random);
    self->stopped = ts_push(self->chain, state, how->regen);
    self->pushed++;
    if (!self->file) return;
    for (size_t j = 0; j < how->columns; j++) fprintf(self->file, "%.17g,", state[j]);
    fprintf(self->file, "%.17g\n", how->regen < 0 ? NAN : how->regen);
}

/* Returns the longest time that a turn's pushes took, if there is a rate. */
static double sample(sampler *all, const plan *how) {
    double *state = must(calloc(how->columns + 1, sizeof *state));
    double due = seconds_on(CLOCK_MONOTONIC), longest = 0;
    for (uint64_t turn = 0, going = how->copies; turn < how->draws && going; turn++) {
        double began = how->rate ? seconds_on(CLOCK_MONOTONIC) : 0;
        for (uint64_t i = 0; i < how->copies; i++) {
            if (how->warmup) ts_mark_warmup(all[i].chain, turn < how->warmup);
            for (uint64_t n = i ? 1 : how->lead; n && !all[i].stopped; n--) {
                step(&all[i], how, state);
                going -= all[i].stopped;
            }
        }
        if (how->rate) longest = fmax(longest, seconds_on(CLOCK_MONOTONIC) - began);
        if (turn + 1 == how->pause_at) (void)getchar();
        if (!how->rate) continue;
        double now = seconds_on(CLOCK_MONOTONIC);
        due = fmax(due + 1 / how->rate, now - 0.05);
        if (due > now + 5e-4) usleep((useconds_t)(1e6 * (due - now)));
    }
    free(state);
    return longest;
}

static json_t *finish(sampler *all, const plan *how) {
    json_t *chains = json_array();
    for (uint64_t i = 0; i < how->copies; i++) ts_end(all[i].chain, !how->fail);
    const char *text = how->result ? ts_result(all->chain, how->result) : NULL;
    json_t *result = text ? json_loads(text, 0, NULL) : NULL;
    for (uint64_t i = 0; i < how->copies; i++) {
        json_array_append_new(
            chains, json_pack("{s:I,s:b,s:i,s:o}", "pushed", (json_int_t)all[i].pushed, "stopped",
                              all[i].stopped, "number", (int)ts_chain_number(all[i].chain),
                              "reason", ts_json_text(ts_stop_reason(all[i].chain))));
        ts_detach(all[i].chain);
        if (all[i].file) fclose(all[i].file);
    }
    return json_pack("{s:o,s:o?}", "chains", chains, "result", result);
}

static int generate(const plan *how, ts_list *names, ts_error *error) {
    for (size_t j = 0; j < how->columns; j++)
        if (ts_list_addf(names, error, "%s%zu", how->prefix, j + 1)) return error->code;
    sampler *all = must(calloc(how->copies, sizeof *all));
    for (uint64_t i = 0; i < how->copies; i++) start(&all[i], how, names, i);
    double wall = seconds_on(CLOCK_MONOTONIC), cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    double longest = sample(all, how);
    wall = seconds_on(CLOCK_MONOTONIC) - wall;
    cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu;
    if (how->vanish) _exit(how->fail);
    json_t *report = finish(all, how);
    json_object_set_new(report, "longest_turn", json_real(longest));
    json_object_set_new(report, "seconds", json_real(wall));
    json_object_set_new(report, "cpu_seconds", json_real(cpu));
    int failed = json_dumpf(report, stdout, 0);
    json_decref(report);
    free(all);
    return failed ? ts_fail(error, "cannot write the report") : 0;
}

int main(int count, char **words) {
    plan how = {.copies = 1,
                .draws = UINT64_MAX,
                .columns = 2,
                .lead = 1,
                .regen = TS_NO_REGEN,
                .prefix = "x"};
    ts_option_group group = {"Options", OPTIONS, &how};
    ts_arguments arguments = {0};
    ts_list names = {0};
    ts_error error;
    ts_strings given = {(const char *const *)words + 1, (size_t)count - 1};
    int result = ts_options_parse(given, &group, 1, &arguments, &error);
    if (!result && arguments.help) ts_options_print(stdout, &group, 1);
    if (!result && !arguments.help) result = generate(&how, &names, &error);
    if (result) fprintf(stderr, "load: %s\n", error.message);
    ts_list_free(&arguments.operands);
    ts_list_free(&how.until);
    ts_list_free(&how.options);
    ts_list_free(&names);
    return -result;
}
