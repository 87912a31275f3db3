/* Ranges, certificates and regenerations are the user's claims, so the draws test them. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/engine/state.h"

enum { FEWEST_AUDITED_TOURS = 100 };

void ts_audit_ranges(ts_engine *engine, uint64_t first, const ts_block *block) {
    for (ts_bounded_column *range = engine->ranges; range < engine->ranges + engine->range_count;
         range++)
        for (size_t row = 0; row < block->rows && !range->broken_at; row++) {
            double x = block->values[row * block->stride + range->column];
            if (x >= range->low && x <= range->high) continue;
            range->broken_at = first + row;
            range->broken_chain = engine->chain;
            range->broken_value = x;
        }
}

/* Keeps the first refutation of each kind. */
__attribute__((format(printf, 3, 4))) static void refute(ts_engine *engine, const char *code,
                                                         const char *format, ...) {
    for (size_t i = 0; i < engine->refutation_count; i++)
        if (!strcmp(engine->refutations[i].code, code)) return;
    ts_refutation *refutation = &engine->refutations[engine->refutation_count++];
    refutation->code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refutation->message, sizeof refutation->message, format, arguments);
    va_end(arguments);
}

static void report_ranges(ts_engine *engine) {
    for (const ts_bounded_column *range = engine->ranges;
         range < engine->ranges + engine->range_count; range++)
        if (range->broken_at) {
            refute(engine, "out-of-range",
                   "%.80s is %.10g at draw %" PRIu64 " of chain %zu, outside its declared range "
                   "of %.10g to %.10g, so no goal on its mean can be met. Correct --range and run "
                   "again.",
                   engine->config.names.items[range->column], range->broken_value, range->broken_at,
                   range->broken_chain + 1, range->low, range->high);
            return;
        }
}

static void audit_certificate(ts_engine *engine) {
    if (!engine->config.certificate || engine->certificate_refuted) return;
    double x = ts_tours_refute(engine->tours, &engine->certificate);
    if (x == 0) return;
    engine->certificate_refuted = true;
    refute(engine, "certificate-refuted",
           "The tours refute the certificate: they run past %.0f draws far more than it allows "
           "(it bounds the mean excess by %.3g), so no certified goal can be met. Check its "
           "constants, and that they belong to this regeneration rule, unthinned.",
           x, ts_certificate_excess(&engine->certificate, x));
}

void ts_engine_refute_certificate(ts_engine *engine, const char *why) {
    engine->certificate_refuted = true;
    refute(engine, "certificate-refuted", "%s", why);
}

static void audit_series(ts_engine *engine, const ts_series *series, const ts_tour_counts *counts,
                         bool independent, const char *subject) {
    const char *finding = NULL;
    if (independent && ts_series_is_correlated(series, counts))
        finding = "successive tours are correlated";
    else if (ts_series_chains_differ(series, counts, engine->config.chains, !independent))
        finding = "the chains' tours differ";
    if (!finding) return;
    engine->regenerations_refuted = true;
    refute(engine, "regeneration-refuted",
           "The regenerations are not real: %s in %.80s, so no goal that rests on tours can be "
           "met. Check the rule, or give --regen none for the asymptotic guarantee.",
           finding, subject);
}

static void audit_regenerations(ts_engine *engine) {
    const ts_tours *tours = engine->tours;
    ts_tour_counts counts = ts_tours_counts(tours);
    if (engine->regenerations_refuted || counts.finished < FEWEST_AUDITED_TOURS) return;
    ts_tour_counts singly = {counts.finished, 0, counts.finished, counts.finished};
    audit_series(engine, &tours->length_series, &singly, true, "their lengths");
    for (const ts_measure *measure = tours->measures;
         measure < tours->measures + tours->measure_count; measure++)
        if (measure->kind == TS_OF_VALUE || measure->kind == TS_OF_EVENT)
            audit_series(engine, &measure->series, &counts, engine->certificate.steps <= 1,
                         engine->config.names.items[measure->quantity.column]);
}

static const char *why_withdrawn(ts_engine *engine, const ts_target *target) {
    if (target->range && target->range->broken_at) return "a value lies outside its declared range";
    if (!target->measure) return NULL;
    if (engine->regenerations_refuted) return "the regenerations are refuted";
    if (engine->certificate_refuted && target->guarantee == TS_CERTIFIED)
        return "the certificate is refuted";
    if (!target->measure->saw_nan && isfinite(target->measure->series.sums.sum)) return NULL;
    return "it has a value that is not a finite number";
}

void ts_audit(ts_engine *engine) {
    report_ranges(engine);
    /* Copies of a chain repeat each long tour, which would refute a true claim. */
    if (engine->tours && !engine->has_copies) {
        audit_certificate(engine);
        audit_regenerations(engine);
    }
    if (!engine->tours && !engine->refutation_count) return;
    for (ts_target *target = engine->targets; target < engine->targets + engine->target_count;
         target++) {
        const char *why = target->withdrawn ? NULL : why_withdrawn(engine, target);
        if (!why) continue;
        target->withdrawn = true;
        target->state = TS_GOAL_OPEN;
        target->progress = 0;
        target->interval = (ts_interval){NAN, NAN, NAN, why};
    }
}
