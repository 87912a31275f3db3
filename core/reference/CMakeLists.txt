ts_add_folders(tourstop-core .)
