#include "monitor/samplers/children.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monitor/samplers/spool.h"

enum { STREAMS = 3, RELAY_MILLISECONDS = 100, RELAYS_PER_SEARCH = 10, SPARE_DESCRIPTORS = 256 };

typedef struct child {
    uv_process_t process;
    ts_spool streams[STREAMS]; /* by descriptor */
    bool running;
    bool lingering; /* it has exited, but what it started may not have */
    char failure[64];
} child;

struct ts_children {
    ts_children_options options;
    uv_timer_t relay;
    size_t count, running, lingering, open_handles;
    int relays_to_search;
    child each[];
};

int ts_add_for_chain(ts_list *list, const char *pattern, size_t chain, ts_error *error) {
    /* No number of chains that a machine can start has more digits than the mark has letters. */
    char *text = malloc(strlen(pattern) + 1), *end = text;
    if (!text) return ts_fail_memory(error);
    for (const char *mark; (mark = strstr(pattern, TS_CHAIN_MARK));
         pattern = mark + strlen(TS_CHAIN_MARK))
        end += sprintf(end, "%.*s%zu", (int)(mark - pattern), pattern, chain);
    stpcpy(end, pattern);
    int result = ts_list_add(list, text, error);
    free(text);
    return result;
}

static bool relay(ts_children *children, child *one, bool whole_lines) {
    bool more = false;
    for (int fd = STDOUT_FILENO; fd < STREAMS; fd++)
        more |= ts_spool_relay(&one->streams[fd], children->options.views, fd, whole_lines);
    return more;
}

static void relay_rest(ts_children *children, child *one) {
    while (relay(children, one, false)) continue;
}

static bool has_survivors(const ts_family *family, const child *one) {
    for (size_t i = 0; i < family->count; i++)
        if (family->members[i].session == one->process.pid) return true;
    return false;
}

static void report_exits(ts_children *children) {
    const ts_children_options *options = &children->options;
    ts_family_refresh(options->family);
    children->relays_to_search = RELAYS_PER_SEARCH;
    for (size_t i = 0; i < children->count; i++) {
        child *one = &children->each[i];
        if (!one->lingering || has_survivors(options->family, one)) continue;
        one->lingering = false;
        children->lingering--;
        relay_rest(children, one);
        options->on_exit(options->chains ? i + 1 : 0, *one->failure ? one->failure : NULL,
                         options->context);
    }
}

static void on_relay(uv_timer_t *timer) {
    ts_children *children = timer->data;
    bool more = false;
    for (size_t i = 0; i < children->count; i++)
        more |= relay(children, &children->each[i], children->count > 1);
    uv_timer_start(timer, on_relay, more ? 1 : RELAY_MILLISECONDS, 0);
    if (children->lingering && --children->relays_to_search <= 0) report_exits(children);
}

static void on_child_exit(uv_process_t *process, int64_t status, int signal) {
    ts_children *children = process->data;
    child *one = (child *)process;
    if (signal)
        snprintf(one->failure, sizeof one->failure, "was ended by signal %d (%s)", signal,
                 strsignal(signal));
    else if (status)
        snprintf(one->failure, sizeof one->failure, "exited with status %d", (int)status);
    one->running = false;
    one->lingering = true;
    children->running--;
    children->lingering++;
    children->relays_to_search = 0;
    uv_timer_start(&children->relay, on_relay, 0, 0);
}

static bool is_ours(const char *variable) {
    static const char *const ours[] = {"TOURSTOP_ADDRESS=", "TOURSTOP_CHAIN=", "TOURSTOP_CHAINS="};
    for (size_t i = 0; i < sizeof ours / sizeof *ours; i++)
        if (!strncmp(variable, ours[i], strlen(ours[i]))) return true;
    return false;
}

static int list_environment(const ts_children_options *options, size_t chain, ts_list *variables,
                            ts_error *error) {
    for (char **variable = environ; *variable; variable++)
        if (!is_ours(*variable) && ts_list_add(variables, *variable, error)) return error->code;
    if (options->address && ts_list_addf(variables, error, "TOURSTOP_ADDRESS=%s", options->address))
        return error->code;
    if (options->chains && (ts_list_addf(variables, error, "TOURSTOP_CHAIN=%zu", chain) ||
                            ts_list_addf(variables, error, "TOURSTOP_CHAINS=%zu", options->chains)))
        return error->code;
    return 0;
}

static bool is_file(int fd) {
    struct stat status;
    return !fstat(fd, &status) && S_ISREG(status.st_mode);
}

/* The descriptor that a child can have as its `fd` just as it is, or -1 if it needs a spool. */
static int inheritable(const ts_children_options *options, int fd) {
    if (fd == STDIN_FILENO) {
        bool usable = options->answerable ? is_file(fd) : !isatty(fd);
        return usable && options->chains <= 1 ? fd : -1;
    }
    int ours = fd == STDOUT_FILENO ? ts_views_child_stdout(options->views) : fd;
    return is_file(ours) && !ts_views_want_output(options->views) ? ours : -1;
}

/* `output` is a descriptor for standard output, or -1. */
static int connect_streams(const ts_children_options *options, child *one, int output,
                           uv_stdio_container_t *stdio, ts_error *error) {
    for (int fd = 0; fd < STREAMS; fd++) {
        int file = fd == STDOUT_FILENO && output >= 0 ? output : inheritable(options, fd);
        if (file < 0 && ts_spool_open(&one->streams[fd], error)) return error->code;
        stdio[fd].flags = UV_INHERIT_FD;
        stdio[fd].data.fd = file < 0 ? one->streams[fd].file : file;
    }
    return 0;
}

/* The first copies would then take the cores from starting the rest, and so they wait for them. */
static bool is_crowded(const ts_children *children) {
    return children->options.chains > uv_available_parallelism();
}

