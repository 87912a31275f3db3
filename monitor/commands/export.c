/* tourstop export: a recording's draws as CSV. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/names.h"
#include "monitor/cli/text.h"
#include "monitor/commands/command.h"
#include "monitor/journal/journal.h"

#define CHAIN_MARK "{chain}"

typedef struct export_options {
    const char *output;
    uint64_t warmup;
    bool all;
} export_options;

/* The draws of one chain from `first`, up to but not including `end`. */
typedef struct stretch {
    uint64_t first, end;
} stretch;

typedef struct exporter {
    export_options options;
    ts_source *source;
    stretch *stretches;
    bool per_chain;
    uint64_t written, past_warmup;
} exporter;

static const ts_option options[] = {
    {"output", "FILE",
     "write a new file; with " CHAIN_MARK " in its name, one for each chain, as CmdStan does",
     ts_set_text, offsetof(export_options, output), 'o'},
    {"warmup", "N", "leave out at least the first N draws of each chain", ts_set_whole,
     offsetof(export_options, warmup)},
    {"all", NULL, "write every draw, marked warm-up too, even across gaps or in unequal chains",
     ts_set_flag, offsetof(export_options, all)},
    {0}};

static bool is_past_the_end(const ts_span *span) {
    return span->kind != TS_SPAN_DRAWS && span->kind != TS_SPAN_GAP;
}

static uint64_t length(stretch draws) {
    return draws.end - draws.first;
}

/* Other tools would join up the two sides of a gap, so only the longest unbroken stretch goes. */
static int choose_stretch(exporter *job, size_t chain, ts_error *error) {
    uint64_t at = job->options.warmup + 1;
    stretch current = {at, at}, *best = &job->stretches[chain];
    for (ts_span span;; at += span.count) {
        if (job->source->methods->read(job->source, chain, at, &span, error)) return TS_FAILED;
        if (is_past_the_end(&span)) return 0;
        bool usable = span.kind == TS_SPAN_DRAWS && (job->options.all || !span.warmup);
        if (usable) job->past_warmup += span.count;
        current.end = at + span.count;
        if (!usable && !job->options.all) current.first = current.end;
        if (length(current) > length(*best)) *best = current;
    }
}

/* posterior and ArviZ both refuse chains of unequal length. */
static void cut_to_shortest(exporter *job) {
    uint64_t shortest = UINT64_MAX;
    for (size_t i = 0; i < job->source->chains; i++) {
        uint64_t draws = length(job->stretches[i]);
        if (draws && draws < shortest) shortest = draws;
    }
    for (size_t i = 0; i < job->source->chains; i++)
        if (length(job->stretches[i])) job->stretches[i].end = job->stretches[i].first + shortest;
}

static void write_name(FILE *stream, char *name) {
    ts_text_clean(name);
    bool quoted = strpbrk(name, ",;\" ");
    if (quoted) putc('"', stream);
    /* A spreadsheet would run it as a formula. */
    if (strspn(name + strspn(name, " "), "=+-@")) putc('\'', stream);
    for (; *name; name++) {
        if (*name == '"') putc('"', stream);
        putc(*name, stream);
    }
    if (quoted) putc('"', stream);
}

/* ArviZ takes what follows a dot for an index from 1, and knows nothing of quotes. */
static void spell_as_stan(char *name, bool indices_from_one) {
    char *open = strchr(name, '[');
    size_t digits = open ? strspn(open + 1, "0123456789,") : 0;
    bool indexed = indices_from_one && digits && !strcmp(open + 1 + digits, "]");
    if (indexed) open[1 + digits] = '\0';
    for (char *c = name; *c; c++)
        if (indexed && (c == open || (c > open && *c == ',')))
            *c = '.';
        else if (strchr(".,;:#\" ", *c))
            *c = '_';
}

static bool counts_from_one(ts_strings names) {
    char name[TS_NAME_MAX];
    for (size_t i = 0; i < names.count; i++) {
        ts_name_shown(names.items[i], name);
        if (strstr(name, "[0") || strstr(name, ",0")) return false;
    }
    return true;
}

static void write_header(const exporter *job, FILE *stream) {
    ts_strings names = job->source->names;
    bool indices_from_one = counts_from_one(names);
    if (!job->per_chain) fputs(".chain,.iteration,.draw,", stream);
    for (size_t i = 0; i < names.count; i++) {
        char name[TS_NAME_MAX];
        ts_name_shown(names.items[i], name);
        if (job->per_chain) spell_as_stan(name, indices_from_one);
        write_name(stream, name);
        putc(i + 1 < names.count ? ',' : '\n', stream);
    }
}

static void write_row(FILE *stream, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i]))
            fprintf(stream, "%.17g", values[i]);
        else
            fputs(isnan(values[i]) ? "NaN" : values[i] > 0 ? "Inf" : "-Inf", stream);
        putc(i + 1 < count ? ',' : '\n', stream);
    }
}

static int write_chain(exporter *job, size_t chain, FILE *stream, ts_error *error) {
    stretch draws = job->stretches[chain];
    size_t columns = job->source->names.count;
    ts_span span;
    for (uint64_t at = draws.first; at < draws.end && !ferror(stream); at += span.count) {
        if (job->source->methods->read(job->source, chain, at, &span, error)) return TS_FAILED;
        for (uint64_t i = 0; span.values && i < span.count && at + i < draws.end; i++) {
            job->written++;
            if (!job->per_chain)
                fprintf(stream, "%zu,%" PRIu64 ",%" PRIu64 ",", chain + 1, at + i - draws.first + 1,
                        job->written);
            write_row(stream, span.values + i * columns, columns);
        }
    }
    return 0;
}

