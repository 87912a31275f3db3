/* A file in the format that FUZZ_FORMAT names, or in any: finished, and then followed as it grows.
   What comes after a form feed goes in the files that explain it, such as a CODA index. */
#include "monitor/files/files.h"
#include "tests/fuzz/support.h"

static void read_finished(const char *path, const ts_file_options *options) {
    ts_files *files = NULL;
    ts_error error = {0};
    if (!fuzz_went_well(ts_files_open((ts_strings){&path, 1}, options, &files, &error), &error))
        return;
    fuzz_read_all(ts_files_source(files));
    ts_files_free(files);
}

static void follow(const char *path, const ts_file_options *options, const uint8_t *data,
                   size_t size) {
    enum { PIECES = 3 };
    static const ts_settings settings = {.expect = 1};
    ts_following following = {&settings, .copies = 1};
    ts_files *files = NULL;
    ts_error error = {0};
    require(!ts_files_follow((ts_strings){&path, 1}, options, following, &files, &error));
    bool well = true;
    for (size_t i = 0; well && i < PIECES; i++) {
        size_t from = size * i / PIECES, to = size * (i + 1) / PIECES;
        fuzz_write(path, "a", data + from, to - from);
        well = fuzz_went_well(ts_files_update(files, 10.0 * i, &error), &error) &&
               fuzz_read_all(ts_files_source(files));
    }
    if (well && fuzz_went_well(ts_files_exited(files, 0, size % 2, &error), &error))
        fuzz_read_all(ts_files_source(files));
    ts_files_free(files);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ts_file_options options = {.format = getenv("FUZZ_FORMAT")};
    bool coda = options.format && !strcmp(options.format, "coda");
    const char *path = coda ? "CODAchain1.txt" : "chain.1.txt";
    const char *sidecar = coda ? "CODAindex.txt" : "chain.paramnames";
    const uint8_t *feed = memchr(data, '\f', size);
    remove(sidecar);
    if (feed) {
        fuzz_write(sidecar, "w", feed + 1, data + size - feed - 1);
        size = feed - data;
    }
    remove(path);
    follow(path, &options, data, size);
    remove(path);
    fuzz_write(path, "w", data, size);
    read_finished(path, &options);
    return 0;
}
