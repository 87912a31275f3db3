/* A sampler that runs until tourstop says to stop. MODEL names one of the chains in models/.

       tourstop run --until 'mean(beta1) +- 0.05' -- hmo
*/
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include <tourstop/client.h>

#include "models/model.h"

extern const model MODEL;

static void sample(rng *random, double draws) {
    double state[MODEL_STATE];
    MODEL.init(state);
    ts_chain *chain = ts_attach(&(ts_attach_options){.names = MODEL.columns, .count = MODEL.count});
    for (long long i = 0; (double)i < draws; i++) {
        double regen = MODEL.step(state, random);
        if (ts_push(chain, state, regen)) break;
    }
    ts_detach(chain);
}

/* The same draws as a table, for `tourstop summary`. */
static int print(rng *random, double draws) {
    double state[MODEL_STATE];
    MODEL.init(state);
    for (size_t j = 0; j < MODEL.count; j++) printf("%s,", MODEL.columns[j]);
    puts("regen__");
    for (long long i = 0; (double)i < draws && !ferror(stdout); i++) {
        double regen = MODEL.step(state, random);
        for (size_t j = 0; j < MODEL.count; j++) printf("%.17g,", state[j]);
        printf("%.17g\n", regen);
    }
    if (!fflush(stdout) && !ferror(stdout)) return 0;
    perror(MODEL.name);
    return 1;
}

static bool read_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    if (end != text && !*end && *number >= 0 && *number < 0x1p63) return true;
    fprintf(stderr, "%s: '%s' is not a number from 0 up\n", MODEL.name, text);
    return false;
}

static int usage(FILE *stream) {
    fprintf(stream,
            "usage: %s [--seed N] [--chain N] [--draws N] [--csv]\n"
            "  --seed N   default 1\n"
            "  --chain N  each has its own random numbers; default TOURSTOP_CHAIN, else 1\n"
            "  --draws N  the most to make; default 1e8, or 1e5 with --csv\n"
            "  --csv      print the draws, with regen__, and attach to no monitor\n",
            MODEL.name);
    return stream == stdout ? 0 : 2;
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"seed", 1, NULL, 's'},  {"chain", 1, NULL, 'c'},
                                            {"draws", 1, NULL, 'n'}, {"csv", 0, NULL, 'p'},
                                            {"help", 0, NULL, 'h'},  {NULL, 0, NULL, 0}};
    double seed = 1, chain = 1, draws = -1;
    bool csv = false;
    const char *given_chain = getenv("TOURSTOP_CHAIN");
    if (given_chain && !read_number(given_chain, &chain)) return 2;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        double *number = option == 's' ? &seed : option == 'c' ? &chain : &draws;
        if (option == 'h' || option == '?') return usage(option == 'h' ? stdout : stderr);
        if (option == 'p')
            csv = true;
        else if (!read_number(optarg, number))
            return 2;
    }
    if (optind < argc) return usage(stderr);

    rng random = rng_seeded((uint64_t)seed, (uint64_t)chain);
    if (csv) return print(&random, draws < 0 ? 1e5 : draws);
    sample(&random, draws < 0 ? 1e8 : draws);
    return 0;
}
