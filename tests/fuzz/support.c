#include "tests/fuzz/support.h"

#include <xxhash.h>

enum { MOST_CHAINS = 8, MOST_SPANS = 2000, MOST_ROWS = 100000 };

void fuzz_abort(const char *condition) {
    fprintf(stderr, "this does not hold: %s\n", condition);
    abort();
}

bool fuzz_went_well(int result, const ts_error *error) {
    require(!result || (error->code < 0 && *error->message));
    return !result;
}

void *fuzz_copy(const void *bytes, size_t size) {
    void *copy = malloc(size ? size : 1);
    require(copy);
    return memcpy(copy, bytes, size);
}

ts_list fuzz_lines(const uint8_t *data, size_t size) {
    ts_list lines = {0};
    ts_error error;
    for (const uint8_t *end = data + size, *stop; data < end; data = stop + 1) {
        stop = memchr(data, '\n', end - data);
        if (!stop) stop = end;
        char *line = strndup((const char *)data, stop - data);
        require(line && !ts_list_add(&lines, line, &error));
        free(line);
    }
    return lines;
}

void fuzz_write(const char *path, const char *mode, const void *bytes, size_t size) {
    FILE *file = fopen(path, mode);
    require(file && fwrite(bytes, 1, size, file) == size && !fclose(file));
}

static bool read_chain(ts_source *source, size_t chain) {
    size_t row = source->names.count * sizeof(double), seen = 0;
    struct {
        uint64_t draw, hash;
    } marks[MOST_SPANS];
    ts_error error = {0};
    ts_span span;
    for (uint64_t at = 1, spans = 0; spans < MOST_SPANS && at < MOST_ROWS; spans++) {
        if (!fuzz_went_well(source->methods->read(source, chain, at, &span, &error), &error))
            return false;
        require(span.kind != TS_SPAN_WAIT || !source->complete);
        if (span.kind != TS_SPAN_DRAWS && span.kind != TS_SPAN_GAP) break;
        require(span.count > 0);
        at += span.count;
        if (span.kind == TS_SPAN_GAP) continue;
        marks[seen].draw = at - 1;
        marks[seen++].hash = XXH3_64bits((const char *)span.values + (span.count - 1) * row, row);
    }
    if (!seen) return true;
    require(!source->methods->read(source, chain, marks[seen / 2].draw, &span, &error));
    require(span.kind == TS_SPAN_DRAWS && XXH3_64bits(span.values, row) == marks[seen / 2].hash);
    return true;
}

bool fuzz_read_all(ts_source *source) {
    for (size_t chain = 0; chain < source->chains && chain < MOST_CHAINS; chain++) {
        if (!read_chain(source, chain)) return false;
        require(source->methods->progress(source, chain).state);
    }
    json_t *warnings = json_array();
    source->methods->warnings(source, warnings);
    json_decref(warnings);
    return true;
}

ts_roster *fuzz_roster_open(void) {
    static uv_loop_t loop;
    static const ts_settings settings;
    static const char *const address = "none";
    if (!loop.data) require(!uv_loop_init(&loop));
    loop.data = &loop;
    ts_server_options options = {
        .addresses = {&address, 1},
        .settings = &settings,
        .limits = {.columns = 16, .chains = MOST_CHAINS, .runs = 4, .memory = 32 << 20}};
    ts_roster *roster = calloc(1, sizeof *roster);
    ts_error error;
    require(roster && !ts_roster_open(roster, &loop, &options, &error));
    return roster;
}

void fuzz_roster_turn(ts_roster *roster) {
    uv_run(roster->loop, UV_RUN_NOWAIT);
}

void fuzz_roster_close(ts_roster *roster) {
    for (int turn = 0; turn < 4; turn++) fuzz_roster_turn(roster);
    ts_roster_close(roster);
    uv_close((uv_handle_t *)&roster->watch, NULL);
    uv_run(roster->loop, UV_RUN_DEFAULT);
    ts_roster_free(roster);
    free(roster);
}
