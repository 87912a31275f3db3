/* How every tourstop function reports a failure. */
#ifndef TOURSTOP_ERROR_H
#define TOURSTOP_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

/* A function that can fail returns 0 or one of these. Negated, they are the exit statuses. */
enum { TS_FAILED = -1, TS_BAD_USAGE = -2 };

typedef struct ts_error {
    int code;
    char message[1024]; /* names the cause and the place; lower case, with no full stop */
} ts_error;

/* Fills `error`, whose present message may be among the arguments. */
void ts_error_set(ts_error *error, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Each fills `error` and evaluates to its code: `return ts_fail(error, "…");` */
#define ts_fail(error, ...) (ts_error_set(error, TS_FAILED, __VA_ARGS__), TS_FAILED)
#define ts_fail_usage(error, ...) (ts_error_set(error, TS_BAD_USAGE, __VA_ARGS__), TS_BAD_USAGE)
#define ts_fail_memory(error) ts_fail(error, "out of memory")

#ifdef __cplusplus
}
#endif
#endif
