#include "monitor/views/views.h"

int ts_set_web(void *field, const char *text, ts_error *error) {
    uint64_t port = 0;
    if (text && ts_set_whole(&port, text, error)) return error->code;
    if (port > UINT16_MAX) return ts_fail_usage(error, "a port is at most 65535, not %s", text);
    *(ts_web_setting *)field = (ts_web_setting){true, (uint16_t)port};
    return 0;
}

#define FIELD(name) offsetof(ts_view_options, name)

static const ts_option OPTIONS[] = {
    {"json", NULL, "print the final snapshot as one JSON object", ts_set_flag, FIELD(json)},
    {"csv", NULL, "print the table of parameters as CSV", ts_set_flag, FIELD(csv)},
    {"quiet", NULL, "show no progress", ts_set_flag, FIELD(quiet), 'q'},
    {"log", "FILE", "append a snapshot as a line of JSON, now and then and at the end", ts_set_text,
     FIELD(log)},
    {"web", "[PORT]", "serve a live page and /metrics on 127.0.0.1; default: any free port",
     ts_set_web, FIELD(web)},
    {"report", "FILE", "at the end, write that page as one self-contained HTML file", ts_set_text,
     FIELD(report)},
    {"on-stop", "COMMAND",
     "at the end, run this shell command with the final snapshot on its standard input",
     ts_set_text, FIELD(on_stop)},
    {NULL},
};

ts_option_group ts_views_group(ts_view_options *options) {
    return (ts_option_group){.title = "Output", .options = OPTIONS, .target = options};
}
