/* A chain's life, and the questions that its sampler may ask. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "transport/client/chain.h"

enum { DEFAULT_BUFFER = 8 << 20, FEWEST_ROWS = 16 };

static const double DETACH_SECONDS = 1.9; /* which leaves time to end the thread within two */

static void free_chain(ts_chain *chain) {
    for (int kind = 0; kind < TS_ASK_KINDS; kind++) {
        free(chain->questions[kind].answer);
        free(chain->questions[kind].handed);
    }
    free((void *)chain->hello.body);
    free(chain->stop_reason);
    free(chain->last_warning);
    free(chain->ring);
    free(chain);
}

static double patience_of(const ts_attach_options *options) {
    const char *text = ts_given_or_variable(NULL, "TOURSTOP_PATIENCE");
    double seconds = options->patience > 0 || !text ? options->patience : strtod(text, NULL);
    return seconds > 0 ? seconds : 1;
}

static bool prepare(ts_chain *chain, const ts_attach_options *options, ts_reason *reason) {
    if (!ts_hello_compose(options, &chain->hello, reason)) return false;
    chain->number = (unsigned)chain->hello.chain;
    chain->columns = options->count;
    chain->warn = options->warn;
    chain->context = options->context;
    chain->patience = patience_of(options);
    chain->segments[chain->segment_count++] = (ts_segment){.index = 1};
    chain->acknowledged_at = ts_now();
    chain->pinged_at = -INFINITY;
    size_t bytes = options->buffer_bytes ? options->buffer_bytes : DEFAULT_BUFFER;
    chain->capacity = bytes / ts_row_bytes(chain);
    if (chain->capacity < FEWEST_ROWS) chain->capacity = FEWEST_ROWS;
    chain->ring = malloc(chain->capacity * ts_row_bytes(chain));
    pthread_condattr_t attributes;
    if (!chain->ring || pthread_condattr_init(&attributes))
        return ts_because(reason, "out of memory");
    bool made = !pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) &&
                !pthread_cond_init(&chain->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return made || ts_because(reason, "out of memory");
}

static bool join(ts_chain *chain, const ts_attach_options *options, ts_reason *reason) {
    ts_destination destination;
    if (!ts_destination_find(options->address, options->key, options->server_key, &destination,
                             reason) ||
        !prepare(chain, options, reason))
        return false;
    memcpy(chain->address, destination.address, sizeof chain->address);
    pthread_mutex_lock(&ts_client_lock);
    if (!ts_courier_add(chain, &destination, reason)) {
        ts_courier_remove(chain);
        return false;
    }
    pthread_mutex_unlock(&ts_client_lock);
    return true;
}

ts_chain *ts_attach(const ts_attach_options *options) {
    static const ts_attach_options none;
    if (!options) options = &none;
    ts_reason reason = {"out of memory"}, warning;
    ts_chain *chain = calloc(1, sizeof *chain);
    if (chain && join(chain, options, &reason)) return chain;
    if (chain) free_chain(chain);
    ts_because(&warning, "%s; sampling goes on unwatched", reason.text);
    ts_client_warn(options->warn, options->context, warning.text);
    return NULL;
}

static void end(ts_chain *chain, bool in_good_order) {
    if (chain->ended || !chain->link) return;
    const ts_segment *last = &chain->segments[chain->segment_count - 1];
    chain->total = last->index - 1 + (chain->written - last->position) + chain->dropped;
    chain->ended = true;
    chain->failed = !in_good_order;
    ts_chain_ring_bell(chain);
    ts_courier_wake();
}

void ts_end(ts_chain *chain, bool in_good_order) {
    if (!chain) return;
    pthread_mutex_lock(&ts_client_lock);
    end(chain, in_good_order);
    ts_chain_unlock(chain);
}

static bool awaits_farewell(const ts_chain *chain) {
    return chain->link && !chain->bye_heard && !chain->stopped && !chain->refused;
}

void ts_detach(ts_chain *chain) {
    if (!chain) return;
    pthread_mutex_lock(&ts_client_lock);
    end(chain, true);
    /* Time that the monitor has already spent in silence counts. */
    double since = chain->quiet_since ? chain->quiet_since : ts_now();
    double start = ts_now();
    while (awaits_farewell(chain) && ts_chain_await(chain, since + DETACH_SECONDS))
        if (!chain->quiet_since) since = start;
    if (awaits_farewell(chain)) ts_session_warn_of_loss(chain);
    if (chain->link) pthread_cond_destroy(&chain->changed);
    ts_courier_remove(chain);
    free_chain(chain);
}

static bool can_be_answered(const ts_chain *chain) {
    return chain->link && (chain->has_result || awaits_farewell(chain));
}

static const char *ask(ts_chain *chain, ts_ask_kind kind, double seconds) {
    if (!chain) return NULL;
    ts_question *question = &chain->questions[kind];
    if (kind == TS_ASK_RESULT && question->handed) return question->handed;
    double deadline = ts_now() + seconds;
    pthread_mutex_lock(&ts_client_lock);
    /* An answer that came after the last call gave up is this call's, unless it wants a new one. */
    bool wants_new = kind == TS_ASK_PROGRESS || !question->answer;
    if (wants_new && !question->open && can_be_answered(chain)) {
        question->open = true;
        question->asked_at = -INFINITY;
        ts_courier_wake();
    }
    while (question->open && can_be_answered(chain) && ts_chain_await(chain, deadline)) continue;
    if (question->answer || kind == TS_ASK_SNAPSHOT) {
        free(question->handed);
        question->handed = question->answer;
        question->answer = NULL;
    }
    ts_chain_unlock(chain);
    return question->handed;
}

const char *ts_result(ts_chain *chain, double seconds) {
    return ask(chain, TS_ASK_RESULT, seconds);
}

const char *ts_snapshot(ts_chain *chain, double seconds) {
    return ask(chain, TS_ASK_SNAPSHOT, seconds);
}

const char *ts_progress(ts_chain *chain) {
    return ask(chain, TS_ASK_PROGRESS, 0);
}

static ts_client_state state_of(const ts_chain *chain) {
    if (chain->stopped) return TS_CLIENT_STOPPED;
    if (chain->refused || !chain->link) return TS_CLIENT_REFUSED;
    bool lapsed = chain->quiet_since && ts_now() > chain->quiet_since + chain->patience;
    return chain->welcomed && !lapsed ? TS_CLIENT_WATCHED : TS_CLIENT_UNHEARD;
}

ts_client_state ts_wait(ts_chain *chain, double seconds) {
    if (!chain) return TS_CLIENT_REFUSED;
    double deadline = ts_now() + seconds;
    pthread_mutex_lock(&ts_client_lock);
    while (state_of(chain) == TS_CLIENT_UNHEARD && ts_chain_await(chain, deadline)) continue;
    ts_client_state state = state_of(chain);
    ts_chain_unlock(chain);
    return state;
}

const char *ts_stop_reason(ts_chain *chain) {
    if (ts_wait(chain, 0) != TS_CLIENT_STOPPED) return NULL;
    return chain->stop_reason ? chain->stop_reason : "stopped";
}

const char *ts_last_warning(ts_chain *chain) {
    ts_wait(chain, 0);
    return chain ? chain->last_warning : NULL;
}

unsigned ts_chain_number(ts_chain *chain) {
    if (!chain) return 0;
    pthread_mutex_lock(&ts_client_lock);
    unsigned number = chain->number;
    ts_chain_unlock(chain);
    return number;
}
