/* The process that the user starts. FrontEnd.java is the other end of its control socket.
 *
 * Down the socket go fields, each a letter, an operand and a NUL, then an empty field, then one byte per signal. Up
 * come ints: the exit status, and before that from a daemon -N, which asks to be killed if it is silent for N seconds.
 * If this process dies, the JVM sees the socket close and kills the job.
 */
#define _GNU_SOURCE
#include "front-end.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BACKGROUND_POLL_MS = 200, SECOND_MS = 1000, DESERTED_SECONDS = 5 };

#ifndef IMPLIED_COMMAND
#define IMPLIED_COMMAND ""
#endif

static FILE *handover;
static pid_t keeper;
static int interrupts, typed_interrupt, patience_seconds, silent_seconds;

#define FIELD(...) (fprintf(handover, __VA_ARGS__), fputc('\0', handover))

static int checked(int result, const char *what) {
    if (result < 0) die(what);
    return result;
}

/* Otherwise the next descriptor that we open would be taken for a stream. */
static void open_closed_streams(void) {
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) checked(open("/dev/null", O_RDWR), "cannot open /dev/null");
}

static void describe_caller(char **argv) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    FIELD("h%s", *host ? host : "localhost");
    if (*IMPLIED_COMMAND) FIELD("a%s", IMPLIED_COMMAND);
    while (*argv && *++argv) FIELD("a%s", *argv);
    for (char **variable = environ; *variable; variable++) FIELD("e%s", *variable);
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors) die("cannot read /proc/self/fd");
    for (struct dirent *entry; (entry = readdir(descriptors));) {
        int descriptor = atoi(entry->d_name);
        if (descriptor > STDERR_FILENO && descriptor != dirfd(descriptors)) FIELD("f%d", descriptor);
    }
    closedir(descriptors);
}

/* What the ranks get on other hosts too. */
static void describe_surroundings(void) {
    static const int resources[] = {RLIMIT_STACK, RLIMIT_CORE};
    for (size_t i = 0; i < sizeof resources / sizeof *resources; i++) {
        struct rlimit limit;
        getrlimit(resources[i], &limit);
        FIELD("t%d %llu", resources[i], (unsigned long long)limit.rlim_cur);
    }
    mode_t mask = umask(0);
    umask(mask);
    FIELD("u%u", mask);
    char *directory = get_current_dir_name();
    FIELD("c%s", directory ? directory : "");
}

/* The JVM gets all that the hard limits allow. The ranks get the user's own soft limits back. */
static void raise_limits(void) {
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_DATA, RLIMIT_NPROC, RLIMIT_CPU};
    for (size_t i = 0; i < sizeof resources / sizeof *resources; i++) {
        struct rlimit limit;
        getrlimit(resources[i], &limit);
        if (limit.rlim_cur != limit.rlim_max) FIELD("l%d %llu", resources[i], (unsigned long long)limit.rlim_cur);
        limit.rlim_cur = limit.rlim_max;
        setrlimit(resources[i], &limit);
        if (resources[i] == RLIMIT_NOFILE) FIELD("n%llu", (unsigned long long)limit.rlim_cur);
    }
}

static char *find_lib(void) {
    char *self = realpath("/proc/self/exe", NULL), *lib;
    const char *product = self ? dirname(dirname(self)) : NULL;
    if (!product || asprintf(&lib, "%s/lib", product) < 0) die("cannot find its own folder");
    FIELD("p%s", product);
    return lib;
}

static void make_scratch(struct launch *launch) {
    const char *parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < sizeof parents / sizeof *parents; i++) {
        if (!parents[i] || !*parents[i]) continue;
        if (asprintf(&launch->scratch, "%s/wireup-XXXXXX", parents[i]) < 0 || !mkdtemp(launch->scratch)) continue;
        launch->scratch_fd = open(launch->scratch, O_PATH);
        if (launch->scratch_fd >= 0) return;
        rmdir(launch->scratch);
    }
    die("cannot make a folder in $TMPDIR, /tmp or /dev/shm");
}

/* Rank 0 inherits a file or a pipe as it is. A terminal only this process may read, so that job control works. */
static int open_stdin(int *relay) {
    int ends[2];
    if (!isatty(STDIN_FILENO)) return checked(dup(STDIN_FILENO), "cannot pass on stdin");
    checked(pipe(ends), "cannot pass on stdin");
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    *relay = ends[1];
    return ends[0];
}

static int catch_signals(void) {
    static const int relayed[] = {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP, SIGCHLD};
    struct sigaction hang_up;
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < sizeof relayed / sizeof *relayed; i++) sigaddset(&caught, relayed[i]);
    sigaction(SIGHUP, NULL, &hang_up);
    if (hang_up.sa_handler != SIG_IGN) sigaddset(&caught, SIGHUP); /* nohup keeps its meaning */
    sigprocmask(SIG_SETMASK, &caught, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTTIN, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    return checked(signalfd(-1, &caught, 0), "cannot catch signals");
}

/* Lets a signal that we catch have its usual effect on this process. */
static void suffer(int number) {
    sigset_t just_this;
    sigemptyset(&just_this);
    sigaddset(&just_this, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &just_this, NULL);
    sigprocmask(SIG_BLOCK, &just_this, NULL);
}

