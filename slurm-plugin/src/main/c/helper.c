/* Starts lib/wireup-slurm with nothing of Slurm's: no right, descriptor, session or signal. */
#include "plugin.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* After its streams, a helper has its assignment, and its stderr once more since the JDK may take that away. */
enum { DESCRIPTORS = HELPER_STREAMS + 2 };

const char *argument(struct arguments arguments, const char *name) {
    for (int i = 0; i < arguments.count; i++)
        if (!strncmp(arguments.words[i], name, strlen(name))) return arguments.words[i] + strlen(name);
    return NULL;
}

FILE *new_assignment(spank_t spank, const char *role, struct arguments arguments, char **environment) {
    int words = 0;
    char **command = NULL;
    FILE *assignment = fdopen(memfd_create("wireup", MFD_CLOEXEC), "w");
    if (!assignment) return NULL;
    WRITE_FIELD(assignment, "m%s", role);
    for (int i = 0; i < arguments.count; i++) WRITE_FIELD(assignment, "a%s", arguments.words[i]);
    spank_get_item(spank, S_JOB_ARGV, &words, &command);
    WRITE_FIELD(assignment, "c%s", words > 0 ? command[0] : "");
    for (; environment && *environment; environment++) WRITE_FIELD(assignment, "e%s", *environment);
    return assignment;
}

int await_input(int descriptor, int seconds) {
    for (long long deadline = monotonic_ns() + seconds * 1000000000LL; monotonic_ns() < deadline;)
        if (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, 1000) > 0) return 1;
    return 0;
}

static int keep_only(int kept[DESCRIPTORS]) {
    for (int i = 0; i < DESCRIPTORS; i++)
        if ((kept[i] = fcntl(kept[i], F_DUPFD, DESCRIPTORS)) < 0) return 0;
    for (int i = 0; i < DESCRIPTORS; i++) dup2(kept[i], i);
#ifdef SYS_close_range
    if (!syscall(SYS_close_range, DESCRIPTORS, ~0U, 0)) return 1;
#endif
    for (long descriptor = sysconf(_SC_OPEN_MAX) - 1; descriptor >= DESCRIPTORS; descriptor--) close(descriptor);
    return 1;
}

/* slurmstepd shields itself from the OOM killer, and lifts that only for its tasks. With root's rights this also keeps
 * the user from lowering it again. */
static void drop_oom_protection(void) {
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score < 0) return;
    dprintf(score, "0");
    close(score);
}

/* In user_init only the effective ids are the user's. A Slurm that is not root runs only its own user's jobs. */
static int become(const struct user *user) {
    if (getuid() == 0 && (seteuid(0) || setgroups(user->group_count, user->groups))) return 0;
    drop_oom_protection();
    return !setresgid(user->gid, user->gid, user->gid) && !setresuid(user->uid, user->uid, user->uid);
}

pid_t start_helper(FILE *assignment, const int streams[HELPER_STREAMS], const struct user *user, const char *java,
                   char **environment) {
    Dl_info plugin;
    char real[PATH_MAX], program[PATH_MAX + 16];
    pid_t pid = -1;
    if (!fflush(assignment) && dladdr(start_helper, &plugin) && realpath(plugin.dli_fname, real)) {
        snprintf(program, sizeof program, "%s/wireup-slurm", dirname(real));
        pid = fork();
    }
    if (pid == 0) {
        int kept[DESCRIPTORS] = {streams[0], streams[1], streams[2], fileno(assignment), streams[2]};
        /* What is sent to the step reaches its agent too. */
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        setsid();
        if (keep_only(kept) && (!user || become(user)))
            execve(program, (char *[]){program, (char *)java, NULL}, environment);
        dprintf(STDERR_FILENO, "wireup: cannot run %s: %m\n", program);
        _exit(1);
    }
    int error = errno;
    fclose(assignment);
    errno = error;
    return pid;
}
