#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <tourstop/plan.h>

#include "core/scan.h"
#include "monitor/analysis/certificate_options.h"
#include "monitor/calculators/commands.h"
#include "monitor/calculators/sheet.h"

typedef struct {
    const char *drift;
    ts_drift_problem problem;
    ts_question question;
    bool single, pair, json;
    ts_list goals;
    ts_plan plan;
    ts_certificate certificate;
} options;

static bool scan_two(const char *text, double *first, double *second) {
    return ts_scan_number(&text, first) && ts_scan_word(&text, ",") &&
           ts_scan_number(&text, second) && !*text;
}

static int set_range(void *field, const char *text, ts_error *error) {
    ts_plan *plan = field;
    const char *sign = strrchr(text, '=');
    if (scan_two(sign ? sign + 1 : text, &plan->low, &plan->high) && plan->low < plan->high)
        return 0;
    return ts_fail_usage(error, "expected NAME=LO,HI with LO below HI, not '%s'", text);
}

static int set_v(void *field, const char *text, ts_error *error) {
    if (ts_set_number(field, text, error)) return error->code;
    return *(double *)field >= 1 ? 0 : ts_fail_usage(error, "V is at least 1, not %s", text);
}

#define AT(field) offsetof(options, field)

static const ts_option BOUND_OPTIONS[] = {
    {"drift", "CONSTANTS",
     "lambda=L,K=K,eps=E[,m=STEPS][,v_outside=D][,M=BOUND]; M bounds V "
     "everywhere, and may stand for K",
     ts_set_text, AT(drift)},
    {"tv", "DISTANCE", "the distance to reach; default 0.01", ts_set_fraction, AT(question.tv)},
    {"at", "STEPS", "give distances at this step; default the burn-in", ts_set_steps,
     AT(question.at)},
    {"v-start", "V", "V at the start, or its mean; default 1", set_v, AT(problem.v_start)},
    {"single", NULL, "the small set is one state, so eps is not needed", ts_set_flag, AT(single)},
    {"pair", NULL,
     "V is a drift function for two coupled copies, and K bounds its mean after a "
     "failed attempt to couple",
     ts_set_flag, AT(pair)},
    {"monotone", NULL, "the chain is stochastically monotone in V", ts_set_flag,
     AT(problem.monotone)},
    {"beta", "RATE", "m-step minorizations have masses 1 - O(RATE^m)", ts_set_fraction,
     AT(problem.beta)},
    {"json", NULL, "print one JSON object", ts_set_flag, AT(json)},
    {0}};

static const ts_option PLAN_OPTIONS[] = {
    {"until", "GOAL", "estimate the draws that this certified goal takes; repeatable", ts_set_list,
     AT(goals)},
    {"confidence", "LEVEL", "for all the goals together; default 0.95", ts_set_fraction,
     AT(plan.confidence)},
    {"tail", "A,a", "P(tour >= t) <= A exp(-a t), besides or instead of --drift", ts_set_tail,
     AT(certificate)},
    {"minorization", "EPS", "every step starts a tour with at least this chance",
     ts_set_minorization, AT(certificate)},
    {"range", "NAME=LO,HI", "the parameter's range, which a mean needs", set_range, AT(plan)},
    {"truth", "VALUE", "a guess at the probability or the mean", ts_set_number, AT(plan.truth)},
    {"sd", "VALUE", "a guess at the parameter's standard deviation", ts_set_number, AT(plan.sd)},
    {"tour-length", "DRAWS", "a guess at the mean length of a tour", ts_set_number,
     AT(plan.tour_length)},
    {"autocorrelation-time", "DRAWS", "a guess at the draws per effective draw", ts_set_number,
     AT(plan.autocorrelation_time)},
    {0}};

/* Takes out M, which ts_drift_parse would read as m, and supplies what the kind leaves unsaid. */
static int parse_drift(options *o, ts_error *error) {
    char text[512], rest[sizeof text + 64] = "", *end = rest, *cursor;
    if (snprintf(text, sizeof text, "%s", o->drift) >= (int)sizeof text)
        return ts_fail_usage(error, "it is longer than %zu characters", sizeof text - 1);
    for (char *item = strtok_r(text, ",", &cursor); item; item = strtok_r(NULL, ",", &cursor)) {
        const char *value = item + strspn(item, " ");
        if (*value++ != 'M' || !ts_scan_word(&value, "="))
            end += sprintf(end, ",%s", item);
        else if (set_v(&o->problem.v_most, value, error))
            return error->code;
    }
    if (o->problem.v_most > 0 && !strpbrk(rest, "Kk"))
        end += sprintf(end, ",K=%.17g", o->problem.v_most);
    if (o->single && !strcasestr(rest, "eps")) sprintf(end, ",eps=1");
    return ts_drift_parse(rest + 1, &o->problem.drift, error);
}

