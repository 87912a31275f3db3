#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "monitor/commands/command.h"

int ts_helper_program(const char *name, char *path, size_t size, ts_error *error) {
    char self[PATH_MAX];
    int failure = uv_exepath(self, &(size_t){sizeof self});
    if (failure) return ts_fail(error, "cannot find tourstop's own path: %s", uv_strerror(failure));
    snprintf(path, size, "%.*s../libexec/tourstop/%s", (int)(basename(self) - self), self, name);
    if (!access(path, X_OK)) return 0;
    return ts_fail(error, "a part of tourstop is not installed: %s: %s", path, strerror(errno));
}
