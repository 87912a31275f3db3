#ifndef TS_TESTS_CHECK_H
#define TS_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* Within `tolerance` of `expected`. Two NaNs are equal. */
#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define assert_at_most(actual, bound)                                                              \
    check_order(actual, bound, #actual, #bound, __FILE__, __LINE__)
#define assert_at_least(actual, bound)                                                             \
    check_order(bound, actual, #bound, #actual, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

void check_near(double actual, double expected, double tolerance, const char *name,
                const char *file, int line);
void check_order(double low, double high, const char *low_name, const char *high_name,
                 const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

#endif
