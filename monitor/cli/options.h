/* Options as tables, from which parsing, help, the man page and completion all come. */
#ifndef TS_MONITOR_OPTIONS_H
#define TS_MONITOR_OPTIONS_H

#include <stdio.h>

#include "monitor/cli/list.h"

/* Stores `text`, which is NULL for an option given without a value, in `field`. */
typedef int (*ts_setter)(void *field, const char *text, ts_error *error);

typedef struct ts_option {
    const char *name;  /* without the dashes; NULL ends a table */
    const char *value; /* such as "FILE"; NULL for a flag; "[PORT]" for an optional number */
    const char *help;
    ts_setter set;
    size_t offset; /* of the field in the group's target */
    char letter;   /* its short form, or 0 */
} ts_option;

typedef struct ts_option_group {
    const char *title;
    const ts_option *options;
    void *target;
    ts_list *spelled; /* if not NULL, gets each option as "--name=value", and owns the texts */
} ts_option_group;

typedef struct ts_arguments {
    ts_list operands;     /* the words that are no options, in order */
    size_t before_dashes; /* how many of them came before "--" */
    bool help;            /* -h or --help was given */
} ts_arguments;

/* Parses `words`, which do not include the program's or the command's name. Text values point into
   them unless the group has `spelled`. The caller frees the operands, even after a failure. */
int ts_options_parse(ts_strings words, const ts_option_group *groups, size_t group_count,
                     ts_arguments *arguments, ts_error *error);
/* Whether a group before `group` has an option of this name too. */
bool ts_option_is_repeat(const ts_option_group *groups, size_t group, const ts_option *option);
void ts_options_print(FILE *stream, const ts_option_group *groups, size_t group_count);

int ts_set_flag(void *field, const char *text, ts_error *error);   /* bool */
int ts_set_text(void *field, const char *text, ts_error *error);   /* const char * */
int ts_set_list(void *field, const char *text, ts_error *error);   /* ts_list, repeatable */
int ts_set_whole(void *field, const char *text, ts_error *error);  /* uint64_t from 0: 5, 1e6 */
int ts_set_count(void *field, const char *text, ts_error *error);  /* uint64_t from 1 */
int ts_set_number(void *field, const char *text, ts_error *error); /* a finite double */
int ts_set_fraction(void *field, const char *text,
                    ts_error *error); /* double in (0, 1): 0.9, 90% */
int ts_set_duration(void *field, const char *text, ts_error *error); /* double seconds: 90, 1h30m */
int ts_set_size(void *field, const char *text, ts_error *error);     /* uint64_t bytes: 512M, 2GB */

#endif
