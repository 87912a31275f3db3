#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/calculators/pool.h"
#include "core/scan.h"
#include "monitor/calculators/chain_sheet.h"
#include "monitor/calculators/commands.h"
#include "plugins/matrix_file.h"
#include "plugins/number_table.h"

enum { MOST_RANK = 32 };

typedef struct {
    ts_question question;
    const char *f, *vs, *group;
    ts_list steps;
    uint64_t most_states, hypercube, copies;
    bool product, json;
} options;

#define AT(field) offsetof(options, field)

static const ts_option MATRIX_OPTIONS[] = {
    {"tv", "DISTANCE", "the distance for the mixing time; default 0.25", ts_set_fraction,
     AT(question.tv)},
    {"at", "STEPS", "give distances at this step; default the mixing time", ts_set_steps,
     AT(question.at)},
    {"f", "FILE", "a function's value at each state, for its asymptotic variance", ts_set_text,
     AT(f)},
    {"vs", "FILE", "another matrix with the same stationary law, to compare with", ts_set_text,
     AT(vs)},
    {"max-states", "N", "the largest matrix to hold whole; default 3000", ts_set_count,
     AT(most_states)},
    {"json", NULL, "print one JSON object", ts_set_flag, AT(json)},
    {0}};

static const ts_option WALK_OPTIONS[] = {
    {"group", "ORDERS", "a walk on a product of cyclic groups, such as 12 or 4x6", ts_set_text,
     AT(group)},
    {"step", "MOVE[:CHANCE]",
     "one of its steps, such as 1,0:1/4; repeatable; those with no chance share what is left",
     ts_set_list, AT(steps)},
    {"hypercube", "N", "the lazy walk on the N-cube", ts_set_count, AT(hypercube)},
    {"product", NULL, "the files are independent chains that all step at once", ts_set_flag,
     AT(product)},
    {"copies", "N", "the product of N copies of each file's chain", ts_set_count, AT(copies)},
    {0}};

/* What one answer needs and must free. */
typedef struct {
    const options *o;
    ts_pool pool;
    ts_markov **chains;
    size_t count;
    json_t *warnings;
    ts_sheet sheet;
} job;

static int load(job *j, const char *path, ts_error *error) {
    ts_matrix_file file;
    if (ts_matrix_file_read(path, &file, error)) return error->code;
    if (file.rescaling > 1e-9)
        ts_warn(j->warnings, "rescaled",
                "%s: rows were rescaled, since their sums missed 1 by up to %.2g", path,
                file.rescaling);
    ts_sparse_matrix matrix = {file.states, file.starts, file.columns, file.values, file.rounding};
    int status = ts_markov_create(&matrix, j->o->most_states, &j->chains[j->count], error);
    ts_matrix_file_free(&file);
    if (status) return ts_fail(error, "%s: %s", path, error->message);
    if (ts_markov_details_of(j->chains[j->count++]).balanced && matrix.rounding > 1e-9)
        ts_warn(j->warnings, "balanced",
                "%s is reversible only within its rounding, so each pair of opposite flows was "
                "averaged",
                path);
    return 0;
}

static int answer_matrix(job *j, const char *path, ts_error *error) {
    const options *o = j->o;
    if (load(j, path, error) || (o->vs && load(j, o->vs, error))) return error->code;
    ts_markov *p = j->chains[0], *q = j->chains[1];
    ts_markov_facts facts = ts_markov_facts_of(p);
    ts_markov_details details = ts_markov_details_of(p);
    size_t n = (size_t)facts.states;
    double *f = ts_pool_doubles(&j->pool, n), *witness = ts_pool_doubles(&j->pool, n);
    if (!f || !witness) return ts_fail_memory(error);
    ts_dominance dominance;
    ts_moments moments, other;
    ts_mixing mixing;
    if (q && ts_markov_dominance(p, q, &dominance, witness, error))
        return ts_fail(error, "%s and %s: %s", path, o->vs, error->message);
    if (o->f &&
        (ts_read_state_function(o->f, n, f, error) || ts_markov_moments(p, f, &moments, error) ||
         (q && ts_markov_moments(q, f, &other, error))))
        return error->code;
    if (ts_markov_mixing(p, o->question, &mixing, error)) return error->code;
    ts_show_mixing(&j->sheet, &facts, &details, &mixing, o->question.tv);
    ts_show_atom(&j->sheet, ts_markov_atom(p));
    if (o->f) ts_show_moments(&j->sheet, &moments, q ? &other : NULL);
    if (q) ts_show_dominance(&j->sheet, &dominance, witness, n);
    return 0;
}

/* Reads whole numbers between commas or x's, and returns how many; 0 if anything else is there. */
static size_t scan_integers(const char *text, size_t length, int64_t *values) {
    const char *end = text + length;
    for (size_t count = 0; count < MOST_RANK; text++) {
        char *rest;
        values[count] = strtoll(text, &rest, 10);
        if (rest == text || values[count] == INT64_MAX || values[count] == INT64_MIN) break;
        text = rest + strspn(rest, " ");
        count++;
        if (text == end) return count;
        if (!strchr(",xX", *text)) break;
    }
    return 0;
}

