#include "binding.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

#define ROUTINE(name, arguments)                                                                   \
    { #name, (DL_FUNC)(void (*)(void))ts_r_##name, arguments }

static const R_CallMethodDef ROUTINES[] = {
    ROUTINE(attach, 3),   ROUTINE(push, 3),     ROUTINE(mark_warmup, 2),    ROUTINE(end, 2),
    ROUTINE(detach, 1),   ROUTINE(state, 2),    ROUTINE(number, 1),         ROUTINE(ask, 3),
    ROUTINE(progress, 1), ROUTINE(warnings, 1), ROUTINE(default_socket, 0), ROUTINE(answers, 1),
    ROUTINE(checksum, 1), ROUTINE(lock, 1),     ROUTINE(spawn, 3),          ROUTINE(has_ended, 1),
    ROUTINE(close, 1),    {NULL, NULL, 0}};

attribute_visible void R_init_tourstop(DllInfo *library) {
    R_registerRoutines(library, NULL, ROUTINES, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
    R_forceSymbols(library, TRUE);
}

const char **ts_r_strings(SEXP strings) {
    R_xlen_t count = XLENGTH(strings);
    const char **items = (const char **)R_alloc((size_t)count + 1, sizeof *items);
    for (R_xlen_t i = 0; i < count; i++) items[i] = Rf_translateChar(STRING_ELT(strings, i));
    items[count] = NULL;
    return items;
}
