/* The routines that the R code calls. A `chain` is the environment that ts_attach returns. */
#ifndef TOURSTOP_R_BINDING_H
#define TOURSTOP_R_BINDING_H

#define R_NO_REMAP
#include <R.h>
#include <Rinternals.h>

SEXP ts_r_attach(SEXP chain, SEXP words, SEXP fields);
SEXP ts_r_push(SEXP chain, SEXP draws, SEXP regen);
SEXP ts_r_mark_warmup(SEXP chain, SEXP warmup);
SEXP ts_r_end(SEXP chain, SEXP in_good_order);
SEXP ts_r_detach(SEXP chain);
SEXP ts_r_state(SEXP chain, SEXP seconds);
SEXP ts_r_number(SEXP chain);
SEXP ts_r_ask(SEXP chain, SEXP final, SEXP seconds);
SEXP ts_r_progress(SEXP chain);
SEXP ts_r_warnings(SEXP chain);

SEXP ts_r_default_socket(void);
SEXP ts_r_answers(SEXP path);
SEXP ts_r_checksum(SEXP text);
SEXP ts_r_lock(SEXP path);
SEXP ts_r_spawn(SEXP command, SEXP log, SEXP inherited);
SEXP ts_r_has_ended(SEXP descriptor);
SEXP ts_r_close(SEXP descriptor);

/* The strings, ending in NULL, in memory that R frees when the call returns. */
const char **ts_r_strings(SEXP strings);

#endif
