/* Files may hold the same columns in any order, and spell theta[1] as theta.1. */
#include <stdlib.h>
#include <string.h>

#include "core/names.h"
#include "monitor/files/set.h"

typedef struct column {
    char *key; /* the name as it is shown */
    size_t field, position;
    unsigned repeats; /* earlier columns of this name */
} column;

typedef struct column_list {
    column *items;
    size_t count;
} column_list;

static void free_columns(column_list *list) {
    for (size_t i = 0; i < list->count; i++) free(list->items[i].key);
    free(list->items);
}

static bool is_value(const ts_layout *layout, size_t field) {
    return !layout->roles || layout->roles[field] == TS_FIELD_VALUE;
}

static int compare_columns(const void *first, const void *second) {
    const column *a = first, *b = second;
    int order = strcmp(a->key, b->key);
    return order ? order : (a->field > b->field) - (a->field < b->field);
}

static int sort_columns(const ts_layout *layout, column_list *list, ts_error *error) {
    list->items = calloc(layout->names.count, sizeof *list->items);
    if (!list->items) return ts_fail_memory(error);
    for (size_t i = 0; i < layout->names.count; i++) {
        char shown[TS_NAME_MAX];
        if (!is_value(layout, i)) continue;
        ts_name_shown(layout->names.items[i], shown);
        char *key = strdup(shown);
        if (!key) return ts_fail_memory(error);
        list->items[list->count] = (column){.key = key, .field = i, .position = list->count};
        list->count++;
    }
    qsort(list->items, list->count, sizeof *list->items, compare_columns);
    for (size_t i = 1; i < list->count; i++)
        if (!strcmp(list->items[i].key, list->items[i - 1].key))
            list->items[i].repeats = list->items[i - 1].repeats + 1;
    return 0;
}

static int list_names(ts_contents *contents, const column_list *sorted, ts_list *names,
                      ts_error *error) {
    unsigned *repeats = calloc(contents->layout.names.count, sizeof *repeats);
    if (!repeats) return ts_fail_memory(error);
    for (size_t i = 0; i < sorted->count; i++)
        repeats[sorted->items[i].field] = sorted->items[i].repeats;
    int status = 0;
    for (size_t i = 0; !status && i < contents->layout.names.count; i++) {
        const char *name = contents->layout.names.items[i];
        if (!is_value(&contents->layout, i)) continue;
        status = repeats[i] ? ts_list_addf(names, error, "%s#%u", name, repeats[i] + 1)
                            : ts_list_add(names, name, error);
        if (repeats[i] && !contents->repeated_name && !(contents->repeated_name = strdup(name)))
            status = ts_fail_memory(error);
    }
    free(repeats);
    return status;
}

static bool match_in_order(ts_contents *contents, const ts_list *names) {
    size_t found = 0;
    for (size_t i = 0; i < contents->layout.names.count; i++) {
        if (!is_value(&contents->layout, i)) continue;
        if (found == names->count ||
            strcmp(contents->layout.names.items[i], names->items[found]) != 0)
            return false;
        contents->fields[found++] = i;
    }
    return found == names->count;
}

static int match_by_name(ts_file *file, const ts_file *model, const column_list *wanted,
                         ts_error *error) {
    column_list own = {0};
    int status = sort_columns(&file->contents.layout, &own, error);
    for (size_t i = 0; !status && (i < own.count || i < wanted->count); i++) {
        int order = i == own.count       ? 1
                    : i == wanted->count ? -1
                                         : strcmp(own.items[i].key, wanted->items[i].key);
        if (order == 0)
            file->contents.fields[wanted->items[i].position] = own.items[i].field;
        else
            status =
                ts_fail(error,
                        "%s has a column of numbers '%s' that %s lacks; all chains "
                        "must have the same columns",
                        (order < 0 ? file : model)->path, (order < 0 ? &own : wanted)->items[i].key,
                        (order < 0 ? model : file)->path);
    }
    free_columns(&own);
    return status;
}

static int match_file(ts_file *file, const ts_file *model, const column_list *wanted,
                      const ts_list *names, ts_error *error) {
    ts_contents *contents = &file->contents;
    free(contents->fields);
    contents->fields = calloc(names->count + 1, sizeof *contents->fields);
    if (!contents->fields) return ts_fail_memory(error);
    bool in_order = match_in_order(contents, names);
    contents->in_order = in_order && contents->layout.names.count == names->count;
    return in_order ? 0 : match_by_name(file, model, wanted, error);
}

static bool same_names(const ts_list *first, const ts_list *second) {
    if (first->count != second->count) return false;
    for (size_t i = 0; i < first->count; i++)
        if (strcmp(first->items[i], second->items[i]) != 0) return false;
    return true;
}

static bool has_columns(const ts_file *file) {
    return file->standing == TS_FILE_COUNTS && file->contents.opened &&
           !file->contents.layout.companion;
}

int ts_files_match_columns(ts_files *files, bool *changed, ts_error *error) {
    ts_file *model = NULL;
    bool all_matched = true;
    for (size_t i = 0; i < files->file_count; i++) {
        if (!has_columns(files->files[i])) continue;
        if (!model) model = files->files[i];
        if (!files->files[i]->contents.fields) all_matched = false;
    }
    if (!model || (all_matched && !*changed)) return 0;
    column_list wanted = {0};
    ts_list names = {0};
    int status = sort_columns(&model->contents.layout, &wanted, error);
    if (!status) status = list_names(&model->contents, &wanted, &names, error);
    for (size_t i = 0; !status && i < files->file_count; i++)
        if (has_columns(files->files[i]))
            status = match_file(files->files[i], model, &wanted, &names, error);
    free_columns(&wanted);
    if (!status && !same_names(&names, &files->names)) {
        ts_list old = files->names;
        files->names = names;
        files->source.names = ts_list_strings(&files->names);
        names = old;
        *changed = true;
    }
    ts_list_free(&names);
    return status;
}
