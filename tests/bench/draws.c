/* Writes the benchmark's input: FOLDER/draws_CHAIN.csv as CmdStan would, and the same parameters as
   FOLDER/draws.f64, raw doubles by chain, draw and column.

   Usage: bench.draws FOLDER CHAINS DRAWS COLUMNS normal|slow|discrete|heavy */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "examples/models/random.h"

typedef struct shape {
    long chains, draws, columns;
    double rho;
    bool discrete, heavy;
} shape;

static void write_header(FILE *file, const shape *size, long chain) {
    fprintf(
        file,
        "# stan_version_major = 2\n# stan_version_minor = 39\n# stan_version_patch = 0\n"
        "# model = bench_model\n# method = sample (Default)\n#   sample\n"
        "#     num_samples = %ld\n#     num_warmup = 1000\n#     save_warmup = false\n"
        "#     thin = 1\n#     algorithm = hmc\n#       hmc\n#         engine = nuts\n"
        "#           nuts\n#             max_depth = 10\n#         metric = diag_e\n# id = %ld\n"
        "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__",
        size->draws, chain);
    for (long column = 1; column < size->columns; column++) fprintf(file, ",x.%ld", column);
    fputs("\n# Adaptation terminated\n# Step size = 0.5\n"
          "# Diagonal elements of inverse mass matrix:\n# 1\n",
          file);
}

/* Writes it with six decimals, far faster than printf, and returns what was written. */
static double write_value(FILE *file, double value) {
    char text[32], *start = text + sizeof text;
    long long millionths = llround(value * 1e6), rest = llabs(millionths);
    for (int place = 0; place < 7 || rest; place++, rest /= 10) {
        if (place == 6) *--start = '.';
        *--start = (char)('0' + rest % 10);
    }
    if (millionths < 0) *--start = '-';
    size_t length = (size_t)(text + sizeof text - start) - (millionths % 1000000 ? 0 : 7);
    fwrite_unlocked(start, 1, length, file);
    return (double)millionths / 1e6;
}

static void write_draws(FILE *text, FILE *raw, const shape *size, long chain, double *state) {
    rng random = rng_seeded(1, (uint64_t)chain);
    double noise = sqrt(1 - size->rho * size->rho);
    for (long column = 0; column < size->columns; column++) state[column] = rng_normal(&random);
    for (long draw = 0; draw < size->draws; draw++) {
        for (long column = 0; column < size->columns; column++) {
            double x = state[column] = size->rho * state[column] + noise * rng_normal(&random);
            if (size->discrete) x = floor(2 * x);
            if (size->heavy) x = tan(M_PI / 2 * erf(x / M_SQRT2));
            if (column) fputc_unlocked(',', text);
            x = write_value(text, 10 + x);
            fwrite_unlocked(&x, sizeof x, 1, raw);
            if (column) continue;
            fputs_unlocked(",0.9,0.5,3,7,0,", text);
            write_value(text, 10 + rng_normal(&random));
        }
        fputc_unlocked('\n', text);
    }
    fputs("# \n#  Elapsed Time: 1 seconds (Warm-up)\n#                1 seconds (Sampling)\n"
          "#                2 seconds (Total)\n# \n",
          text);
}

static FILE *create(const char *folder, const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    if (file) return file;
    perror(path);
    exit(1);
}

int main(int count, char **words) {
    if (count != 6) return 2;
    shape size = {strtol(words[2], NULL, 10),    strtol(words[3], NULL, 10),
                  strtol(words[4], NULL, 10),    strcmp(words[5], "slow") ? 0.3 : 0.99,
                  !strcmp(words[5], "discrete"), !strcmp(words[5], "heavy")};
    FILE *raw = create(words[1], "draws.f64");
    double *state = calloc((size_t)size.columns, sizeof *state);
    bool failed = !state;
    for (long chain = 1; chain <= size.chains && !failed; chain++) {
        char name[64];
        snprintf(name, sizeof name, "draws_%ld.csv", chain);
        FILE *text = create(words[1], name);
        write_header(text, &size, chain);
        write_draws(text, raw, &size, chain, state);
        failed = fclose(text);
    }
    free(state);
    return fclose(raw) || failed;
}
