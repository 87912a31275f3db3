/* The runs that a server holds, whatever brought their draws. A front end, such as the wire's
   router.c, seats each chain with ts_roster_join, appends its draws, and calls ts_served_flush
   before it acknowledges them. Chains count from 0 here, and draws from 1. */
#ifndef TS_MONITOR_ROSTER_H
#define TS_MONITOR_ROSTER_H

#include <limits.h>

#include "monitor/daemon/server.h"
#include "monitor/journal/journal.h"

typedef struct ts_roster ts_roster;
typedef struct ts_served ts_served;
typedef struct ts_seat ts_seat;

/* How the roster reaches a chain's sampler. */
typedef struct ts_front {
    /* The job has a new notice, has stopped or has finished. */
    void (*tell)(ts_seat *seat);
    bool (*is_connected)(ts_seat *seat);
    bool local; /* on this machine, so that only death breaks a connection */
} ts_front;

enum { TS_ROUTE_MAX = 32, TS_RIVALS = 8 };
enum { TS_CHAINS_COME_WITHIN = 5 }; /* seconds, for those of one job */

/* A chain's place in a job. It lasts as long as the job, which outlives the loop's present turn. */
struct ts_seat {
    ts_served *job;
    size_t chain;
    uint64_t attach, connection;
    ts_seat *next_in_bucket;
    ts_presence presence;
    double heard_at, drew_at, longest_pause; /* by ts_now */

    /* The front end's own. */
    ts_front *front; /* NULL until it speaks, in a resumed job */
    unsigned char route[TS_ROUTE_MAX];
    size_t route_size;
    ts_seat *next_to_acknowledge;
    bool to_acknowledge, to_resend, said_bye;
    bool still_draws; /* though its chain or its run is over */
    uint16_t epoch;
    uint64_t claimed; /* the last draw that it says it has sent */
    unsigned wanted;  /* a bit for each ts_ask_kind that awaits the final snapshot */
    size_t notices_told;
};

/* A run, with what the daemon must know besides its analysis. */
struct ts_served {
    ts_roster *roster;
    ts_served *older;
    uint64_t id;
    char *name, *token;
    ts_seat **seats; /* by chain; NULL for one that has not come */
    size_t seat_count;

    /* Until it finishes. */
    ts_settings settings;
    ts_journal *journal;
    ts_run *run;
    uint64_t memory;
    double started_at, first_draw_at, heard_at, saved_at;
    double emptied_at;          /* when its last open chain ended */
    double seated_at;           /* when its latest chain came */
    bool contested;             /* it has refused a chain that fitted it but for lack of a place */
    bool superseded;            /* a later job has its name and token, and gets all newcomers */
    uint64_t rivals[TS_RIVALS]; /* the last connections that asked for a chain that was taken */
    size_t rival_count;
    bool named_missing;
    ts_list notices, notice_codes; /* what its samplers should be told, in order */

    ts_status status; /* not TS_RUNNING once its samplers need go no further */
    char *verdict;    /* then, what they are told; NULL without memory */

    /* Once it has finished. */
    double finished_at;
    json_t *brief;
    char *result; /* the final snapshot, unless it is in the state folder */
    size_t result_size;
};

enum { TS_SEAT_BUCKETS = 1 << 14 };

typedef enum { TS_NOT_EXITED, TS_EXITED_CLEANLY, TS_CRASHED } ts_exit;

struct ts_roster {
    uv_loop_t *loop;
    ts_server_options options; /* with every limit filled in */
    bool is_private, closed;
    int state_lock;
    ts_crowd crowd;
    ts_served *newest;
    uint64_t last_id;
    ts_seat *buckets[TS_SEAT_BUCKETS]; /* by attach id */

    uv_timer_t watch;
    double watch_due;
    bool has_freed;        /* a job has finished since the last watch */
    double spoken_at;      /* when a client last said anything */
    uint64_t last_backlog; /* of all jobs, at the last watch */
    ts_exit *exits, all_exited;
    size_t exit_count;
    double exited_at;
    void (*on_drained)(void *context);
    /* Sees each open job at every watch, and each job once it has finished. May be NULL. */
    void (*observe)(const ts_served *job, void *observer);
    void *observer;
};

/* roster.c */

/* Resumes the runs in the state folder, if there is one. Call ts_roster_close even if it fails. */
int ts_roster_open(ts_roster *roster, uv_loop_t *loop, const ts_server_options *options,
                   ts_error *error);
/* Ends all runs and callbacks. Jobs and seats stay until ts_roster_free. */
void ts_roster_close(ts_roster *roster);
void ts_roster_free(ts_roster *roster);
ts_seat *ts_roster_find(const ts_roster *roster, uint64_t attach);
size_t ts_roster_unfinished(const ts_roster *roster);
void ts_roster_report(const ts_roster *roster, const ts_error *error);

