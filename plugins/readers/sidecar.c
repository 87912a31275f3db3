#include "plugins/readers/sidecar.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int ts_sidecar_read(const char *path, int (*take)(void *context, ts_text line, ts_error *error),
                    void *context, ts_error *error) {
    FILE *stream = fopen(path, "re");
    if (!stream) return ts_fail(error, "cannot open %s: %s", path, strerror(errno));
    char *buffer = NULL;
    size_t capacity = 0, number = 0;
    int status = 0;
    for (ssize_t size; !status && (size = getline(&buffer, &capacity, stream)) > 0;) {
        ts_text rest = {buffer, buffer + size}, line;
        if (++number == 1 && ts_text_starts(rest, "\xef\xbb\xbf")) rest.begin += 3;
        if (ts_row_next(&rest, &line) && take(context, line, error))
            status = ts_fail(error, "%s, line %zu: %s", path, number, error->message);
    }
    if (!status && !feof(stream))
        status = ts_fail(error, "cannot read %s: %s", path, strerror(errno));
    free(buffer);
    fclose(stream);
    return status;
}
