#include "monitor/samplers/repair.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/samplers/output_file.h"

enum { FOLDER_NAME_SIZE = 32, TRAILER_SIZE = 256 };

static bool has_suffix(const char *path, const char *suffix) {
    const char *dot = strrchr(path, '.');
    return dot && !strcmp(dot, suffix);
}

static bool ends_with(const ts_output_file *file, const char *text) {
    size_t length = strlen(text), size = file->size;
    while (size && isspace((unsigned char)file->bytes[size - 1])) size--;
    return size >= length && !strncasecmp(file->bytes + size - length, text, length);
}

static int cut_torn_lines(const ts_output_files *files, ts_repairs *repairs, ts_error *error) {
    for (const ts_output_file *file = files->each; file < files->each + files->count; file++) {
        /* A file of one unfinished line may be no text at all. */
        if (file->whole == file->size || !file->whole) continue;
        /* BEAST's trees and a JSON object show their own ends. */
        if (ends_with(file, "End;") || ends_with(file, "}")) continue;
        if (truncate(file->path, (off_t)file->whole))
            return ts_fail(error, "cannot cut the torn last line of %s: %s", file->path,
                           strerror(errno));
        if (ts_list_addf(&repairs->notes, error, "cut the torn last line off %s", file->path))
            return error->code;
    }
    return 0;
}

static int note_copies(ts_repairs *repairs, const char *tools, uint64_t rows, ts_error *error) {
    const ts_list *copies = &repairs->copies;
    size_t more = copies->count - 1;
    char others[PATH_MAX + 64] = "";
    if (more)
        snprintf(others, sizeof others, " %s %s", more > 1 ? "..." : "and", copies->items[more]);
    return ts_list_addf(&repairs->notes, error,
                        "for %s, use the repaired copies, of %" PRIu64 " draws a chain: %s%s (the "
                        "originals are untouched)",
                        tools, rows, copies->items[0], others);
}

/* Stan's tools need chains of one length, that length in num_samples, and the timing trailer. */

static bool is_stan_row(const char *line) {
    return *line != '#' && *line != '\n' && *line != '\r';
}

/* Where the value of a setting above the header starts, or NULL. */
static const char *stan_setting(const ts_output_file *file, const char *name) {
    char key[64];
    size_t length = (size_t)snprintf(key, sizeof key, " %s = ", name);
    const char *found =
        memmem(file->bytes, ts_output_after_rows(file, is_stan_row, 1), key, length);
    return found ? found + length : NULL;
}

static uint64_t stan_number(const ts_output_file *file, const char *name) {
    const char *value = stan_setting(file, name);
    return !value ? 0 : *value == 't' ? 1 : strtoull(value, NULL, 10);
}

static uint64_t stan_thin(const ts_output_file *file) {
    uint64_t thin = stan_number(file, "thin");
    return thin ? thin : 1;
}

/* The header and any saved warm-up. */
static uint64_t stan_leading_rows(const ts_output_file *file) {
    const char *algorithm = stan_setting(file, "algorithm");
    if (!stan_number(file, "save_warmup") || (algorithm && *algorithm == 'f')) return 1;
    return 1 + (stan_number(file, "num_warmup") + stan_thin(file) - 1) / stan_thin(file);
}

static uint64_t stan_draws(const ts_output_file *file) {
    uint64_t rows = ts_output_rows(file, is_stan_row), leading = stan_leading_rows(file);
    return rows > leading && stan_setting(file, "num_samples") ? rows - leading : 0;
}

static bool stan_is_finished(const ts_output_file *file) {
    size_t tail = file->size < TRAILER_SIZE ? file->size : TRAILER_SIZE;
    return memmem(file->bytes + file->size - tail, tail, "(Total)", strlen("(Total)"));
}

static int copy_stan(const ts_output_file *file, uint64_t draws, const char *folder,
                     ts_list *copies, ts_error *error) {
    FILE *copy = ts_output_copy_open(file, folder, copies, error);
    if (!copy) return error->code;
    const char *value = stan_setting(file, "num_samples"), *rest = rawmemchr(value, '\n');
    size_t end = ts_output_after_rows(file, is_stan_row, stan_leading_rows(file) + draws);
    fwrite(file->bytes, 1, (size_t)(value - file->bytes), copy);
    fprintf(copy, "%" PRIu64, draws * stan_thin(file));
    fwrite(rest, 1, (size_t)(file->bytes + end - rest), copy);
    fputs("# \n"
          "#  Elapsed Time: 0 seconds (Warm-up)\n"
          "#                0 seconds (Sampling)\n"
          "#                0 seconds (Total)\n"
          "# \n"
          "# Stopped early by tourstop. The times are unknown.\n",
          copy);
    return ts_output_copy_close(copy, copies, error);
}

