#include "monitor/cli/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "core/names.h"

enum { MOST_OPTIONS = 128, FIRST_CODE = 256, OPERAND = 1, HELP_COLUMN = 28, HELP_WIDTH = 80 };

/* The groups' options, as getopt_long wants them. */
typedef struct table {
    size_t count;
    struct option longs[MOST_OPTIONS + 2];
    char shorts[2 * MOST_OPTIONS + 4];
    const char *names[MOST_OPTIONS];
    const ts_option *options[MOST_OPTIONS];
    const ts_option_group *groups[MOST_OPTIONS];
} table;

static bool value_is_optional(const ts_option *option) {
    return option->value && option->value[0] == '[';
}

static void build_table(table *all, const ts_option_group *groups, size_t group_count) {
    char *shorts = stpcpy(all->shorts, "-:h");
    for (size_t g = 0; g < group_count; g++)
        for (const ts_option *option = groups[g].options; option->name; option++) {
            if (all->count == MOST_OPTIONS) abort();
            size_t i = all->count++;
            int takes = value_is_optional(option) ? optional_argument : option->value != NULL;
            all->names[i] = option->name;
            /* Groups that share an option each get its value. */
            int first = 0;
            while (strcmp(all->names[first], option->name) != 0) first++;
            all->longs[i] = (struct option){option->name, takes, NULL, FIRST_CODE + first};
            all->options[i] = option;
            all->groups[i] = &groups[g];
            if (option->letter) *shorts++ = option->letter;
            if (option->letter && option->value) *shorts++ = ':';
        }
    all->longs[all->count] = (struct option){"help", no_argument, NULL, 'h'};
}

static int refuse(const table *all, const char *word, ts_error *error) {
    char name[TS_NAME_MAX];
    const char *start = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    if (optopt >= FIRST_CODE) return ts_fail_usage(error, "--%s takes no value", name);
    const char *nearest = ts_name_nearest((ts_strings){all->names, all->count}, name);
    if (!nearest) return ts_fail_usage(error, "unknown option '%s'", word);
    return ts_fail_usage(error, "unknown option '%s'; the nearest is --%s", word, nearest);
}

static int apply(const ts_option *option, const ts_option_group *group, const char *text,
                 ts_error *error) {
    ts_list *spelled = group->spelled;
    if (spelled) {
        if (ts_list_addf(spelled, error, "--%s%s%s", option->name, text ? "=" : "",
                         text ? text : ""))
            return error->code;
        if (text) text = spelled->items[spelled->count - 1] + strlen(option->name) + 3;
    }
    if (!option->set((char *)group->target + option->offset, text, error)) return 0;
    ts_error_set(error, error->code, "--%s: %s", option->name, error->message);
    return error->code;
}

static int parse(const table *all, int count, char **words, ts_arguments *arguments,
                 ts_error *error) {
    optind = 0;
    opterr = 0;
    for (int code, at = 1; (code = getopt_long(count, words, all->shorts, all->longs, NULL)) != -1;
         at = optind) {
        if (code == '?') return refuse(all, words[at], error);
        if (code == ':') return ts_fail_usage(error, "%s needs a value", words[at]);
        if (code == 'h') arguments->help = true;
        if (code == OPERAND && ts_list_add(&arguments->operands, optarg, error)) return error->code;
        for (size_t i = 0; i < all->count; i++) {
            const ts_option *option = all->options[i];
            if (code != all->longs[i].val && code != option->letter) continue;
            const char *text = option->value ? optarg : NULL, *next = words[optind];
            if (!text && value_is_optional(option) && next && *next &&
                !next[strspn(next, "0123456789")])
                text = words[optind++];
            if (apply(option, all->groups[i], text, error)) return error->code;
        }
    }
    arguments->before_dashes = arguments->operands.count;
    for (int i = optind; i < count; i++)
        if (ts_list_add(&arguments->operands, words[i], error)) return error->code;
    return 0;
}

int ts_options_parse(ts_strings words, const ts_option_group *groups, size_t group_count,
                     ts_arguments *arguments, ts_error *error) {
    table all = {0};
    build_table(&all, groups, group_count);
    char **line = calloc(words.count + 2, sizeof *line);
    if (!line) return ts_fail_memory(error);
    line[0] = "tourstop";
    for (size_t i = 0; i < words.count; i++) line[i + 1] = (char *)words.items[i];
    int result = parse(&all, (int)words.count + 1, line, arguments, error);
    free(line);
    return result;
}

static void print_option(FILE *stream, const ts_option *option) {
    int column = fprintf(stream, "  ");
    if (option->letter) column += fprintf(stream, "-%c, ", option->letter);
    column += fprintf(stream, "--%s", option->name);
    if (option->value) column += fprintf(stream, " %s", option->value);
    bool line_is_full = column >= HELP_COLUMN - 1;
    for (const char *word = option->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (line_is_full || column + 1 + length > HELP_WIDTH) {
            fputc('\n', stream);
            column = 0;
        }
        line_is_full = false;
        int padding = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        column += fprintf(stream, "%*s%.*s", padding, "", length, word);
        word += length;
    }
    fputc('\n', stream);
}

bool ts_option_is_repeat(const ts_option_group *groups, size_t group, const ts_option *option) {
    for (size_t g = 0; g < group; g++)
        for (const ts_option *earlier = groups[g].options; earlier->name; earlier++)
            if (!strcmp(earlier->name, option->name)) return true;
    return false;
}

void ts_options_print(FILE *stream, const ts_option_group *groups, size_t group_count) {
    for (size_t g = 0; g < group_count; g++) {
        fprintf(stream, "\n%s:\n", groups[g].title);
        for (const ts_option *option = groups[g].options; option->name; option++)
            if (!ts_option_is_repeat(groups, g, option)) print_option(stream, option);
    }
}
