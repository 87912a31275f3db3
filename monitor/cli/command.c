#include "monitor/cli/command.h"

#include <errno.h>
#include <string.h>

#include "monitor/cli/manual.h"
#include "monitor/cli/text.h"

enum { HELP_WIDTH = 80 };

void ts_print_wrapped(FILE *stream, const char *text) {
    for (int column = 0; *text; text += strspn(text, " ")) {
        if (*text == '\n') {
            fputs("\n\n", stream);
            column = 0;
            text += strspn(text, "\n");
        }
        int length = (int)strcspn(text, " \n");
        if (column && column + 1 + length > HELP_WIDTH) {
            fputc('\n', stream);
            column = 0;
        }
        column += fprintf(stream, "%s%.*s", column ? " " : "", length, text);
        text += length;
    }
    fputc('\n', stream);
}

static void print_help(const ts_command *command, const ts_option_group *groups,
                       size_t group_count) {
    printf("Usage: tourstop %s %s\n\n", command->name, command->usage);
    ts_print_wrapped(stdout, command->description ? command->description : command->summary);
    ts_options_print(stdout, groups, group_count);
    puts("\nExamples:");
    for (const ts_example *example = command->examples; example->purpose; example++)
        printf("  # %s\n  %s\n", example->purpose, example->line);
}

static bool only_word_is(const ts_call *call, const char *word) {
    return call->words.count == 1 && !strcmp(call->words.items[0], word);
}

int ts_command_parse(ts_call *call, const ts_option_group *groups, size_t group_count,
                     ts_error *error) {
    if (only_word_is(call, TS_WRITE_MANUAL)) {
        ts_manual_print(call->command, groups, group_count);
    } else if (only_word_is(call, TS_WRITE_COMPLETION)) {
        ts_completion_print(call->command, groups, group_count);
    } else {
        int result = ts_options_parse(call->words, groups, group_count, &call->arguments, error);
        if (!call->arguments.help) return result;
        print_help(call->command, groups, group_count);
    }
    return error->code = TS_HELPED;
}

int ts_command_call(const ts_command *command, ts_strings words) {
    ts_call call = {.command = command, .words = words};
    ts_error error = {0};
    int result = command->main(&call, &error);
    ts_list_free(&call.arguments.operands);
    if (result == TS_HELPED) result = 0;
    if ((fflush(stdout) || ferror(stdout)) && result >= 0)
        result = ts_fail(&error, "cannot write to standard output: %s", strerror(errno));
    if (result >= 0) return result;
    ts_print(stderr, "tourstop: %s\n", error.message);
    if (result == TS_BAD_USAGE) fprintf(stderr, "See 'tourstop %s --help'.\n", command->name);
    return -result;
}

const ts_command *ts_command_find(const ts_command *const *commands, const char *name) {
    while (*commands && strcmp((*commands)->name, name) != 0) commands++;
    return *commands;
}
