#include "monitor/views/figures.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static const ts_figure ABSENT = {"-"};

__attribute__((format(printf, 1, 2))) static ts_figure figure(const char *format, ...) {
    ts_figure result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

/* The power of ten of the first digit. */
static int place_of(double value) {
    return (int)floor(log10(fabs(value)));
}

/* Rounded to the digit at 10^last, but for whole digits, which are all shown. */
static ts_figure rounded_at(double value, int last) {
    if (fabs(value) < 0.5 * pow(10, last)) value = 0;
    int first = value == 0 ? last : place_of(value);
    if (last < first - 15) last = first - 15;
    if (first >= -4 && (last < 3 || first < 7)) return figure("%.*f", last < 0 ? -last : 0, value);
    return value == 0 ? figure("0") : figure("%.*e", first > last ? first - last : 0, value);
}

ts_figure ts_figure_within(double value, double error) {
    if (!isfinite(value)) return ABSENT;
    if (!(error > 0) || isinf(error)) return figure("%.*g", value == round(value) ? 15 : 6, value);
    int last = place_of(error);
    if (fabs(value) > error && place_of(value) == last) last--;
    return rounded_at(value, last);
}

ts_figure ts_figure_digits(double value, int digits) {
    if (!isfinite(value)) return ABSENT;
    return value == 0 ? figure("0") : rounded_at(value, place_of(value) - digits + 1);
}

/* Rounded down, so that a value just short of a round threshold never seems to have reached it. */
ts_figure ts_figure_rhat(double value) {
    if (!(value < 10)) return ts_figure_digits(value, 2);
    return figure("%.3f", value < 1 ? value : floor(value * 1000) / 1000);
}

ts_figure ts_figure_ess(double value) {
    return isfinite(value) ? figure("%.0f", floor(value)) : ABSENT;
}

ts_figure ts_figure_count(double value) {
    if (!(value >= 0 && value < 1e19)) return ts_figure_digits(value, 2);
    if (value < 1000) return figure("%d", (int)value);
    return figure("%s,%03d", ts_figure_count(floor(value / 1000)).text, (int)fmod(value, 1000));
}

ts_figure ts_figure_rough(double value) {
    if (!(value >= 999.5 && value < 1e15)) return ts_figure_digits(value, 2);
    int thousands = place_of(value / 0.9995) / 3;
    double scaled = value / pow(1000, thousands);
    return figure("%.*f%c", scaled < 9.95, scaled, " kMGTP"[thousands]);
}

ts_figure ts_figure_duration(double seconds) {
    if (!isfinite(seconds)) return ABSENT;
    double minutes = round(seconds / 60), days = seconds / 86400;
    if (seconds < 9.95) return figure("%.1f s", seconds);
    if (seconds < 99.5) return figure("%.0f s", seconds);
    if (minutes < 100) return figure("%.0f min", minutes);
    if (days < 2) return figure("%.0f h %.0f min", floor(minutes / 60), fmod(minutes, 60));
    if (days < 730) return figure("%.0f days", days);
    return figure("%s years", ts_figure_rough(days / 365).text);
}
