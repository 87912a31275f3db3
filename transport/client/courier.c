/* The one thread that owns a process's sockets. It lives while any chain is attached. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "transport/client/chain.h"

enum { MOST_LINKS = 64, BATCHES_A_TURN = 16, MESSAGES_A_TURN = 1024 };

/* A connection, which all chains with one destination share. */
typedef struct ts_link {
    ts_destination destination;
    void *socket;
    ts_chain *chains; /* a circle, entered at the one whose turn it is; NULL if all have left */
    size_t chain_count;
} ts_link;

typedef struct courier {
    pthread_t thread;
    void *context;
    int wake[2];
    bool woken, leaving;
    ts_link *links[MOST_LINKS];
    size_t link_count, chain_count;
} courier;

pthread_mutex_t ts_client_lock = PTHREAD_MUTEX_INITIALIZER;
static courier *current;

/* Replies mostly come in the order of the circle, so the search starts at the last one found. */
static ts_chain *find_chain(ts_chain *start, uint64_t attach) {
    ts_chain *chain = start;
    while (chain && chain->hello.attach != attach)
        if ((chain = chain->next) == start) return NULL;
    return chain;
}

static void receive_all(ts_link *link, double now) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    ts_chain *last = link->chains;
    for (int i = 0; i < MESSAGES_A_TURN && !ts_receive_frame(link->socket, &frame); i++) {
        ts_message message;
        if (ts_message_decode(zmq_msg_data(&frame), zmq_msg_size(&frame), &message)) continue;
        ts_chain *chain = find_chain(last, message.attach);
        if (chain) ts_session_receive(last = chain, &message, now);
    }
    zmq_msg_close(&frame);
}

/* Goes round the chains, so that a fast one cannot keep a slow one from the socket. */
static ts_sending send_all(ts_link *link, double now) {
    for (size_t turn = 0, idle = 0; idle < link->chain_count; turn++) {
        if (turn == link->chain_count + BATCHES_A_TURN) return TS_SENT_SOME;
        ts_sending sending = ts_session_send(link->chains, link->socket, now);
        if (sending == TS_SOCKET_FULL) return sending;
        idle = sending == TS_SENT_ALL ? idle + 1 : 0;
        link->chains = link->chains->next;
    }
    return TS_SENT_ALL;
}

/* Returns the seconds for which the link can be left alone. */
static double serve_link(ts_link *link, zmq_pollitem_t *item) {
    double now = ts_now(), pause = 60;
    receive_all(link, now);
    ts_sending sending = send_all(link, now);
    ts_chain *chain = link->chains;
    for (size_t i = 0; i < link->chain_count; i++, chain = chain->next)
        pause = fmin(pause, ts_session_tick(chain, now));
    *item = (zmq_pollitem_t){.socket = link->socket, .events = ZMQ_POLLIN};
    if (sending != TS_SENT_ALL) item->events |= ZMQ_POLLOUT;
    return pause;
}

static void close_unused_links(courier *self) {
    for (size_t i = self->link_count; i--;) {
        if (self->links[i]->chains) continue;
        zmq_close(self->links[i]->socket);
        free(self->links[i]);
        self->links[i] = self->links[--self->link_count];
    }
}

static void *courier_main(void *argument) {
    courier *self = argument;
    pthread_mutex_lock(&ts_client_lock);
    while (!self->leaving) {
        char byte;
        if (self->woken && read(self->wake[0], &byte, 1) == 1) self->woken = false;
        close_unused_links(self);
        zmq_pollitem_t items[MOST_LINKS + 1] = {{.fd = self->wake[0], .events = ZMQ_POLLIN}};
        size_t count = self->link_count;
        double pause = 60;
        for (size_t i = 0; i < count; i++)
            pause = fmin(pause, serve_link(self->links[i], &items[i + 1]));
        pthread_mutex_unlock(&ts_client_lock);
        zmq_poll(items, (int)count + 1, (long)ceil(1000 * pause));
        pthread_mutex_lock(&ts_client_lock);
    }
    close_unused_links(self);
    pthread_mutex_unlock(&ts_client_lock);
    return NULL;
}

