#include "tests/support/rules.h"

#include "plugins/registry.h"

/* Learns from the first `rows` draws, or else gives their chances. */
static int feed(const ts_regenerator *rule, void *state, rule_trial *trial, size_t rows,
                bool learning) {
    size_t width = trial->names.count, most = trial->block ? trial->block : rows;
    for (size_t i = 0; i < rows; i += most) {
        ts_block block = {trial->draws + i * width, rows - i < most ? rows - i : most, width};
        const double *previous = i ? block.values - width : NULL;
        if (learning ? rule->learn(state, 0, previous, &block, &trial->error)
                     : rule->chances(state, previous, &block, trial->chances + i, &trial->error))
            return trial->error.code;
    }
    return 0;
}

int try_rule(rule_trial *trial) {
    const ts_regenerator *rule = ts_find_regenerator(trial->name, &trial->error);
    ts_regenerator_setup setup = {trial->arguments, trial->names, 1, trial->thinned};
    void *state;
    if (!rule || rule->open(&setup, &trial->plan, &state, &trial->error)) return trial->error.code;
    size_t early = trial->plan.learn < trial->rows ? trial->plan.learn : trial->rows;
    int status = feed(rule, state, trial, early, true);
    if (!status) status = rule->settle(state, &trial->verdict, &trial->error);
    if (!status && trial->chances && trial->verdict.useful)
        status = feed(rule, state, trial, trial->rows, false);
    rule->close(state);
    return status;
}
