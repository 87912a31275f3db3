#include "monitor/calculators/sheet.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "monitor/cli/options.h"

enum { SHOWN_VALUES = 12 };

ts_sheet ts_sheet_open(bool json) {
    json_t *root = json_object();
    return (ts_sheet){json, !root, false, root, root};
}

int ts_sheet_close(ts_sheet *sheet, int status, ts_error *error) {
    if (!status && sheet->failed) status = ts_fail_memory(error);
    if (!status && sheet->json && (json_dumpf(sheet->root, stdout, 0) || putchar('\n') == EOF))
        status = ts_fail(error, "cannot write to standard output");
    json_decref(sheet->root);
    return status;
}

void ts_sheet_put(ts_sheet *sheet, const char *key, json_t *value) {
    sheet->failed |= json_object_set_new(sheet->object, key, value) != 0;
}

void ts_sheet_print(const ts_sheet *sheet, const char *format, ...) {
    if (sheet->json) return;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    ts_print(stdout, "%s\n", line);
}

void ts_sheet_section(ts_sheet *sheet, const char *key, const char *title) {
    sheet->object = sheet->root;
    if (key) {
        ts_sheet_put(sheet, key, json_object());
        sheet->object = json_object_get(sheet->root, key);
    }
    if (title && sheet->started) ts_sheet_print(sheet, "%s", "");
    if (title) ts_sheet_print(sheet, "%s", title);
    sheet->started = true;
}

static void put_line(ts_sheet *sheet, const char *key, json_t *value, const char *label,
                     const char *text) {
    ts_sheet_put(sheet, key, value);
    if (label && text) ts_sheet_print(sheet, "  %-26s %s", label, text);
}

ts_cell ts_cell_of(double value, int digits) {
    ts_cell cell = {"-"};
    if (!isnan(value)) snprintf(cell.text, sizeof cell.text, "%.*g", digits, value);
    return cell;
}

json_t *ts_json_whole(double value) {
    return fabs(value) <= 0x1p53 ? json_integer((json_int_t)value) : ts_json_number(value);
}

void ts_sheet_number(ts_sheet *sheet, const char *key, const char *label, double value) {
    put_line(sheet, key, ts_json_number(value), isnan(value) ? NULL : label,
             ts_cell_of(value, 6).text);
}

void ts_sheet_whole(ts_sheet *sheet, const char *key, const char *label, double value) {
    put_line(sheet, key, ts_json_whole(value), isfinite(value) ? label : NULL,
             ts_cell_of(value, 16).text);
}

void ts_sheet_answer(ts_sheet *sheet, const char *key, const char *label, ts_answer answer) {
    if (answer == TS_UNDECIDED)
        put_line(sheet, key, json_null(), label, "undecided");
    else
        put_line(sheet, key, json_boolean(answer), label, answer ? "yes" : "no");
}

void ts_sheet_text(ts_sheet *sheet, const char *key, const char *label, const char *text) {
    put_line(sheet, key, ts_json_text(text), label, text);
}

void ts_sheet_vector(ts_sheet *sheet, const char *key, const char *label, const double *values,
                     size_t count) {
    char text[SHOWN_VALUES * sizeof(ts_cell) + 64] = "", *end = text;
    json_t *array = values ? json_array() : json_null();
    for (size_t i = 0; values && i < count; i++) {
        if (sheet->json)
            sheet->failed |= json_array_append_new(array, ts_json_number(values[i])) != 0;
        if (i < SHOWN_VALUES) end += sprintf(end, "%s%.6g", i ? " " : "", values[i]);
    }
    if (count > SHOWN_VALUES) sprintf(end, " ... (--json gives all %zu)", count);
    put_line(sheet, key, array, values ? label : NULL, text);
}

static json_t *bound_json(const ts_bound *bound, double exact) {
    return json_pack("{ss ss ss ss ss so so so ss?}", "name", bound->name, "theorem",
                     bound->theorem, "norm", bound->norm, "start", bound->start, "assumes",
                     bound->assumes, "steps", ts_json_whole(bound->steps), "distance",
                     ts_json_number(bound->distance), "exact", ts_json_number(exact), "why_not",
                     bound->why_not);
}

static void print_bound(const ts_sheet *sheet, const ts_bound *bound) {
    if (bound->why_not) {
        ts_sheet_print(sheet, "  %-20s none by %s: %s", bound->name, bound->theorem,
                       bound->why_not);
        return;
    }
    ts_sheet_print(sheet, "  %-20s %12s %12s  %s: %s from %s", bound->name,
                   ts_cell_of(bound->steps, 16).text, ts_cell_of(bound->distance, 4).text,
                   bound->theorem, bound->norm, bound->start);
    ts_sheet_print(sheet, "  %47s needs: %s", "", bound->assumes);
}

void ts_sheet_bounds(ts_sheet *sheet, const ts_bounds *bounds, double tv, const ts_mixing *exact) {
    char title[160];
    snprintf(title, sizeof title, "Steps to a distance of %g, and the distance after %s steps", tv,
             ts_cell_of(bounds->at, 16).text);
    ts_sheet_section(sheet, NULL, isnan(bounds->at) ? "Bounds" : title);
    ts_sheet_whole(sheet, "at", NULL, bounds->at);
    if (exact && !isnan(exact->distance))
        ts_sheet_print(sheet, "  %-20s %12s %12.4g  total variation from the worst state", "exact",
                       ts_cell_of(exact->time, 16).text, exact->distance);
    json_t *list = json_array();
    for (const ts_bound *bound = bounds->items; bound < bounds->items + bounds->count; bound++) {
        bool from_atom = strcmp(bound->name, "hitting") == 0;
        double distance = !exact ? NAN : from_atom ? exact->atom_distance : exact->distance;
        sheet->failed |= json_array_append_new(list, bound_json(bound, distance)) != 0;
        if (from_atom && !bound->why_not && !isnan(distance))
            ts_sheet_print(sheet, "  %-33s %12.4g  total variation from the atom", "exact",
                           distance);
        if (!bound->why_not) print_bound(sheet, bound);
    }
    for (size_t i = 0; i < bounds->count; i++)
        if (bounds->items[i].why_not) print_bound(sheet, &bounds->items[i]);
    ts_sheet_put(sheet, "bounds", list);
}

void ts_sheet_warnings(ts_sheet *sheet, json_t *warnings) {
    ts_sheet_section(sheet, NULL, json_array_size(warnings) ? "Warnings" : NULL);
    ts_sheet_put(sheet, "warnings", json_incref(warnings));
    for (size_t i = 0; i < json_array_size(warnings); i++)
        ts_sheet_print(sheet, "  %s",
                       json_string_value(json_object_get(json_array_get(warnings, i), "message")));
}

int ts_set_steps(void *field, const char *text, ts_error *error) {
    uint64_t steps;
    if (ts_set_whole(&steps, text, error)) return error->code;
    *(double *)field = (double)steps;
    return 0;
}
