/* A radix sort on short keys. The first keys are linear in the value, which separates nearly all
   draws of a usual posterior. Runs that share a key and are out of order are sorted again on the
   leading bits in which they differ. */
#include "core/diagnostics/sort.h"

#include <math.h>
#include <string.h>

#include "core/vector.h"

enum { MOST_DIGIT_BITS = 11, KEY_SHIFT = 32, SHORT_RUN = 24 };

ts_ordered ts_ordered_layout(ts_arena *arena, size_t capacity) {
    ts_ordered ordered = {0};
    ordered.values = ts_arena_take(arena, capacity, sizeof(double));
    ordered.places = ts_arena_take(arena, capacity, sizeof(uint32_t));
    return ordered;
}

ts_sorter ts_sorter_layout(ts_arena *arena, size_t capacity) {
    ts_sorter sorter = {.result = ts_ordered_layout(arena, capacity)};
    sorter.items = ts_arena_take(arena, capacity, sizeof(uint64_t));
    sorter.spare = ts_arena_take(arena, capacity, sizeof(uint64_t));
    return sorter;
}

static int bit_length(uint64_t x) {
    return x ? 64 - __builtin_clzll(x) : 0;
}

/* A key has two digits, and about a thousand values for each item. */
static int digit_bits(size_t count) {
    int bits = (bit_length(count) + 10) / 2;
    return bits < MOST_DIGIT_BITS ? bits : MOST_DIGIT_BITS;
}

static void sort_by_key(uint64_t *restrict items, uint64_t *restrict spare, size_t count,
                        int bits) {
    uint32_t low[1 << MOST_DIGIT_BITS], high[1 << MOST_DIGIT_BITS];
    uint32_t digits = 1U << bits, mask = digits - 1;
    memset(low, 0, digits * sizeof *low);
    memset(high, 0, digits * sizeof *high);
    for (size_t i = 0; i < count; i++) {
        uint32_t key = items[i] >> KEY_SHIFT;
        low[key & mask]++;
        high[key >> bits]++;
    }
    for (uint32_t digit = 0, low_start = 0, high_start = 0; digit < digits; digit++) {
        uint32_t lows = low[digit], highs = high[digit];
        low[digit] = low_start;
        high[digit] = high_start;
        low_start += lows;
        high_start += highs;
    }
    for (size_t i = 0; i < count; i++) spare[low[(items[i] >> KEY_SHIFT) & mask]++] = items[i];
    for (size_t i = 0; i < count; i++) items[high[spare[i] >> (KEY_SHIFT + bits)]++] = spare[i];
}

/* An integer that rises with x. */
static uint64_t rising_bits(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits >> 63 ? ~bits : bits | (UINT64_C(1) << 63);
}

static void key_by_bits(ts_sorter *sorter, size_t start, size_t end, int bits) {
    const ts_ordered *result = &sorter->result;
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = start; i < end; i++) {
        uint64_t key = rising_bits(result->values[i]);
        least = key < least ? key : least;
        most = key > most ? key : most;
    }
    int surplus = bit_length(most - least) - 2 * bits;
    for (size_t i = start; i < end; i++) {
        uint64_t key = (rising_bits(result->values[i]) - least) >> (surplus > 0 ? surplus : 0);
        sorter->items[i] = key << KEY_SHIFT | result->places[i];
    }
}

TS_VECTORISED static void key_by_value(uint64_t *items, const double *values, size_t count,
                                       double least, double slope) {
    for (size_t i = 0; i < count; i++)
        items[i] = (uint64_t)(uint32_t)(int32_t)((values[i] - least) * slope) << KEY_SHIFT | i;
}

static void insertion_sort(ts_ordered *result, size_t start, size_t end) {
    for (size_t i = start + 1; i < end; i++) {
        double value = result->values[i];
        uint32_t place = result->places[i];
        size_t j = i;
        for (; j > start && result->values[j - 1] > value; j--) {
            result->values[j] = result->values[j - 1];
            result->places[j] = result->places[j - 1];
        }
        result->values[j] = value;
        result->places[j] = place;
    }
}

/* Sorts keyed items into the result. Each level of recursion settles at least 14 of 64 bits. */
static void sort_items(ts_sorter *sorter, const double *values, size_t start, size_t end) {
    ts_ordered *result = &sorter->result;
    const uint64_t *items = sorter->items;
    sort_by_key(sorter->items + start, sorter->spare, end - start, digit_bits(end - start));
    for (size_t i = start; i < end; i++) {
        result->places[i] = (uint32_t)items[i];
        result->values[i] = values[(uint32_t)items[i]];
    }
    for (size_t i = start + 1, settled = start; i < end; i++) {
        if (result->values[i - 1] <= result->values[i]) continue;
        uint64_t key = items[i] >> KEY_SHIFT;
        size_t first = i - 1, last = i + 1;
        while (first > settled && items[first - 1] >> KEY_SHIFT == key) first--;
        while (last < end && items[last] >> KEY_SHIFT == key) last++;
        if (last - first <= SHORT_RUN) {
            insertion_sort(result, first, last);
        } else {
            key_by_bits(sorter, first, last, digit_bits(last - first));
            sort_items(sorter, values, first, last);
        }
        i = settled = last;
    }
}

const ts_ordered *ts_sort(ts_sorter *sorter, const double *values, size_t count, double least,
                          double most) {
    double slope = (ldexp(1, 2 * digit_bits(count)) - 1) / (most - least);
    if (slope > 0 && isfinite(slope))
        key_by_value(sorter->items, values, count, least, slope);
    else
        for (size_t i = 0; i < count; i++) sorter->items[i] = i;
    sort_items(sorter, values, 0, count);
    sorter->result.count = count;
    return &sorter->result;
}

size_t ts_ordered_below(const ts_ordered *ordered, double x) {
    size_t first = 0;
    for (size_t left = ordered->count; left > 0; left /= 2)
        first += ordered->values[first + left / 2] < x ? left - left / 2 : 0;
    return first;
}
