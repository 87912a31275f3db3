/* The HTTP server: the page, its data and /metrics, on loopback and behind a token. */
#ifndef TS_VIEWS_WEB_H
#define TS_VIEWS_WEB_H

#include "monitor/views/views.h"

typedef struct ts_web ts_web;

/* Does what ts_views_answer does. */
typedef json_t *(*ts_answerer)(void *context, const json_t *request);

/* It does not keep the loop alive. */
ts_web *ts_web_open(uv_loop_t *loop, uint16_t port, ts_answerer answer, void *context,
                    ts_error *error);
/* The page's address, token included. */
const char *ts_web_address(const ts_web *web);
/* Serves until Ctrl-C or SIGTERM. Call it outside uv_run. */
void ts_web_linger(ts_web *web);
/* With `farewell`, an open page first gets a moment to fetch the last figures. Call it outside
   uv_run. */
void ts_web_close(ts_web *web, bool farewell);

#endif