/* A crowd would leave tourstop no time to read its draws or to stop it. So each copy gets a lower
   priority, such that together they weigh as much as one process for each core. */
static void make_room(const ts_children *children, pid_t id) {
    const double weight_per_level = 1.25, bearable = 4;
    double crowding = (double)children->options.chains / uv_available_parallelism();
    if (crowding <= bearable) return;
    int level = (int)fmin(getpriority(PRIO_PROCESS, 0) + log(crowding) / log(weight_per_level), 19);
    setpriority(PRIO_PGRP, (id_t)id, level);
    /* Linux may share the cores among sessions first. */
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/autogroup", id);
    int group = open(path, O_WRONLY | O_CLOEXEC);
    if (group < 0) return;
    dprintf(group, "%d", level);
    close(group);
}

static int spawn(ts_children *children, child *one, const uv_process_options_t *how,
                 ts_error *error) {
    int failure = uv_spawn(children->relay.loop, &one->process, how);
    one->process.data = children;
    children->open_handles++;
    if (failure) {
        bool is_here = failure == UV_ENOENT && !strchr(how->file, '/') && !access(how->file, X_OK);
        return ts_fail(error, "cannot start '%s': %s%s", how->file, uv_strerror(failure),
                       is_here ? "; for the one in this folder, put ./ before it" : "");
    }
    if (is_crowded(children)) {
        kill(-one->process.pid, SIGSTOP);
        make_room(children, one->process.pid);
    }
    one->running = true;
    children->running++;
    return ts_family_add_child(children->options.family, one->process.pid, error);
}

static int start_child(ts_children *children, ts_error *error) {
    const ts_children_options *options = &children->options;
    child *one = &children->each[children->count++];
    for (int fd = 0; fd < STREAMS; fd++) one->streams[fd].file = -1;
    size_t chain = children->count;
    int output = -1;
    if (options->outputs.count) {
        const char *path = options->outputs.items[chain - 1];
        output = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
        if (output < 0) return ts_fail(error, "cannot write %s: %s", path, strerror(errno));
    }
    ts_list words = {0}, variables = {0};
    uv_stdio_container_t stdio[STREAMS];
    int result = connect_streams(options, one, output, stdio, error);
    for (size_t i = 0; !result && i < options->command.count; i++)
        result = ts_add_for_chain(&words, options->command.items[i], chain, error);
    if (!result) result = list_environment(options, chain, &variables, error);
    if (!result && words.count)
        result = spawn(children, one,
                       &(uv_process_options_t){.exit_cb = on_child_exit,
                                               .file = words.items[0],
                                               .args = words.items,
                                               .env = variables.items,
                                               .flags = UV_PROCESS_DETACHED,
                                               .stdio_count = STREAMS,
                                               .stdio = stdio},
                       error);
    if (output >= 0) close(output);
    ts_list_free(&words);
    ts_list_free(&variables);
    return result;
}

/* Children inherit the limit, so it rises no further than it must. */
static void allow_descriptors(size_t count) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= count) return;
    limit.rlim_cur = count < limit.rlim_max ? count : limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void abandon(ts_children *children) {
    for (size_t i = 0; i < children->count; i++) {
        if (!children->each[i].running) continue;
        kill(-children->each[i].process.pid, SIGKILL);
        waitpid(children->each[i].process.pid, NULL, 0);
    }
    ts_children_close(children);
}

ts_children *ts_children_start(uv_loop_t *loop, const ts_children_options *options,
                               ts_error *error) {
    size_t count = options->chains ? options->chains : 1;
    ts_children *children = calloc(1, sizeof *children + count * sizeof(child));
    if (!children) {
        (void)ts_fail_memory(error);
        return NULL;
    }
    children->options = *options;
    uv_timer_init(loop, &children->relay);
    children->relay.data = children;
    children->open_handles = 1;
    allow_descriptors((STREAMS + 2) * count + SPARE_DESCRIPTORS);
    while (children->count < count)
        if (start_child(children, error)) {
            abandon(children);
            return NULL;
        }
    if (is_crowded(children))
        for (size_t i = 0; i < count; i++) kill(-children->each[i].process.pid, SIGCONT);
    uv_timer_start(&children->relay, on_relay, RELAY_MILLISECONDS, 0);
    return children;
}

bool ts_children_settled(const ts_children *children) {
    return !children->running && (!children->lingering || children->relays_to_search > 0);
}

void ts_children_answer(ts_children *children, const char *text) {
    for (size_t i = 0; i < children->count; i++) {
        int input = children->each[i].streams[STDIN_FILENO].file;
        /* pwrite leaves alone the position, which the child shares. */
        if (input >= 0 && pwrite(input, text, strlen(text), 0) < 0)
            ts_views_say(children->options.views, "cannot answer the sampler: %s", strerror(errno));
    }
}

bool ts_children_heard(const ts_children *children) {
    for (size_t i = 0; i < children->count; i++) {
        const child *one = &children->each[i];
        if (one->running && lseek(one->streams[STDIN_FILENO].file, 0, SEEK_CUR) <= 0) return false;
    }
    return true;
}

static void on_handle_closed(uv_handle_t *handle) {
    ts_children *children = handle->data;
    if (!--children->open_handles) free(children);
}

void ts_children_close(ts_children *children) {
    for (size_t i = 0; i < children->count; i++) {
        child *one = &children->each[i];
        relay_rest(children, one);
        for (int fd = 0; fd < STREAMS; fd++) ts_spool_close(&one->streams[fd]);
        if (one->process.data) uv_close((uv_handle_t *)&one->process, on_handle_closed);
    }
    uv_close((uv_handle_t *)&children->relay, on_handle_closed);
}
