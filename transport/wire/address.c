#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "transport/wire/socket.h"

const char *ts_given_or_variable(const char *given, const char *variable) {
    const char *value = given && *given ? given : getenv(variable);
    return value && *value ? value : NULL;
}

char *ts_default_address(char address[TS_ADDRESS_MAX]) {
    const char *runtime = ts_given_or_variable(NULL, "XDG_RUNTIME_DIR");
    if (runtime)
        snprintf(address, TS_ADDRESS_MAX, "ipc://%s/tourstop/socket", runtime);
    else
        snprintf(address, TS_ADDRESS_MAX, "ipc:///tmp/tourstop-%u/socket", (unsigned)geteuid());
    return address;
}

bool ts_address_is_ipv6(const char *address) {
    return !strncmp(address, "tcp://[", 7);
}

const char *ts_ipc_path(const char *address) {
    return strncmp(address, "ipc://", 6) ? NULL : address + 6;
}

bool ts_folder_is_private(const char *path, ts_reason *reason) {
    char copy[TS_ADDRESS_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = dirname(copy);
    struct stat facts;
    if ((mkdir(folder, 0700) && errno != EEXIST) || lstat(folder, &facts))
        return ts_because(reason, "cannot make the folder %s: %s", folder, strerror(errno));
    if (S_ISDIR(facts.st_mode) && facts.st_uid == geteuid() && !(facts.st_mode & 077)) return true;
    return ts_because(reason,
                      "%s is not a private folder, so other users could stop your samplers; "
                      "a socket needs a folder of your own with mode 700",
                      folder);
}

static bool find_address(const char *given, char address[TS_ADDRESS_MAX], ts_reason *reason) {
    given = ts_given_or_variable(given, "TOURSTOP_ADDRESS");
    /* Under /tmp, another user could have made the default folder first. */
    if (!given) return ts_folder_is_private(ts_ipc_path(ts_default_address(address)), reason);
    if (!ts_ipc_path(given) && strncmp(given, "tcp://", 6) != 0)
        return ts_because(reason, TS_BAD_ADDRESS, given);
    if (snprintf(address, TS_ADDRESS_MAX, "%s", given) < TS_ADDRESS_MAX) return true;
    return ts_because(reason, "an address may have %d bytes at most", TS_ADDRESS_MAX - 1);
}

bool ts_destination_find(const char *address, const char *key_file, const char *server_key_file,
                         ts_destination *destination, ts_reason *reason) {
    memset(destination, 0, sizeof *destination);
    if (!find_address(address, destination->address, reason)) return false;
    if (ts_ipc_path(destination->address)) return true; /* its folder guards it, not keys */
    key_file = ts_given_or_variable(key_file, "TOURSTOP_KEY");
    server_key_file = ts_given_or_variable(server_key_file, "TOURSTOP_SERVER_KEY");
    if (!key_file && !server_key_file) return true;
    if (!key_file || !server_key_file)
        return ts_because(reason, "CURVE needs both your secret key (TOURSTOP_KEY) and the "
                                  "monitor's public key (TOURSTOP_SERVER_KEY)");
    return ts_key_read(key_file, "secret", &destination->secret, reason) &&
           ts_key_read(server_key_file, "public", &destination->server, reason);
}
