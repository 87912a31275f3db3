/* The page, live or as a report with its data inside. */
#ifndef TS_VIEWS_PAGE_H
#define TS_VIEWS_PAGE_H

#include "monitor/views/run_view.h"

/* Put together from the folder page/ when the program is built. */
extern const char ts_page[];

/* Whether a report can be written there, without destroying anything but another page. */
int ts_report_check(const char *path, ts_error *error);
int ts_report_write(const char *path, ts_run_view *view, ts_error *error);

#endif
