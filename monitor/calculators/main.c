/* tourstop starts this program for the calculators, so that it never loads BLAS itself. */
#include "monitor/calculators/commands.h"

int main(int count, char **words) {
    static const ts_command *const commands[] = {&ts_command_bound, &ts_command_chain,
                                                 &ts_command_compare, NULL};
    const ts_command *command = count > 1 ? ts_command_find(commands, words[1]) : NULL;
    if (command)
        return ts_command_call(command, (ts_strings){(const char *const *)words + 2, count - 2});
    fputs("Usage: tourstop bound|chain|compare [OPTION]...\n", stderr);
    return -TS_BAD_USAGE;
}
