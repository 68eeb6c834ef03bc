/* Starts lib/wireup-slurm with nothing of Slurm's: no right, descriptor, session or signal. */
#include "plugin.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>

/* Some machines keep the plain names for ids of 16 bits. */
#ifdef SYS_setresuid32
#define ID_CALL(name) SYS_##name##32
#else
#define ID_CALL(name) SYS_##name
#endif

const char *argument(struct arguments arguments, const char *name) {
    for (int i = 0; i < arguments.count; i++)
        if (starts_with(arguments.words[i], name)) return arguments.words[i] + strlen(name);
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
    for (int i = 0; i < words && command[i]; i++) WRITE_FIELD(assignment, "c%s", command[i]);
    for (; environment && *environment; environment++) WRITE_FIELD(assignment, "e%s", *environment);
    return assignment;
}

int await_input(int descriptor, pid_t writer, int seconds) {
    struct pollfd watched[] = {{descriptor, POLLIN, 0}, {-1, POLLIN, 0}};
#ifdef SYS_pidfd_open
    if (writer > 0 && (watched[1].fd = syscall(SYS_pidfd_open, writer, 0)) < 0 && errno == ESRCH) seconds = 0;
#else
    (void)writer;
#endif
    /* Seconds are counted, so that the time for which the job is suspended is not. */
    for (int ready = 0; ready <= 0 && seconds > 0; seconds -= ready == 0) ready = poll(watched, 2, 1000);
    if (watched[1].fd >= 0) close(watched[1].fd);
    return poll(watched, 1, 0) > 0;
}

/* At most 64. */
int fill_with_hex(char *text, size_t digits) {
    unsigned char bytes[32];
    if (getrandom(bytes, digits / 2, 0) != (ssize_t)digits / 2) return 0;
    for (size_t i = 0; i < digits / 2; i++) sprintf(text + 2 * i, "%02x", bytes[i]);
    return 1;
}

void close_from(int lowest) {
#ifdef SYS_close_range
    if (!syscall(SYS_close_range, lowest, ~0U, 0)) return;
#endif
    DIR *listing = opendir("/proc/self/fd");
    for (int descriptor; listing && (descriptor = next_descriptor(listing));)
        if (descriptor >= lowest) close(descriptor);
}

static int keep_only(int kept[HELPER_DESCRIPTORS]) {
    int nothing = open("/dev/null", O_RDWR);
    for (int i = 0; i < HELPER_DESCRIPTORS; i++)
        if ((kept[i] = fcntl(fcntl(kept[i], F_GETFD) < 0 ? nothing : kept[i], F_DUPFD, HELPER_DESCRIPTORS)) < 0)
            return 0;
    for (int i = 0; i < HELPER_DESCRIPTORS; i++) dup2(kept[i], i);
    close_from(HELPER_DESCRIPTORS);
    return 1;
}

/* slurmstepd shields itself from the OOM killer, and lifts that only for its tasks. With root's rights this also keeps
 * the user from lowering it again. */
static void drop_oom_protection(void) {
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score < 0) return;
    (void)!write(score, "0", 1);
    close(score);
}

/* In user_init only the effective ids are the user's. A Slurm that is not root runs only its own user's jobs. After a
 * clone, the C library's own functions would wait for threads that this process does not have. */
static int become(const struct user *user) {
    if (getuid() == 0 && (syscall(ID_CALL(setresuid), -1, 0, -1) ||
                          syscall(ID_CALL(setgroups), user->group_count, user->groups)))
        return 0;
    drop_oom_protection();
    return !syscall(ID_CALL(setresgid), user->gid, user->gid, user->gid) &&
           !syscall(ID_CALL(setresuid), user->uid, user->uid, user->uid);
}

struct start {
    int *descriptors;
    const struct user *user;
    char *words[3], **environment;
};

static int become_helper(void *argument) {
    struct start *start = argument;
    /* What is sent to the step reaches its agent too. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    if (keep_only(start->descriptors) && (!start->user || become(start->user)))
        execve(start->words[0], start->words, start->environment);
    dprintf(STDERR_FILENO, "wireup: cannot run %s: %m\n", start->words[0]);
    _exit(1);
}

pid_t start_helper(FILE *assignment, int descriptors[HELPER_DESCRIPTORS], const struct user *user, const char *java,
                   char **environment) {
    static _Alignas(16) char stack[1 << 17];
    Dl_info plugin;
    char real[PATH_MAX], program[PATH_MAX + 16];
    struct start start = {descriptors, user, {program, (char *)java, NULL}, environment};
    pid_t pid = -1;
    descriptors[FD_ASSIGNMENT] = fileno(assignment);
    descriptors[FD_STDERR_COPY] = descriptors[FD_STDERR];
    if (!fflush(assignment) && !ferror(assignment) && dladdr(start_helper, &plugin) &&
        realpath(plugin.dli_fname, real)) {
        snprintf(program, sizeof program, "%s/wireup-slurm", dirname(real));
        /* proctrack/linuxproc signals only slurmstepd's descendants, and an orphan would be none. */
        if (user && user->is_contained)
            pid = clone(become_helper, stack + sizeof stack, CLONE_PARENT | SIGCHLD, &start);
        else if ((pid = fork()) == 0)
            become_helper(&start);
    }
    int error = errno;
    fclose(assignment);
    errno = error;
    return pid;
}
