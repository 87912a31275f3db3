#ifndef TS_PLUGINS_READERS_H
#define TS_PLUGINS_READERS_H

#include <tourstop/reader.h>

/* In the order in which they are tried. The last, `table`, recognises anything. Ends in NULL. */
extern const ts_reader *const ts_builtin_readers[];

extern const ts_reader ts_reader_stan, ts_reader_mrbayes, ts_reader_beast, ts_reader_revbayes,
    ts_reader_phylobayes, ts_reader_coda, ts_reader_cobaya, ts_reader_jsonl, ts_reader_table;

#endif
