#include "monitor/files/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int add_sighting(ts_sightings *list, ts_sighting sighting, const char *path,
                        ts_error *error) {
    if (ts_buffer_reserve(&list->items, (list->count + 1) * sizeof sighting) &&
        (sighting.path = strdup(path))) {
        ((ts_sighting *)list->items.bytes)[list->count++] = sighting;
        return 0;
    }
    if (sighting.descriptor >= 0) close(sighting.descriptor);
    return ts_fail_memory(error);
}

static void free_sightings(ts_sightings *list) {
    ts_sighting *items = list->items.bytes;
    for (size_t i = 0; i < list->count; i++) {
        if (items[i].descriptor >= 0) close(items[i].descriptor);
        free(items[i].path);
    }
    free(items);
}

void ts_probe_free(ts_probe *probe) {
    ts_list_free(&probe->patterns);
    free_sightings(&probe->known);
    free_sightings(&probe->found);
    *probe = (ts_probe){0};
}

int ts_probe_prepare(ts_probe *probe, const ts_files *files, ts_error *error) {
    for (size_t i = 0; i < files->patterns.count; i++)
        if (ts_list_add(&probe->patterns, files->patterns.items[i], error)) return error->code;
    for (size_t i = 0; i < files->file_count; i++) {
        const ts_file *file = files->files[i];
        ts_sighting known = {
            .status = file->status, .scanned = file->contents.scanned, .descriptor = -1};
        if (file->descriptor >= 0 && add_sighting(&probe->known, known, file->path, error))
            return error->code;
    }
    return 0;
}

bool ts_status_differs(const struct stat *first, const struct stat *second) {
    return first->st_ino != second->st_ino || first->st_dev != second->st_dev ||
           first->st_size != second->st_size || first->st_mtim.tv_sec != second->st_mtim.tv_sec ||
           first->st_mtim.tv_nsec != second->st_mtim.tv_nsec;
}

static const ts_sighting *find_known(const ts_probe *probe, const char *path) {
    const ts_sighting *known = probe->known.items.bytes;
    for (size_t i = 0; i < probe->known.count; i++) {
        const ts_sighting *next = &known[(probe->found.count + i) % probe->known.count];
        if (!strcmp(next->path, path)) return next;
    }
    return NULL;
}

/* So that the loop finds the new bytes in the cache. */
static void fetch(int descriptor, uint64_t from, uint64_t size) {
    char bytes[1 << 16];
    for (uint64_t at = from; at < size && at - from < TS_SCAN_BUDGET; at += sizeof bytes)
        if (pread(descriptor, bytes, sizeof bytes, (off_t)at) <= 0) return;
}

static int look_at(ts_probe *probe, const char *path, size_t pattern) {
    const ts_sighting *known = find_known(probe, path);
    if (known && !S_ISREG(known->status.st_mode)) return 0;
    ts_sighting found = {.pattern = pattern, .descriptor = ts_open_input(path, O_NONBLOCK)};
    if (found.descriptor < 0 && (errno == ENOENT || errno == ESTALE || errno == EINTR)) return 0;
    if (found.descriptor < 0)
        return ts_fail(&probe->error, "cannot open %s: %s", path, strerror(errno));
    if (fstat(found.descriptor, &found.status) ||
        (known && !ts_status_differs(&found.status, &known->status))) {
        close(found.descriptor);
        found.descriptor = -1;
    } else if (known) {
        fetch(found.descriptor, known->scanned, (uint64_t)found.status.st_size);
    }
    return add_sighting(&probe->found, found, path, &probe->error);
}

void ts_probe_run(ts_probe *probe) {
    int status = 0;
    for (size_t i = 0; !status && i < probe->patterns.count; i++) {
        ts_list paths = {0};
        if (!strcmp(probe->patterns.items[i], "-")) continue;
        status = ts_pattern_expand(probe->patterns.items[i], &paths, &probe->error);
        for (size_t j = 0; !status && j < paths.count; j++)
            status = look_at(probe, paths.items[j], i);
        ts_list_free(&paths);
    }
}
