/* The page polls, and each answer is made whole and then forgotten, so a browser that stalls holds
   one answer on each of a bounded number of connections, until they time out. */
#include "monitor/views/web.h"

#include <dlfcn.h>
#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/cli/text.h"
#include "monitor/views/page.h"

enum { CONNECTIONS_MAX = 128, IDLE_SECONDS = 20, FAREWELL_MS = 3000, TOKEN_MAX = 128 };

// clang-format off
#define MHD_FUNCTIONS(X) \
    X(start_daemon) X(stop_daemon) X(get_daemon_info) \
    X(run) X(get_timeout) X(lookup_connection_value) \
    X(create_response_from_buffer) X(add_response_header) X(queue_response) \
    X(destroy_response)
// clang-format on

/* libmicrohttpd is loaded on demand, since its TLS libraries would slow every command's start. */
static struct {
#define DECLARE(name) __typeof__(MHD_##name) *(name);
    MHD_FUNCTIONS(DECLARE)
} mhd;

struct ts_web {
    struct MHD_Daemon *daemon;
    ts_answerer answer;
    void *context;
    uv_poll_t poll;
    uv_timer_t timer, farewell;
    uv_signal_t interrupt, terminate;
    int open_handles;
    bool waiting, closing;
    uint64_t last_visit; /* of a page, by uv_now; 0 for never */
    char token[TOKEN_MAX + 1], address[TOKEN_MAX + 40];
};

