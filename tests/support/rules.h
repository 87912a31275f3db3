/* Applies a regeneration rule to draws in memory. */
#ifndef TS_TESTS_RULES_H
#define TS_TESTS_RULES_H

#include <tourstop/regenerator.h>

typedef struct rule_trial {
    const char *name, *arguments;
    ts_strings names;
    const double *draws;
    size_t rows;
    size_t block; /* rows in each call; all of them if 0 */
    bool thinned;
    double *chances; /* if not NULL, gets one for each draw, the early ones too */

    ts_regenerator_plan plan;
    ts_regenerator_verdict verdict;
    ts_error error;
} rule_trial;

/* 0, or the code of the first failure. */
int try_rule(rule_trial *trial);

#endif
