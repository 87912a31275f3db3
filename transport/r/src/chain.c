/* The C client, for R. R's errors jump, so no R code runs from within a call on the client. */
#include "binding.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <tourstop/client.h>

enum { MOST_WARNINGS = 16, TICKS_A_SECOND = 4 };

typedef struct {
    ts_chain *client;
    char *warnings[MOST_WARNINGS];
    int warning_count;
    bool ended;
    long tick;
    const char *progress; /* the last that R was given */
    R_xlen_t columns;
    double row[];
} binding;

static SEXP handle_of(SEXP chain) {
    static SEXP name;
    if (!name) name = Rf_install("handle");
    SEXP handle = Rf_isEnvironment(chain) && Rf_inherits(chain, "tourstop_chain")
                      ? Rf_eval(name, chain)
                      : R_NilValue;
    if (TYPEOF(handle) != EXTPTRSXP) Rf_error("`chain` must be what ts_attach() returned");
    return handle;
}

/* NULL once the chain is freed, and in a copy that was saved or sent to another process. */
static binding *binding_of(SEXP chain) {
    return R_ExternalPtrAddr(handle_of(chain));
}

static ts_chain *client_of(SEXP chain) {
    binding *bound = binding_of(chain);
    return bound ? bound->client : NULL;
}

static void keep_warning(void *context, const char *message) {
    binding *bound = context;
    char *copy = bound->warning_count < MOST_WARNINGS ? strdup(message) : NULL;
    if (copy) bound->warnings[bound->warning_count++] = copy;
}

static void forget_warnings(binding *bound) {
    while (bound->warning_count) free(bound->warnings[--bound->warning_count]);
}

/* A chain that nobody ended may have been abandoned by an error, and so counts as dead. */
static void release(SEXP handle) {
    binding *bound = R_ExternalPtrAddr(handle);
    if (!bound) return;
    R_ClearExternalPtr(handle);
    ts_end(bound->client, false);
    ts_detach(bound->client);
    forget_warnings(bound);
    free(bound);
}

static SEXP field(SEXP fields, const char *name) {
    SEXP names = Rf_getAttrib(fields, R_NamesSymbol);
    for (R_xlen_t i = 0; i < XLENGTH(fields); i++)
        if (!strcmp(CHAR(STRING_ELT(names, i)), name)) return VECTOR_ELT(fields, i);
    return R_NilValue;
}

static const char *text_field(SEXP fields, const char *name) {
    SEXP value = field(fields, name);
    return Rf_isNull(value) ? NULL : ts_r_strings(value)[0];
}

static double number_field(SEXP fields, const char *name) {
    SEXP value = field(fields, name);
    return Rf_isNull(value) ? 0 : Rf_asReal(value);
}

SEXP ts_r_attach(SEXP chain, SEXP words, SEXP fields) {
    SEXP names = field(fields, "names");
    ts_attach_options options = {.names = ts_r_strings(names),
                                 .count = (size_t)XLENGTH(names),
                                 .options = ts_r_strings(words),
                                 .run = text_field(fields, "run"),
                                 .chain = (unsigned)number_field(fields, "chain"),
                                 .chains = (unsigned)number_field(fields, "chains"),
                                 .from_cluster = number_field(fields, "from_cluster") != 0,
                                 .token = text_field(fields, "token"),
                                 .marks_warmup = number_field(fields, "marks_warmup") != 0,
                                 .thinned = number_field(fields, "thinned") != 0,
                                 .max_treedepth = (int)number_field(fields, "max_treedepth"),
                                 .address = text_field(fields, "address"),
                                 .key = text_field(fields, "key"),
                                 .server_key = text_field(fields, "server_key"),
                                 .buffer_bytes = (size_t)number_field(fields, "buffer_bytes"),
                                 .patience = number_field(fields, "patience"),
                                 .warn = keep_warning};
    SEXP handle = PROTECT(R_MakeExternalPtr(NULL, R_NilValue, names));
    R_RegisterCFinalizerEx(handle, release, TRUE);
    Rf_defineVar(Rf_install("handle"), handle, chain);
    binding *bound = calloc(1, sizeof *bound + options.count * sizeof *bound->row);
    if (!bound) Rf_error("out of memory");
    R_SetExternalPtrAddr(handle, bound);
    options.context = bound;
    bound->columns = XLENGTH(names);
    bound->client = ts_attach(&options);
    UNPROTECT(1);
    return Rf_ScalarLogical(bound->client != NULL);
}

