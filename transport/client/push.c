/* The sampler's side of the ring. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "transport/client/chain.h"

void ts_client_warn(void (*warn)(void *, const char *), void *context, const char *message) {
    if (warn) warn(context, message);
#ifndef TOURSTOP_NO_STDERR /* R forbids a package even to mention it */
    else
        fprintf(stderr, "tourstop: %s\n", message);
#endif
}

void ts_chain_unlock(ts_chain *chain) {
    char *warnings[TS_MOST_WARNINGS];
    size_t count = chain->warning_count;
    memcpy(warnings, chain->warnings, sizeof warnings);
    chain->warning_count = 0;
    pthread_mutex_unlock(&ts_client_lock);
    for (size_t i = 0; i < count; i++) {
        free(chain->last_warning);
        chain->last_warning = warnings[i];
        ts_client_warn(chain->warn, chain->context, warnings[i]);
    }
}

void ts_chain_ring_bell(ts_chain *chain) {
    atomic_store(&chain->shortcut, TS_TAKE_LOCK);
    atomic_store(&chain->bell, 0);
}

static bool takes_draws(const ts_chain *chain) {
    return chain->link && !chain->stopped && !chain->refused && !chain->ended;
}

static bool needs_segment(const ts_chain *chain) {
    return chain->dropped || chain->segments[chain->segment_count - 1].warmup != chain->warmup;
}

static bool is_full(const ts_chain *chain) {
    return chain->written - chain->acknowledged == chain->capacity ||
           (needs_segment(chain) && chain->segment_count == TS_MOST_SEGMENTS);
}

/* Prepares for the next stretch of free rows, and counts them. */
static uint64_t open_ring(ts_chain *chain) {
    uint64_t written = chain->written;
    if (needs_segment(chain)) {
        ts_segment last = chain->segments[chain->segment_count - 1];
        uint64_t index = last.index + (written - last.position) + chain->dropped;
        if (last.position == written) chain->segment_count--;
        chain->segments[chain->segment_count++] = (ts_segment){written, index, chain->warmup};
        chain->dropped = 0;
    }
    uint64_t slot = written % chain->capacity;
    uint64_t room = chain->capacity - (written - chain->acknowledged);
    if (room > chain->capacity - slot) room = chain->capacity - slot;
    if (room > chain->capacity / 8) room = chain->capacity / 8; /* to wake the courier in time */
    chain->cursor = chain->ring + slot * (chain->columns + 1);
    atomic_store(&chain->bell, written + room);
    return room;
}

/* How many rows may be written now. With none, the draw is dropped or the sampler must stop. */
static uint64_t make_room(ts_chain *chain) {
    pthread_mutex_lock(&ts_client_lock);
    if (takes_draws(chain)) ts_courier_wake();
    /* A monitor that owed nothing has kept nobody waiting. */
    if (chain->written == chain->acknowledged) chain->acknowledged_at = ts_now();
    while (takes_draws(chain) && is_full(chain) &&
           ts_chain_await(chain, chain->acknowledged_at + chain->patience)) {
        if (!chain->warning_count) continue;
        ts_chain_unlock(chain); /* a warning may say why it waits */
        pthread_mutex_lock(&ts_client_lock);
    }
    uint64_t room = 0;
    if (takes_draws(chain) && !is_full(chain)) {
        room = open_ring(chain);
    } else {
        if (takes_draws(chain)) ts_session_warn_of_loss(chain);
        atomic_store(&chain->bell, 0);
        atomic_store(&chain->shortcut, chain->stopped ? TS_SAY_STOP : TS_DROP_DRAW);
    }
    ts_chain_unlock(chain);
    return room;
}

static inline void write_row(ts_chain *chain, const double *state, double regen, uint64_t at) {
    double *row = chain->cursor;
    size_t columns = chain->columns;
    chain->cursor = row + columns + 1;
    row[columns] = regen >= 0 ? regen : NAN;
    memcpy(row, state, columns * sizeof *row);
    atomic_store_explicit(&chain->written, at + 1, memory_order_release);
}

__attribute__((noinline)) static bool push_slowly(ts_chain *chain, const double *state,
                                                  double regen) {
    ts_shortcut shortcut = atomic_load_explicit(&chain->shortcut, memory_order_relaxed);
    if (shortcut == TS_TAKE_LOCK) {
        if (make_room(chain)) {
            write_row(chain, state, regen, chain->written);
            return false;
        }
        shortcut = chain->shortcut;
    }
    chain->dropped++;
    return shortcut == TS_SAY_STOP;
}

static inline bool push(ts_chain *chain, const double *state, double regen) {
    uint64_t at = atomic_load_explicit(&chain->written, memory_order_relaxed);
    if (at >= atomic_load_explicit(&chain->bell, memory_order_relaxed))
        return push_slowly(chain, state, regen);
    write_row(chain, state, regen, at);
    return false;
}

bool ts_push(ts_chain *chain, const double *state, double regen) {
    return chain && push(chain, state, regen);
}

bool ts_push_block(ts_chain *chain, const double *states, size_t rows, const double *regen) {
    if (!chain) return false;
    for (size_t i = 0; i < rows; i++)
        if (push(chain, states + i * chain->columns, regen ? regen[i] : TS_NO_REGEN)) return true;
    return false;
}

void ts_mark_warmup(ts_chain *chain, bool warmup) {
    if (!chain || chain->warmup == warmup) return;
    chain->warmup = warmup;
    atomic_store(&chain->bell, 0);
}