static int load_library(ts_error *error) {
    void *library = dlopen("libmicrohttpd.so.12", RTLD_NOW);
    if (!library) return ts_fail(error, "--web needs libmicrohttpd: %s", dlerror());
#define LOAD(name)                                                                                 \
    if (!(*(void **)&mhd.name = dlsym(library, "MHD_" #name)))                                     \
        return ts_fail(error, "--web needs libmicrohttpd: %s", dlerror());
    MHD_FUNCTIONS(LOAD)
    return 0;
}

static int choose_token(ts_web *web, ts_error *error) {
    const char *given = getenv("TOURSTOP_WEB_TOKEN");
    if (given && *given) {
        size_t length =
            strspn(given, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
        if (given[length] || length < 16 || length > TOKEN_MAX)
            return ts_fail_usage(error,
                                 "TOURSTOP_WEB_TOKEN must be 16 to %d letters, digits, "
                                 "hyphens and underscores",
                                 TOKEN_MAX);
        memcpy(web->token, given, length);
        return 0;
    }
    unsigned char bytes[16];
    int result = uv_random(NULL, NULL, bytes, sizeof bytes, 0, NULL);
    if (result) return ts_fail(error, "cannot make a token: %s", uv_strerror(result));
    for (size_t i = 0; i < sizeof bytes; i++) snprintf(web->token + 2 * i, 3, "%02x", bytes[i]);
    return 0;
}

/* Takes as long wherever the first difference lies. */
static bool is_token(const ts_web *web, const char *text) {
    size_t length = strlen(web->token);
    if (!text || strlen(text) != length) return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < length; i++) difference |= text[i] ^ web->token[i];
    return !difference;
}

static const char *argument(struct MHD_Connection *connection, const char *name) {
    return mhd.lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

/* No cookie holds the token: a browser would send it for other sites, and to other ports. */
static bool is_authorised(const ts_web *web, struct MHD_Connection *connection) {
    const char *header = mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");
    if (header && strncasecmp(header, "Bearer ", 7) == 0) return is_token(web, header + 7);
    return is_token(web, argument(connection, "token"));
}

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, const char *type,
                             const char *body, enum MHD_ResponseMemoryMode mode) {
    struct MHD_Response *response =
        mhd.create_response_from_buffer(strlen(body), (void *)body, mode);
    if (!response) return MHD_NO;
    mhd.add_response_header(response, "Content-Type", type);
    mhd.add_response_header(response, "Cache-Control", "no-store");
    mhd.add_response_header(response, "X-Content-Type-Options", "nosniff");
    mhd.add_response_header(response, "X-Frame-Options", "DENY");
    mhd.add_response_header(response, "Referrer-Policy", "no-referrer");
    enum MHD_Result result = mhd.queue_response(connection, status, response);
    mhd.destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why) {
    return reply(connection, status, "text/plain; charset=utf-8", why, MHD_RESPMEM_PERSISTENT);
}

static json_int_t number(struct MHD_Connection *connection, const char *name) {
    const char *text = argument(connection, name);
    return text ? strtoll(text, NULL, 10) : 0;
}

static enum MHD_Result serve_view(ts_web *web, struct MHD_Connection *connection,
                                  const char *view) {
    json_t *request = json_pack("{s:s, s:I, s:I}", "view", view, "id", number(connection, "id"),
                                "parameter", number(connection, "parameter"));
    json_t *answer = request ? web->answer(web->context, request) : NULL;
    json_decref(request);
    if (answer && strcmp(view, "runs") == 0) {
        web->last_visit = uv_now(web->poll.loop);
        answer = json_pack("{s:o, s:b}", "runs", answer, "closing", web->closing);
    }
    bool plain = json_is_string(answer);
    char *json = plain ? NULL : ts_json_dump(answer);
    const char *body = plain ? json_string_value(answer) : json;
    const char *type = plain ? "text/plain; version=0.0.4; charset=utf-8" : "application/json";
    enum MHD_Result result =
        body ? reply(connection, MHD_HTTP_OK, type, body, MHD_RESPMEM_MUST_COPY)
             : refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "No figures can be had now.\n");
    free(json);
    json_decref(answer);
    return result;
}

static enum MHD_Result on_request(void *web, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **state) {
    static const char *const PATHS[] = {"/",      "/metrics", "/snapshots", "/runs", "/run",
                                        "/table", "/plots",   "/stop",      NULL};
    (void)version, (void)upload;
    if (!is_authorised(web, connection))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "Use the whole address that tourstop printed, with its token.\n");
    /* An answer to the first call, before the request has ended, would close the connection. */
    if (!*state || *upload_size) {
        *state = web;
        *upload_size = 0;
        return MHD_YES;
    }
    const char *const *known = PATHS;
    while (*known && strcmp(*known, path) != 0) known++;
    if (!*known) return refuse(connection, MHD_HTTP_NOT_FOUND, "There is no such page.\n");
    if (strcmp(method, strcmp(path, "/stop") == 0 ? "POST" : "GET") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "POST to /stop; GET the rest.\n");
    if (path[1]) return serve_view(web, connection, path + 1);
    return reply(connection, MHD_HTTP_OK, "text/html; charset=utf-8", ts_page,
                 MHD_RESPMEM_PERSISTENT);
}

static void on_timer(uv_timer_t *timer) {
    ts_web *web = timer->data;
    MHD_UNSIGNED_LONG_LONG milliseconds;
    mhd.run(web->daemon);
    /* libuv runs a timer that is due at once before any I/O, which would starve the samplers. */
    if (mhd.get_timeout(web->daemon, &milliseconds) == MHD_YES)
        uv_timer_start(timer, on_timer, milliseconds + 1, 0);
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    on_timer(&((ts_web *)poll->data)->timer);
}

static int listen_on(ts_web *web, uint16_t port, ts_error *error) {
    struct sockaddr_in loopback;
    uv_ip4_addr("127.0.0.1", port, &loopback);
    web->daemon =
        mhd.start_daemon(MHD_USE_EPOLL, port, NULL, NULL, on_request, web, MHD_OPTION_SOCK_ADDR,
                         &loopback, MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    if (!web->daemon)
        return ts_fail(error, "cannot listen on port %u: %s; --web with no port takes a free one",
                       port, strerror(errno));
    snprintf(web->address, sizeof web->address, "http://127.0.0.1:%u/?token=%s",
             mhd.get_daemon_info(web->daemon, MHD_DAEMON_INFO_BIND_PORT)->port, web->token);
    return 0;
}

static void adopt(ts_web *web, void *handle) {
    ((uv_handle_t *)handle)->data = web;
    uv_unref(handle);
    web->open_handles++;
}

static int join_loop(ts_web *web, uv_loop_t *loop, ts_error *error) {
    int fd = mhd.get_daemon_info(web->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    int result = uv_poll_init(loop, &web->poll, fd);
    if (result) return ts_fail(error, "cannot serve the page: %s", uv_strerror(result));
    uv_timer_init(loop, &web->timer);
    uv_timer_init(loop, &web->farewell);
    uv_signal_init(loop, &web->interrupt);
    uv_signal_init(loop, &web->terminate);
    adopt(web, &web->poll);
    adopt(web, &web->timer);
    adopt(web, &web->farewell);
    adopt(web, &web->interrupt);
    adopt(web, &web->terminate);
    uv_poll_start(&web->poll, UV_READABLE, on_readable);
    return 0;
}

ts_web *ts_web_open(uv_loop_t *loop, uint16_t port, ts_answerer answer, void *context,
                    ts_error *error) {
    ts_web *web = calloc(1, sizeof *web);
    if (!web) {
        (void)ts_fail_memory(error);
        return NULL;
    }
    web->answer = answer;
    web->context = context;
    if (!choose_token(web, error) && !load_library(error) && !listen_on(web, port, error) &&
        !join_loop(web, loop, error))
        return web;
    if (web->daemon) mhd.stop_daemon(web->daemon);
    free(web);
    return NULL;
}

const char *ts_web_address(const ts_web *web) {
    return web->address;
}

static void on_signal(uv_signal_t *handle, int signal) {
    (void)signal;
    ts_web *web = handle->data;
    web->waiting = false;
    web->last_visit = 0;
}

static void on_farewell(uv_timer_t *timer) {
    ((ts_web *)timer->data)->waiting = false;
    uv_stop(timer->loop);
}

void ts_web_linger(ts_web *web) {
    uv_signal_start(&web->interrupt, on_signal, SIGINT);
    uv_signal_start(&web->terminate, on_signal, SIGTERM);
    uv_ref((uv_handle_t *)&web->poll);
    for (web->waiting = true; web->waiting;) uv_run(web->poll.loop, UV_RUN_ONCE);
}

static void on_closed(uv_handle_t *handle) {
    ((ts_web *)handle->data)->open_handles--;
}

void ts_web_close(ts_web *web, bool farewell) {
    uv_loop_t *loop = web->poll.loop;
    uv_update_time(loop);
    web->closing = true;
    if (farewell && web->last_visit && uv_now(loop) - web->last_visit < 1000 * IDLE_SECONDS) {
        uv_timer_start(&web->farewell, on_farewell, FAREWELL_MS, 0);
        ts_web_linger(web);
    }
    void *handles[] = {&web->poll, &web->timer, &web->farewell, &web->interrupt, &web->terminate};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) uv_close(handles[i], on_closed);
    while (web->open_handles) uv_run(loop, UV_RUN_NOWAIT);
    mhd.stop_daemon(web->daemon);
    free(web);
}
