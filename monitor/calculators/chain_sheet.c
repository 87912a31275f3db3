#include "monitor/calculators/chain_sheet.h"

#include <math.h>

static void show_details(ts_sheet *sheet, const ts_markov_details *details, size_t states) {
    ts_sheet_vector(sheet, "stationary", "stationary law", details->stationary, states);
    ts_sheet_answer(sheet, "birth_death", "birth and death", details->birth_death);
    ts_sheet_whole(sheet, "median", "median state",
                   details->birth_death ? details->median + 1.0 : NAN);
    ts_sheet_number(sheet, "hitting_time", "mean steps to it, at most", details->median_time);
    ts_sheet_answer(sheet, "can_be_dominated", isnan(details->trace) ? NULL : "can be dominated",
                    details->can_be_dominated);
    ts_sheet_number(sheet, "trace", NULL, details->trace);
    ts_sheet_number(sheet, "least_trace", NULL, details->least_trace);
    if (isnan(details->trace))
        ts_sheet_print(sheet,
                       "  %-26s undecided: Theorem 43 needs an irreducible, reversible chain",
                       "can be dominated");
    else
        ts_sheet_print(sheet, "  %-26s %.6g; a trace of %.6g would rule that out (Theorem 43)",
                       "trace", details->trace, details->least_trace);
}

void ts_show_mixing(ts_sheet *sheet, const ts_markov_facts *facts, const ts_markov_details *details,
                    const ts_mixing *mixing, double tv) {
    ts_sheet_section(sheet, NULL, "The chain");
    ts_sheet_whole(sheet, "states", "states", facts->states);
    ts_sheet_answer(sheet, "irreducible", "irreducible", facts->irreducible);
    ts_sheet_whole(sheet, "period", "period", facts->period);
    ts_sheet_answer(sheet, "reversible", facts->irreducible ? "reversible" : NULL,
                    facts->reversible);
    if (details) show_details(sheet, details, (size_t)facts->states);

    ts_sheet_section(sheet, NULL, "Mixing");
    ts_sheet_number(sheet, "gap", "absolute spectral gap", facts->gap);
    ts_sheet_number(sheet, "relaxation_time", "relaxation time",
                    facts->gap > 0 ? 1 / facts->gap : NAN);
    ts_sheet_number(sheet, "second_eigenvalue", "second eigenvalue", facts->second_eigenvalue);
    ts_sheet_number(sheet, "least_eigenvalue", "least eigenvalue", facts->least_eigenvalue);
    ts_sheet_whole(sheet, "mixing_time", "mixing time", mixing->time);
    ts_sheet_text(sheet, "why_no_mixing_time", "no exact mixing time", mixing->why_not);
    ts_sheet_whole(sheet, "least_mixing_time", isnan(mixing->time) ? "mixing time, at least" : NULL,
                   mixing->least_time);
    ts_sheet_number(sheet, "tv", "to a total variation of", tv);
    ts_sheet_number(sheet, "distance", NULL, mixing->distance);
    ts_sheet_bounds(sheet, &mixing->bounds, tv, mixing);
}

void ts_show_atom(ts_sheet *sheet, ts_atom atom) {
    ts_sheet_section(sheet, "atom", "The best atom: P(tour >= t) <= A exp(-a t)");
    ts_sheet_whole(sheet, "state", "state", isnan(atom.mean_tour) ? NAN : atom.state + 1.0);
    ts_sheet_number(sheet, "mean_tour", "mean tour", atom.mean_tour);
    ts_sheet_number(sheet, "A", NULL, atom.A);
    ts_sheet_number(sheet, "a", NULL, atom.a);
    /* Moved outward by more than printing can round them back. */
    char tail[64];
    snprintf(tail, sizeof tail, "%.6g,%.6g", atom.A * (1 + 1e-5), atom.a * (1 - 1e-5));
    ts_sheet_text(sheet, "tail", NULL, atom.why_not ? NULL : tail);
    ts_sheet_text(sheet, "why_not", "none", atom.why_not);
    if (atom.why_not) return;
    ts_sheet_print(sheet, "  %-26s --tail %s", "for the monitor", tail);
    ts_sheet_print(sheet, "  %-26s --matrix FILE --atom %zu", "or, exactly", atom.state + 1);
    ts_sheet_print(sheet, "  %-26s --regen atom:COLUMN=VALUE, as the draws name state %zu",
                   "either one with", atom.state + 1);
}

