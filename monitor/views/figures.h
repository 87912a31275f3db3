/* Numbers as people read them. One that does not exist reads "-". */
#ifndef TS_VIEWS_FIGURES_H
#define TS_VIEWS_FIGURES_H

typedef struct ts_figure {
    char text[40];
} ts_figure;

/* Down to the first digit of `error`, with two digits at least unless they would be mere noise. */
ts_figure ts_figure_within(double value, double error);
ts_figure ts_figure_digits(double value, int digits);
ts_figure ts_figure_rhat(double value);
ts_figure ts_figure_ess(double value);
ts_figure ts_figure_count(double value);      /* 17,300 */
ts_figure ts_figure_rough(double value);      /* 17k, 1.2M */
ts_figure ts_figure_duration(double seconds); /* 45 s, 3 min, 2 h 10 min */

static inline const char *ts_plural(double count) {
    return count == 1 ? "" : "s";
}

#endif
