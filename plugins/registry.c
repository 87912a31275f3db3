#include "plugins/registry.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "plugins/readers/readers.h"
#include "plugins/regenerators/regenerators.h"

enum { MOST = 64 }; /* of each kind */

/* Each list ends in NULL. Every kind of table starts with its name. */
typedef struct registry {
    const ts_reader *readers[MOST + 1]; /* empty until a plugin brings one */
    const ts_regenerator *regenerators[MOST + 1];
    const ts_sink *sinks[MOST + 1];
} registry;

static registry known = {.regenerators = {&ts_column_regenerator, &ts_atom_regenerator,
                                          &ts_independence_regenerator,
                                          &ts_random_walk_regenerator}};

static const void *table_at(const void *list, size_t index) {
    const void *table = NULL;
    if (list) memcpy(&table, (const char *)list + index * sizeof table, sizeof table);
    return table;
}

static const char *name_of(const void *table) {
    return *(const char *const *)table;
}

static const void *find(const void *list, const char *kind, const char *name, ts_error *error) {
    const void *table;
    for (size_t i = 0; (table = table_at(list, i)); i++)
        if (!strcasecmp(name_of(table), name)) return table;
    ts_error_set(error, TS_BAD_USAGE, "no %s is called '%.100s'; there are", kind, name);
    for (size_t i = 0; (table = table_at(list, i)); i++)
        ts_error_set(error, TS_BAD_USAGE, "%s%s %s", error->message, i ? "," : "", name_of(table));
    return NULL;
}

const ts_reader *const *ts_registry_readers(void) {
    return known.readers[0] ? known.readers : ts_builtin_readers;
}

const ts_sink *ts_registry_sink(size_t index) {
    return index < MOST ? known.sinks[index] : NULL;
}

const ts_regenerator *ts_find_regenerator(const char *name, ts_error *error) {
    return find(known.regenerators, "regeneration rule", name, error);
}

const ts_reader *ts_find_reader(const char *name, ts_error *error) {
    return find(ts_registry_readers(), "format", name, error);
}

/* Appends the tables of `more` that `list` does not hold yet. */
static int append(void *list, const void *more, const char *kind, ts_error *error) {
    size_t count = 0;
    while (table_at(list, count)) count++;
    const void *table;
    for (size_t i = 0; (table = table_at(more, i)); i++) {
        const char *name = name_of(table);
        if (!name || !*name) return ts_fail(error, "a %s has no name", kind);
        const void *namesake = find(list, kind, name, error);
        if (namesake == table) continue;
        if (namesake) return ts_fail(error, "another %s is already called '%s'", kind, name);
        if (count == MOST) return ts_fail(error, "there can be at most %d %ss", MOST, kind);
        memcpy((char *)list + count++ * sizeof table, &table, sizeof table);
    }
    return 0;
}

static int check_functions(const registry *tables, ts_error *error) {
    for (const ts_reader *const *reader = tables->readers; *reader; reader++)
        if (!(*reader)->recognises || !(*reader)->open)
            return ts_fail(error, "the reader '%s' needs recognises and open", (*reader)->name);
    for (const ts_regenerator *const *rule = tables->regenerators; *rule; rule++)
        if (!(*rule)->open || !(*rule)->settle || !(*rule)->chances || !(*rule)->close)
            return ts_fail(error, "the regenerator '%s' needs open, settle, chances and close",
                           (*rule)->name);
    for (const ts_sink *const *sink = tables->sinks; *sink; sink++)
        if (!(*sink)->snapshot)
            return ts_fail(error, "the sink '%s' needs snapshot", (*sink)->name);
    return 0;
}

int ts_registry_add(const ts_plugin *plugin, ts_error *error) {
    if (plugin->version != TS_PLUGIN_VERSION)
        return ts_fail(error,
                       "it was built for version %u of the plugin interface, and this tourstop has "
                       "version %d; build it again against this tourstop's headers",
                       plugin->version, TS_PLUGIN_VERSION);
    registry next = known;
    memset(next.readers, 0, sizeof next.readers);
    if (append(next.readers, plugin->readers, "reader", error) ||
        append(next.readers, ts_registry_readers(), "reader", error) ||
        append(next.regenerators, plugin->regenerators, "regenerator", error) ||
        append(next.sinks, plugin->sinks, "sink", error) || check_functions(&next, error))
        return error->code;
    known = next;
    return 0;
}

int ts_registry_load(const char *path, ts_error *error) {
    /* dlopen would look for a bare name among the system's libraries. */
    char whole[PATH_MAX];
    if (!realpath(path, whole))
        return ts_fail(error, "cannot load the plugin %s: %s", path, strerror(errno));
    void *library = dlopen(whole, RTLD_NOW | RTLD_LOCAL);
    if (!library) return ts_fail(error, "cannot load the plugin %s", dlerror());
    const ts_plugin *plugin = dlsym(library, "tourstop_plugin");
    if (!plugin)
        ts_error_set(error, TS_FAILED, "it does not define tourstop_plugin");
    else if (!ts_registry_add(plugin, error))
        return 0;
    dlclose(library);
    return ts_fail(error, "cannot load the plugin %s: %s", path, error->message);
}
