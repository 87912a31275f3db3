/* Reads the small languages of goals and options. Each function skips blanks on both sides, and
   moves the cursor only if it succeeds. */
#ifndef TS_CORE_SCAN_H
#define TS_CORE_SCAN_H

#include <stdbool.h>

/* A word or a sign, in either letter case. */
bool ts_scan_word(const char **cursor, const char *word);
/* A finite number, with a decimal point whatever the locale. */
bool ts_scan_number(const char **cursor, double *value);
/* A number strictly between 0 and 1, or such a percentage. */
bool ts_scan_fraction(const char **cursor, double *value);

#endif