static void wake(courier *self) {
    if (!self->woken) self->woken = write(self->wake[1], "", 1) == 1;
}

void ts_courier_wake(void) {
    wake(current);
}

static void free_courier(courier *self) {
    while (self->context && zmq_ctx_term(self->context) && errno == EINTR) continue;
    close(self->wake[0]);
    close(self->wake[1]);
    free(self);
}

static void before_fork(void) {
    pthread_mutex_lock(&ts_client_lock);
}

static void after_fork(void) {
    pthread_mutex_unlock(&ts_client_lock);
}

/* The child has neither the thread nor ZeroMQ's own, so it must not touch what they used. */
static void after_fork_in_child(void) {
    static void *volatile abandoned;
    for (size_t i = 0; current && i < current->link_count; i++) {
        ts_chain *chain = current->links[i]->chains;
        for (; chain && chain->link; chain = chain->next) {
            chain->link = NULL;
            chain->stopped = false;
            while (chain->warning_count) free(chain->warnings[--chain->warning_count]);
            ts_chain_ring_bell(chain);
        }
    }
    if (current) abandoned = current;
    (void)abandoned;
    current = NULL;
    after_fork();
}

static courier *start_courier(ts_reason *reason) {
    static bool watching_forks;
    if (!watching_forks)
        watching_forks = !pthread_atfork(before_fork, after_fork, after_fork_in_child);
    courier *self = watching_forks ? calloc(1, sizeof *self) : NULL;
    if (!self || pipe2(self->wake, O_CLOEXEC | O_NONBLOCK)) {
        ts_because(reason, "cannot start the client: %s", strerror(errno));
        free(self);
        return NULL;
    }
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    self->context = zmq_ctx_new();
    int failure = self->context ? pthread_create(&self->thread, NULL, courier_main, self) : errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure) return self;
    ts_because(reason, "cannot start the client's thread: %s", strerror(failure));
    free_courier(self);
    return NULL;
}

static ts_link *find_link(const ts_destination *destination, ts_reason *reason) {
    for (size_t i = 0; i < current->link_count; i++)
        if (!memcmp(&current->links[i]->destination, destination, sizeof *destination))
            return current->links[i];
    ts_link *link = current->link_count < MOST_LINKS ? calloc(1, sizeof *link) : NULL;
    if (!link) {
        ts_because(reason, "out of memory, or more than %d monitors at once", MOST_LINKS);
        return NULL;
    }
    link->destination = *destination;
    link->socket = ts_destination_connect(current->context, destination, reason);
    if (link->socket) return current->links[current->link_count++] = link;
    free(link);
    return NULL;
}

bool ts_courier_add(ts_chain *chain, const ts_destination *destination, ts_reason *reason) {
    if (!current) current = start_courier(reason);
    ts_link *link = current ? find_link(destination, reason) : NULL;
    if (!link) return false;
    chain->link = link;
    chain->next = link->chains ? link->chains : chain;
    chain->previous = link->chains ? link->chains->previous : chain;
    chain->next->previous = chain->previous->next = chain;
    if (!link->chains) link->chains = chain;
    link->chain_count++;
    current->chain_count++;
    wake(current);
    return true;
}

void ts_courier_remove(ts_chain *chain) {
    ts_link *link = chain->link;
    if (link) {
        chain->next->previous = chain->previous;
        chain->previous->next = chain->next;
        link->chains = --link->chain_count ? chain->next : NULL;
        current->chain_count--;
        chain->link = NULL;
        if (!link->chains) wake(current);
    }
    courier *finished = current && !current->chain_count ? current : NULL;
    if (finished) {
        finished->leaving = true;
        wake(finished);
        current = NULL;
    }
    ts_chain_unlock(chain);
    if (!finished) return;
    pthread_join(finished->thread, NULL);
    free_courier(finished);
}

bool ts_chain_await(ts_chain *chain, double deadline) {
    double now = ts_now();
    if (!chain->link || !(now < deadline)) return false;
    double until = fmin(deadline, now + 60);
    struct timespec time = {(time_t)until, (long)(1e9 * (until - floor(until)))};
    pthread_cond_timedwait(&chain->changed, &ts_client_lock, &time);
    return true;
}