/* A job with no journal yet, in its place by id. NULL without memory. */
ts_served *ts_served_create(ts_roster *roster, uint64_t id, const char *name, const char *token);
void ts_served_destroy(ts_served *job);
ts_seat *ts_seat_create(ts_served *job, size_t chain, uint64_t attach);

static inline ts_seat *ts_served_seat(const ts_served *job, size_t chain) {
    return chain < job->seat_count ? job->seats[chain] : NULL;
}

/* admission.c */

typedef struct ts_applicant {
    const char *name, *token;
    bool named;           /* the name is the user's choice */
    uint64_t attach;      /* random, and not yet in the roster */
    uint64_t connection;  /* the same for all the chains of one process, or 0 */
    size_t chain, chains; /* from 1, or 0 if it does not say */
    ts_journal_columns columns;
    ts_strings options;
} ts_applicant;

/* Seats a chain in the job that it belongs to, which may be new: then the server's on_start has
   been called, and may have closed the roster. */
ts_seat *ts_roster_join(ts_roster *roster, const ts_applicant *applicant, ts_error *error);

/* rivals.c: two jobs that have one name and token, and attach at once. */

/* Whether the process must be refused this chain, because it or another that it asked for is held.
 */
bool ts_rivals_exclude(ts_served *job, size_t chain, uint64_t connection);
/* Call it when a chain that fits the job is refused for lack of a place. */
void ts_rivals_contest(ts_served *job);
/* Call it when a chain has been seated. Both fail the job if it may now hold a rival's chain. */
void ts_rivals_note_seat(ts_served *job);

/* served.c. A failure to write fails the run, and so reaches its samplers. */

/* Starts the analysis of a job that has its settings and journal. */
int ts_served_start(ts_served *job, double elapsed, ts_error *error);
/* Whether it still takes draws. */
bool ts_served_is_open(const ts_served *job);
/* The number of chains, or while that is unknown the number so far. */
size_t ts_served_chains(const ts_served *job);
bool ts_served_has_open_chain(const ts_served *job);
/* Passes on what a call to the journal returned. True if it went well. */
bool ts_served_wrote(ts_served *job, int result, const ts_error *error);
/* True if all that was appended will survive this process. */
bool ts_served_flush(ts_served *job);
/* Whether --waive names the chain, which then is waived in place of dying. */
bool ts_served_waives(const ts_served *job, size_t chain);
void ts_served_end_chain(ts_served *job, size_t chain, ts_chain_ending ending);
void ts_served_halt(ts_served *job, ts_status status);
/* Tells every sampler, unless a notice with this code has been given before. */
void ts_served_notify(ts_served *job, const char *code, const char *message);
/* Does so for those of the latest snapshot's warnings that samplers should hear. */
void ts_served_forward_warnings(ts_served *job);

/* Call it on any word from the chain. */
void ts_seat_heard(ts_seat *seat);
bool ts_seat_is_open(const ts_seat *seat);
/* Whether the chain is so far ahead that its draws must be turned away for now. */
bool ts_seat_is_held_back(ts_seat *seat);
/* As ts_journal_append. */
void ts_seat_append(ts_seat *seat, uint64_t first, const void *rows, uint64_t count, bool warmup);

/* watch.c: what time alone decides. */

void ts_watch_start(ts_roster *roster);
/* Looks at all jobs within this many seconds. */
void ts_watch_within(ts_roster *roster, double seconds);

/* state.c: the folder from which a daemon resumes. */

int ts_state_open(ts_roster *roster, ts_error *error);
/* Makes the job's journal: in the state folder, as a recording, or temporary. May raise its id. */
int ts_state_create_journal(ts_served *job, ts_error *error);
/* Keeps the time that the job has had. */
void ts_state_save_clock(ts_served *job);
/* Keeps a finished job's snapshot in place of its journal, which it closes. */
void ts_state_archive(ts_served *job, const json_t *snapshot);
bool ts_state_is_recording(const ts_served *job);
/* Closes the journal, and deletes it unless it is a recording. */
void ts_state_drop_journal(ts_served *job);
/* A finished job's snapshot, as new text. NULL if it cannot be read. */
char *ts_state_result(const ts_served *job);
/* Destroys the oldest finished jobs, beyond those that are kept. */
void ts_state_prune(ts_roster *roster);

/* requests.c */

/* The job's latest snapshot, with its id, as a new object. */
json_t *ts_served_snapshot(const ts_served *job, bool brief);
json_t *ts_brief_snapshot(json_t *snapshot);
/* The answer to a control request, as a new object. */
json_t *ts_roster_answer(ts_roster *roster, const json_t *request);

#endif
