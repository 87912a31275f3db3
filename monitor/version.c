const char ts_version[] = TOURSTOP_VERSION;
