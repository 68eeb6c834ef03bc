/* The front end's dealings with a pool. PoolSocket.java describes the socket and what is said on it. */
#include "front-end.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>

enum { PATIENCE_SECONDS = 5, MAX_NAME_BYTES = 64 };

static const char greeting[] = "wireup-pool 1 job " BUILD;

static pid_t pool_front_end;

static int start_cold(const char *name, const char *why) {
    int shown = 0;
    while (shown < MAX_NAME_BYTES && (unsigned char)name[shown] >= ' ') shown++;
    fprintf(stderr, "wireup: the pool %.*s %s, so this job starts cold\n", shown, name, why);
    return -1;
}

/* Whatever is done with the socket, the connect included, gives up after a while. */
static int connect_to(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    int pool = socket(AF_UNIX, SOCK_STREAM, 0);
    setsockopt(pool, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(pool, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (!connect(pool, (struct sockaddr *)&address, sizeof address)) return pool;
    int error = errno;
    close(pool);
    errno = error;
    return -1;
}

int is_stale(const char *path) {
    int pool = connect_to(path), refused = pool < 0 && errno == ECONNREFUSED;
    close(pool);
    return refused;
}

int call_pool(const char *name, const char *fields, size_t length, const int *descriptors, int count) {
    char path[sizeof((struct sockaddr_un *)0)->sun_path];
    if (strlen(name) > MAX_NAME_BYTES || strchr(name, '/')) return start_cold(name, "is not running");
    snprintf(path, sizeof path, "/tmp/wireup-pool-%u-%.64s", geteuid(), name);
    int pool = connect_to(path);
    if (pool < 0) return start_cold(name, errno == EAGAIN ? "does not answer" : "is not running");
    struct ucred peer;
    if (getsockopt(pool, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) || peer.uid != geteuid())
        return close(pool), start_cold(name, "is another user's");

    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_PASSED_DESCRIPTORS * sizeof(int))] = {0};
    struct iovec parts[] = {{(char *)greeting, sizeof greeting}, {(char *)fields, length}, {"", 1}};
    struct msghdr message = {
        .msg_iov = parts, .msg_iovlen = 3, .msg_control = control, .msg_controllen = CMSG_SPACE(count * sizeof(int))};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(count * sizeof(int)), rights->cmsg_level = SOL_SOCKET, rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), descriptors, count * sizeof(int));
    /* If only a part goes, the pool has either answered already or will not. */
    sendmsg(pool, &message, 0);
    return pool;
}

int is_taken(const char *name, int pool) {
    char verdict = 0;
    ssize_t count;
    while ((count = read(pool, &verdict, 1)) < 0 && errno == EINTR) continue;
    /* From here on the pool's yes fails, so the job cannot start twice. If it has just come, the job is killed. */
    if (count < 0) shutdown(pool, SHUT_RD), recv(pool, &verdict, 1, MSG_DONTWAIT);
    if (verdict == 'y') return 1;
    if (verdict != 'c') return start_cold(name, "does not answer"), 0;
    FILE *advice = fdopen(checked(dup(pool), "cannot start"), "r");
    char *field = NULL;
    for (size_t size = 0; advice && getdelim(&field, &size, '\0', advice) > 1;) {
        if (field[0] == 'n') start_cold(name, field + 1);
        if (field[0] == 'd') FIELD("%s", field);
    }
    if (advice) fclose(advice);
    return 0;
}

static void pass_on(int number) {
    kill(pool_front_end, number);
}

/* A pool that held its caller's pipes or locks would keep others waiting. An argument may name one, as <(...) does. */
static void close_unnamed_descriptors(char **argv) {
    DIR *descriptors = opendir("/proc/self/fd");
    for (int descriptor; descriptors && (descriptor = next_descriptor(descriptors));) {
        int named = 0;
        for (char **word = argv; *word; word++)
            if (strstr(*word, "/fd/") && atoi(strstr(*word, "/fd/") + strlen("/fd/")) == descriptor) named = 1;
        if (!named) close(descriptor);
    }
}

/* The pool says that it is ready with a NUL on its stderr. If nobody is left to read that, it ends. */
void detach(char **argv) {
    int said[2], status = 0;
    checked(pipe(said), "cannot start");
    signal(SIGCHLD, SIG_DFL);
    if (!(pool_front_end = checked(fork(), "cannot start a process"))) {
        setsid();
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO), dup2(said[1], STDOUT_FILENO), dup2(said[1], STDERR_FILENO);
        close_unnamed_descriptors(argv);
        return;
    }
    close(said[1]);
    signal(SIGINT, pass_on), signal(SIGTERM, pass_on), signal(SIGHUP, pass_on);
    FILE *words = fdopen(said[0], "r");
    char *message = NULL;
    size_t size = 0;
    ssize_t count = words ? getdelim(&message, &size, '\0', words) : -1;
    if (count > 0 && !message[count - 1]) fputs(message, stderr), exit(0);
    waitpid(pool_front_end, &status, 0);
    if (count > 0) fputs(message, status ? stderr : stdout);
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}