static int write_table(exporter *job, size_t from, size_t to, FILE *stream, ts_error *error) {
    write_header(job, stream);
    for (size_t chain = from; chain < to; chain++)
        if (write_chain(job, chain, stream, error)) return TS_FAILED;
    return 0;
}

static int write_file(exporter *job, size_t from, size_t to, const char *path, ts_error *error) {
    FILE *stream = fopen(path, "wx");
    if (!stream) return ts_fail(error, "cannot make %s: %s", path, strerror(errno));
    int result = write_table(job, from, to, stream, error);
    bool failed = ferror(stream);
    if ((fclose(stream) || failed) && !result)
        result = ts_fail(error, "cannot write %s: %s", path, strerror(errno));
    if (result) unlink(path);
    return result;
}

static int write_files(exporter *job, ts_error *error) {
    const char *pattern = job->options.output, *mark = strstr(pattern, CHAIN_MARK);
    if (!mark) return write_file(job, 0, job->source->chains, pattern, error);
    job->per_chain = true;
    for (size_t chain = 0; chain < job->source->chains; chain++) {
        if (!length(job->stretches[chain])) continue;
        char *path;
        if (asprintf(&path, "%.*s%zu%s", (int)(mark - pattern), pattern, chain + 1,
                     mark + strlen(CHAIN_MARK)) < 0)
            return ts_fail_memory(error);
        int result = write_file(job, chain, chain + 1, path, error);
        free(path);
        if (result) return result;
    }
    return 0;
}

static int tell_what_is_left_out(const exporter *job, const json_t *decision, ts_error *error) {
    unsigned long failures = ts_json_failures();
    json_t *warnings = json_array();
    job->source->methods->warnings(job->source, warnings);
    if (job->written < job->past_warmup)
        ts_warn(warnings, "trimmed",
                "wrote %" PRIu64 " of %" PRIu64 " draws, so that the chains are unbroken and of "
                "equal length; --all writes every one",
                job->written, job->past_warmup);
    const char *rule = json_string_value(json_object_get(decision, "warmup_rule"));
    json_int_t dropped = json_integer_value(json_object_get(decision, "warmup"));
    if (dropped > 0 && rule && strcmp(rule, "marked") != 0 && !job->options.warmup)
        ts_warn(warnings, "warmup",
                "the run took its first %lld draws for warm-up; --warmup %lld leaves them out",
                dropped, dropped);
    if (!ts_json_if_whole(warnings, failures)) return ts_fail_memory(error);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        ts_print(stderr, "tourstop: warning: %s\n",
                 json_string_value(json_object_get(json_array_get(warnings, i), "message")));
    json_decref(warnings);
    return 0;
}

static int export_journal(exporter *job, ts_journal *journal, ts_error *error) {
    job->source = ts_journal_source(journal);
    job->stretches = calloc(job->source->chains, sizeof *job->stretches);
    if (!job->stretches) return ts_fail_memory(error);
    for (size_t chain = 0; chain < job->source->chains; chain++)
        if (choose_stretch(job, chain, error)) return TS_FAILED;
    if (!job->past_warmup)
        return ts_fail(error, "the recording holds no draws past warm-up; --all writes those that "
                              "the sampler marked as warm-up");
    if (!job->options.all) cut_to_shortest(job);
    if (job->options.output ? write_files(job, error)
                            : write_table(job, 0, job->source->chains, stdout, error))
        return TS_FAILED;
    return tell_what_is_left_out(job, ts_journal_decision(journal), error);
}

static int export_main(ts_call *call, ts_error *error) {
    exporter job = {0};
    ts_option_group group = {"Options", options, &job.options};
    int result = ts_command_parse(call, &group, 1, error);
    if (result) return result;
    const ts_list *operands = &call->arguments.operands;
    if (operands->count != 1) return ts_fail_usage(error, "name one recording's folder");
    if (!ts_journal_exists(operands->items[0]))
        return ts_fail(error, "%s is not a recording: name the folder that --record made",
                       operands->items[0]);
    ts_journal *journal = ts_journal_replay(operands->items[0], error);
    if (!journal) return TS_FAILED;
    result = export_journal(&job, journal, error);
    free(job.stretches);
    ts_journal_close(journal);
    return result;
}

const ts_command ts_command_export = {
    .name = "export",
    .summary = "write a recording's draws as CSV",
    .usage = "[OPTION]... DIR",
    .description =
        "Writes the draws that --record kept, with every digit, to standard output. The table "
        "starts with the columns .chain, .iteration and .draw, as R's posterior has them.\n"
        "It leaves out marked warm-up, takes the longest stretch of each chain that has no gap, "
        "and cuts all chains to the shortest, since posterior and ArviZ need that.",
    .examples = (const ts_example[]){{"One table, for posterior or a spreadsheet",
                                      "tourstop export fit -o draws.csv"},
                                     {"A file for each chain, for arviz.from_cmdstan",
                                      "tourstop export fit -o 'draws-{chain}.csv'"},
                                     {0}},
    .main = export_main};
