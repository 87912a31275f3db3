#include <errno.h>
#include <glob.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/analysis/threads.h"
#include "monitor/files/set.h"
#include "plugins/readers/readers.h"

static const ts_option file_options[] = {
    {"resume", NULL, "the sampler is continuing these files, so their old draws count", ts_set_flag,
     offsetof(ts_file_options, resume)},
    {"format", "NAME",
     "stan, mrbayes, beast, revbayes, phylobayes, coda, cobaya, jsonl or table; default: by the "
     "header",
     ts_set_text, offsetof(ts_file_options, format)},
    {"max-line", "SIZE", "the longest line to read; default 64M", ts_set_size,
     offsetof(ts_file_options, max_line)},
    {"max-columns", "N", "the most columns to read; default 1000000", ts_set_count,
     offsetof(ts_file_options, max_columns)},
    {"max-chains", "N", "the most chains to read; default 4096", ts_set_count,
     offsetof(ts_file_options, max_chains)},
    {0},
};

ts_option_group ts_file_options_group(ts_file_options *options, bool following) {
    return (ts_option_group){"Files", file_options + !following, options, NULL};
}

static int settle_options(ts_file_options *options, ts_error *error) {
    if (!options->readers) options->readers = ts_builtin_readers;
    if (!options->max_line) options->max_line = 64 << 20;
    if (!options->max_columns) options->max_columns = 1000000;
    if (!options->max_chains) options->max_chains = 4096;
    if (!options->format) return 0;
    ts_text format = ts_text_of(options->format);
    if (ts_text_is(format, "csv") || ts_text_is(format, "tsv")) format = ts_text_of("table");
    if (ts_text_is(format, "jags")) format = ts_text_of("coda");
    ts_error_set(error, TS_BAD_USAGE, "--format: no reader is named '%s'; there are",
                 options->format);
    for (const ts_reader *const *reader = options->readers; *reader; reader++) {
        options->format = (*reader)->name;
        if (ts_text_is(format, options->format)) return 0;
        ts_error_set(error, TS_BAD_USAGE, "%s %s%s", error->message, options->format,
                     reader[1] ? "," : "");
    }
    return error->code;
}

int ts_files_create(ts_strings patterns, const ts_file_options *options, ts_files **created,
                    ts_error *error) {
    static const ts_source_methods methods = {
        .read = ts_files_read, .progress = ts_files_progress, .warnings = ts_files_warnings};
    ts_files *files = *created = calloc(1, sizeof *files);
    if (!files) return ts_fail_memory(error);
    files->source.methods = &methods;
    files->notifier = -1;
    files->began_at = files->first_draw_at = NAN;
    files->threads = ts_pool_threads();
    files->scratch = calloc(files->threads.workers, sizeof *files->scratch);
    if (!files->scratch) return ts_fail_memory(error);
    if (patterns.count == 0) return ts_fail_usage(error, "name a file to read");
    for (size_t i = 0; i < patterns.count; i++)
        if (ts_list_add(&files->patterns, patterns.items[i], error)) return error->code;
    if (options) files->options = *options;
    return settle_options(&files->options, error);
}

void ts_files_free(ts_files *files) {
    if (!files) return;
    ts_files_unwatch(files);
    for (size_t i = 0; i < files->chain_count; i++) ts_cursor_free(&files->chains[i].cursor);
    for (size_t i = 0; i < files->file_count; i++) ts_file_free(files->files[i]);
    for (size_t i = 0; files->scratch && i < files->threads.workers; i++) {
        free(files->scratch[i].text.bytes);
        free(files->scratch[i].fields.bytes);
    }
    if (files->notifier >= 0) close(files->notifier);
    ts_list_free(&files->patterns);
    ts_list_free(&files->names);
    ts_list_free(&files->repeated_paths);
    free(files->scratch);
    free(files->chains);
    free(files->files);
    free(files->copy_states);
    free(files->late_chain);
    free(files);
}

