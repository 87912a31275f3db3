/* A command as a table entry, from which help, the man page and completion come. */
#ifndef TS_MONITOR_CLI_COMMAND_H
#define TS_MONITOR_CLI_COMMAND_H

#include "monitor/cli/options.h"

typedef struct ts_example {
    const char *purpose; /* a sentence with no full stop; NULL ends a table */
    const char *line;    /* as typed, from "tourstop" on */
} ts_example;

typedef struct ts_call ts_call;

typedef struct ts_command {
    const char *name;
    const char *summary;     /* lower case, at most 64 characters, no full stop */
    const char *usage;       /* what follows the name, such as "[OPTION]... FILE..." */
    const char *description; /* sentences, which are wrapped for you; "\n" parts paragraphs */
    const ts_example *examples;
    /* Calls ts_command_parse before it does anything else. Returns an exit status, or the
       negative code of `error`, which is then printed. */
    int (*main)(ts_call *call, ts_error *error);
} ts_command;

struct ts_call {
    const ts_command *command;
    ts_strings words;       /* those after the command's name */
    ts_arguments arguments; /* filled by ts_command_parse, and freed after `main` */
};

/* Returned when help was all that the user wanted. It is no error, and becomes status 0. */
enum { TS_HELPED = -100 };

/* Parses the call's words into the groups' targets. If the result is not 0, `main` frees what it
   holds and returns that result. */
int ts_command_parse(ts_call *call, const ts_option_group *groups, size_t group_count,
                     ts_error *error);

/* Runs a command, reports its error or a failure to write standard output, and gives the exit
   status. */
int ts_command_call(const ts_command *command, ts_strings words);

/* NULL if `commands`, which ends in NULL, has none of that name. */
const ts_command *ts_command_find(const ts_command *const *commands, const char *name);

/* Prints the words of `text` in lines of at most 80 columns. */
void ts_print_wrapped(FILE *stream, const char *text);

#endif
