#include "monitor/journal/track.h"

#include <inttypes.h>
#include <stdlib.h>

static ts_link link_for(const ts_track *track, uint64_t block) {
    return block ? track->links[__builtin_popcountll(block) - 1] : (ts_link){.end = 1};
}

uint64_t ts_track_next(const ts_track *track) {
    return link_for(track, track->blocks).end;
}

void ts_track_point(const ts_track *track, ts_entry *entry) {
    ts_link skip = link_for(track, (track->blocks + 1) & track->blocks);
    entry->previous = link_for(track, track->blocks).offset;
    entry->skip = skip.offset;
    entry->skip_end = skip.end;
}

int ts_track_add(ts_track *track, const ts_entry *entry, uint64_t offset, ts_error *error) {
    size_t depth = __builtin_popcountll(track->blocks + 1);
    if (depth > track->capacity) {
        ts_link *links = realloc(track->links, (depth + 7) * sizeof *links);
        if (!links) return ts_fail_memory(error);
        track->links = links;
        track->capacity = depth + 7;
    }
    track->links[depth - 1] = (ts_link){offset, entry->first + entry->count};
    track->blocks++;
    return 0;
}

static const ts_stop *last_stop(const ts_trail *trail) {
    return &trail->stops[trail->count - 1];
}

static int visit(ts_trail *trail, const ts_log *log, ts_link link, ts_error *error) {
    if (trail->count == trail->capacity) {
        size_t capacity = 2 * trail->capacity + 4;
        ts_stop *stops = realloc(trail->stops, capacity * sizeof *stops);
        if (!stops) return ts_fail_memory(error);
        trail->stops = stops;
        trail->capacity = capacity;
    }
    ts_stop *stop = &trail->stops[trail->count];
    stop->offset = link.offset;
    if (ts_log_read(log, link.offset, &stop->entry, sizeof stop->entry, error)) return TS_FAILED;
    if (!ts_entry_is_sound(&stop->entry, link.offset) ||
        stop->entry.first + stop->entry.count != link.end)
        return ts_fail(error, "the journal %s was damaged at byte %" PRIu64 " while in use",
                       log->path, link.offset);
    trail->count++;
    return 0;
}

const ts_stop *ts_track_find(const ts_track *track, ts_trail *trail, const ts_log *log,
                             uint64_t draw, ts_error *error) {
    if (trail->count && last_stop(trail)->entry.first > draw) trail->count = 0;
    while (trail->count && last_stop(trail)->entry.first + last_stop(trail)->entry.count <= draw)
        trail->count--;
    if (!trail->count && visit(trail, log, link_for(track, track->blocks), error)) return NULL;
    while (last_stop(trail)->entry.first > draw) {
        const ts_entry *entry = &last_stop(trail)->entry;
        ts_link back = entry->skip_end > draw ? (ts_link){entry->skip, entry->skip_end}
                                              : (ts_link){entry->previous, entry->first};
        if (visit(trail, log, back, error)) return NULL;
    }
    return last_stop(trail);
}
