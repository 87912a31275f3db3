#include "tests/support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "plugins/matrix_file.h"

static char path[] = "/tmp/tourstop-matrix-XXXXXX";

static const char *saved(const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

static void expect_matrix(const char *text, size_t states, const double *expected) {
    double *matrix;
    size_t found;
    ts_error error;
    if (ts_read_dense_chain(saved(text), 10, &matrix, &found, &error))
        fail_msg("%s\n%s", error.message, text);
    assert_int_equal(found, states);
    for (size_t i = 0; i < states * states; i++) assert_near(matrix[i], expected[i], 1e-15);
    free(matrix);
}

static void every_spelling_gives_the_same_matrix(void **state) {
    (void)state;
    static const char *const texts[] = {
        "0,1\n0.25,0.75\n",
        "\uFEFF0,1\r\n\r\n0.25,0.75",
        "0 1\r1/4   3/4\r",
        "0;1\n0,25;0,75\n",
        "0\t1\n0,25\t0,75\n",
        "\"0\",\"1\"\n\"0,25\",\"0,75\"\n",
        "0%, 100%\n25 %, 75 %\n",
        ",1\n.25,7.5e-1\n",
        ",,,\n,0,1,\n,0.25,0.75,\n",
        "Weather, model 2\n\nfrom,dry,wet\ndry,0,1\nwet,0.25,0.75\nSource: our notes\n",
        "Chain 1\n0 1\n0.25 0.75\n",
        "2024 figures\n0 1\n0.25 0.75\n",
        "a;b,0,1.0,checked\nc,0.25,0.75,new\n",
        "a,b,from\n0,1,a\n0.25,0.75,b\n",
        "# saved by numpy\n0 1 # first\n0.25 0.75\n",
        ",0,1\n0,0,1\n1,0.25,0.75\n",
        "0,1\n0,1\n0.25,0.75\n",
        "state,1,2\n1,0,1\n2,0.25,0.75\n",
        "\"\",\"V1\",\"V2\"\n\"1\",0,1\n\"2\",0.25,0.75\n",
        "     [,1] [,2]\n[1,] 0.00 1.00\n[2,] 0.25 0.75\n",
        "| | a | b |\n|---|---|---|\n| a | 0 | 1 |\n| b | 0.25 | 0.75 |\n",
        "array([[0.  , 1.  ],\n       [0.25, 0.75]])\n",
        "P = [0 1; 1/4 3/4];",
        "%%MatrixMarket matrix coordinate real general\n% note\n2 2 3\n2 2 .75\n1 2 1\n2 1 .25\n",
        "%%MatrixMarket matrix array real general\n2 2\n0\n0.25\n1\n0.75\n"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        expect_matrix(texts[i], 2, (double[]){0, 1, 0.25, 0.75});
}

static void rounded_rows_are_rescaled(void **state) {
    (void)state;
    double third = 1.0 / 3, thirds[] = {third, third, third, third, third, third, 0, 0, 1};
    expect_matrix("0.33,0.33,0.33\n0.3333,0.3333,0.3333\n0,0,1\n", 3, thirds);
}

static void symmetric_files_are_mirrored(void **state) {
    (void)state;
    double expected[] = {0.25, 0.75, 0.75, 0.25};
    expect_matrix("%%MatrixMarket matrix array real symmetric\n2 2\n.25\n.75\n.25\n", 2, expected);
    expect_matrix(
        "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 .25\n2 1 .75\n2 2 .25", 2,
        expected);
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"0.5,0.5\n0.5,0.4\n", "row 2 sums to 0.9,"},
        {"0.5,0.49\n0.5,0.5\n", "row 1 sums to 0.99,"},
        {"0.9,0.5\n0.1,0.5\n", "transposed"},
        {"50,50\n25,75\n", "percentage"},
        {"0.5,0.5\n-0.1,1.1\n", "row 2, column 1 is negative: -0.1"},
        {"0,0.5,0.5\n1,0,0\n", "not square: it has 2 rows and 3 columns"},
        {"0.5,0.5\n0.5,0.5\n0.5,0.5\n", "3 rows and 2 columns"},
        {"0.5,0.5,0\n0.5,0.5\n0,0,1\n", "row 2 (line 2) has 2 numbers"},
        {"0.5,0.5\n0.5,nan\n", "line 2: 'nan' is not a number"},
        {"0.5,1/0\n0.5,0.5\n", "line 1: '1/0'"},
        {",b,a\na,0.5,0.5\nb,0.1,0.9\n", "same order"},
        {"b,a,from\n0.5,0.5,a\n0.1,0.9,b\n", "row 1 is 'a' but column 1 is 'b'"},
        {",2,1\n1,0.5,0.5\n2,0.1,0.9\n", "row 1"},
        {"#DIV/0!,0.5\n0.5,0.5\n", "line 1: '#DIV/0!'"},
        {"", "empty"},
        {"a,b\n", "no row of numbers"},
        {"%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n", "fewer"},
        {"%%MatrixMarket matrix coordinate real general\n2 2 1\n0 1 1\n", "line 3: row 0"},
        {"%%MatrixMarket matrix array real general\n90000 90000\n1\n", "cut short"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ts_matrix_file matrix;
        ts_error error;
        assert_int_equal(ts_matrix_file_read(saved(cases[i][0]), &matrix, &error), TS_FAILED);
        assert_contains(error.message, cases[i][1]);
        assert_contains(error.message, path);
    }
}

static void a_function_is_a_row_or_a_column(void **state) {
    (void)state;
    static const char *const texts[] = {"2\n0\n-1\n",           "2,0,-1",
                                        "f\n2\n0\n-1\n",        "a,2\nb,0\nc,-1\n",
                                        ",0\n0,2\n1,0\n2,-1\n", "1,2,3\n2,0,-1\n"};
    double f[3];
    ts_error error;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        assert_int_equal(ts_read_state_function(saved(texts[i]), 3, f, &error), 0);
        assert_memory_equal(f, ((double[]){2, 0, -1}), sizeof f);
    }
    assert_int_equal(ts_read_state_function(saved("1\n2\n3\n4\n"), 3, f, &error), TS_FAILED);
    assert_contains(error.message, "4 rows");
}

int main(void) {
    int descriptor = mkstemp(path);
    if (descriptor < 0) return 1;
    close(descriptor);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_matrix),
        cmocka_unit_test(rounded_rows_are_rescaled), cmocka_unit_test(symmetric_files_are_mirrored),
        cmocka_unit_test(mistakes_are_named), cmocka_unit_test(a_function_is_a_row_or_a_column)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failed;
}