typedef struct {
    bool are_real;
    const double *reals;
    const int *integers;
} numbers;

static numbers numbers_of(SEXP values, const char *what) {
    const char *kind = Rf_inherits(values, "factor")       ? "a factor"
                       : Rf_inherits(values, "data.frame") ? "a data frame"
                       : Rf_inherits(values, "integer64")  ? "integer64"
                                                           : NULL;
    if (!kind && TYPEOF(values) == REALSXP) return (numbers){true, .reals = REAL_RO(values)};
    if (!kind && TYPEOF(values) == INTSXP) return (numbers){.integers = INTEGER_RO(values)};
    if (!kind && TYPEOF(values) == LGLSXP) return (numbers){.integers = LOGICAL_RO(values)};
    Rf_error("%s must be logical, integer or double, not %s", what,
             kind ? kind : Rf_type2char((SEXPTYPE)TYPEOF(values)));
}

static double number_at(numbers values, R_xlen_t i) {
    if (values.are_real) return values.reals[i];
    return values.integers[i] == NA_INTEGER ? R_NaN : (double)values.integers[i];
}

/* A matrix has a draw in each row, but for the single column that `A %*% x` gives. */
static R_xlen_t count_rows(SEXP draws, R_xlen_t columns, SEXP *labels) {
    int rank = Rf_length(Rf_getAttrib(draws, R_DimSymbol));
    if (rank > 2) Rf_error("draws must be a vector or a matrix, not a %d-d array", rank);
    if (rank < 2) {
        if (XLENGTH(draws) != columns)
            Rf_error("a draw must have %ld values, not %ld", (long)columns, (long)XLENGTH(draws));
        *labels = Rf_getAttrib(draws, R_NamesSymbol);
        return 1;
    }
    bool is_block = Rf_ncols(draws) == columns;
    if (!is_block && (Rf_ncols(draws) != 1 || Rf_nrows(draws) != columns))
        Rf_error("a block of draws must have %ld columns, not %d", (long)columns, Rf_ncols(draws));
    SEXP both = Rf_getAttrib(draws, R_DimNamesSymbol);
    *labels = Rf_isNull(both) ? both : VECTOR_ELT(both, is_block);
    return is_block ? Rf_nrows(draws) : 1;
}

/* Where each column is, from 1, if the labels are the chain's names in another order; else NULL. */
static SEXP order_of(SEXP labels, SEXP names) {
    R_xlen_t count = XLENGTH(names), same = 0;
    if (Rf_isNull(labels)) return labels;
    while (same < count && STRING_ELT(labels, same) == STRING_ELT(names, same)) same++;
    if (same == count) return R_NilValue;
    SEXP places = Rf_match(labels, names, 0);
    for (R_xlen_t i = 0; i < count; i++)
        if (!INTEGER(places)[i]) return R_NilValue;
    return places;
}

static numbers chances_of(SEXP regen, R_xlen_t rows) {
    numbers chances = numbers_of(regen, "`regen`");
    if (XLENGTH(regen) != rows)
        Rf_error("`regen` must have a value for each draw: %ld, not %ld", (long)rows,
                 (long)XLENGTH(regen));
    for (R_xlen_t i = 0; i < rows; i++)
        if (number_at(chances, i) < 0 || number_at(chances, i) > 1)
            Rf_error("`regen` must be a chance from 0 to 1, not %g", number_at(chances, i));
    return chances;
}

/* Lets the R code warn, show progress and replace a monitor that has gone. */
static void attend_if_due(SEXP chain, binding *bound) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    long tick = now.tv_sec * TICKS_A_SECOND + now.tv_nsec / (1000000000 / TICKS_A_SECOND);
    if (tick == bound->tick && !bound->warning_count) return;
    bound->tick = tick;
    R_CheckUserInterrupt();
    SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("tourstop"))));
    Rf_eval(PROTECT(Rf_lang2(Rf_install("attend"), chain)), package);
    UNPROTECT(3);
}