static int solve(options *o, ts_drift_report *report, ts_error *error) {
    if (o->single && o->pair) return ts_fail_usage(error, "--single and --pair exclude each other");
    if (o->pair && o->goals.count)
        return ts_fail_usage(error,
                             "--until needs the tours of one chain, which --pair does not give");
    o->problem.kind = o->single ? TS_SINGLE_ELEMENT : o->pair ? TS_PAIR : TS_SMALL_SET;
    if (parse_drift(o, error)) return ts_fail_usage(error, "--drift: %s", error->message);
    if (o->single && (o->problem.drift.eps != 1 || o->problem.drift.m > 1))
        return ts_fail_usage(error, "--single means eps=1 and m=1; leave them out");
    if (ts_drift_bounds(&o->problem, o->question, report, error)) return error->code;
    if (!o->goals.count) return 0;
    if (ts_certificate_add_drift(&o->certificate, &o->problem.drift, error)) return error->code;
    if (o->problem.v_most == 0) return 0;
    return ts_certificate_add_tail(&o->certificate, report->constants.A, report->constants.a,
                                   error);
}

static void show_rounded(ts_sheet *sheet, const ts_short_bound *bound) {
    if (isnan(bound->steps)) return;
    ts_sheet_section(sheet, "rounded", NULL);
    ts_sheet_number(sheet, "scale", NULL, bound->scale);
    ts_sheet_number(sheet, "slope", NULL, bound->slope);
    ts_sheet_number(sheet, "rate", NULL, bound->rate);
    ts_sheet_whole(sheet, "burn_in", NULL, bound->steps);
    ts_sheet_print(sheet, "  %-26s (%g + %g t) %.15g^t, which takes %.0f steps",
                   "rounded up, to quote", bound->scale, bound->slope, bound->rate, bound->steps);
}

static void show_drift(ts_sheet *sheet, const options *o, const ts_drift_report *report) {
    const ts_drift_constants *c = &report->constants;
    const ts_bound *burn_in = report->bounds.items;
    ts_sheet_section(sheet, NULL, "Burn-in");
    ts_sheet_whole(sheet, "burn_in", "steps", burn_in->steps);
    ts_sheet_number(sheet, "tv", "to a total variation of", o->question.tv);
    ts_sheet_number(sheet, "v_start", "from a start with V =", fmax(1, o->problem.v_start));
    ts_sheet_number(sheet, "rate", "rate", c->rate);
    ts_sheet_number(sheet, "gap", "spectral gap, at least", report->gap);
    ts_sheet_number(sheet, "limit_gap", "by Theorem 4.6 alone", report->limit_gap);
    ts_sheet_text(sheet, "assumes", "needs", burn_in->assumes);
    show_rounded(sheet, &report->rounded);
    ts_sheet_section(
        sheet, NULL,
        o->pair ? NULL : "Tours: P(length >= t) <= A exp(-a t), from drift and minorization alone");
    ts_sheet_number(sheet, "A", "A", c->A);
    ts_sheet_number(sheet, "a", o->pair ? NULL : "a", c->a);
    ts_sheet_number(sheet, "r", NULL, c->r);
    ts_sheet_number(sheet, "B", NULL, c->B);
    ts_sheet_number(sheet, "J", NULL, c->J);
    ts_sheet_number(sheet, "L", NULL, c->L);
    ts_sheet_bounds(sheet, &report->bounds, o->question.tv, NULL);
}

typedef struct {
    ts_plan plan;
    double draws;
} estimate;

static int estimate_draws(const options *o, estimate *estimates, ts_error *error) {
    size_t intervals = o->goals.count;
    for (size_t i = 0; i < o->goals.count; i++)
        intervals += ts_scan_word(&(const char *){o->goals.items[i]}, "interval");
    for (size_t i = 0; i < o->goals.count; i++) {
        ts_plan *plan = &estimates[i].plan;
        *plan = o->plan;
        plan->goal = o->goals.items[i];
        plan->certificate = &o->certificate;
        plan->intervals = intervals;
        if (ts_plan_draws(plan, &estimates[i].draws, error)) return error->code;
        estimates[i].draws = ceil(estimates[i].draws);
    }
    return 0;
}

