/* The quantile procedure of section 6.3. */
#include <math.h>

#include <tourstop/reference.h>

static void finish_tour(ts_tour_moments *moments, double tours) {
    double change = moments->open - moments->mean;
    moments->mean += change / tours;
    moments->squares += change * (moments->open - moments->mean);
    moments->open = 0;
}

void ts_tail_tours_add(ts_tail_tours *run, double value, bool starts_tour) {
    bool in_tour = run->length.open > 0;
    if (!in_tour && !starts_tour) return;
    if (in_tour && starts_tour) {
        run->tours++;
        finish_tour(&run->length, run->tours);
        finish_tour(&run->below, run->tours);
        finish_tour(&run->above, run->tours);
    }
    run->length.open++;
    run->below.open += value <= run->low;
    run->above.open += value >= run->high;
}

/* The three means share delta. */
static double margin(const ts_tail_tours *run, const ts_tour_moments *moments, double tours,
                     ts_tail_claim claim) {
    double variance = run->tours >= 2 ? moments->squares / (run->tours - 1) : NAN;
    return ts_subexponential_margin(tours, variance, claim.A, claim.a, claim.delta / 3);
}

ts_tail_bounds ts_tail_tours_bounds(const ts_tail_tours *run, double tours, ts_tail_claim claim) {
    double length = run->length.mean - margin(run, &run->length, tours, claim);
    if (isnan(length)) return (ts_tail_bounds){NAN, NAN};
    if (length <= 0) return (ts_tail_bounds){1, 1};
    return (ts_tail_bounds){
        fmin(1, (run->below.mean + margin(run, &run->below, tours, claim)) / length),
        fmin(1, (run->above.mean + margin(run, &run->above, tours, claim)) / length)};
}

static bool suffices(const ts_tail_tours *pilot, double tours, double target, ts_tail_claim claim) {
    ts_tail_bounds bounds = ts_tail_tours_bounds(pilot, tours, claim);
    return bounds.below <= target && bounds.above <= target;
}

double ts_tail_tours_needed(const ts_tail_tours *pilot, double target, ts_tail_claim claim) {
    double too_few = 1, enough = 0x1p52;
    if (!suffices(pilot, enough, target, claim)) return INFINITY;
    while (enough - too_few > 1) {
        double middle = floor((too_few + enough) / 2);
        *(suffices(pilot, middle, target, claim) ? &enough : &too_few) = middle;
    }
    return enough;
}
