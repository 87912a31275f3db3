#include "plugins/readers/readers.h"

const ts_reader *const ts_builtin_readers[] = {
    &ts_reader_stan,     &ts_reader_jsonl,
    &ts_reader_mrbayes,  &ts_reader_beast,
    &ts_reader_revbayes, &ts_reader_phylobayes,
    &ts_reader_coda,     &ts_reader_cobaya,
    &ts_reader_table,    NULL,
};
