#include "monitor/samplers/stopper.h"

#include <signal.h>

#include "transport/wire/clock.h"

static const double LONGEST_PAUSE = 1; /* seconds */

static int next_signal(const ts_stopper *stopper) {
    if (stopper->signal == SIGINT && stopper->sampler != TS_SAMPLER_MRBAYES) return SIGTERM;
    if (stopper->signal) return SIGKILL;
    if (stopper->sampler == TS_SAMPLER_MRBAYES) return SIGINT;
    /* Python and R write out their buffers after SIGINT, but not after SIGTERM. */
    bool buffers = stopper->sampler == TS_SAMPLER_OTHER && ts_family_interpreter(stopper->family);
    return buffers ? SIGINT : SIGTERM;
}

/* A fatal signal can cut a write short, but a pause waits for its end. Nor can a paused process
   start another that would miss the signal. */
static void pause_family(ts_stopper *stopper) {
    stopper->pausing = true;
    stopper->deferring = false;
    stopper->since = ts_now();
    ts_family_signal(stopper->family, SIGSTOP);
}

void ts_stopper_insist(ts_stopper *stopper) {
    if (stopper->signal) stopper->is_saving = NULL;
    if (stopper->pausing) return;
    int signal = next_signal(stopper);
    if (stopper->signal && signal != stopper->signal)
        ts_views_say(stopper->views, "the sampler has not stopped; sending %s",
                     signal == SIGKILL ? "SIGKILL" : "SIGTERM");
    stopper->signal = signal;
    pause_family(stopper);
}

static bool is_saving(const ts_stopper *stopper) {
    return stopper->is_saving && ts_now() - stopper->began < stopper->grace &&
           stopper->is_saving(stopper->context);
}

static void deliver(ts_stopper *stopper) {
    stopper->deferring = is_saving(stopper);
    if (stopper->deferring) {
        ts_family_signal(stopper->family, SIGCONT);
        return;
    }
    /* MrBayes asks "Do you really want to stop the run (y/n)?" */
    if (stopper->sampler == TS_SAMPLER_MRBAYES && stopper->signal == SIGINT && stopper->children)
        ts_children_answer(stopper->children, "y\n");
    ts_family_signal(stopper->family, stopper->signal);
    ts_family_signal(stopper->family, SIGCONT);
    stopper->pausing = false;
    stopper->since = ts_now();
}

void ts_stopper_start(ts_stopper *stopper) {
    if (stopper->active) return;
    stopper->active = true;
    stopper->began = stopper->since = ts_now();
    if (!stopper->asked) ts_stopper_insist(stopper);
}

/* MrBayes then runs the rest of its commands, such as sumt, for as long as they take. */
static bool has_agreed(const ts_stopper *stopper) {
    return stopper->sampler == TS_SAMPLER_MRBAYES && stopper->signal == SIGINT &&
           stopper->children && !ts_children_settled(stopper->children) &&
           ts_children_heard(stopper->children);
}

void ts_stopper_poll(ts_stopper *stopper) {
    if (!stopper->active || !stopper->family->count) return;
    double waited = ts_now() - stopper->since;
    if (!stopper->pausing) {
        if (waited >= stopper->grace && (stopper->impatient || !has_agreed(stopper)))
            ts_stopper_insist(stopper);
    } else if (stopper->deferring) {
        if (!is_saving(stopper)) pause_family(stopper);
    } else if (ts_family_is_paused(stopper->family) || waited >= LONGEST_PAUSE) {
        deliver(stopper);
    } else {
        ts_family_signal(stopper->family, SIGSTOP);
    }
}