ts_source *ts_files_source(ts_files *files) {
    return &files->source;
}

bool ts_pattern_is_glob(const char *pattern) {
    if (strpbrk(pattern, "*?") || !strncmp(pattern, "~/", 2)) return true;
    return strchr(pattern, '[') && access(pattern, F_OK) != 0;
}

static int compare_naturally(const void *first, const void *second) {
    return strverscmp(*(char *const *)first, *(char *const *)second);
}

int ts_pattern_expand(const char *pattern, ts_list *paths, ts_error *error) {
    if (!ts_pattern_is_glob(pattern)) return ts_list_add(paths, pattern, error);
    glob_t found;
    int outcome = glob(pattern, GLOB_NOSORT | GLOB_MARK | GLOB_TILDE, NULL, &found);
    int status = outcome == GLOB_NOSPACE ? ts_fail_memory(error) : 0;
    if (outcome == 0) qsort(found.gl_pathv, found.gl_pathc, sizeof(char *), compare_naturally);
    for (size_t i = 0; outcome == 0 && !status && i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        if (path[strlen(path) - 1] != '/') status = ts_list_add(paths, path, error);
    }
    globfree(&found);
    return status;
}

int ts_files_add(ts_files *files, const char *path, size_t pattern, ts_file **file,
                 ts_error *error) {
    ts_file **list = realloc(files->files, (files->file_count + 1) * sizeof(ts_file *));
    if (!list) return ts_fail_memory(error);
    files->files = list;
    *file = ts_file_create(strcmp(path, "-") ? path : "standard input");
    if (!*file) return ts_fail_memory(error);
    (*file)->pattern = pattern;
    (*file)->named = !strcmp(path, files->patterns.items[pattern]);
    size_t at = files->file_count++;
    for (; at > 0; at--) {
        const ts_file *before = list[at - 1];
        if (before->pattern < pattern ||
            (before->pattern == pattern && strverscmp(before->path, path) < 0))
            break;
        list[at] = list[at - 1];
    }
    list[at] = *file;
    return 0;
}

ts_file *ts_files_twin(const ts_files *files, const struct stat *status) {
    for (size_t i = 0; i < files->file_count; i++) {
        ts_file *file = files->files[i];
        if (file->descriptor >= 0 && file->status.st_ino == status->st_ino &&
            file->status.st_dev == status->st_dev)
            return file;
    }
    return NULL;
}

void ts_files_run(const ts_files *files, uint64_t bytes, size_t count, ts_task task,
                  void *argument) {
    uint64_t total = 0;
    for (size_t i = 0; i < files->file_count; i++)
        total += (uint64_t)files->files[i]->status.st_size;
    /* Starting the pool takes longer than reading small files. */
    if (total >= 1 << 18 && bytes >= 1 << 16)
        files->threads.run(count, task, argument);
    else
        for (size_t i = 0; i < count; i++) task(argument, i, 0);
}

static ts_file_info info_of(const ts_file *file) {
    if (!file || file->descriptor < 0 || file->standing != TS_FILE_COUNTS ||
        file->contents.layout.companion)
        return (ts_file_info){0};
    const ts_reader *reader = file->contents.reader;
    bool guess = !file->contents.opened && reader == &ts_reader_table;
    return (ts_file_info){file->path, reader && !guess ? reader->name : NULL,
                          file->contents.finished};
}

size_t ts_files_count(const ts_files *files) {
    size_t count = 0;
    for (size_t i = 0; i < files->file_count; i++) count += info_of(files->files[i]).path != NULL;
    return count;
}

ts_file_info ts_files_file(const ts_files *files, size_t index) {
    for (size_t i = 0; i < files->file_count; i++) {
        ts_file_info info = info_of(files->files[i]);
        if (info.path && index-- == 0) return info;
    }
    return (ts_file_info){0};
}

ts_file_info ts_files_chain(const ts_files *files, size_t chain) {
    return info_of(chain < files->chain_count ? files->chains[chain].file : NULL);
}
