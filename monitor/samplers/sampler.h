/* The samplers that need their own way of being stopped, or of having their output mended. */
#ifndef TS_MONITOR_SAMPLER_H
#define TS_MONITOR_SAMPLER_H

typedef enum {
    TS_SAMPLER_OTHER,
    TS_SAMPLER_CLIENT, /* attached to our socket, so it hears STOP */
    TS_SAMPLER_STAN,
    TS_SAMPLER_MRBAYES,
    TS_SAMPLER_BEAST
} ts_sampler;

#endif
