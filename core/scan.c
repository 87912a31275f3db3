#include "core/scan.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *past_blanks(const char *text) {
    return text + strspn(text, " \t");
}

bool ts_scan_word(const char **cursor, const char *word) {
    const char *start = past_blanks(*cursor);
    if (strncasecmp(start, word, strlen(word)) != 0) return false;
    *cursor = past_blanks(start + strlen(word));
    return true;
}

bool ts_scan_number(const char **cursor, double *value) {
    /* A host such as R may have set a locale with decimal commas. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return false;
    char *end;
    double number = strtod_l(*cursor, &end, plain);
    freelocale(plain);
    if (end == *cursor || !isfinite(number)) return false;
    *value = number;
    *cursor = past_blanks(end);
    return true;
}

bool ts_scan_fraction(const char **cursor, double *value) {
    const char *rest = *cursor;
    double number;
    if (!ts_scan_number(&rest, &number)) return false;
    if (ts_scan_word(&rest, "%")) number /= 100;
    if (number <= 0 || number >= 1) return false;
    *value = number;
    *cursor = rest;
    return true;
}
