/* The options that give a tail certificate. */
#ifndef TS_MONITOR_CERTIFICATE_OPTIONS_H
#define TS_MONITOR_CERTIFICATE_OPTIONS_H

#include <tourstop/error.h>

/* Each field is a ts_certificate. */
int ts_set_tail(void *field, const char *text, ts_error *error);
int ts_set_minorization(void *field, const char *text, ts_error *error);
int ts_set_drift(void *field, const char *text, ts_error *error);
int ts_set_excess(void *field, const char *text, ts_error *error);

/* Each field is the whole ts_settings. Together they turn into --excess, so that a journal holds
   the certificate and not the name of a file. */
int ts_set_matrix(void *field, const char *text, ts_error *error);
int ts_set_atom(void *field, const char *text, ts_error *error);

#endif
