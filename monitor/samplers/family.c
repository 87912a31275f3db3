#include "monitor/samplers/family.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PARENT_FIELD = 4, SESSION_FIELD = 6, START_FIELD = 22 }; /* of /proc/ID/stat */

/* False if there is no such process, or it has ended. */
static bool look_up(pid_t id, ts_process *process) {
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/stat", id);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    if (size <= 0) return false;
    text[size] = 0;
    char *name = strchr(text, '('), *at = strrchr(text, ')');
    if (!name || !at) return false;
    *process = (ts_process){.id = id, .state = at[2]};
    snprintf(process->name, sizeof process->name, "%.*s", (int)(at - name - 1), name + 1);
    at += 3;
    for (int field = PARENT_FIELD; field <= START_FIELD; field++) {
        process->started = strtoull(at, &at, 10);
        if (field == PARENT_FIELD) process->parent = (pid_t)process->started;
        if (field == SESSION_FIELD) process->session = (pid_t)process->started;
    }
    return process->state != 'Z' && process->state != 'X';
}

static bool append(ts_family *family, const ts_process *process) {
    if (family->count == family->capacity) {
        size_t capacity = 2 * family->capacity + 16;
        ts_process *members = reallocarray(family->members, capacity, sizeof *members);
        if (!members) return false;
        family->members = members;
        family->capacity = capacity;
    }
    family->members[family->count++] = *process;
    return true;
}

int ts_family_add_child(ts_family *family, pid_t id, ts_error *error) {
    /* It may be over already, and yet have left others in its session. */
    ts_process child = {.id = id, .session = id};
    look_up(id, &child);
    child.own_session = true;
    return append(family, &child) ? 0 : ts_fail_memory(error);
}

int ts_family_adopt(ts_family *family, pid_t id, ts_error *error) {
    ts_process process;
    if (!look_up(id, &process)) return ts_fail(error, "there is no process %d", id);
    if (id == 1 || id == getpid()) return ts_fail_usage(error, "process %d is no sampler", id);
    if (kill(id, 0)) return ts_fail(error, "cannot signal process %d: %s", id, strerror(errno));
    return append(family, &process) ? 0 : ts_fail_memory(error);
}

static bool list_everyone(ts_family *everyone) {
    DIR *folder = opendir("/proc");
    if (!folder) return false;
    bool whole = true;
    for (struct dirent *entry; whole && (entry = readdir(folder));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        ts_process process;
        if (id > 0 && id != getpid() && look_up(id, &process)) whole = append(everyone, &process);
    }
    closedir(folder);
    return whole;
}

/* Whether `process` is one of `known`, in a session of ours, or a child of one of `living`. */
static bool belongs(ts_process *process, const ts_family *known, const ts_family *living) {
    bool found = false;
    for (const ts_process *member = known->members; member < known->members + known->count;
         member++) {
        process->own_session |= member->own_session && member->session == process->session;
        found |= member->id == process->id && member->started == process->started;
    }
    for (size_t i = 0; i < living->count; i++) found |= living->members[i].id == process->parent;
    return found || process->own_session;
}

/* Brings the member up to date, unless it has gone. */
static bool is_alive(ts_process *member) {
    ts_process now;
    if (!look_up(member->id, &now) || now.started != member->started) return false;
    member->state = now.state;
    return true;
}

static void forget_the_dead(ts_family *family) {
    size_t living = 0;
    for (size_t i = 0; i < family->count; i++)
        if (is_alive(&family->members[i])) family->members[living++] = family->members[i];
    family->count = living;
}

void ts_family_refresh(ts_family *family) {
    ts_family everyone = {0};
    if (!family->count || !list_everyone(&everyone)) {
        ts_family_free(&everyone);
        forget_the_dead(family);
        return;
    }
    /* Members move to the front, until a pass finds no more. */
    ts_family living = {.members = everyone.members, .capacity = everyone.capacity};
    size_t before;
    do {
        before = living.count;
        for (size_t i = before; i < everyone.count; i++) {
            ts_process process = everyone.members[i];
            if (!belongs(&process, family, &living)) continue;
            everyone.members[i] = living.members[living.count];
            living.members[living.count++] = process;
        }
    } while (living.count > before);
    ts_family_free(family);
    *family = living;
}

void ts_family_signal(const ts_family *family, int signal) {
    for (size_t i = 0; i < family->count; i++) {
        ts_process member = family->members[i];
        if (is_alive(&member)) kill(member.id, signal);
    }
}

bool ts_family_is_paused(const ts_family *family) {
    for (size_t i = 0; i < family->count; i++)
        if (family->members[i].state != 'T' && family->members[i].state != 't') return false;
    return true;
}

static bool holds(const ts_list *paths, const char *path) {
    for (size_t i = 0; i < paths->count; i++)
        if (!strcmp(paths->items[i], path)) return true;
    return false;
}

static int add_written_files(pid_t id, ts_list *paths, ts_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/fd", id);
    DIR *folder = opendir(path);
    if (!folder) return 0;
    int result = 0;
    for (struct dirent *entry; !result && (entry = readdir(folder));) {
        struct stat link; /* its permissions show how the file was opened */
        if (strtol(entry->d_name, NULL, 10) <= STDERR_FILENO ||
            fstatat(dirfd(folder), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) ||
            !(link.st_mode & S_IWUSR))
            continue;
        ssize_t length = readlinkat(dirfd(folder), entry->d_name, path, sizeof path - 1);
        if (length <= 0 || path[0] != '/') continue;
        path[length] = 0;
        if (!holds(paths, path)) result = ts_list_add(paths, path, error);
    }
    closedir(folder);
    return result;
}

int ts_family_written_files(const ts_family *family, ts_list *paths, ts_error *error) {
    for (size_t i = 0; i < family->count; i++)
        if (add_written_files(family->members[i].id, paths, error)) return error->code;
    return 0;
}

void ts_family_free(ts_family *family) {
    free(family->members);
    *family = (ts_family){0};
}

const char *ts_interpreter_of(const char *program) {
    static const struct {
        const char *name, *language;
    } interpreters[] = {{"python", "Python"}, {"ipython", "Python"}, {"jupyter", "Python"},
                        {"R", "R"},           {"Rscript", "R"},      {"rsession", "R"}};
    const char *name = basename(program), *suffix = strrchr(name, '.');
    if (suffix && !strcmp(suffix, ".py")) return "Python";
    if (suffix && !strcmp(suffix, ".R")) return "R";
    size_t length = strcspn(name, "0123456789-");
    for (size_t i = 0; i < sizeof interpreters / sizeof *interpreters; i++)
        if (strlen(interpreters[i].name) == length && !strncmp(name, interpreters[i].name, length))
            return interpreters[i].language;
    return NULL;
}

const char *ts_family_interpreter(const ts_family *family) {
    const char *language = NULL;
    for (size_t i = 0; !language && i < family->count; i++)
        language = ts_interpreter_of(family->members[i].name);
    return language;
}