static int keeper_has_ended(void) {
    siginfo_t ended = {0};
    return waitid(P_PID, keeper, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid;
}

static void relay_signal(int signals, int control) {
    struct signalfd_siginfo caught;
    if (read(signals, &caught, sizeof caught) != sizeof caught) return;
    if (caught.ssi_signo == SIGCHLD) return;
    send(control, &(char){caught.ssi_signo}, 1, MSG_DONTWAIT);
    if (caught.ssi_signo == SIGINT && interrupts++) kill(keeper, HURRY);
    if (caught.ssi_signo == SIGINT && caught.ssi_code == SI_KERNEL) typed_interrupt = 1;
    if (caught.ssi_signo != SIGTSTP) return;
    suffer(SIGTSTP); /* Returns after fg or bg. */
    send(control, &(char){SIGCONT}, 1, MSG_DONTWAIT);
}

static int in_background(void) {
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

/* Takes what the JVM has said. Returns its exit status, or -1 if it has not given one. */
static int hear(int control, int *ended) {
    int number;
    ssize_t count;
    while ((count = recv(control, &number, sizeof number, MSG_DONTWAIT)) == sizeof number) {
        if (number >= 0) return *ended = 1, number;
        patience_seconds = -number, silent_seconds = 0;
    }
    if (count >= 0 || errno != EAGAIN) *ended = 1;
    return -1;
}

/* Counted, not read off a clock, so that a pause of the whole machine is not held against the JVM. */
static void count_silence(void) {
    struct pollfd remote_shell = {STDOUT_FILENO, 0, 0};
    int deserted = poll(&remote_shell, 1, 0) > 0;
    if (++silent_seconds >= patience_seconds || (deserted && silent_seconds >= DESERTED_SECONDS)) kill(keeper, SLAY);
}

/* Returns the job's exit status, or -1 if the JVM or the keeper ended without one. */
static int serve(int control, int signals, int relay) {
    char typed[PIPE_BUF];
    ssize_t pending = 0;
    for (;;) {
        int paused = relay >= 0 && in_background();
        struct pollfd watched[] = {{control, POLLIN, 0},
                                   {signals, POLLIN, 0},
                                   {relay < 0 || paused || pending ? -1 : STDIN_FILENO, POLLIN, 0},
                                   {relay, pending ? POLLOUT : 0, 0}};
        int ready = poll(watched, 4, patience_seconds ? SECOND_MS : paused ? BACKGROUND_POLL_MS : -1);
        if (ready == 0 && patience_seconds) count_silence();
        if (ready <= 0) continue;
        if (watched[0].revents || watched[1].revents) {
            if (!watched[0].revents) relay_signal(signals, control);
            int over = keeper_has_ended(), status = hear(control, &over);
            if (over) return status;
            continue;
        }
        int ended = watched[3].revents & POLLERR;
        if (watched[2].revents && !in_background()) {
            pending = read(STDIN_FILENO, typed, sizeof typed);
            if (pending == 0 || (pending < 0 && errno != EAGAIN)) ended = 1;
        }
        if (pending < 0 || (pending && write(relay, typed, pending) == pending)) pending = 0;
        if (ended) close(relay), relay = -1;
    }
}

int main(int argc, char **argv) {
    char *fields;
    size_t length;
    int sockets[2], relay = -1;
    open_closed_streams();
    if (!(handover = open_memstream(&fields, &length))) die("cannot start");
    raise_limits();
    describe_caller(argv);
    describe_surroundings();
    int signals = catch_signals();
    checked(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), "cannot start");
    struct launch launch = {.lib = find_lib(), .control = sockets[1], .input = open_stdin(&relay)};
    launch.java = argc == 3 && !strcmp(argv[1], "stepd") && !*IMPLIED_COMMAND ? argv[2] : "";
    launch.is_daemon = *launch.java;
    launch.main_class = "dev.wireup.launcher.Main";
    launch.directory = open(".", O_PATH);
    if (launch.directory < 0) launch.directory = AT_FDCWD;
    make_scratch(&launch);
    FIELD("i%d", launch.input), FIELD("w%d", launch.directory);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    FIELD("j%d", launch.front_end = getpid()), FIELD("m%lld", now.tv_sec * 1000000000LL + now.tv_nsec);
    FIELD("s%d %s", launch.scratch_fd, launch.scratch);
    fputc('\0', handover);
    if (fclose(handover)) rmdir(launch.scratch), die("cannot start");

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    keeper = fork();
    if (keeper < 0) rmdir(launch.scratch), die("cannot start a process");
    if (keeper == 0) {
        close(sockets[0]), close(signals), close(relay);
        keep(&launch);
    }
    close(sockets[1]), close(launch.input);
    for (ssize_t sent = 0; length && (sent = write(sockets[0], fields, length)) > 0;) fields += sent, length -= sent;
    int status = serve(sockets[0], signals, relay), keeper_status = 0;
    close(sockets[0]);
    waitpid(keeper, &keeper_status, 0);
    if (WIFSIGNALED(keeper_status)) {
        /* Our session is spared: the shell may have left us children, such as the tee in "mpiexec ... > >(tee log)". */
        clean_up(&launch, getsid(0));
        return explain(&launch, "keeper", keeper_status);
    }
    if (status < 0) return keeper_status ? WEXITSTATUS(keeper_status) : explain(&launch, "JVM", 0);
    /* A shell ends a loop at Ctrl-C only if the command dies of it. Its status is 130 either way. */
    if (status == 128 + SIGINT && typed_interrupt) suffer(SIGINT);
    return status;
}
