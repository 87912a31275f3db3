/* Each line as a goal, a range and a drift condition. */
#include <math.h>

#include "core/goals/goal.h"
#include "tests/fuzz/support.h"

static void try_goal(const char *text) {
    static const char *const names[] = {"mu", "theta.1.2", "theta[2,2]", "lp__", "a b"};
    ts_goal goal;
    ts_error error = {0};
    if (!fuzz_went_well(ts_goal_parse(text, &goal, &error), &error)) return;
    require(*goal.pattern && *goal.text && isfinite(goal.target));
    ts_config config = {.names = {names, sizeof names / sizeof *names}, .goals = {&text, 1}};
    fuzz_went_well(!ts_engine_size(&config, &error), &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ts_list lines = fuzz_lines(data, size);
    for (size_t i = 0; i < lines.count; i++) {
        ts_error error = {0};
        ts_range range;
        ts_drift drift;
        try_goal(lines.items[i]);
        if (fuzz_went_well(ts_range_parse(lines.items[i], &range, &error), &error))
            require(range.low <= range.high);
        fuzz_went_well(ts_drift_parse(lines.items[i], &drift, &error), &error);
    }
    ts_list_free(&lines);
    return 0;
}