static void show_estimates(ts_sheet *sheet, const options *o, const estimate *estimates) {
    ts_sheet_section(sheet, NULL,
                     "Draws to certify, summed over chains: an estimate from the guesses shown");
    json_t *goals = json_array();
    double most = 0;
    for (const estimate *e = estimates; e < estimates + o->goals.count; e++) {
        most = fmax(most, e->draws);
        ts_sheet_print(sheet,
                       "  %-26s %.0f, if --truth %s --tour-length %.3g --autocorrelation-time %.3g",
                       e->plan.goal, e->draws, ts_cell_of(e->plan.truth, 4).text,
                       e->plan.tour_length, e->plan.autocorrelation_time);
        json_t *goal = json_pack("{so so so so so so}", "goal", ts_json_text(e->plan.goal), "draws",
                                 ts_json_whole(e->draws), "truth", ts_json_number(e->plan.truth),
                                 "sd", ts_json_number(e->plan.sd), "tour_length",
                                 ts_json_number(e->plan.tour_length), "autocorrelation_time",
                                 ts_json_number(e->plan.autocorrelation_time));
        sheet->failed |= json_array_append_new(goals, goal) != 0;
    }
    ts_sheet_put(sheet, "goals", goals);
    ts_sheet_whole(sheet, "draws", o->goals.count > 1 ? "all goals" : NULL, most);
    ts_sheet_number(sheet, "confidence", "confidence", o->plan.confidence);
}

static int answer(options *o, const ts_list *operands, ts_error *error) {
    if (operands->count)
        return ts_fail_usage(error, "'%s' belongs to no option", operands->items[0]);
    if (!o->drift && !(o->goals.count && isfinite(ts_certificate_excess(&o->certificate, 1))))
        return ts_fail_usage(error, "give --drift, or else --until with --tail or --minorization");
    ts_drift_report report;
    if (o->drift && solve(o, &report, error)) return error->code;
    estimate *estimates = calloc(o->goals.count + 1, sizeof *estimates);
    int status = estimates ? estimate_draws(o, estimates, error) : ts_fail_memory(error);
    ts_sheet sheet = ts_sheet_open(o->json);
    if (!status && o->drift) show_drift(&sheet, o, &report);
    if (!status && o->goals.count) show_estimates(&sheet, o, estimates);
    free(estimates);
    return ts_sheet_close(&sheet, status, error);
}

static int bound_main(ts_call *call, ts_error *error) {
    options o = {.question = {0.01, NAN},
                 .plan = {.confidence = 0.95,
                          .low = NAN,
                          .high = NAN,
                          .truth = NAN,
                          .sd = NAN,
                          .tour_length = NAN,
                          .autocorrelation_time = NAN}};
    ts_option_group groups[] = {{"Drift and minorization", BOUND_OPTIONS, &o},
                                {"Planning a run", PLAN_OPTIONS, &o}};
    int status = ts_command_parse(call, groups, sizeof groups / sizeof *groups, error);
    if (!status) status = answer(&o, &call->arguments.operands, error);
    ts_list_free(&o.goals);
    return status;
}

const ts_command ts_command_bound = {
    .name = "bound",
    .summary = "burn-in and run length from drift and minorization constants",
    .usage = "--drift CONSTANTS [OPTION]...",
    .description =
        "Bounds a chain's distance from its stationary law, and says what each bound assumes. The "
        "constants describe a function V >= 1 with PV <= lambda V outside a small set and PV <= K "
        "on "
        "it, where m steps from that set share the mass eps.\n"
        "With --until it estimates how many draws a certified goal will take.",
    .examples =
        (const ts_example[]){
            {"Find a burn-in", "tourstop bound --drift lambda=0.61,K=3.05,eps=0.287 --tv 0.01"},
            {"Start far out, with a bounded V",
             "tourstop bound --drift lambda=0.8,M=50,eps=0.2,m=3 --v-start 50"},
            {"Plan a run",
             "tourstop bound --tail 2.58,0.096 --until 'prob(x<=0)<0.025' --truth 0.01"},
            {0}},
    .main = bound_main,
};
