#include "plugins/decimal.h"

#include <fast_float/fast_float.h>

static inline const char *parse(const char *begin, const char *end, char point, double &value) {
    const fast_float::parse_options options(fast_float::chars_format::general, point);
    const auto result = fast_float::from_chars_advanced(begin, end, value, options);
    // Out of range is no failure: the value is then zero or infinite, as with strtod.
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

const char *ts_decimal(const char *begin, const char *end, char point, double *value) {
    if (end - begin > 1 && begin[0] == '+' && begin[1] != '-') begin++;
    return parse(begin, end, point, *value);
}

// Signs come at random, so taking them without a branch saves a misprediction on every other field.
static inline const char *parse_signed(const char *begin, const char *end, char point,
                                       double &value) {
    static const double signs[] = {1, -1};
    if (end - begin < 2 || begin[1] == '-') return parse(begin, end, point, value);
    const bool negative = *begin == '-';
    double magnitude = 0;
    const char *after = parse(begin + negative, end, point, magnitude);
    value = magnitude * signs[negative];
    return after;
}

__attribute__((flatten)) size_t ts_decimal_fields(const char **cursor, const char *end,
                                                  char separator, char point, double *values,
                                                  size_t count) {
    const char *at = *cursor;
    size_t done = 0;
    while (at && done < count) {
        while (at < end && *at == ' ') at++;
        const char *after = parse_signed(at, end, point, values[done]);
        if (!after || (after < end && *after != separator)) break;
        at = after < end ? after + 1 : nullptr;
        done++;
    }
    *cursor = at;
    return done;
}
