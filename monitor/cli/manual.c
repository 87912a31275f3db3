#include "monitor/cli/manual.h"

#include <ctype.h>

/* Prints `text` and then `after`, with nothing in the text that roff would obey. */
static void roff_lines(const char *text, const char *newline, const char *after) {
    fputs("\\&", stdout);
    for (; *text; text++) switch (*text) {
        case '\\':
            fputs("\\e", stdout);
            break;
        case '-':
            fputs("\\-", stdout);
            break;
        case '\'':
            fputs("\\(aq", stdout);
            break;
        case '\n':
            printf("%s\\&", newline);
            break;
        default:
            putchar(*text);
        }
    fputs(after, stdout);
}

static void roff(const char *text, const char *after) {
    roff_lines(text, "\n.sp\n", after);
}

static void print_option(const ts_option *option) {
    fputs(".TP\n\\fB", stdout);
    if (option->letter) printf("\\-%c, ", option->letter);
    fputs("\\-\\-", stdout);
    roff(option->name, "\\fR \\fI");
    roff(option->value ? option->value : "", "\\fR\n");
    roff(option->help, "\n");
}

void ts_manual_print(const ts_command *command, const ts_option_group *groups, size_t group_count) {
    fputs(".SH \"TOURSTOP ", stdout);
    for (const char *letter = command->name; *letter; letter++) putchar(toupper(*letter));
    printf("\"\n\\fBtourstop %s\\fR ", command->name);
    roff(command->usage, "\n.PP\n");
    roff(command->description ? command->description : command->summary, "\n");
    for (size_t g = 0; g < group_count; g++) {
        fputs(".SS ", stdout);
        roff(groups[g].title, "\n");
        for (const ts_option *option = groups[g].options; option->name; option++)
            if (!ts_option_is_repeat(groups, g, option)) print_option(option);
    }
    puts(".SS Examples");
    for (const ts_example *example = command->examples; example->purpose; example++) {
        puts(".TP 4");
        roff(example->purpose, ":\n.nf\n\\fB");
        roff_lines(example->line, "\n", "\\fR\n.fi\n");
    }
}

static void print_names(const ts_option_group *groups, size_t group_count, bool valued_only) {
    for (size_t g = 0; g < group_count; g++)
        for (const ts_option *option = groups[g].options; option->name; option++)
            if (!valued_only || (option->value && option->value[0] != '['))
                printf("--%s ", option->name);
}

void ts_completion_print(const ts_command *command, const ts_option_group *groups,
                         size_t group_count) {
    printf("    %s)\n        options='", command->name);
    print_names(groups, group_count, false);
    printf("--help'\n        valued=' ");
    print_names(groups, group_count, true);
    printf("'\n        ;;\n");
}
