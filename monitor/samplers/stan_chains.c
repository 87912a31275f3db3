#include "monitor/samplers/stan_chains.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "monitor/samplers/children.h"

/* What follows `key` at the start of `word`, or NULL. */
static const char *after(const char *word, const char *key) {
    return strncmp(word, key, strlen(key)) ? NULL : word + strlen(key);
}

static long number_of(ts_strings command, const char *key, const char *otherwise) {
    for (size_t i = 0; i < command.count; i++)
        if (after(command.items[i], key)) otherwise = after(command.items[i], key);
    return otherwise ? strtol(otherwise, NULL, 10) : 1;
}

static void print_quoted(FILE *line, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_-+=./:%@";
    bool quoted = !*word || word[strspn(word, plain)];
    if (quoted) fputc('\'', line);
    for (; *word; word++) *word == '\'' ? fputs("'\\''", line) : fputc(*word, line);
    if (quoted) fputc('\'', line);
}

/* out.csv becomes out_{chain}.csv, which gives the names that num_chains would. */
static void print_numbered(FILE *line, const char *word) {
    const char *dot = strrchr(basename(word), '.');
    char stem[4096];
    snprintf(stem, sizeof stem, "%.*s", dot ? (int)(dot - word) : (int)strlen(word), word);
    print_quoted(line, stem);
    fputs("_" TS_CHAIN_MARK, line);
    print_quoted(line, dot ? dot : ".csv");
}

static void print_command(FILE *line, ts_strings command) {
    bool has_id = false, in_output = false, has_file = false;
    for (size_t i = 0; i < command.count; i++) {
        const char *word = command.items[i];
        if (after(word, "num_chains=") || after(word, "num_threads=") || after(word, "id="))
            continue;
        /* Among a section's own arguments, id= would close that section. */
        if (!has_id && (!strcmp(word, "sample") || after(word, "method="))) {
            has_id = true;
            fputs(" id=" TS_CHAIN_MARK, line);
        }
        in_output = !strcmp(word, "output") || (in_output && strcmp(word, "data") != 0);
        bool is_file = in_output && after(word, "file=");
        has_file |= is_file;
        fputc(' ', line);
        if (is_file || (in_output && after(word, "diagnostic_file=")))
            print_numbered(line, word);
        else
            print_quoted(line, word);
    }
    if (!has_file) fputs(" output file=output_" TS_CHAIN_MARK ".csv", line);
}

int ts_stan_chains_in_parallel(ts_strings options, ts_strings command, char **text,
                               ts_error *error) {
    long chains = number_of(command, "num_chains=", NULL);
    long threads = number_of(command, "num_threads=", getenv("STAN_NUM_THREADS"));
    long cores = uv_available_parallelism();
    if (chains <= (threads < 0 || threads > cores ? cores : threads) || chains < 2) return 0;

    size_t length;
    FILE *line = open_memstream(text, &length);
    if (!line) return ts_fail_memory(error);
    fprintf(line, "tourstop run --chains %ld", chains);
    for (size_t i = 0; i < options.count; i++) {
        fputc(' ', line);
        print_quoted(line, options.items[i]);
    }
    fputs(" --", line);
    print_command(line, command);
    return fclose(line) ? ts_fail_memory(error) : 0;
}

static bool belongs_to_sample(const char *word) {
    return after(word, "num_samples=") || after(word, "num_warmup=") || after(word, "thin=") ||
           after(word, "save_warmup=") || after(word, "algorithm=") || !strcmp(word, "adapt");
}

int ts_stan_chains_place_id(ts_list *command, ts_list *advice, ts_error *error) {
    char **words = command->items;
    bool sampling = false;
    for (size_t i = 0; i + 1 < command->count; i++) {
        sampling |= !strcmp(words[i], "sample") || !strcmp(words[i], "method=sample");
        char *id = words[i];
        if (!sampling || strcmp(id, "id=" TS_CHAIN_MARK) != 0 || !belongs_to_sample(words[i + 1]))
            continue;
        memmove((void *)&words[i], (void *)&words[i + 1], (command->count - i - 1) * sizeof *words);
        words[command->count - 1] = id;
        return ts_list_addf(
            advice, error, "moved %s to the end of the command, since CmdStan refuses it before %s",
            id, words[i]);
    }
    return 0;
}
