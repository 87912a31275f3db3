#include <malloc.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "monitor/analysis/plugin_option.h"
#include "monitor/commands/command.h"
#include "monitor/daemon/server.h"
#include "monitor/views/views.h"
#include "transport/wire/socket.h"

static const int ENDING_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
enum { SIGNAL_COUNT = sizeof ENDING_SIGNALS / sizeof *ENDING_SIGNALS };

typedef struct serving {
    ts_list listen, subscribe, allowed, addresses, texts;
    ts_settings settings;
    ts_view_options shown;
    ts_server_options options;
    ts_server *server;
    uv_signal_t signals[SIGNAL_COUNT];
} serving;

#define FIELD(name) offsetof(serving, name)

static const ts_option OPTIONS[] = {
    {"listen", "ADDRESS",
     "ipc://PATH, tcp://HOST:PORT, or 'default' for your own socket, as without this option; "
     "repeatable",
     ts_set_list, FIELD(listen)},
    {"subscribe", "ADDRESS", "connect to a sampler's PUB socket for draws as JSON; repeatable",
     ts_set_list, FIELD(subscribe)},
    {"publish", "ADDRESS", "bind a PUB socket, and send every run's snapshots there", ts_set_text,
     FIELD(options.publish)},
    {"state", "DIR", "keep runs here, to resume them (default $XDG_STATE_HOME/tourstop)",
     ts_set_text, FIELD(options.state)},
    {"record", "DIR", "keep every run's draws for good, in DIR/NAME-ID", ts_set_text,
     FIELD(options.record)},
    {"idle-exit", "TIME", "exit once no client has spoken for this long", ts_set_duration,
     FIELD(options.idle_seconds)},
    {"key", "FILE", "the daemon's secret key, which encrypts TCP", ts_set_text, FIELD(options.key)},
    {"allow", "FILE", "public keys of the clients that may connect; repeatable", ts_set_list,
     FIELD(allowed)},
    {"trust-local-users", NULL, "allow TCP on loopback without keys", ts_set_flag,
     FIELD(options.trust_local_users)},
    {0}};

static int find_addresses(serving *self, ts_error *error) {
    char own[TS_ADDRESS_MAX];
    ts_default_address(own);
    if (!self->listen.count) return ts_list_add(&self->addresses, own, error);
    for (size_t i = 0; i < self->listen.count; i++) {
        const char *address = self->listen.items[i];
        if (ts_list_add(&self->addresses, strcmp(address, "default") ? address : own, error))
            return error->code;
    }
    return 0;
}

static int find_state(serving *self, ts_error *error) {
    if (self->options.state)
        return *self->options.state ? 0 : ts_fail_usage(error, "--state needs a folder");
    const char *base = ts_given_or_variable(NULL, "XDG_STATE_HOME"), *home = getenv("HOME");
    if (!base && !home) return ts_fail_usage(error, "there is no HOME: give --state");
    if (ts_list_addf(&self->texts, error, "%s%s/tourstop", base ? base : home,
                     base ? "" : "/.local/state"))
        return error->code;
    self->options.state = self->texts.items[0];
    return 0;
}

/* Unfinished runs stay in the state folder, and their samplers go on. */
static void leave(void *context) {
    serving *self = context;
    size_t unfinished = ts_server_unfinished(self->server);
    if (unfinished)
        ts_views_say(self->options.views, "%zu unfinished run%s will resume from %s", unfinished,
                     unfinished == 1 ? "" : "s", self->options.state);
    ts_server_close(self->server);
    for (size_t i = 0; i < SIGNAL_COUNT; i++) uv_close((uv_handle_t *)&self->signals[i], NULL);
}

static void on_signal(uv_signal_t *handle, int number) {
    (void)number;
    leave(handle->data);
}

static void on_refusal(const ts_error *error, void *context) {
    ts_views_say(((serving *)context)->options.views, "%s", error->message);
}

