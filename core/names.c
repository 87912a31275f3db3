#include "core/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* The length of the ".12" at `text`, or 0 if that is no index. */
static size_t index_length(const char *text) {
    if (*text != '.') return 0;
    size_t digits = strspn(text + 1, "0123456789");
    char after = text[1 + digits];
    if (digits == 0 || (digits > 1 && text[1] == '0')) return 0;
    return after == '\0' || after == '.' || after == ':' ? digits + 1 : 0;
}

void ts_name_shown(const char *name, char shown[TS_NAME_MAX]) {
    size_t at = 0;
    bool in_brackets = false, in_indices = false;
    while (*name && at + 3 < TS_NAME_MAX) {
        size_t length = in_brackets || at == 0 ? 0 : index_length(name);
        if (length && at + length + 3 < TS_NAME_MAX) {
            shown[at++] = in_indices ? ',' : '[';
            memcpy(shown + at, name + 1, length - 1);
            at += length - 1;
            name += length;
            in_indices = index_length(name) > 0;
            if (!in_indices) shown[at++] = ']';
            continue;
        }
        if (*name == '[' || *name == ']') in_brackets = *name == '[';
        if (*name != ' ' || !in_brackets || !(name[-1] == ',' || name[-1] == '[' || name[1] == ']'))
            shown[at++] = *name;
        name++;
    }
    shown[at] = '\0';
}

static bool glob_matches(const char *pattern, const char *text) {
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?' || *pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

static void respell_with_dots(char *name) {
    char *to = name;
    for (const char *from = name; *from; from++)
        if (*from != ']') *to++ = *from == '[' || *from == ',' ? '.' : *from;
    *to = '\0';
}

bool ts_name_matches(const char *pattern, const char *name) {
    if (*pattern != *name && *pattern != '*' && *pattern != '?') return false;
    if (glob_matches(pattern, name)) return true;
    char wanted[TS_NAME_MAX], shown[TS_NAME_MAX];
    ts_name_shown(pattern, wanted);
    ts_name_shown(name, shown);
    size_t length = strlen(wanted);
    if (glob_matches(wanted, shown)) return true;
    if (!strncmp(wanted, shown, length) && shown[length] == '[') return true;
    respell_with_dots(shown);
    return glob_matches(pattern, shown);
}

bool ts_name_is_sampler(const char *name) {
    size_t length = strlen(name);
    return length >= 2 && !strcmp(name + length - 2, "__") && strcmp(name, "lp__") != 0;
}

size_t ts_name_find(ts_strings names, const char *name) {
    char wanted[TS_NAME_MAX], shown[TS_NAME_MAX];
    ts_name_shown(name, wanted);
    for (size_t i = 0; i < names.count; i++) {
        if (names.items[i][0] != name[0]) continue;
        ts_name_shown(names.items[i], shown);
        if (!strcmp(wanted, shown)) return i;
    }
    return SIZE_MAX;
}

/* Levenshtein's distance between the first letters, blind to case. */
static size_t edits_between(const char *first, const char *second) {
    enum { COMPARED = 48 };
    size_t row[COMPARED + 1], length = strnlen(second, COMPARED);
    for (size_t j = 0; j <= length; j++) row[j] = j;
    for (size_t i = 0; i < COMPARED && first[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t best = diagonal + (tolower((unsigned char)first[i]) !=
                                      tolower((unsigned char)second[j - 1]));
            diagonal = row[j];
            if (row[j] + 1 < best) best = row[j] + 1;
            row[j] = row[j - 1] + 1 < best ? row[j - 1] + 1 : best;
        }
    }
    return row[length];
}

const char *ts_name_nearest(ts_strings names, const char *name) {
    char wanted[TS_NAME_MAX] = "", shown[TS_NAME_MAX] = "";
    ts_name_shown(name, wanted);
    const char *nearest = NULL;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < names.count; i++) {
        ts_name_shown(names.items[i], shown);
        size_t edits = edits_between(wanted, shown);
        if (edits >= fewest) continue;
        fewest = edits;
        nearest = names.items[i];
    }
    return nearest;
}

int ts_name_unknown(ts_strings names, const char *pattern, const char *place, ts_error *error) {
    char shown[TS_NAME_MAX];
    const char *nearest = ts_name_nearest(names, pattern);
    if (!nearest) return ts_fail_usage(error, "%s: no column is named '%s'", place, pattern);
    ts_name_shown(nearest, shown);
    return ts_fail_usage(error, "%s: no column is named '%s'; the nearest is '%s'", place, pattern,
                         shown);
}
