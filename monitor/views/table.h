/* The table of parameters. */
#ifndef TS_VIEWS_TABLE_H
#define TS_VIEWS_TABLE_H

#include "monitor/views/fields.h"
#include "monitor/views/figures.h"
#include "monitor/views/pen.h"

/* Vehtari et al. (2021) advise against trusting figures beyond these. */
#define TS_RHAT_LIMIT 1.01
#define TS_ESS_LIMIT 400.0

enum { TS_TABLE_COLUMNS = 9 };

typedef struct ts_table_row {
    ts_figure cells[TS_TABLE_COLUMNS]; /* mean, MCSE, sd, three quantiles, two ESS, R-hat */
    unsigned doubtful;                 /* a bit for each cell that is beyond its limit */
} ts_table_row;

ts_table_row ts_table_format(const json_t *parameter);
/* The lower of bulk and tail ESS. */
double ts_table_ess(const json_t *parameter);
/* Writes the indices of up to `most` parameters, the bottleneck first and then those that mix
   worst, and says how many. */
size_t ts_table_worst(const json_t *snapshot, size_t *indices, size_t most);

/* False without memory. */
bool ts_table_print(ts_pen *pen, const json_t *snapshot);
/* A list of snapshots gets a first column with the run's name. */
void ts_table_print_csv(FILE *stream, const json_t *snapshots);

#endif
