#include "monitor/analysis/certificate_options.h"

#include <stdlib.h>

#include "core/scan.h"
#include "monitor/analysis/settings.h"
#include "plugins/matrix_file.h"

enum { MOST_STATES = 5000 };

int ts_set_tail(void *field, const char *text, ts_error *error) {
    const char *rest = text;
    double A, a;
    if (ts_scan_number(&rest, &A) && ts_scan_word(&rest, ",") && ts_scan_number(&rest, &a) &&
        !*rest)
        return ts_certificate_add_tail(field, A, a, error);
    return ts_fail_usage(error, "'%s' is not two numbers such as 2.58,0.096", text);
}

int ts_set_minorization(void *field, const char *text, ts_error *error) {
    double eps;
    if (ts_set_number(&eps, text, error)) return error->code;
    return ts_certificate_add_minorization(field, eps, error);
}

int ts_set_drift(void *field, const char *text, ts_error *error) {
    ts_drift drift;
    if (ts_drift_parse(text, &drift, error)) return error->code;
    return ts_certificate_add_drift(field, &drift, error);
}

int ts_set_excess(void *field, const char *text, ts_error *error) {
    double x[TS_CERTIFICATE_KNOTS + 1], beta[TS_CERTIFICATE_KNOTS + 1];
    const char *rest = text;
    for (size_t i = 0; i <= TS_CERTIFICATE_KNOTS && ts_scan_number(&rest, &x[i]); i++) {
        if (!*rest) return ts_certificate_add_table(field, x, beta, i, x[i], error);
        if (!ts_scan_word(&rest, ":") || !ts_scan_number(&rest, &beta[i]) ||
            !ts_scan_word(&rest, ","))
            break;
    }
    return ts_fail_usage(error,
                         "expected up to %d points and a ratio, such as 0:4,10:0.5,0.8, at '%.40s'",
                         TS_CERTIFICATE_KNOTS, rest);
}

static int add_matrix(ts_settings *settings, ts_error *error) {
    double *matrix;
    size_t states;
    if (ts_read_dense_chain(settings->matrix, MOST_STATES, &matrix, &states, error))
        return error->code;
    double *work = calloc(states * (states + 3), sizeof *work);
    int result = !work ? ts_fail_memory(error)
                       : ts_certificate_add_finite_chain(&settings->certificate, matrix, states,
                                                         settings->atom - 1, work, error);
    free(work);
    free(matrix);
    return result;
}

static int resolve_matrix(ts_settings *settings, ts_error *error) {
    if (!settings->matrix || !settings->atom) return 0;
    if (add_matrix(settings, error)) return error->code;
    settings->matrix = NULL;
    settings->atom = 0;
    ts_settings_unspell(settings, "matrix");
    ts_settings_unspell(settings, "atom");
    const ts_certificate *certificate = &settings->certificate;
    char points[TS_CERTIFICATE_KNOTS * 52] = "", *end = points;
    for (size_t i = 0; i < certificate->knot_count; i++)
        end += sprintf(end, "%.17g:%.17g,", certificate->knots[i].x, certificate->knots[i].beta);
    return ts_list_addf(&settings->spelled, error, "--excess=%s%.17g", points,
                        certificate->ratio_beyond);
}

int ts_set_matrix(void *field, const char *text, ts_error *error) {
    ts_settings *settings = field;
    settings->matrix = text;
    return resolve_matrix(settings, error);
}

int ts_set_atom(void *field, const char *text, ts_error *error) {
    ts_settings *settings = field;
    return ts_set_count(&settings->atom, text, error) ? error->code
                                                      : resolve_matrix(settings, error);
}