static void watch_signals(serving *self, uv_loop_t *loop) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a file that grows too large is one run's failure */
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        uv_signal_init(loop, &self->signals[i]);
        self->signals[i].data = self;
        struct sigaction present;
        bool under_nohup = ENDING_SIGNALS[i] == SIGHUP && !sigaction(SIGHUP, NULL, &present) &&
                           present.sa_handler == SIG_IGN;
        if (!under_nohup) uv_signal_start(&self->signals[i], on_signal, ENDING_SIGNALS[i]);
    }
}

/* Each connection and each run takes a descriptor. */
static void allow_more_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit)) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* Left to itself, glibc soon serves even an analysis from a heap that it never shrinks. */
static void give_large_blocks_back(void) {
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

static int serve_on(uv_loop_t *loop, serving *self, ts_error *error) {
    ts_server_options *options = &self->options;
    options->views = ts_views_open(loop, &self->shown, TS_VIEWS_DAEMON, error);
    if (!options->views) return error->code;
    options->addresses = ts_list_strings(&self->addresses);
    options->subscribe = ts_list_strings(&self->subscribe);
    options->allowed = ts_list_strings(&self->allowed);
    options->settings = &self->settings;
    options->on_refusal = on_refusal;
    options->on_idle = leave;
    options->context = self;
    allow_more_descriptors();
    give_large_blocks_back();
    self->server = ts_server_start(loop, options, error);
    if (self->server) {
        watch_signals(self, loop);
        const char *address;
        for (size_t i = 0; (address = ts_server_nth_address(self->server, i)); i++)
            ts_views_say(options->views, "listening at %s", address);
    }
    uv_run(loop, UV_RUN_DEFAULT);
    ts_error later;
    int closed = ts_views_close(options->views, self->server ? error : &later);
    return self->server ? closed : error->code;
}

static int serve(const ts_call *call, serving *self, ts_error *error) {
    if (call->arguments.operands.count)
        return ts_fail_usage(error, "serve takes only options, not '%s'",
                             call->arguments.operands.items[0]);
    if (ts_settings_check(&self->settings, error) || find_addresses(self, error) ||
        find_state(self, error))
        return error->code;
    uv_loop_t loop;
    int failure = uv_loop_init(&loop);
    if (failure) return ts_fail(error, "cannot start a loop: %s", uv_strerror(failure));
    int result = serve_on(&loop, self, error);
    uv_loop_close(&loop);
    return result;
}

static int serve_main(ts_call *call, ts_error *error) {
    serving self = {0};
    ts_option_group groups[] = {{"Serving", OPTIONS, &self},
                                ts_settings_group(&self.settings),
                                ts_views_group(&self.shown),
                                ts_plugin_group(),
                                ts_limits_group(&self.options.limits)};
    int result = ts_command_parse(call, groups, sizeof groups / sizeof *groups, error);
    if (!result) result = serve(call, &self, error);
    ts_settings_free(&self.settings);
    ts_list_free(&self.listen);
    ts_list_free(&self.subscribe);
    ts_list_free(&self.allowed);
    ts_list_free(&self.addresses);
    ts_list_free(&self.texts);
    return result;
}

const ts_command ts_command_serve = {
    .name = "serve",
    .summary = "watch every sampler that attaches, as a daemon",
    .usage = "[OPTION]...",
    .description =
        "Watches many runs at once, and tells each run's samplers to stop when its goals are "
        "settled. Options for the analysis are defaults, which a sampler's own replace.\n"
        "If the daemon ends or is killed, its samplers go on. Started again with the same --state, "
        "it picks up every unfinished run.",
    .examples =
        (const ts_example[]){
            {"Serve your own socket, with a default goal", "tourstop serve --until 'ess>=1000'"},
            {"Serve a cluster too",
             "tourstop serve --listen default --listen 'tcp://*:7420' --key monitor.key "
             "--allow me.pub"},
            {0}},
    .main = serve_main};