void ts_show_moments(ts_sheet *sheet, const ts_moments *moments, const ts_moments *other) {
    ts_sheet_section(sheet, NULL, "The function (Proposition 15, Theorem 17)");
    ts_sheet_number(sheet, "mean", "mean", moments->mean);
    ts_sheet_number(sheet, "variance", "variance", moments->variance);
    ts_sheet_number(sheet, "asymptotic_variance", "asymptotic variance",
                    moments->asymptotic_variance);
    if (other)
        ts_sheet_number(sheet, "asymptotic_variance_vs", "the same under Q",
                        other->asymptotic_variance);
    ts_sheet_number(sheet, "autocorrelation_time", "draws per effective draw",
                    moments->asymptotic_variance / moments->variance);
    ts_sheet_text(sheet, "why_no_variance", "none", moments->why_not);
}

static void show_witness(ts_sheet *sheet, const ts_dominance *d, const double *witness,
                         size_t states) {
    bool found = d->dominates == TS_NO;
    ts_sheet_section(sheet, NULL, found ? "A function of variance 1 for which Q is better" : NULL);
    ts_sheet_vector(sheet, "witness", "witness", found ? witness : NULL, states);
    ts_sheet_number(sheet, "witness_variance", "its asymptotic variance", d->witness_variance_p);
    ts_sheet_number(sheet, "witness_variance_vs", "the same under Q", d->witness_variance_q);
    ts_sheet_whole(sheet, "worse_dimensions", "dimensions where Q wins",
                   found ? d->worse_dimensions : NAN);
    ts_sheet_answer(sheet, "shared_eigenvectors", NULL,
                    found ? d->shared_eigenvectors : TS_UNDECIDED);
    if (!found) return;
    ts_sheet_print(
        sheet, "  %-26s %s", "Theorems 29 and 35",
        d->shared_eigenvectors
            ? "Q wins on the negative eigenspace of Q - P, and P on all at right angles to it"
            : "do not apply: P and Q - P do not share these eigenvectors; the witness holds "
              "anyway");
}

void ts_show_dominance(ts_sheet *sheet, const ts_dominance *d, const double *witness,
                       size_t states) {
    static const char *const mixtures[] = {
        "nor does aP + (1-a)R dominate aQ + (1-a)R, for any a > 0 and reversible R (Theorem 37)",
        "aP + (1-a)R dominates aQ + (1-a)S, for a > 0 and reversible R that dominates or equals S "
        "(Theorems 37 and 38)"};
    ts_sheet_section(sheet, NULL, "This chain, P, against Q (Theorems 23 and 24)");
    ts_sheet_answer(sheet, "dominates", "P dominates Q", d->dominates);
    ts_sheet_answer(sheet, "dominated", "Q dominates P", d->dominated);
    ts_sheet_text(sheet, "why_undecided", "because", d->why_not);
    ts_sheet_answer(sheet, "peskun", "P above Q in Peskun order", d->peskun);
    ts_sheet_number(sheet, "least_eigenvalue_of_difference", "least eigenvalue of Q - P",
                    d->least_eigenvalue);
    ts_sheet_number(sheet, "tolerance", d->tolerance > 1e-9 ? "put down to rounding" : NULL,
                    d->tolerance);
    ts_sheet_text(sheet, "mixtures", "mixtures",
                  d->why_not ? NULL : mixtures[d->dominates == TS_YES]);
    show_witness(sheet, d, witness, states);
}
