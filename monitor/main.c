#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "core/names.h"
#include "monitor/cli/text.h"
#include "monitor/commands/command.h"

static const ts_command *const COMMANDS[] = {
    &ts_command_demo,
    &ts_command_run,
    &ts_command_follow,
    &ts_command_summary,
    &ts_command_report,
    &ts_command_serve,
    &ts_command_status,
    &ts_command_top,
    &ts_command_stop,
    &ts_command_waive,
    &ts_command_keygen,
    &ts_command_export,
    NULL,
};

/* These live in a second program, so that this one never loads BLAS. */
static const struct {
    const char *name, *summary;
} CALCULATORS[] = {
    {"bound", "burn-in and run length from drift and minorization constants"},
    {"chain", "exact answers and bounds for a finite Markov chain"},
    {"compare", "compare the efficiency of two samplers from their draws"},
};

enum {
    COMMAND_COUNT = sizeof COMMANDS / sizeof(const ts_command *) - 1,
    CALCULATOR_COUNT = sizeof CALCULATORS / sizeof *CALCULATORS
};

static void print_commands(FILE *stream) {
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        fprintf(stream, "  %-9s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    for (size_t i = 0; i < CALCULATOR_COUNT; i++)
        fprintf(stream, "  %-9s %s\n", CALCULATORS[i].name, CALCULATORS[i].summary);
}

static void print_overview(FILE *stream) {
    fputs("Usage: tourstop COMMAND [OPTION]...\n\n"
          "Watches running MCMC samplers and stops them when the answer is good enough.\n\n"
          "Commands:\n",
          stream);
    print_commands(stream);
    fputs("\nExamples:\n"
          "  tourstop demo\n"
          "  tourstop summary output_*.csv\n"
          "  tourstop run --until 'ess>=400' --follow 'primates.nex.run*.p' -- mb primates.nex\n\n"
          "'tourstop COMMAND --help' gives a command's options, and 'tourstop --version'\n"
          "the version.\n",
          stream);
}

static int calculate(char **words) {
    char path[PATH_MAX];
    ts_error error;
    if (!ts_helper_program("tourstop-calc", path, sizeof path, &error)) {
        execv(path, words);
        (void)ts_fail(&error, "cannot start %s: %s", path, strerror(errno));
    }
    ts_print(stderr, "tourstop: %s\n", error.message);
    return -TS_FAILED;
}

static int refuse(const char *word) {
    const char *names[COMMAND_COUNT + CALCULATOR_COUNT];
    for (size_t i = 0; i < COMMAND_COUNT; i++) names[i] = COMMANDS[i]->name;
    for (size_t i = 0; i < CALCULATOR_COUNT; i++) names[COMMAND_COUNT + i] = CALCULATORS[i].name;
    const char *nearest = ts_name_nearest((ts_strings){names, sizeof names / sizeof *names}, word);
    if (*word == '-')
        ts_print(stderr, "tourstop: a command must come before '%s'\n", word);
    else if (!access(word, F_OK))
        ts_print(stderr, "tourstop: '%s' is no command; to read it, use 'summary'\n", word);
    else
        ts_print(stderr, "tourstop: unknown command '%s'%s%s\n", word,
                 nearest ? "; the nearest is " : "", nearest ? nearest : "");
    fputs("See 'tourstop --help'.\n", stderr);
    return -TS_BAD_USAGE;
}

static int dispatch(size_t count, char **words) {
    const ts_command *command = ts_command_find(COMMANDS, words[1]);
    if (command)
        return ts_command_call(command, (ts_strings){(const char *const *)words + 2, count - 2});
    for (size_t i = 0; i < CALCULATOR_COUNT; i++)
        if (!strcmp(words[1], CALCULATORS[i].name)) return calculate(words);
    return refuse(words[1]);
}

/* Else a file or socket would take the place of a closed stream. Writing to these still fails. */
static void fill_closed_streams(void) {
    int file;
    do file = open("/dev/null", O_RDONLY);
    while (file >= 0 && file <= STDERR_FILENO);
    if (file >= 0) close(file);
}

int main(int count, char **words) {
    fill_closed_streams();
    if (count < 2) {
        print_overview(stderr);
        return -TS_BAD_USAGE;
    }
    bool help = !strcmp(words[1], "help") || !strcmp(words[1], "--help") || !strcmp(words[1], "-h");
    if (help && count > 2) return dispatch(3, (char *[]){words[0], words[2], "--help", NULL});
    if (help)
        print_overview(stdout);
    else if (!strcmp(words[1], "--version"))
        puts("tourstop " TOURSTOP_VERSION);
    else
        return dispatch((size_t)count, words);
    return fflush(stdout) ? -TS_FAILED : 0;
}
