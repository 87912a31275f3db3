#include "monitor/views/outlets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tourstop/sink.h>

#include "monitor/cli/text.h"
#include "plugins/registry.h"

struct ts_open_sink {
    const ts_sink *sink; /* NULL once closed */
    void *state;
};

static int open_sinks(ts_outlets *outlets, ts_error *error) {
    size_t count = 0;
    while (ts_registry_sink(count)) count++;
    if (!count) return 0;
    outlets->sinks = calloc(count, sizeof *outlets->sinks);
    if (!outlets->sinks) return ts_fail_memory(error);
    for (; outlets->sink_count < count; outlets->sink_count++) {
        ts_open_sink *opened = &outlets->sinks[outlets->sink_count];
        opened->sink = ts_registry_sink(outlets->sink_count);
        ts_error cause = {0};
        if (opened->sink->open && opened->sink->open(&opened->state, &cause))
            return ts_fail(error, "sink %s: %s", opened->sink->name, cause.message);
    }
    return 0;
}

static void close_sink(ts_open_sink *opened) {
    if (opened->sink && opened->sink->close) opened->sink->close(opened->state);
    opened->sink = NULL;
}

int ts_outlets_open(ts_outlets *outlets, ts_error *error) {
    const char *path = outlets->options->log;
    outlets->log = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (path && outlets->log < 0)
        return ts_fail(error, "cannot open the log %s: %s", path, strerror(errno));
    return open_sinks(outlets, error);
}

void ts_outlets_close(ts_outlets *outlets) {
    for (size_t i = 0; i < outlets->sink_count; i++) close_sink(&outlets->sinks[i]);
    free(outlets->sinks);
    if (outlets->log >= 0) close(outlets->log);
}

/* In one write, so that runs which share a log never mix their lines. Sets errno if it fails. */
static bool write_line(int fd, const json_t *snapshot) {
    char *line = ts_json_dump(snapshot);
    if (!line) return false;
    size_t size = strlen(line), done = 0;
    line[size++] = '\n';
    while (done < size) {
        ssize_t written = write(fd, line + done, size - done);
        if (written < 0 && errno != EINTR) break;
        if (written > 0) done += written;
    }
    free(line);
    return done == size;
}

int ts_outlets_log(ts_outlets *outlets, const json_t *snapshot, ts_error *error) {
    if (outlets->log < 0 || write_line(outlets->log, snapshot)) return 0;
    ts_error_set(error, TS_FAILED, "cannot write the log %s: %s", outlets->options->log,
                 strerror(errno));
    close(outlets->log);
    outlets->log = -1;
    return TS_FAILED;
}

void ts_outlets_feed_sinks(ts_outlets *outlets, const json_t *snapshot, bool final) {
    char *text = outlets->sink_count ? ts_json_dump(snapshot) : NULL;
    for (size_t i = 0; i < outlets->sink_count; i++) {
        ts_open_sink *opened = &outlets->sinks[i];
        ts_error cause = {TS_FAILED, "out of memory"};
        if (!opened->sink) continue;
        if (text && opened->sink->snapshot(opened->state, text, final, &cause) == 0) continue;
        ts_views_say(outlets->views, "sink %s gets no more snapshots: %s", opened->sink->name,
                     cause.message);
        close_sink(opened);
    }
    free(text);
}

static void on_command_closed(uv_handle_t *process) {
    ((ts_outlets *)process->data)->commands--;
    free(process);
}

static void on_command_exit(uv_process_t *process, int64_t status, int signal) {
    ts_outlets *outlets = process->data;
    if (signal)
        ts_views_say(outlets->views, "the --on-stop command was ended by signal %d", signal);
    else if (status)
        ts_views_say(outlets->views, "the --on-stop command exited with status %d", (int)status);
    uv_close((uv_handle_t *)process, on_command_closed);
}

static int spawn(ts_outlets *outlets, int input) {
    char *arguments[] = {"/bin/sh", "-c", (char *)outlets->options->on_stop, NULL};
    uv_stdio_container_t streams[] = {
        {UV_INHERIT_FD, .data.fd = input},
        {UV_INHERIT_FD, .data.fd = ts_views_child_stdout(outlets->views)},
        {UV_INHERIT_FD, .data.fd = STDERR_FILENO}};
    uv_process_options_t options = {.exit_cb = on_command_exit,
                                    .file = arguments[0],
                                    .args = arguments,
                                    .stdio = streams,
                                    .stdio_count = 3};
    uv_process_t *process = malloc(sizeof *process);
    if (!process) return UV_ENOMEM;
    int result = uv_spawn(outlets->loop, process, &options);
    process->data = outlets;
    outlets->commands++;
    if (result) uv_close((uv_handle_t *)process, on_command_closed);
    return result;
}

/* The snapshot waits in a file, so a command that never reads it holds nothing up. */
int ts_outlets_start_command(ts_outlets *outlets, const json_t *snapshot, ts_error *error) {
    if (!outlets->options->on_stop) return 0;
    FILE *input = tmpfile();
    bool ready = input && write_line(fileno(input), snapshot) && fseek(input, 0, SEEK_SET) == 0;
    int result = ready ? spawn(outlets, fileno(input)) : uv_translate_sys_error(errno);
    if (input) fclose(input);
    return result ? ts_fail(error, "cannot start the --on-stop command: %s", uv_strerror(result))
                  : 0;
}
