#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/scan.h"
#include "monitor/cli/options.h"

int ts_set_flag(void *field, const char *text, ts_error *error) {
    (void)text, (void)error;
    *(bool *)field = true;
    return 0;
}

int ts_set_text(void *field, const char *text, ts_error *error) {
    (void)error;
    *(const char **)field = text;
    return 0;
}

int ts_set_list(void *field, const char *text, ts_error *error) {
    return ts_list_add(field, text, error);
}

int ts_set_number(void *field, const char *text, ts_error *error) {
    const char *rest = text;
    if (ts_scan_number(&rest, field) && !*rest) return 0;
    return ts_fail_usage(error, "'%s' is not a number", text);
}

static int set_whole_from(int least, uint64_t *field, const char *text, ts_error *error) {
    double value;
    if (ts_set_number(&value, text, error) || value != floor(value) || value < least ||
        value > 0x1p53)
        return ts_fail_usage(error, "'%s' is not a whole number from %d to 2^53", text, least);
    *field = (uint64_t)value;
    return 0;
}

int ts_set_whole(void *field, const char *text, ts_error *error) {
    return set_whole_from(0, field, text, error);
}

int ts_set_count(void *field, const char *text, ts_error *error) {
    return set_whole_from(1, field, text, error);
}

int ts_set_fraction(void *field, const char *text, ts_error *error) {
    const char *rest = text;
    if (ts_scan_fraction(&rest, field) && !*rest) return 0;
    return ts_fail_usage(error, "'%s' is not between 0 and 1, as 0.95 and 95%% are", text);
}

static double seconds_in(const char *unit, size_t length) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}, {"ms", 1e-3}};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (!strncasecmp(unit, units[i].name, length)) return units[i].seconds;
    return NAN;
}

int ts_set_duration(void *field, const char *text, ts_error *error) {
    double total = 0, value;
    const char *rest = text;
    while (ts_scan_number(&rest, &value) && value >= 0) {
        size_t length = 0;
        while (isalpha((unsigned char)rest[length])) length++;
        /* In "1h30" the last number has no clear unit. */
        total += length == 0 && total > 0 ? NAN : value * seconds_in(rest, length);
        rest += length;
        if (*rest) continue;
        if (!(total > 0 && total < 1e12)) break;
        *(double *)field = total;
        return 0;
    }
    return ts_fail_usage(error, "'%s' is not a time such as 90s, 20m, 1h30m or 2d", text);
}

int ts_set_size(void *field, const char *text, ts_error *error) {
    static const char prefixes[] = "KMGT";
    const char *rest = text;
    double bytes = 0;
    if (ts_scan_number(&rest, &bytes)) {
        const char *prefix = *rest ? strchr(prefixes, toupper((unsigned char)*rest)) : NULL;
        if (prefix) {
            bytes = ldexp(bytes, 10 * (int)(prefix - prefixes + 1));
            rest += rest[1] == 'i' ? 2 : 1;
        }
        if (toupper((unsigned char)*rest) == 'B') rest++;
    }
    if (*rest || bytes < 1 || bytes > 0x1p60)
        return ts_fail_usage(error, "'%s' is not a size such as 512M or 2GB", text);
    *(uint64_t *)field = (uint64_t)bytes;
    return 0;
}
