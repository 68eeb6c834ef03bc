/* The JVM's parent. It, the JVM and the front end are all subreapers, so whichever is left can end the whole job.
 *
 * The front end alone would not do: a signal to its process group must not reach the last one who can clean up.
 */
#include "front-end.h"

#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { OPEN_FOLDERS = 4, JVM_OUT_OF_MEMORY = 3 };

static void remove_if_ours(const char *path);

/* With --tmpdir, a scratch folder holds a link to a second one. */
static void remove_session(const char *link) {
    char target[PATH_MAX] = "";
    const char *name = readlink(link, target, sizeof target - 1) > 0 ? strrchr(target, '/') : NULL;
    if (name && !strncmp(name, "/wireup-session-", strlen("/wireup-session-"))) remove_if_ours(target);
}

/* A scratch folder, ours or that of a daemon on this machine, may have a twin for PMIx's shared memory. */
static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    char twin[64];
    const char *name = path + place->base;
    (void)status;
    if (type == FTW_DP && strlen(name) == strlen("wireup-XXXXXX") && !strncmp(name, "wireup-", strlen("wireup-"))) {
        snprintf(twin, sizeof twin, "/dev/shm/%.13s-shm", name);
        remove_if_ours(twin);
    }
    if (type == FTW_SL && !strcmp(name, "wireup-session")) remove_session(path);
    remove(path);
    return 0;
}

/* The JVM makes these when it needs them, so a stranger could have taken the name. */
static void remove_if_ours(const char *path) {
    struct stat file;
    if (!lstat(path, &file) && file.st_uid == geteuid())
        nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void clean_up(const struct launch *launch, pid_t user_session) {
    kill_descendants(user_session);
    remove_if_ours(launch->status_socket);
    if (!launch->scratch) return;
    /* A pool leaves a link to its socket, whose name a new pool may have taken by now. */
    char link[PATH_MAX], pool_socket[PATH_MAX] = "";
    snprintf(link, sizeof link, "%s/pool", launch->scratch);
    if (readlink(link, pool_socket, sizeof pool_socket - 1) > 0 && is_stale(pool_socket)) remove_if_ours(pool_socket);
    remove_if_ours(launch->scratch);
}

int explain(const struct launch *launch, const char *process, int status) {
    const char *owner = launch->jvm.is_daemon ? "daemon" : launch->jvm.is_pool ? "pool" : "launcher";
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
        fprintf(stderr, "wireup: the %s's %s on %s was killed by signal %d (SIGKILL)\n", owner, process, host,
                SIGKILL);
        return 128 + SIGKILL;
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) == JVM_OUT_OF_MEMORY)
        fprintf(stderr, "wireup: the %s's %s on %s ran out of memory; a higher ulimit -v or -d gives it more\n", owner,
                process, host);
    else if (!WIFEXITED(status) || WEXITSTATUS(status) != EXPLAINED)
        fprintf(stderr, "wireup: the %s's %s on %s failed (%s %d); to start, it needs Java 17 or newer, 400 MB "
                        "(ulimit -v, -d), 40 files (-n) and 25 threads (-u)\n", owner, process, host,
                WIFEXITED(status) ? "status" : "signal", WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    return 1;
}

/* A JVM that has been told to kill the job, by a second Ctrl-C or by the front end's death, has little time. */
static int await_jvm(pid_t jvm, const sigset_t *awaited, int *slain) {
    int status = 0, hurried = 0;
    while (waitpid(jvm, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(awaited, NULL);
        if (number == HURRY && !hurried++) alarm(HURRY_SECONDS);
        if (number == SIGCONT) kill(jvm, SIGCONT);
        /* A debugger that holds the JVM keeps us from reaping it. */
        if (number == SIGALRM && *slain) return SIGKILL;
        if (number == SLAY && !(*slain)++) alarm(1);
        if (number == SLAY || (number == SIGALRM && hurried)) kill(jvm, SIGKILL);
    }
    return status;
}

/* The front end's signals stay blocked here and in the JVM: a batch system sends TERM to every process of a job. */
_Noreturn void keep(const struct launch *launch) {
    sigset_t awaited;
    pid_t user_session = getsid(0);
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD), sigaddset(&awaited, SIGALRM), sigaddset(&awaited, HURRY), sigaddset(&awaited, SLAY);
    sigaddset(&awaited, SIGCONT);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, HURRY);
    pid_t jvm = fork();
    if (jvm == 0) become_jvm(&launch->jvm);
    if (jvm < 0) perror("wireup: cannot start a process");
    close(launch->jvm.control), close(launch->input);
    int slain = 0, status = jvm < 0 ? W_EXITCODE(EXPLAINED, 0) : await_jvm(jvm, &awaited, &slain);
    clean_up(launch, user_session);
    /* A launcher's front end says why it gave up. */
    _exit(status && (launch->jvm.is_daemon || !slain) ? explain(launch, "JVM", status) : 0);
}
