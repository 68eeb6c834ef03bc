/* The native front end is three small jobs around the JVM:
 *
 *   front-end.c  the process that the user started: hands over what it was given, relays signals, exits
 *   keeper.c     its child, in a session of its own: outlives the JVM and removes whatever that left
 *   jvm.c        the keeper's child: becomes the JVM
 */
#ifndef WIREUP_FRONT_END_H
#define WIREUP_FRONT_END_H

#include <signal.h>

/* Tells the keeper that the JVM should have ended within a few seconds. */
#define HURRY SIGRTMIN

/* Tells the keeper to kill the JVM now. */
#define SLAY (SIGRTMIN + 1)

/* How the keeper's child exits when it has printed why there is no JVM. */
enum { EXPLAINED = 99 };

/* What the JVM inherits. */
struct launch {
    char *lib;      /* the product's lib folder */
    char *java;     /* for a daemon, the launcher's java; otherwise empty */
    char *scratch;  /* a private folder for the PMI socket, and for the folders of daemons on this machine */
    int scratch_fd; /* the same folder, by a name that is short however long its path is */
    int directory;  /* the user's working directory, or AT_FDCWD if the JVM has to stay in it */
    int control;    /* the JVM's end of the control socket */
    int input;      /* rank 0's stdin */
    pid_t front_end;
    int is_daemon;
    char *main_class;
};

/* Prints "wireup: WHAT: strerror(errno)" and exits with 1. */
_Noreturn void die(const char *what);

/* Kills the calling subreaper's descendants outside the user's session, and removes the scratch folder. */
void clean_up(const struct launch *launch, pid_t user_session);

/* Says why a process of the launcher ended too soon, given its wait status, and returns our exit status. */
int explain(const struct launch *launch, const char *process, int status);

_Noreturn void keep(const struct launch *launch);

_Noreturn void become_jvm(const struct launch *launch);

#endif
