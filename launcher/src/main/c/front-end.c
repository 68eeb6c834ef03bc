/* The process that the user starts. FrontEnd.java is the other end of its control socket.
 *
 * Down the socket go fields, each a letter, an operand and a NUL, then an empty field, then one byte per signal.
 * watchdog.c describes what comes up. A pool gets the same, after the greeting in pool.c. If this process dies, the JVM
 * sees the socket close and kills the job.
 */
#include "front-end.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { BACKGROUND_POLL_MS = 200 };

#ifndef IMPLIED_COMMAND
#define IMPLIED_COMMAND ""
#endif

static char *fields;
static size_t length;
static pid_t keeper;
static sigset_t caught_signals;
static int signal_queue = -1;
static int interrupts, typed_interrupt;
static int given_up; /* the status of a job whose JVM did not answer when it was to end */

/* Otherwise the next descriptor that we open would be taken for a stream. */
static void open_closed_streams(void) {
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) checked(open("/dev/null", O_RDWR), "cannot open /dev/null");
}

static void make_scratch(struct launch *launch) {
    const char *parents[] = {variable("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < sizeof parents / sizeof *parents; i++) {
        if (!*parents[i] || !mkdtemp(launch->scratch = text("%s/wireup-XXXXXX", parents[i]))) continue;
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
    for (size_t i = 0; i < sizeof relayed / sizeof *relayed; i++) sigaddset(&caught_signals, relayed[i]);
    sigaction(SIGHUP, NULL, &hang_up);
    if (hang_up.sa_handler != SIG_IGN) sigaddset(&caught_signals, SIGHUP); /* nohup keeps its meaning */
    sigprocmask(SIG_SETMASK, &caught_signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTTIN, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    return signal_queue = checked(signalfd(-1, &caught_signals, 0), "cannot catch signals");
}

void relay_too(int signal_number) {
    sigaddset(&caught_signals, signal_number);
    sigprocmask(SIG_BLOCK, &caught_signals, NULL);
    signalfd(signal_queue, &caught_signals, 0);
}

/* A pool outlives the keeper and has the last word, unless the keeper has given up on it. */
static int keeper_has_ended(int pooled) {
    siginfo_t ended = {0};
    return waitid(P_PID, keeper, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid &&
           (!pooled || (ended.si_code == CLD_EXITED && ended.si_status));
}

static void relay_signal(int signals, int control) {
    struct signalfd_siginfo caught;
    if (read(signals, &caught, sizeof caught) != sizeof caught) return;
    if (caught.ssi_signo == SIGCHLD) return;
    send(control, &(char){caught.ssi_signo}, 1, MSG_DONTWAIT);
    if (caught.ssi_signo == SIGINT && interrupts++) kill(keeper, HURRY);
    if (caught.ssi_signo == SIGINT && caught.ssi_code == SI_KERNEL) typed_interrupt = 1;
    if (caught.ssi_signo <= SIGQUIT || caught.ssi_signo == SIGTERM) /* HUP, INT, QUIT and TERM */
        expect_end(caught.ssi_signo);
    if (caught.ssi_signo != SIGTSTP) return;
    suffer(SIGTSTP); /* Returns after fg or bg. */
    send(control, &(char){SIGCONT}, 1, MSG_DONTWAIT);
}

static int in_background(void) {
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

/* Returns the job's exit status, or -1 if the JVM or the keeper ended without one. */
static int serve(int control, int signals, int relay, int pooled) {
    char typed[PIPE_BUF];
    ssize_t pending = 0;
    for (;;) {
        int paused = relay >= 0 && in_background();
        struct pollfd watched[] = {{control, POLLIN, 0},
                                   {signals, POLLIN, 0},
                                   {relay < 0 || paused || pending ? -1 : STDIN_FILENO, POLLIN, 0},
                                   {relay, pending ? POLLOUT : 0, 0},
                                   {debuggers_descriptor(), POLLIN, 0}};
        /* After a second Ctrl-C the keeper kills a JVM of our own, so there is no need to continue it. */
        int watching = pooled || interrupts < 2, most_ms = until_debuggers_turn_ms(paused ? BACKGROUND_POLL_MS : -1);
        int ready = poll(watched, 5, watching ? until_next_look_ms(most_ms) : most_ms);
        if (watching && !watched[0].revents && (given_up = look_at_jvm(control, keeper, pooled))) return -1;
        attend_to_debuggers();
        if (ready <= 0) continue;
        if (watched[0].revents || watched[1].revents) {
            if (!watched[0].revents) relay_signal(signals, control);
            int over = keeper_has_ended(pooled), status = hear(control, &over);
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

static _Noreturn void fail_to_start(const struct launch *launch, const char *what) {
    int error = errno;
    if (launch->scratch) rmdir(launch->scratch);
    errno = error;
    die(what);
}

/* Waits for the keeper, and returns what to exit with. */
static int conclude(const struct launch *launch, int status, const char *pool) {
    int keeper_status = 0;
    if (given_up) kill(keeper, SLAY), kill(keeper, SIGCONT);
    waitpid(keeper, &keeper_status, 0);
    /* Our session is spared: the shell may have left us children, such as the tee in "mpiexec ... > >(tee log)". */
    if (WIFSIGNALED(keeper_status) || (pool && status < 0)) clean_up(launch, getsid(0));
    if (given_up) {
        fprintf(stderr, "wireup: the job %s, and was killed because the %s%s does not answer\n",
                given_up == TIMED_OUT ? "timed out" : "was sent a signal to end", pool ? "pool " : "launcher's JVM",
                pool ? pool : "");
        return given_up;
    }
    if (pool && status < 0) {
        fprintf(stderr, "wireup: the pool %s %s, so the job was killed\n", pool,
                keeper_status ? "does not answer" : "has gone");
        return 1;
    }
    if (!pool && WIFSIGNALED(keeper_status)) return explain(launch, "keeper", keeper_status);
    if (status < 0) return keeper_status ? WEXITSTATUS(keeper_status) : explain(launch, "JVM", 0);
    /* A shell ends a loop at Ctrl-C only if the command dies of it. Its status is 130 either way. */
    if (status == 128 + SIGINT && typed_interrupt) suffer(SIGINT);
    return status;
}

/* Returns only if the job is to start cold. The keeper is made while the pool reads, which saves its time. */
static void try_pool(const char *name, const char *product, struct launch launch, int signals, int relay) {
    int orders[2], news[2];
    if (launch.directory < 0) return;
    fflush(launch_request);
    int pool = connect_to_pool(name), automatic = pool < 0 && errno != EAGAIN && !strcmp(name, "auto");
    if (automatic) pool = reach_automatic(name = automatic_name(product, fields, length), product, fields, length);
    else if (pool < 0) notice_cold(name, errno == EAGAIN ? "does not answer" : "is not running");
    if (pool < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, orders) || pipe(news)) {
        close(pool);
        return;
    }
    int passed[] = {launch.input, STDOUT_FILENO, STDERR_FILENO, launch.directory, orders[0], news[0]};
    pool = call_pool(name, pool, fields, length, passed, sizeof passed / sizeof *passed);
    close(orders[0]), close(news[0]);
    keeper = pool < 0 ? -1 : fork();
    if (keeper == 0) {
        close(pool), close(signals), close(relay), close(launch.input);
        int status = shepherd(orders[1], news[1]);
        clean_up(&launch, -1);
        _exit(status);
    }
    if (pool >= 0 && keeper < 0) die("cannot start a process");
    close(orders[1]), close(news[1]);
    if (pool < 0) return;
    if (is_taken(name, pool, automatic)) {
        close(launch.input);
        int status = serve(pool, signals, relay, 1);
        shutdown(pool, SHUT_RDWR);
        kill(keeper, HURRY), kill(keeper, SIGCONT);
        exit(conclude(&launch, status, name));
    }
    close(pool);
    kill(keeper, SIGKILL);
    waitpid(keeper, NULL, 0);
}

static int start_cold(struct launch *launch, int signals, int relay) {
    int sockets[2];
    checked(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), "cannot start");
    launch->jvm.control = sockets[1];
    make_scratch(launch);
    FIELD("i%d", launch->input), FIELD("w%d", launch->directory);
    FIELD("s%d %s", launch->scratch_fd, launch->scratch);
    fputc('\0', launch_request);
    if (fclose(launch_request)) fail_to_start(launch, "cannot start");
    keeper = fork();
    if (keeper < 0) fail_to_start(launch, "cannot start a process");
    if (keeper == 0) {
        close(sockets[0]), close(signals), close(relay);
        keep(launch);
    }
    close(sockets[1]), close(launch->input);
    for (ssize_t sent = 0; length && (sent = write(sockets[0], fields, length)) > 0;) fields += sent, length -= sent;
    int status = serve(sockets[0], signals, relay, 0);
    close(sockets[0]);
    return conclude(launch, status, NULL);
}

int main(int argc, char **argv) {
    const char *command = *IMPLIED_COMMAND ? IMPLIED_COMMAND : argc > 1 ? argv[1] : "";
    const char *pool = strcmp(command, "run") ? "" : variable("WIREUP_POOL");
    struct launch launch = {.jvm = {.java = "", .main_class = "dev.wireup.launcher.Main"}};
    int relay = -1;
    if (!strcmp(command, "shepherd")) return shepherd(STDIN_FILENO, STDOUT_FILENO);
    open_closed_streams();
    const char *about_pool = !strcmp(command, "pool") && argc > 2 ? argv[2] : "";
    int starts_pool = !strcmp(about_pool, "start") || !strcmp(about_pool, "run");
    if (starts_pool) detach(argv);
    starts_pool |= !strcmp(about_pool, "auto");
    if (!strcmp(command, "stepd") && argc > 2) launch.jvm.java = argv[2];
    launch.jvm.is_daemon = *launch.jvm.java || !strcmp(command, "daemon");
    launch.jvm.is_pool = starts_pool || (*launch.jvm.java && argc > 3 && !strcmp(argv[3], "pool"));

    long long start = monotonic_ns();
    if (!(launch_request = open_memstream(&fields, &length))) die("cannot start");
    FIELD("j%d", getpid()), FIELD("m%lld", start);
    /* The keeper knows it too, in case the JVM cannot remove it. */
    snprintf(launch.status_socket, sizeof launch.status_socket, "/tmp/wireup-job-%d-%llx", getpid(), start);
    FIELD("q%s", launch.status_socket);
    int debugged = !strcmp(command, "run") && serve_debuggers(launch.status_socket);
    describe_caller(IMPLIED_COMMAND, debugged ? "--stop-on-exec" : "", argv, *about_pool || *pool);
    int signals = catch_signals();
    const char *product = find_product();
    FIELD("p%s", product);
    launch.jvm.lib = text("%s/lib", product);
    launch.input = open_stdin(&relay);
    launch.directory = open(".", O_PATH);
    if (launch.directory < 0) launch.directory = AT_FDCWD, launch.jvm.stays_in_directory = 1;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!strcmp(about_pool, "stop") && !fflush(launch_request)) FIELD("A%s", automatic_name(product, fields, length));
    if (*pool) try_pool(pool, product, launch, signals, relay);
    return start_cold(&launch, signals, relay);
}