static int repair_stan(const ts_output_files *files, ts_repairs *repairs, ts_error *error) {
    bool finished = true;
    for (size_t i = 0; i < files->count; i++) finished &= stan_is_finished(&files->each[i]);
    if (finished) return 0;
    uint64_t *draws = calloc(files->count, sizeof *draws), fewest = UINT64_MAX;
    if (!draws) return ts_fail_memory(error);
    for (size_t i = 0; i < files->count; i++) {
        draws[i] = stan_draws(&files->each[i]);
        if (draws[i] && draws[i] < fewest) fewest = draws[i];
    }
    char folder[FOLDER_NAME_SIZE];
    ts_output_choose_folder(files, folder, sizeof folder);
    int result = 0;
    for (size_t i = 0; !result && i < files->count; i++)
        result = draws[i] ? copy_stan(&files->each[i], fewest, folder, &repairs->copies, error)
                          : ts_list_addf(&repairs->notes, error,
                                         "%s has no draw past warm-up, and so no repaired copy",
                                         files->each[i].path);
    free(draws);
    if (result || !repairs->copies.count) return result;
    return note_copies(repairs, "Stan's tools", fewest, error);
}

/* MrBayes's sump and sumt need runs of one length, and tree files that are closed. */

static bool is_tree_row(const char *line) {
    return !strncmp(line + strspn(line, " \t"), "tree ", strlen("tree "));
}

static bool is_numbered_row(const char *line) {
    return isdigit((unsigned char)*line);
}

static ts_row_test mrbayes_rows(const ts_output_file *file) {
    return has_suffix(file->path, ".t") ? is_tree_row : is_numbered_row;
}

static int repair_mrbayes(const ts_output_files *files, ts_repairs *repairs, ts_error *error) {
    bool closed = true;
    uint64_t fewest = UINT64_MAX;
    for (const ts_output_file *file = files->each; file < files->each + files->count; file++) {
        closed &=
            has_suffix(file->path, ".t") ? ends_with(file, "end;") : file->whole == file->size;
        uint64_t rows = ts_output_rows(file, mrbayes_rows(file));
        if (rows < fewest) fewest = rows;
    }
    if (closed || !fewest) return 0;
    char folder[FOLDER_NAME_SIZE];
    ts_output_choose_folder(files, folder, sizeof folder);
    for (const ts_output_file *file = files->each; file < files->each + files->count; file++) {
        FILE *copy = ts_output_copy_open(file, folder, &repairs->copies, error);
        if (!copy) return error->code;
        fwrite(file->bytes, 1, ts_output_after_rows(file, mrbayes_rows(file), fewest), copy);
        if (has_suffix(file->path, ".t")) fputs("end;\n", copy);
        if (ts_output_copy_close(copy, &repairs->copies, error)) return error->code;
    }
    return note_copies(repairs, "sump and sumt", fewest, error);
}

static bool is_companion(ts_sampler sampler, const char *path) {
    if (sampler == TS_SAMPLER_MRBAYES) return has_suffix(path, ".p") || has_suffix(path, ".t");
    return sampler == TS_SAMPLER_BEAST && (has_suffix(path, ".log") || has_suffix(path, ".trees"));
}

static int gather(ts_sampler sampler, ts_strings draws, ts_strings written, ts_output_files *files,
                  ts_error *error) {
    for (size_t i = 0; i < draws.count; i++) {
        const char *path = draws.items[i];
        if (ts_output_files_add(files, path, error)) return error->code;
        if (sampler != TS_SAMPLER_MRBAYES || !has_suffix(path, ".p")) continue;
        char trees[PATH_MAX];
        snprintf(trees, sizeof trees, "%.*st", (int)strlen(path) - 1, path);
        if (ts_output_files_add(files, trees, error)) return error->code;
    }
    for (size_t i = 0; i < written.count; i++)
        if (is_companion(sampler, written.items[i]) &&
            ts_output_files_add(files, written.items[i], error))
            return error->code;
    return 0;
}

int ts_repair(ts_sampler sampler, ts_strings draws, ts_strings written, ts_repairs *repairs,
              ts_error *error) {
    ts_output_files files = {0};
    int result = gather(sampler, draws, written, &files, error);
    if (!result && files.count)
        result = sampler == TS_SAMPLER_STAN      ? repair_stan(&files, repairs, error)
                 : sampler == TS_SAMPLER_MRBAYES ? repair_mrbayes(&files, repairs, error)
                                                 : cut_torn_lines(&files, repairs, error);
    ts_output_files_free(&files);
    return result;
}
