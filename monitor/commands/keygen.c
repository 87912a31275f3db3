#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "monitor/cli/text.h"
#include "monitor/commands/command.h"
#include "transport/wire/socket.h"

static int write_key(const char *path, mode_t mode, const char *kind, const ts_key *key,
                     ts_error *error) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0 && errno == EEXIST)
        return ts_fail(error, "%s is there already, and a key is never overwritten", path);
    bool good = file >= 0 && dprintf(file, "%s %s\n", kind, key->text) > 0;
    if (file >= 0 && close(file)) good = false;
    if (good) return 0;
    ts_error_set(error, TS_FAILED, "cannot write %s: %s", path, strerror(errno));
    if (file >= 0) unlink(path);
    return TS_FAILED;
}

static int keygen_main(ts_call *call, ts_error *error) {
    int result = ts_command_parse(call, NULL, 0, error);
    if (result) return result;
    const ts_list *operands = &call->arguments.operands;
    if (operands->count != 1) return ts_fail_usage(error, "keygen needs one name for its files");
    char secret_path[PATH_MAX], public_path[PATH_MAX];
    snprintf(secret_path, sizeof secret_path, "%s.key", operands->items[0]);
    if (snprintf(public_path, sizeof public_path, "%s.pub", operands->items[0]) >= PATH_MAX)
        return ts_fail_usage(error, "the name is too long for a file");
    ts_key secret, public;
    if (zmq_curve_keypair(public.text, secret.text))
        return ts_fail(error, "cannot make a key: %s", zmq_strerror(errno));
    if (write_key(secret_path, 0600, "secret", &secret, error)) return error->code;
    if (write_key(public_path, 0644, "public", &public, error)) {
        unlink(secret_path);
        return error->code;
    }
    ts_print(stdout, "wrote %s, to keep secret, and %s, to hand out\n", secret_path, public_path);
    return 0;
}

const ts_command ts_command_keygen = {
    .name = "keygen",
    .summary = "make a pair of keys for TCP",
    .usage = "NAME",
    .description =
        "Writes a secret key to NAME.key and its public key to NAME.pub. The daemon needs a pair, "
        "and so does each user.\n"
        "Give serve its secret key with --key, and its users' public keys with --allow. Give "
        "samplers, status and stop their user's secret key in TOURSTOP_KEY, and the daemon's "
        "public "
        "key in TOURSTOP_SERVER_KEY.",
    .examples = (const ts_example[]){{"Make the daemon's keys", "tourstop keygen monitor"},
                                     {"Make your own", "tourstop keygen me"},
                                     {0}},
    .main = keygen_main};
