/* Sends a new pool to the background, for "wireup pool start" and "wireup pool run". */
#include "front-end.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 };

static pid_t pool_front_end;
static volatile sig_atomic_t interrupted;

static void pass_on(int number) {
    kill(pool_front_end, interrupted = number);
}

/* A pool that held its caller's pipes or locks would keep others waiting. An argument may name one, as <(...) does. */
void close_unnamed_descriptors(char **argv) {
    DIR *descriptors = opendir("/proc/self/fd");
    for (int descriptor; descriptors && (descriptor = next_descriptor(descriptors));) {
        int named = 0;
        for (char **word = argv; *word; word++)
            if (strstr(*word, "/fd/") && atoi(strstr(*word, "/fd/") + strlen("/fd/")) == descriptor) named = 1;
        if (!named) close(descriptor);
    }
}

/* Leaves the JVM the pool's options, and the "--" if a command follows it. */
static char **split_off_command(char **argv) {
    while (*argv && strcmp(*argv, "--")) argv++;
    if (!*argv || !argv[1]) return *argv = NULL, NULL;
    size_t count = 1;
    while (argv[count]) count++;
    char **command = calloc(count, sizeof *command);
    if (!command) die("cannot start");
    memcpy(command, argv + 1, count * sizeof *command);
    argv[1] = NULL;
    return command;
}

/* Returns the pool's name, or exits as the pool has. See Pool.java for what a pool says on its stderr. */
static char *await_pool(int said) {
    FILE *words = fdopen(said, "r");
    char *message = NULL, *name = NULL;
    int status = 0;
    ssize_t count = words ? getdelim(&message, &(size_t){0}, '\0', words) : -1;
    if (count > 0 && !message[count - 1] && getdelim(&name, &(size_t){0}, '\0', words) > 0)
        return fputs(message, stderr), fclose(words), name;
    waitpid(pool_front_end, &status, 0);
    if (count > 0) fputs(message, status ? stderr : stdout);
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* Lets a signal have its default effect on this process, which has blocked it. */
void suffer(int number) {
    sigset_t just_this;
    sigemptyset(&just_this);
    sigaddset(&just_this, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &just_this, NULL);
    sigprocmask(SIG_BLOCK, &just_this, NULL);
}

/* The command is in our process group, so it has had the terminal's signals. But only a session's leader gets HUP. */
static int await_command(pid_t command, const sigset_t *all) {
    int status;
    while (waitpid(command, &status, WNOHANG) != command) {
        siginfo_t caught;
        int number = sigwaitinfo(all, &caught);
        if (number < 0 || number == SIGCHLD) continue;
        if (caught.si_code == SI_KERNEL ? number == SIGHUP && getsid(0) == getpid() : caught.si_pid != command)
            kill(command, number);
        if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) suffer(number);
    }
    return status;
}

/* The command gets the signals' mask and actions that we were given. */
static _Noreturn void run_beside_pool(char **command, const struct sigaction *actions) {
    sigset_t all, given;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &given);
    pid_t self = getpid(), child = interrupted ? 0 : checked(fork(), "cannot start a process");
    if (!interrupted && !child) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != self) _exit(1);
        for (int number = 1; number <= SIGCHLD; number++) sigaction(number, &actions[number], NULL);
        sigprocmask(SIG_SETMASK, &given, NULL);
        execvp(*command, command);
        int status = errno == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
        fprintf(stderr, "wireup: cannot start %s: %m\n", *command);
        _exit(status);
    }
    int status = interrupted ? W_EXITCODE(0, interrupted) : await_command(child, &all);
    kill(pool_front_end, SIGTERM), kill(pool_front_end, SIGCONT);
    waitpid(pool_front_end, NULL, 0);
    if (WIFEXITED(status)) exit(WEXITSTATUS(status));
    /* A core file of ours would replace the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(WTERMSIG(status), SIG_DFL);
    suffer(WTERMSIG(status));
    exit(128 + WTERMSIG(status));
}

void detach(char **argv) {
    char **command = strcmp(argv[2], "run") ? NULL : split_off_command(argv);
    struct sigaction actions[SIGCHLD + 1] = {0};
    int said[2];
    pid_t self = getpid();
    for (int number = 1; number <= SIGCHLD; number++) sigaction(number, NULL, &actions[number]);
    checked(pipe(said), "cannot start");
    signal(SIGCHLD, SIG_DFL);
    if (!(pool_front_end = checked(fork(), "cannot start a process"))) {
        setsid();
        if (command) signal(SIGTERM, SIG_DFL);
        if (command && (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != self)) _exit(1);
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO), dup2(said[1], STDOUT_FILENO), dup2(said[1], STDERR_FILENO);
        close_unnamed_descriptors(argv);
        return;
    }
    close(said[1]);
    signal(SIGINT, pass_on), signal(SIGTERM, pass_on);
    if (actions[SIGHUP].sa_handler != SIG_IGN) signal(SIGHUP, pass_on);
    const char *name = await_pool(said[0]);
    if (!command) exit(0);
    setenv("WIREUP_POOL", name, 1);
    run_beside_pool(command, actions);
}
