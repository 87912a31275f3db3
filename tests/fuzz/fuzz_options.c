/* Each line as a word of the command line, or of a client's HELLO. */
#include "monitor/analysis/analysis.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const names[] = {"mu", "theta[1]", "theta[2]", "lp__", "regen__"};
    ts_list words = fuzz_lines(data, size);
    ts_settings settings = {0}, resumed = {0};
    ts_error error = {0};
    if (fuzz_went_well(ts_settings_apply(&settings, ts_list_strings(&words), &error), &error) &&
        fuzz_went_well(ts_settings_check(&settings, &error), &error)) {
        /* What a journal keeps must give the same run. */
        require(!ts_settings_apply(&resumed, ts_list_strings(&settings.spelled), &error));
        require(resumed.goals.count == settings.goals.count && resumed.seed == settings.seed &&
                resumed.confidence == settings.confidence && resumed.expect == settings.expect);
        ts_strings columns = {names, sizeof names / sizeof *names};
        fuzz_went_well(ts_analysis_check(&settings, columns, &error), &error);
    }
    ts_settings_free(&settings);
    ts_settings_free(&resumed);
    ts_list_free(&words);
    return 0;
}
