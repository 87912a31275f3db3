#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monitor/samplers/family.h"
#include "tests/support/check.h"

static void a_stranger_with_a_members_id_is_neither_signalled_nor_kept(void **state) {
    (void)state;
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) _exit(pause());
    ts_family family = {0};
    ts_error error;
    int adopted = ts_family_adopt(&family, child, &error);
    if (!adopted) family.members[0].started--; /* as if an earlier process had had the id */
    ts_family_signal(&family, SIGKILL);
    ts_family_refresh(&family);

    int status;
    kill(child, SIGTERM);
    waitpid(child, &status, 0);
    assert_int_equal(adopted, 0);
    assert_int_equal(WTERMSIG(status), SIGTERM);
    assert_int_equal(family.count, 0);
    ts_family_free(&family);
}

static void interpreters_are_known_by_name(void **state) {
    (void)state;
    assert_string_equal(ts_interpreter_of("/usr/bin/python3.11"), "Python");
    assert_string_equal(ts_interpreter_of("./fit.py"), "Python");
    assert_string_equal(ts_interpreter_of("Rscript"), "R");
    assert_null(ts_interpreter_of("RevBayes"));
    assert_null(ts_interpreter_of("python/model"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stranger_with_a_members_id_is_neither_signalled_nor_kept),
        cmocka_unit_test(interpreters_are_known_by_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
