/* The journal's file as a sequence of checksummed blocks. docs/journal.md gives the format. */
#ifndef TS_MONITOR_JOURNAL_LOG_H
#define TS_MONITOR_JOURNAL_LOG_H

#include <sys/types.h>
#include <tourstop/engine.h>

#define TS_LOG_FILE "journal.tsj"
#define TS_LOG_MAGIC "tourstop-jnl"
enum { TS_LOG_VERSION = 1, TS_LOG_START = 16 };

typedef enum {
    TS_ENTRY_RUN = 1,
    TS_ENTRY_COLUMNS,
    TS_ENTRY_CHAINS,
    TS_ENTRY_MEMBER,
    TS_ENTRY_DRAWS,
    TS_ENTRY_GAP,
    TS_ENTRY_ENDING,
    TS_ENTRY_HALT,
    TS_ENTRY_DECISION,
    TS_ENTRY_ABSENT
} ts_entry_kind;

enum { TS_ENTRY_WARMUP = 1, TS_ENTRY_THINNED = 2, TS_ENTRY_ENSEMBLE = 4 };

/* A block's header, just as it lies in the file. */
typedef struct ts_entry {
    uint16_t kind, flags;
    uint32_t chain;
    uint64_t first; /* a draw's index, or the one number that another kind holds */
    uint64_t count; /* of draws, or else of the payload's bytes */
    uint64_t previous, skip, skip_end;
    uint64_t payload_hash, hash;
} ts_entry;

_Static_assert(sizeof(ts_entry) == 64 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "headers and draws are written as they lie in memory");

typedef struct ts_log {
    int fd;
    char *path;
    uint64_t end, flushed;
    /* A copy of the file's bytes from `window_start`. While writing it reaches to `end`, so draws
       that are read soon after they come cost no system call. */
    char *window;
    uint64_t window_start;
    size_t window_size;
} ts_log;

/* Each opens `folder`'s file, or with NULL makes a nameless one. Close it even after a failure. */
int ts_log_create(ts_log *log, const char *folder, bool is_private, ts_error *error);
int ts_log_open(ts_log *log, const char *folder, bool writable, ts_error *error);
void ts_log_close(ts_log *log);
int ts_log_prepare(const char *folder, bool is_private, ts_error *error);
bool ts_log_exists(const char *folder);
/* As `mkdir -p`, and checks that the folder can be written in. -1 and errno on failure. */
int ts_make_folders(const char *folder, mode_t mode);

void ts_entry_seal(ts_entry *entry, uint64_t offset, const void *payload, size_t size);
bool ts_entry_is_sound(const ts_entry *entry, uint64_t offset);
bool ts_entry_holds(const ts_entry *entry, const void *payload, size_t size);

/* Seals the entry and puts it at the end. */
int ts_log_append(ts_log *log, ts_entry *entry, const void *payload, size_t size, ts_error *error);
int ts_log_flush(ts_log *log, ts_error *error);
int ts_log_sync(ts_log *log, ts_error *error);
int ts_log_read(const ts_log *log, uint64_t offset, void *bytes, size_t size, ts_error *error);
/* Unless the window holds the header at `offset`, moves it there. Not for use while writing. */
int ts_log_read_ahead(ts_log *log, uint64_t offset, ts_error *error);
/* Drops everything from `offset`, so that writing can go on there. `keep` saves it beside. */
int ts_log_cut(ts_log *log, uint64_t offset, bool keep, ts_error *error);
/* Gives back the space of everything before `offset`, where the file system can. */
void ts_log_release(const ts_log *log, uint64_t offset);

#endif
