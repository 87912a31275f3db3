#include "monitor/analysis/threads.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <uv.h>

enum { MOST_WORKERS = 8 };

typedef struct job {
    ts_task task;
    void *argument;
    size_t count;
    atomic_size_t next_index, next_worker;
} job;

static size_t count_workers(void) {
    const char *text = getenv("TOURSTOP_THREADS");
    cpu_set_t cores;
    size_t workers = sched_getaffinity(0, sizeof cores, &cores) ? MOST_WORKERS : CPU_COUNT(&cores);
    if (text) workers = strtoul(text, NULL, 10);
    return workers < 1 ? 1 : workers > MOST_WORKERS ? MOST_WORKERS : workers;
}

static size_t workers;

static void set_workers(void) {
    workers = count_workers();
}

static void work_through(job *shared) {
    size_t worker = atomic_fetch_add(&shared->next_worker, 1);
    for (size_t i; (i = atomic_fetch_add(&shared->next_index, 1)) < shared->count;)
        shared->task(shared->argument, i, worker);
}

static void help(uv_work_t *request) {
    work_through(request->data);
}

static void run(size_t count, ts_task task, void *argument) {
    job shared = {.task = task, .argument = argument, .count = count};
    size_t busy = count < workers ? count : workers;
    /* A loop of its own lets the caller wait here, whichever loop it is on. */
    uv_loop_t loop;
    if (busy < 2 || uv_loop_init(&loop)) {
        work_through(&shared);
        return;
    }
    uv_work_t requests[MOST_WORKERS];
    for (size_t i = 1; i < busy; i++) {
        requests[i].data = &shared;
        uv_queue_work(&loop, &requests[i], help, NULL);
    }
    work_through(&shared);
    for (size_t i = 1; i < busy; i++) uv_cancel((uv_req_t *)&requests[i]);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
}

ts_threads ts_pool_threads(void) {
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, set_workers);
    return (ts_threads){.workers = workers, .run = run};
}
