/* The front end's dealings with a pool. PoolSocket.java describes the socket and what is said on it. */
#include "front-end.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

enum { PATIENCE_SECONDS = 5, MAX_NAME_BYTES = 64 };

static const char greeting[] = "wireup-pool 1 job " BUILD;

int notice_cold(const char *name, const char *why) {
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

int connect_to_pool(const char *name) {
    if (strlen(name) > MAX_NAME_BYTES || strchr(name, '/')) return errno = ENOENT, -1;
    return connect_to(text("/tmp/wireup-pool-%u-%s", geteuid(), name));
}

int call_pool(const char *name, int pool, const char *fields, size_t length, const int *descriptors, int count) {
    struct ucred peer;
    if (getsockopt(pool, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) || peer.uid != geteuid())
        return close(pool), notice_cold(name, "is another user's");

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

int is_taken(const char *name, int pool, int automatic) {
    char verdict = 0;
    ssize_t count;
    while ((count = read(pool, &verdict, 1)) < 0 && errno == EINTR) continue;
    /* An automatic pool ends when it likes, which is nothing to tell of. */
    if (automatic && (count == 0 || (count < 0 && errno == ECONNRESET))) return 0;
    /* From here on the pool's yes fails, so the job cannot start twice. If it has just come, the job is killed. */
    if (count < 0) shutdown(pool, SHUT_RD), recv(pool, &verdict, 1, MSG_DONTWAIT);
    if (verdict == 'y') return 1;
    if (verdict != 'c') return notice_cold(name, "does not answer"), 0;
    FILE *advice = fdopen(checked(dup(pool), "cannot start"), "r");
    char *field = NULL;
    for (size_t size = 0; advice && getdelim(&field, &size, '\0', advice) > 1;) {
        if (field[0] == 'n') notice_cold(name, field + 1);
        if (field[0] == 'd') FIELD("%s", field);
    }
    if (advice) fclose(advice);
    return 0;
}
