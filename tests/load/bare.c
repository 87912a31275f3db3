/* The limit of any monitor: one process sends 64 KiB frames, and another only receives them.
   Usage: bare ADDRESS FRAMES. Prints the bytes a second. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zmq.h>

#include "transport/wire/clock.h"
#include "transport/wire/socket.h"

enum { FRAME_BYTES = 1 << 16, QUEUED = 32 };

static int send_frames(const char *address, long frames) {
    static char frame[FRAME_BYTES];
    void *context = zmq_ctx_new(), *socket = zmq_socket(context, ZMQ_DEALER);
    if (!ts_set_socket_option(socket, ZMQ_SNDHWM, QUEUED) || zmq_connect(socket, address)) return 1;
    while (frames--) zmq_send(socket, frame, sizeof frame, 0);
    zmq_recv(socket, frame, 1, 0);
    zmq_close(socket);
    return zmq_ctx_term(context);
}

static int receive_frames(const char *address, long frames) {
    void *context = zmq_ctx_new(), *socket = zmq_socket(context, ZMQ_ROUTER);
    if (!ts_set_socket_option(socket, ZMQ_RCVHWM, QUEUED) || zmq_bind(socket, address)) return 1;
    zmq_msg_t route, frame;
    zmq_msg_init(&route);
    zmq_msg_init(&frame);
    double start = 0;
    for (long i = 0; i < frames; i++) {
        zmq_msg_recv(&route, socket, 0);
        zmq_msg_recv(&frame, socket, 0);
        if (!i) start = ts_now();
    }
    printf("%g\n", (double)(frames - 1) * FRAME_BYTES / (ts_now() - start));
    zmq_msg_send(&route, socket, ZMQ_SNDMORE);
    zmq_send(socket, "", 0, 0);
    zmq_msg_close(&frame);
    zmq_close(socket);
    return zmq_ctx_term(context);
}

int main(int count, char **words) {
    if (count != 3) return 2;
    long frames = strtol(words[2], NULL, 10);
    pid_t sender = fork();
    if (sender < 0) return 1;
    if (!sender) return send_frames(words[1], frames);
    int failed = receive_frames(words[1], frames);
    if (failed) kill(sender, SIGKILL);
    waitpid(sender, NULL, 0);
    return failed;
}
