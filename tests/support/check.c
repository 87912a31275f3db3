#include "tests/support/check.h"

#include <math.h>

void check_near(double actual, double expected, double tolerance, const char *name,
                const char *file, int line) {
    if (actual == expected || fabs(actual - expected) <= tolerance) return;
    if (isnan(actual) && isnan(expected)) return;
    print_error("%s is %.17g, not within %g of %.17g\n", name, actual, tolerance, expected);
    _fail(file, line);
}

void check_order(double low, double high, const char *low_name, const char *high_name,
                 const char *file, int line) {
    if (low <= high) return;
    print_error("%s = %.10g exceeds %s = %.10g\n", low_name, low, high_name, high);
    _fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (text && strstr(text, part)) return;
    print_error("\"%s\" lacks \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}
