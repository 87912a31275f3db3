/* Decimal numbers, correctly rounded whatever the locale. "inf" and "nan" count as numbers. */
#ifndef TS_PLUGINS_DECIMAL_H
#define TS_PLUGINS_DECIMAL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the number at `begin`, which may have either sign but no blank before it, with `point` as
   its decimal mark. Returns where it ends, or NULL if there is none. */
const char *ts_decimal(const char *begin, const char *end, char point, double *value);

/* Reads up to `count` fields that each hold a bare number, and returns how many. It leaves the
   cursor at the start of the next field, or NULL if the last number reached `end`. */
size_t ts_decimal_fields(const char **cursor, const char *end, char separator, char point,
                         double *values, size_t count);

#ifdef __cplusplus
}
#endif
#endif