/* Chances that were typed to a few decimals are rescaled, as a matrix's rows are. */
static int parse_steps(const ts_list *texts, size_t rank, int64_t *steps, double *chances,
                       ts_error *error) {
    double sum = 0, unsaid = 0;
    ts_digits digits = {0};
    for (size_t s = 0; s < texts->count; s++) {
        const char *text = texts->items[s], *colon = strchrnul(text, ':');
        if (scan_integers(text, colon - text, steps + s * rank) != rank)
            return ts_fail_usage(
                error, "--step %s needs %zu whole numbers, one for each factor of the group", text,
                rank);
        if (*colon && !(ts_parse_cell(colon + 1, &chances[s], &digits) && chances[s] > 0))
            return ts_fail_usage(error, "--step %s needs a chance above 0 after its colon", text);
        sum += chances[s];
        unsaid += !*colon;
    }
    bool rounded = unsaid == 0 && fabs(sum - 1) <= ts_digits_slack(&digits);
    for (size_t s = 0; s < texts->count; s++)
        chances[s] = chances[s] == 0 ? (1 - sum) / unsaid : chances[s] / (rounded ? sum : 1);
    return 0;
}

static int group_mixing(job *j, ts_markov_facts *facts, ts_mixing *mixing, ts_error *error) {
    const options *o = j->o;
    int64_t orders[MOST_RANK];
    size_t rank = scan_integers(o->group, strlen(o->group), orders);
    if (rank == 0)
        return ts_fail_usage(error, "--group needs up to %d orders, such as 12 or 4x6, not '%s'",
                             MOST_RANK, o->group);
    int64_t *steps = ts_pool_take(&j->pool, o->steps.count * rank + MOST_RANK, sizeof *steps);
    double *chances = ts_pool_doubles(&j->pool, o->steps.count);
    if (!steps || !chances) return ts_fail_memory(error);
    if (parse_steps(&o->steps, rank, steps, chances, error)) return error->code;
    ts_group_walk walk = {rank, o->steps.count, orders, steps, chances};
    return ts_group_mixing(&walk, o->question, facts, mixing, error);
}

static int answer_without_matrix(job *j, const ts_list *paths, ts_error *error) {
    const options *o = j->o;
    if (o->f || o->vs) return ts_fail_usage(error, "--f and --vs need a single matrix");
    for (size_t i = 0; i < paths->count; i++)
        if (load(j, paths->items[i], error)) return error->code;
    ts_markov_facts facts;
    ts_mixing mixing;
    int status = o->group ? group_mixing(j, &facts, &mixing, error)
                 : o->hypercube
                     ? ts_hypercube_mixing(o->hypercube, o->question, &facts, &mixing, error)
                     : ts_product_mixing(j->chains, j->count, fmax(1, o->copies), o->question,
                                         &facts, &mixing, error);
    if (status) return status;
    ts_show_mixing(&j->sheet, &facts, NULL, &mixing, o->question.tv);
    ts_sheet_section(&j->sheet, NULL,
                     o->hypercube ? "From drift and minorization (Jerison, Theorem 7.6)" : NULL);
    if (o->hypercube)
        ts_sheet_number(&j->sheet, "drift_gap", "spectral gap, at least", 0.5 / o->hypercube);
    return 0;
}

static int answer(job *j, const ts_list *paths, ts_error *error) {
    const options *o = j->o;
    bool product = o->product || o->copies;
    if ((paths->count > 0) + (o->group != NULL) + (o->hypercube > 0) != 1)
        return ts_fail_usage(error, "give one of a matrix's file, --group and --hypercube");
    if (!o->group != !o->steps.count)
        return ts_fail_usage(error, "--group and --step need each other");
    if (product && !paths->count) return ts_fail_usage(error, "a product is of matrices' files");
    if (paths->count > 1 && !product)
        return ts_fail_usage(error, "there are %zu files; use --vs to compare two, or --product",
                             paths->count);
    j->chains = ts_pool_take(&j->pool, paths->count + 1, sizeof(ts_markov *));
    if (!j->chains || !j->warnings) return ts_fail_memory(error);
    if (paths->count && !product) return answer_matrix(j, paths->items[0], error);
    return answer_without_matrix(j, paths, error);
}

static int chain_main(ts_call *call, ts_error *error) {
    options o = {.question = {0.25, NAN}, .most_states = TS_MARKOV_DENSE_STATES};
    ts_option_group groups[] = {{"Questions", MATRIX_OPTIONS, &o},
                                {"Chains with no matrix of their own", WALK_OPTIONS, &o}};
    int status = ts_command_parse(call, groups, sizeof groups / sizeof *groups, error);
    job j = {.o = &o, .warnings = json_array(), .sheet = ts_sheet_open(o.json)};
    if (!status) status = answer(&j, &call->arguments.operands, error);
    if (!status) ts_sheet_warnings(&j.sheet, j.warnings);
    json_decref(j.warnings);
    for (size_t i = 0; i < j.count; i++) ts_markov_free(j.chains[i]);
    ts_list_free(&o.steps);
    return ts_sheet_close(&j.sheet, ts_pool_close(&j.pool, status), error);
}

const ts_command ts_command_chain = {
    .name = "chain",
    .summary = "exact answers and bounds for a finite Markov chain",
    .usage = "[OPTION]... FILE",
    .description =
        "Gives the stationary law, spectral gap and exact mixing time of a transition matrix, the "
        "bounds that apply to it, and its best atom with a tail certificate for the monitor. FILE "
        "is "
        "a table with a row for each state, a Matrix Market file, or - for standard input. States "
        "count from 1.\n"
        "With --vs it tells whether this chain, P, estimates every function at least as well as "
        "the "
        "other, Q, and if not, gives a function for which Q is better.",
    .examples = (const ts_example[]){{"Find the mixing time", "tourstop chain P.csv --tv 0.01"},
                                     {"Compare two samplers, in general and for one function",
                                      "tourstop chain P.csv --vs Q.csv --f F.csv"},
                                     {"Walk lazily round a circle",
                                      "tourstop chain --group 100 --step 0:1/2 --step 1 --step=-1"},
                                     {"Run 50 copies of a chain at once",
                                      "tourstop chain P.csv --copies 50"},
                                     {0}},
    .main = chain_main,
};
