/* The native front end is a few small jobs around the JVM:
 *
 *   front-end.c  the process that the user started: hands over what it was given, relays signals, exits
 *   request.c    what it tells the JVM
 *   watchdog.c   what it hears from the JVM, and what it does about one that is silent
 *   mpir.c       the table of ranks that parallel debuggers read from it
 *   keeper.c     its child, in a session of its own: outlives the JVM and removes whatever that left
 *   pool.c       offers a job to a pool in place of all that
 *   pool-start.c sends a new pool to the background, and runs the command of "wireup pool run"
 *   pool-auto.c  finds or starts the pool of WIREUP_POOL=auto
 *
 * The keeper's child becomes the JVM (jvm.h). For a pooled job, the keeper is the ranks' parent instead (shepherd.h).
 */
#pragma once

#include "jvm.h"
#include "shepherd.h"

enum { TIMED_OUT = 124 };

/* What the JVM inherits. */
struct launch {
    struct jvm jvm;
    char *scratch;  /* a private folder for the PMI socket, and for the folders of daemons on this machine */
    int scratch_fd; /* the same folder, by a name that is short however long its path is */
    int directory;  /* the user's working directory, or AT_FDCWD if the JVM has to stay in it */
    int input;      /* rank 0's stdin */
    char status_socket[64];
};

/* The fields that front-end.c describes, as they are written. */
extern FILE *launch_request;
#define FIELD(...) WRITE_FIELD(launch_request, __VA_ARGS__)

/* Writes the fields about the caller. What a pool must share with it is left out unless wanted. */
void describe_caller(const char *implied_command, const char *implied_option, char **argv, int with_circumstances);

/* For a job. Returns whether a debugger has started us, which wants the ranks held until it has seen them. */
int serve_debuggers(const char *status_socket);

/* What to poll for the debuggers' sake, or -1; and a timeout for poll. The most may be -1 for none. */
int debuggers_descriptor(void);
int until_debuggers_turn_ms(int most);

/* Does what is due, without waiting. */
void attend_to_debuggers(void);

/* Takes what the JVM has said. Returns its exit status, or -1 if it has not given one. */
int hear(int control, int *ended);

/* The JVM wants to hear of this signal as well. */
void relay_too(int signal_number);

/* The JVM has been passed a signal that ends the job. */
void expect_end(int signal_number);

/* A timeout for poll. The most may be -1 for none. */
int until_next_look_ms(int most);

/* Does what is due. Returns 0, or the status to end with if the job is overdue and the JVM cannot be made to answer. */
int look_at_jvm(int control, pid_t keeper, int pooled);

/* Kills the caller's descendants outside the user's session, and removes the job's files. */
void clean_up(const struct launch *launch, pid_t user_session);

/* Says why a process of the launcher ended too soon, given its wait status, and returns our exit status. */
int explain(const struct launch *launch, const char *process, int status);

_Noreturn void keep(const struct launch *launch);

/* Says that the job starts cold. The reason continues "the pool NAME". Returns -1. */
int notice_cold(const char *name, const char *why);

/* Returns the socket, or -1 and an errno, which is EAGAIN if the pool does not answer. */
int connect_to_pool(const char *name);

/* Sends the fields and descriptors to the pool. Returns the socket, or closes it and returns -1 after a notice. */
int call_pool(const char *name, int pool, const char *fields, size_t length, const int *descriptors, int count);

/* Returns whether the pool runs the job. If not, its advice is added to the launch request. */
int is_taken(const char *name, int pool, int automatic);

/* The name of the automatic pool of the caller that the fields describe. */
const char *automatic_name(const char *product, const char *fields, size_t length);

/* Returns the socket of that pool. Otherwise it returns -1, and may have started the pool for the next job. */
int reach_automatic(const char *name, const char *product, const char *fields, size_t length);

/* Whether nothing listens at a socket's path. */
int is_stale(const char *path);

/* Returns in a child. The parent shows what that prints, and waits until it is ready or has failed. For "pool run" it
 * then runs the command, and stops the child. */
void detach(char **argv);

void close_unnamed_descriptors(char **argv);

void suffer(int signal_number);
