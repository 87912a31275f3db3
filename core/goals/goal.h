/* The goal language. */
#ifndef TS_CORE_GOAL_H
#define TS_CORE_GOAL_H

#include "core/names.h"
#include "core/quantity.h"

enum { TS_GOAL_MAX = TS_NAME_MAX + 128 };

typedef enum { TS_GOAL_ESTIMATE, TS_GOAL_ESS, TS_GOAL_RHAT } ts_goal_kind;
typedef enum { TS_WITHIN, TS_BELOW, TS_ABOVE } ts_relation;

typedef struct ts_goal {
    char text[TS_GOAL_MAX];    /* without spaces, but for those within the name */
    char pattern[TS_NAME_MAX]; /* the parameters that it is about */
    ts_goal_kind kind;
    ts_quantity quantities[2]; /* what it estimates, with no parameter filled in */
    size_t quantity_count;
    ts_relation relation;
    bool or_equal, in_sd;
    double target; /* the threshold, or the half width */
} ts_goal;

int ts_goal_parse(const char *text, ts_goal *goal, ts_error *error);
/* Whether a figure is on the wanted side of the threshold. False for NaN. */
bool ts_goal_holds(const ts_goal *goal, double figure);
/* What the interval says of the goal, and roughly what share of the draws needed it rests on. */
ts_goal_state ts_goal_judge(const ts_goal *goal, const ts_interval *interval, double half_width,
                            double *progress);

/* What --range vouches for. */
typedef struct ts_range {
    char pattern[TS_NAME_MAX];
    double low, high;
} ts_range;

int ts_range_parse(const char *text, ts_range *range, ts_error *error);

#endif
