/* What an interval goal estimates, and the interval that each tier gives for it. */
#ifndef TS_CORE_QUANTITY_H
#define TS_CORE_QUANTITY_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { TS_MEAN, TS_PROBABILITY, TS_QUANTILE } ts_quantity_kind;

typedef struct ts_quantity {
    ts_quantity_kind kind;
    size_t parameter; /* among the tracked ones */
    size_t column;    /* in a draw */
    double level;     /* of a quantile */
    double low, high; /* a probability is that of low <= x <= high */
} ts_quantity;

typedef struct ts_interval {
    double estimate, lower, upper;
    const char *obstacle; /* why no decision may rest on it yet, as static text, or NULL */
} ts_interval;

/* An event's probability counts as estimated once this many tours or batches have the event and
   this many lack it. */
enum { TS_EVENTS_NEEDED = 10 };

static inline bool ts_quantity_happens(const ts_quantity *event, double x) {
    return (x >= event->low) & (x <= event->high);
}

#endif
