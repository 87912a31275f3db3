#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "transport/wire/socket.h"

static bool parse_key(const char *line, const char *kind, ts_key *key) {
    char word[8], text[TS_KEY_TEXT + 1];
    uint8_t bytes[32];
    if (sscanf(line, "%7s %41s", word, text) != 2 || strcmp(word, kind) != 0 ||
        strlen(text) != TS_KEY_TEXT - 1 || !zmq_z85_decode(bytes, text))
        return false;
    memcpy(key->text, text, TS_KEY_TEXT);
    return true;
}

static bool read_lines(FILE *file, const char *path, const char *kind,
                       bool (*each)(const ts_key *, void *), void *context, ts_reason *reason) {
    char line[1024];
    size_t found = 0;
    for (size_t number = 1; fgets(line, sizeof line, file); number++) {
        const char *start = line + strspn(line, " \t\r\n");
        if (!*start || *start == '#') continue;
        ts_key key;
        if (!parse_key(start, kind, &key))
            return ts_because(reason, "%s:%zu: expected a %s key, as in keygen's %s file", path,
                              number, kind, *kind == 's' ? ".key" : ".pub");
        if (!each(&key, context)) return ts_because(reason, "out of memory");
        found++;
    }
    if (ferror(file)) return ts_because(reason, "cannot read %s: %s", path, strerror(errno));
    return found || ts_because(reason, "%s holds no %s key", path, kind);
}

bool ts_keys_read(const char *path, const char *kind, bool (*each)(const ts_key *, void *),
                  void *context, ts_reason *reason) {
    FILE *file = fopen(path, "re");
    if (!file) return ts_because(reason, "cannot open %s: %s", path, strerror(errno));
    struct stat facts;
    bool good = read_lines(file, path, kind, each, context, reason);
    if (good && !strcmp(kind, "secret") && !fstat(fileno(file), &facts) && (facts.st_mode & 007))
        good = ts_because(reason, "%s is a secret key that other users can reach: chmod 600", path);
    fclose(file);
    return good;
}

static bool keep(const ts_key *key, void *place) {
    *(ts_key *)place = *key;
    return true;
}

bool ts_key_read(const char *path, const char *kind, ts_key *key, ts_reason *reason) {
    return ts_keys_read(path, kind, keep, key, reason);
}
