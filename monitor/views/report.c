#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/cli/text.h"
#include "monitor/views/page.h"
#include "monitor/views/table.h"

/* A parameter's plots take about 8 kB for each chain. */
enum { PLOTTED_MAX = 250 };

static int cannot_write(const char *path, ts_error *error) {
    return ts_fail(error, "cannot write the report %s: %s", path, strerror(errno));
}

static bool is_html(const char *path) {
    static const char START[] = "<!doctype html";
    char head[sizeof START] = "";
    FILE *file = fopen(path, "re");
    if (!file) return false;
    bool read = fgets(head, sizeof head, file);
    fclose(file);
    return read && strcasecmp(head, START) == 0;
}

int ts_report_check(const char *path, ts_error *error) {
    struct stat file;
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    bool exists = stat(path, &file) == 0;
    if (access(exists ? path : dirname(copy), W_OK)) return cannot_write(path, error);
    if (exists && file.st_size > 0 && !is_html(path))
        return ts_fail_usage(error,
                             "%s exists and is no HTML page, so the report would destroy "
                             "it; give another name",
                             path);
    return 0;
}

static json_t *gather(ts_run_view *view) {
    size_t indices[PLOTTED_MAX], count = ts_table_worst(view->snapshot, indices, PLOTTED_MAX);
    json_t *plots = json_object();
    for (size_t i = 0; i < count; i++) {
        if (!json_object_set_new(plots, ts_figure_ess(indices[i]).text,
                                 ts_run_view_plots(view, indices[i])))
            continue;
        json_decref(plots);
        return NULL;
    }
    return json_pack("{s:O, s:o, s:o}", "run", ts_run_view_digest(view), "table",
                     ts_run_view_table(view), "plots", plots);
}

/* With no "<" in it, no name can end the script element that holds the data. */
static int write_escaped(const char *text, size_t size, void *file) {
    for (size_t i = 0; i < size; i++)
        if ((text[i] == '<' ? fputs("\\u003c", file) : putc(text[i], file)) == EOF) return -1;
    return 0;
}

int ts_report_write(const char *path, ts_run_view *view, ts_error *error) {
    /* A live page does without some plots, but a report is kept. */
    if (view->history.lacked_memory || (view->traces.started && !view->traces.names.count))
        return ts_fail_memory(error);
    unsigned long failures = ts_json_failures();
    json_t *data = ts_json_if_whole(gather(view), failures);
    if (!data) return ts_fail_memory(error);
    FILE *file = fopen(path, "we");
    bool written = file && fputs(ts_page, file) != EOF &&
                   fputs("<script type=\"application/json\" id=\"report\">", file) != EOF &&
                   json_dump_callback(data, write_escaped, file, JSON_COMPACT) == 0 &&
                   fputs("</script>\n", file) != EOF;
    json_decref(data);
    if (file && fclose(file)) written = false;
    return written ? 0 : cannot_write(path, error);
}
