/* The C client's calls, against a private server on a second thread. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tourstop/client.h>

#include "monitor/daemon/server.h"
#include "tests/support/check.h"

enum { PATIENCE = 120, ROWS = 50000 };

static const char *const NAMES[] = {"a", "b"};

typedef struct monitor {
    uv_loop_t loop;
    uv_async_t end;
    pthread_t thread;
    ts_settings settings;
    ts_server *server;
    int warnings;
} monitor;

static void on_end(uv_async_t *end) {
    ts_server_close(((monitor *)end->data)->server);
    uv_close((uv_handle_t *)end, NULL);
}

static void *serve(void *loop) {
    uv_run(loop, UV_RUN_DEFAULT);
    return NULL;
}

static int start_monitor(void **state) {
    monitor *self = *state = calloc(1, sizeof *self);
    ts_error error;
    uv_loop_init(&self->loop);
    uv_async_init(&self->loop, &self->end, on_end);
    self->end.data = self;
    self->server =
        ts_server_start(&self->loop, &(ts_server_options){.settings = &self->settings}, &error);
    return self->server ? pthread_create(&self->thread, NULL, serve, &self->loop) : -1;
}

static int end_monitor(void **state) {
    monitor *self = *state;
    uv_async_send(&self->end);
    pthread_join(self->thread, NULL);
    int result = uv_loop_close(&self->loop);
    free(self);
    return result;
}

static void count_warning(void *count, const char *message) {
    (void)message;
    ++*(int *)count;
}

static ts_chain *attach(monitor *to, ts_attach_options options) {
    options.names = NAMES;
    options.count = 2;
    options.address = ts_server_address(to->server);
    options.patience = PATIENCE;
    options.warn = count_warning;
    options.context = &to->warnings;
    return ts_attach(&options);
}

static void push_counting(ts_chain *chain, int count) {
    for (int i = 1; i <= count; i++) ts_push(chain, (double[]){i, i % 7}, TS_NO_REGEN);
}

/* -1 if there is no such number. With `parameter`, it is the first parameter's. */
static double figure(const char *text, const char *key, bool parameter) {
    json_t *snapshot = text ? json_loads(text, 0, NULL) : NULL;
    json_t *first = json_array_get(json_object_get(snapshot, "parameters"), 0);
    json_t *value = json_object_get(parameter ? first : snapshot, key);
    double number = json_is_number(value) ? json_number_value(value) : -1;
    json_decref(snapshot);
    return number;
}

static void a_block_larger_than_the_buffer_arrives_whole(void **state) {
    static double rows[ROWS][2];
    for (int i = 0; i < ROWS; i++) rows[i][0] = i + 1, rows[i][1] = i % 7;
    ts_chain *chain = attach(*state, (ts_attach_options){.buffer_bytes = 10007});
    ts_mark_warmup(chain, true);
    assert_false(ts_push_block(chain, rows[0], 1000, NULL));
    ts_mark_warmup(chain, false);
    assert_false(ts_push_block(chain, rows[1000], ROWS - 1000, NULL));
    ts_end(chain, true);
    const char *result = ts_result(chain, PATIENCE);
    assert_near(figure(result, "draws", false), ROWS - 1000, 0);
    assert_near(figure(result, "mean", true), (1001 + ROWS) / 2.0, 1e-6);
    assert_null(ts_stop_reason(chain));
    assert_null(ts_last_warning(chain));
    ts_detach(chain);
}

static void a_snapshot_comes_while_other_chains_go_on(void **state) {
    ts_chain *first = attach(*state, (ts_attach_options){.chains = 2});
    assert_int_equal(ts_wait(first, PATIENCE), TS_CLIENT_WATCHED);
    ts_chain *second = attach(*state, (ts_attach_options){.chains = 2});
    assert_int_equal(ts_wait(second, PATIENCE), TS_CLIENT_WATCHED);
    assert_int_equal(ts_chain_number(second), 2);
    push_counting(first, 300);
    ts_end(first, true);
    assert_contains(ts_snapshot(first, PATIENCE), "\"status\":\"running\"");
    assert_null(ts_result(first, 0.05));
    for (int i = 0; i < 6000 && figure(ts_progress(second), "received", false) < 300; i++)
        usleep(10000);
    assert_near(figure(ts_progress(second), "received", false), 300, 0);
    assert_null(strstr(ts_progress(second), "parameters"));
    push_counting(second, 200);
    ts_end(second, true);
    assert_contains(ts_snapshot(second, PATIENCE), "\"status\":\"ended\"");
    assert_near(figure(ts_result(first, PATIENCE), "received", false), 500, 0);
    ts_detach(first);
    ts_detach(second);
}

