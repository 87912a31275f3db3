/* CODA files, from JAGS and BUGS. A chain's file holds one variable after another, and an index
   gives each one's first and last line. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugins/readers/readers.h"
#include "plugins/readers/sidecar.h"
#include "plugins/readers/table.h"

typedef struct coda {
    void *columns;
    uint64_t *lines;
    size_t capacity;
    ts_layout *layout; /* only while the index is read */
} coda;

static bool exists(char found[PATH_MAX], const char *path, const char *cut, const char *ending) {
    return snprintf(found, PATH_MAX, "%.*s%s", (int)(cut - path), path, ending) < PATH_MAX &&
           strcmp(found, path) != 0 && access(found, F_OK) == 0;
}

/* STEMchain1.txt has STEMindex.txt, STEM1.txt has STEMIndex.txt, and STEM.out has STEM.ind. */
static bool find_index(const char *path, char found[PATH_MAX]) {
    const char *dot = strrchr(path, '.');
    if (!dot) return false;
    const char *stem = dot;
    while (stem > path && stem[-1] >= '0' && stem[-1] <= '9') stem--;
    if (!strcmp(dot, ".out"))
        return exists(found, path, dot, ".ind") || exists(found, path, stem, ".ind");
    if (stem - path >= 5 && ts_text_is((ts_text){stem - 5, stem}, "chain")) stem -= 5;
    return exists(found, path, stem, "index.txt") || exists(found, path, stem, "Index.txt");
}

/* Whether the line is a name, if `name` is given, and then just two numbers, the first whole. */
static bool read_pair(ts_text line, ts_text *name, double pair[2]) {
    ts_text cell;
    if (name && !ts_name_next(&line, ' ', name)) return false;
    for (int i = 0; i < 2; i++)
        if (!ts_field_next(&line, ' ', &cell) ||
            ts_cell_read(cell, '.', NULL, &pair[i]) == TS_CELL_TEXT)
            return false;
    return pair[0] == floor(pair[0]) && !ts_field_next(&line, ' ', &cell);
}

static bool is_index(const ts_file_start *start) {
    ts_text rest = start->text, line, name;
    double lines[2];
    const char *slash = strrchr(start->path, '/');
    return strcasestr(slash ? slash : start->path, "ind") && ts_row_next(&rest, &line) &&
           read_pair(line, &name, lines) && lines[0] == 1 &&
           ts_cell_read(name, '.', NULL, lines) == TS_CELL_TEXT;
}

/* With no index, iterations that count from one line to the next still give a chain away. */
static bool recognises(const ts_file_start *start) {
    char index[PATH_MAX];
    ts_text rest = start->text, line;
    double first[2], second[2];
    if (is_index(start)) return true;
    if (!ts_row_next(&rest, &line) || !read_pair(line, NULL, first)) return false;
    return find_index(start->path, index) ||
           (strcasestr(start->path, "chain") && ts_row_next(&rest, &line) &&
            read_pair(line, NULL, second) && second[0] > first[0] &&
            strcasestr(start->path, "coda"));
}

static int take_variable(void *context, ts_text line, ts_error *error) {
    coda *chain = context;
    ts_layout *layout = chain->layout;
    ts_text name;
    double lines[2];
    if (!read_pair(line, &name, lines) || !(lines[0] >= 1 && lines[1] >= lines[0]) ||
        lines[1] > 1e15)
        return ts_fail(error, "expected a name, its first line and its last line");
    uint64_t first = (uint64_t)lines[0], height = (uint64_t)lines[1] - first + 1;
    size_t count = layout->names.count;
    if (count && height != layout->stack_height)
        return ts_fail(error,
                       "'%.*s' has %.0f draws but '%s' has %.0f; monitor all variables for "
                       "the same iterations",
                       TS_TEXT_SHOWN(name), (double)height, layout->names.items[0],
                       (double)layout->stack_height);
    if (count && first < chain->lines[count - 1] + height)
        return ts_fail(error, "'%.*s' starts before the variable above it ends",
                       TS_TEXT_SHOWN(name));
    if (count == chain->capacity) {
        chain->capacity = 2 * count + 32;
        uint64_t *more = realloc(chain->lines, chain->capacity * sizeof *more);
        if (!more) return ts_fail_memory(error);
        layout->stack_lines = chain->lines = more;
    }
    chain->lines[count] = first;
    layout->stack_height = height;
    return ts_columns_add(&chain->columns, name, TS_FIELD_VALUE, layout, error);
}

static int open_coda(const ts_file_start *start, ts_layout *layout, void **state, ts_error *error) {
    char index[PATH_MAX];
    layout->companion = is_index(start);
    if (layout->companion) return 0;
    if (!find_index(start->path, index))
        return start->whole || ts_text_size(start->text) > 1 << 15
                   ? ts_fail(error, "its CODA index is not beside it, as CODAindex.txt is beside "
                                    "CODAchain1.txt")
                   : TS_READER_MORE;
    coda *chain = *state = calloc(1, sizeof *chain);
    if (!chain) return ts_fail_memory(error);
    chain->layout = layout;
    layout->separator = ' ';
    if (ts_sidecar_read(index, take_variable, chain, error)) return error->code;
    return layout->names.count ? 0 : TS_READER_MORE;
}

static void close_coda(void *state) {
    coda *chain = state;
    if (chain->columns) ts_columns_close(chain->columns);
    free(chain->lines);
    free(chain);
}

const ts_reader ts_reader_coda = {
    .name = "coda",
    .description = "CODA files from JAGS or BUGS, with their index beside them",
    .recognises = recognises,
    .open = open_coda,
    .close = close_coda,
};
