/* Probes on a timer rather than waiting for change events, which never come over NFS. */
#include <stdlib.h>

#include "monitor/files/probe.h"
#include "transport/wire/clock.h"

enum { BUSY_MS = 20, IDLE_MS = 250 };

typedef struct ts_watch {
    uv_timer_t timer;
    uv_work_t work;
    ts_files *files; /* NULL once unwatched */
    ts_files_changed changed;
    void *context;
    ts_probe probe;
    uint64_t updates; /* of the files, when the probe set out */
    uint64_t pause;
    bool probing;
} ts_watch;

static void on_closed(uv_handle_t *timer) {
    ts_watch *watch = timer->data;
    ts_probe_free(&watch->probe);
    free(watch);
}

void ts_files_unwatch(ts_files *files) {
    ts_watch *watch = files->watch;
    if (!watch) return;
    files->watch = NULL;
    watch->files = NULL;
    if (!watch->probing) uv_close((uv_handle_t *)&watch->timer, on_closed);
}

static void fail(ts_watch *watch, const ts_error *error) {
    ts_files_unwatch(watch->files);
    watch->changed(watch->context, error);
}

/* A sampler with a fixed seed writes its old bytes again. Only a look at the file while it is still
   short tells that from appending. */
static bool awaits_overwriting(const ts_files *files) {
    if (!files->copies || files->now - files->began_at > 20 ||
        files->now - files->first_draw_at > 1)
        return false;
    for (size_t i = 0; i < files->file_count; i++)
        if (files->files[i]->standing == TS_FILE_LEFTOVER) return true;
    return false;
}

static void on_timer(uv_timer_t *timer);

static void run_probe(uv_work_t *work) {
    ts_probe_run(&((ts_watch *)work->data)->probe);
}

static void on_probed(uv_work_t *work, int cancelled) {
    (void)cancelled;
    ts_watch *watch = work->data;
    ts_files *files = watch->files;
    watch->probing = false;
    if (!files) {
        uv_close((uv_handle_t *)&watch->timer, on_closed);
        return;
    }
    ts_error error;
    ts_news news = TS_NEWS_SOME;
    bool current = files->updates == watch->updates && !files->source.complete;
    double now = ts_now();
    int status =
        current ? ts_files_apply(files, &watch->probe, now, TS_SCAN_BUDGET, &news, &error) : 0;
    ts_probe_free(&watch->probe);
    if (status) {
        fail(watch, &error);
        return;
    }
    if (news != TS_NEWS_NONE)
        watch->pause = BUSY_MS;
    else if (watch->pause < IDLE_MS)
        watch->pause += 10;
    bool hurry = news == TS_NEWS_MORE_TO_SCAN || awaits_overwriting(files);
    if (!files->source.complete)
        uv_timer_start(&watch->timer, on_timer, hurry ? 1 : watch->pause, 0);
    watch->changed(watch->context, NULL);
}

static void on_timer(uv_timer_t *timer) {
    ts_watch *watch = timer->data;
    ts_error error;
    if (ts_probe_prepare(&watch->probe, watch->files, &error)) {
        fail(watch, &error);
        return;
    }
    watch->updates = watch->files->updates;
    watch->probing = true;
    uv_queue_work(timer->loop, &watch->work, run_probe, on_probed);
}

int ts_files_watch(ts_files *files, uv_loop_t *loop, ts_files_changed changed, void *context,
                   ts_error *error) {
    ts_watch *watch = files->watch = malloc(sizeof *watch);
    if (!watch) return ts_fail_memory(error);
    *watch = (ts_watch){.files = files, .changed = changed, .context = context, .pause = BUSY_MS};
    uv_timer_init(loop, &watch->timer);
    watch->timer.data = watch->work.data = watch;
    uv_timer_start(&watch->timer, on_timer, 0, 0);
    return 0;
}