static void *sample_until_stopped(void *to) {
    const char *options[] = {"--max-draws", "2000", NULL};
    ts_chain *chain = attach(to, (ts_attach_options){.chains = 8, .options = options});
    bool stopped = false;
    for (int i = 0; i < 600000 && !stopped; i++) {
        stopped = ts_push(chain, (double[]){i % 11, i % 7}, TS_NO_REGEN);
        if (i % 100 == 0) usleep(10000);
    }
    stopped = stopped && ts_push(chain, (double[]){0, 0}, 0) && ts_stop_reason(chain);
    ts_detach(chain);
    return stopped ? to : NULL;
}

static void threads_attach_and_stop_together(void **state) {
    pthread_t threads[8];
    for (int i = 0; i < 8; i++) pthread_create(&threads[i], NULL, sample_until_stopped, *state);
    for (int i = 0; i < 8; i++) {
        void *stopped;
        pthread_join(threads[i], &stopped);
        assert_non_null(stopped);
    }
}

static void a_refusal_reaches_the_callback_once(void **state) {
    monitor *to = *state;
    const char *until[] = {"mean(c\033[2J) +- 1", NULL};
    ts_chain *chain = attach(to, (ts_attach_options){.until = until});
    assert_int_equal(ts_wait(chain, PATIENCE), TS_CLIENT_REFUSED);
    push_counting(chain, 1000000);
    assert_null(ts_result(chain, PATIENCE));
    assert_contains(ts_last_warning(chain), "sampling goes on");
    assert_null(strchr(ts_last_warning(chain), '\033'));
    ts_detach(chain);
    assert_int_equal(to->warnings, 1);
}

static void bad_options_give_a_chain_that_does_nothing(void **state) {
    (void)state;
    int warnings = 0;
    ts_attach_options bad[] = {{.count = 2},
                               {.names = (const char *[]){"regen__"}, .count = 1},
                               {.names = NAMES, .count = 2, .address = "localhost:1"},
                               {.names = NAMES, .count = 2, .address = "tcp://"}};
    for (int i = 0; i < 4; i++) {
        bad[i].warn = count_warning;
        bad[i].context = &warnings;
        assert_null(ts_attach(&bad[i]));
        assert_int_equal(warnings, i + 1);
    }
    assert_false(ts_push(NULL, NULL, 0) || ts_push_block(NULL, NULL, 1, NULL));
    assert_false(ts_result(NULL, 1) || ts_progress(NULL) || ts_last_warning(NULL));
    ts_detach(NULL);
}

static bool child_starts_afresh(monitor *to, ts_chain *inherited) {
    push_counting(inherited, 1000000);
    ts_chain *own = attach(to, (ts_attach_options){0});
    push_counting(own, 123);
    ts_detach(inherited);
    ts_end(own, true);
    return figure(ts_result(own, PATIENCE), "received", false) == 123 && !to->warnings;
}

static void a_fork_leaves_the_parents_chain_alone(void **state) {
    ts_chain *chain = attach(*state, (ts_attach_options){0});
    push_counting(chain, 100);
    assert_non_null(ts_snapshot(chain, PATIENCE));
    usleep(200000); /* ASan's allocator does not survive a fork while another thread is in it */
    pid_t child = fork();
    if (!child) _exit(!child_starts_afresh(*state, chain));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    push_counting(chain, 100);
    ts_end(chain, true);
    assert_near(figure(ts_result(chain, PATIENCE), "received", false), 200, 0);
    ts_detach(chain);
}

#define with_monitor(test) cmocka_unit_test_setup_teardown(test, start_monitor, end_monitor)

int main(void) {
    const struct CMUnitTest tests[] = {with_monitor(a_block_larger_than_the_buffer_arrives_whole),
                                       with_monitor(a_snapshot_comes_while_other_chains_go_on),
                                       with_monitor(threads_attach_and_stop_together),
                                       with_monitor(a_refusal_reaches_the_callback_once),
                                       cmocka_unit_test(bad_options_give_a_chain_that_does_nothing),
                                       with_monitor(a_fork_leaves_the_parents_chain_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
