/* Processes and their descendants. Each is known by its id and its start time, so that a stranger
   who is later given the same id is never signalled. */
#ifndef TS_MONITOR_FAMILY_H
#define TS_MONITOR_FAMILY_H

#include <sys/types.h>

#include "monitor/cli/list.h"

typedef struct ts_process {
    pid_t id, parent, session;
    unsigned long long started;
    char state, name[16];
    bool own_session; /* we made its session, so all who are in it belong */
} ts_process;

/* All zero is empty. */
typedef struct ts_family {
    ts_process *members;
    size_t count, capacity;
} ts_family;

/* Adds a child that we started in a session of its own. */
int ts_family_add_child(ts_family *family, pid_t id, ts_error *error);
/* Adds another's process. Fails unless it is alive and may be signalled. */
int ts_family_adopt(ts_family *family, pid_t id, ts_error *error);
/* Finds new descendants and forgets the dead. tourstop and its own children are nobody's kin. */
void ts_family_refresh(ts_family *family);
void ts_family_signal(const ts_family *family, int signal);
/* Whether every member had stopped at the last refresh. */
bool ts_family_is_paused(const ts_family *family);
/* Adds the paths of the files that members have opened for writing, unless they are there. */
int ts_family_written_files(const ts_family *family, ts_list *paths, ts_error *error);
void ts_family_free(ts_family *family);

/* "Python" or "R" if that is what a program of this name or path is, or NULL. */
const char *ts_interpreter_of(const char *program);
/* The same, for any member. */
const char *ts_family_interpreter(const ts_family *family);

#endif