SEXP ts_r_push(SEXP chain, SEXP draws, SEXP regen) {
    SEXP handle = handle_of(chain), labels;
    binding *bound = R_ExternalPtrAddr(handle);
    if (!bound || bound->ended)
        Rf_error("this chain is detached, or is a copy from another process");
    numbers values = numbers_of(draws, "a draw");
    R_xlen_t rows = count_rows(draws, bound->columns, &labels);
    bool has_regen = !Rf_isNull(regen);
    numbers chances = has_regen ? chances_of(regen, rows) : values;
    SEXP order = PROTECT(order_of(labels, R_ExternalPtrProtected(handle)));
    const int *places = Rf_isNull(order) ? NULL : INTEGER(order);

    bool stop = !rows && ts_wait(bound->client, 0) == TS_CLIENT_STOPPED;
    for (R_xlen_t row = 0; row < rows && !stop; row++) {
        for (R_xlen_t i = 0; i < bound->columns; i++)
            bound->row[i] = number_at(values, row + rows * (places ? places[i] - 1 : i));
        stop =
            ts_push(bound->client, bound->row, has_regen ? number_at(chances, row) : TS_NO_REGEN);
    }
    UNPROTECT(1);
    attend_if_due(chain, bound);
    return Rf_ScalarLogical(stop);
}

SEXP ts_r_mark_warmup(SEXP chain, SEXP warmup) {
    ts_mark_warmup(client_of(chain), Rf_asLogical(warmup));
    return R_NilValue;
}

SEXP ts_r_end(SEXP chain, SEXP in_good_order) {
    binding *bound = binding_of(chain);
    if (!bound) return R_NilValue;
    bound->ended = true;
    ts_end(bound->client, Rf_asLogical(in_good_order));
    return R_NilValue;
}

/* Keeps the binding, so that the client's last warnings can be fetched. */
SEXP ts_r_detach(SEXP chain) {
    binding *bound = binding_of(chain);
    if (!bound) return R_NilValue;
    ts_detach(bound->client);
    bound->client = NULL;
    return R_NilValue;
}

SEXP ts_r_state(SEXP chain, SEXP seconds) {
    static const char *const STATES[] = {[TS_CLIENT_UNHEARD] = "unheard",
                                         [TS_CLIENT_WATCHED] = "watched",
                                         [TS_CLIENT_STOPPED] = "stopped",
                                         [TS_CLIENT_REFUSED] = "refused"};
    R_CheckUserInterrupt();
    return Rf_mkString(STATES[ts_wait(client_of(chain), Rf_asReal(seconds))]);
}

SEXP ts_r_number(SEXP chain) {
    return Rf_ScalarInteger((int)ts_chain_number(client_of(chain)));
}

static SEXP json_or_null(const char *text) {
    return text ? Rf_ScalarString(Rf_mkCharCE(text, CE_UTF8)) : R_NilValue;
}

SEXP ts_r_ask(SEXP chain, SEXP final, SEXP seconds) {
    R_CheckUserInterrupt();
    return json_or_null(
        (Rf_asLogical(final) ? ts_result : ts_snapshot)(client_of(chain), Rf_asReal(seconds)));
}

/* NULL unless a snapshot has come since the last call, which shows that the monitor is alive. */
SEXP ts_r_progress(SEXP chain) {
    binding *bound = binding_of(chain);
    const char *text = bound ? ts_progress(bound->client) : NULL;
    if (!text || text == bound->progress) return R_NilValue;
    bound->progress = text;
    return json_or_null(text);
}

SEXP ts_r_warnings(SEXP chain) {
    binding *bound = binding_of(chain);
    if (!bound) return Rf_allocVector(STRSXP, 0);
    SEXP messages = PROTECT(Rf_allocVector(STRSXP, bound->warning_count));
    for (int i = 0; i < bound->warning_count; i++)
        SET_STRING_ELT(messages, i, Rf_mkChar(bound->warnings[i]));
    forget_warnings(bound);
    UNPROTECT(1);
    return messages;
}
