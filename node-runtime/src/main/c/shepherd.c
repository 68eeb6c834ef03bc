/* The parent of a pooled job's ranks on one node. A pool's JVM cannot be that: it could not tell whose orphan it had
 * adopted. Shepherd.java is the other end.
 *
 * An order is a struct order with its descriptors attached, and then the instructions of rank.h. The answer is an int:
 * the pid, or minus errno. The first thing on the socket is this process's own pid. Each death is a struct news.
 */
#include "shepherd.h"
#include "rank.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

static struct order {
    int length;
    int numbers[MAX_PASSED_DESCRIPTORS]; /* the JVM's, in the order of those attached */
} order;

struct news {
    int pid, status;
    long long childless_after; /* how many had been started, if this was the last child; otherwise -1 */
    long long cpu_micros, peak_kibibytes;
};

static int passed[MAX_PASSED_DESCRIPTORS], passed_count;
static long long started;
static volatile sig_atomic_t hurried, expired;

static void on_hurry(int number) {
    (void)number;
    if (!hurried++) alarm(HURRY_SECONDS);
}

/* It interrupts any wait, and comes again in case it just missed one. */
static void on_alarm(int number) {
    (void)number;
    expired = 1;
    alarm(1);
}

static int ours(int number) {
    for (int i = 0; i < passed_count; i++)
        if (order.numbers[i] == number) return passed[i];
    return -1;
}

static int receive_order(int orders) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof passed)];
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (recvmsg(orders, &message, MSG_WAITALL) != sizeof order) return 0;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    passed_count = rights ? (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    if (rights) memcpy(passed, CMSG_DATA(rights), passed_count * sizeof(int));
    return 1;
}

/* Returns 0 when there will be no more orders. */
static int start_rank(int orders) {
    static char *instructions;
    if (!receive_order(orders) || !(instructions = realloc(instructions, order.length))) return 0;
    for (ssize_t have = 0, count; have < order.length; have += count)
        if ((count = read(orders, instructions + have, order.length - have)) <= 0) return 0;
    pid_t rank = fork();
    if (rank == 0) setpgid(0, 0), become_rank(fmemopen(instructions, order.length, "r"), ours);
    int answer = rank < 0 ? -errno : rank;
    /* From both sides, so that no signal can miss the group. */
    if (rank > 0) setpgid(rank, rank), started++;
    for (int i = 0; i < passed_count; i++) close(passed[i]);
    return send(orders, &answer, sizeof answer, MSG_NOSIGNAL) == sizeof answer;
}

static void reap(int deaths, int news) {
    struct signalfd_siginfo death;
    struct rusage usage;
    struct news told;
    if (read(deaths, &death, sizeof death) < 0) return;
    while ((told.pid = wait4(-1, &told.status, WNOHANG, &usage)) > 0) {
        told.childless_after = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) ? started : -1;
        told.cpu_micros = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000LL + usage.ru_utime.tv_usec +
                          usage.ru_stime.tv_usec;
        told.peak_kibibytes = usage.ru_maxrss;
        if (write(news, &told, sizeof told) < 0) return;
    }
}

/* The signals that a batch system sends to every process of a job stay blocked. */
static int catch_deaths(void) {
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    ignore_no_signal();
    sigaction(HURRY, &(struct sigaction){.sa_handler = on_hurry, .sa_flags = SA_RESTART}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    sigaction(SLAY, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    sigdelset(&signals, HURRY), sigdelset(&signals, SLAY), sigdelset(&signals, SIGALRM);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals), sigaddset(&signals, SIGCHLD);
    return signalfd(-1, &signals, 0);
}

int shepherd(int orders, int news) {
    int deaths = catch_deaths(), self = getpid();
    /* A daemon starts us as the leader of a group, which cannot make a session. */
    if (getpgrp() == self) setpgid(0, getpgid(getppid()));
    setsid();
    /* "pkill mpiexec" then spares the one that cleans up. */
    prctl(PR_SET_NAME, "wireup-shepherd");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, HURRY);
    int going = send(orders, &self, sizeof self, MSG_NOSIGNAL) == sizeof self;
    while (going && !expired) {
        struct pollfd watched[] = {{orders, POLLIN, 0}, {deaths, POLLIN, 0}};
        if (poll(watched, 2, -1) <= 0) continue;
        if (watched[1].revents) reap(deaths, news);
        if (watched[0].revents) going = start_rank(orders);
    }
    kill_descendants(-1);
    return expired;
}
