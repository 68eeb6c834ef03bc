/* A node's connection to the root's helper. No wait for it is long, since a firewall must not hold a step up. */
#include "helper.h"

#include <errno.h>
#include <netdb.h>
#include <sys/socket.h>

static const long long PATIENCE_NS = 3000000000LL;

static int link_to_root = -1, dialled;
static char *unsent = "";
static long long deadline;

void dial_root(void) {
    struct addrinfo *root, wanted = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    if (dialled++ || !atoi(field("P")) || getaddrinfo(field("eSLURM_SRUN_COMM_HOST="), field("P"), &wanted, &root))
        return;
    link_to_root = socket(root->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connect(link_to_root, root->ai_addr, root->ai_addrlen) && errno != EINPROGRESS)
        close(link_to_root), link_to_root = -1;
    freeaddrinfo(root);
    unsent = text("%s\n", field("k"));
}

void tell_root(char *line) {
    dial_root();
    unsent = text("%s%s\n", unsent, line);
    deadline = monotonic_ns() + PATIENCE_NS;
}

struct pollfd root_interest(void) {
    return (struct pollfd){link_to_root, *unsent ? POLLIN | POLLOUT : POLLIN, 0};
}

static enum root_news hang_up(enum root_news news) {
    if (link_to_root >= 0) close(link_to_root);
    link_to_root = -1;
    if (news == ROOT_IS_SILENT && !deadline) return NO_NEWS;
    return deadline = 0, news;
}

enum root_news hear_root(short events) {
    char answer = 0;
    if (events & POLLOUT && !(events & POLLERR)) {
        ssize_t count = send(link_to_root, unsent, strlen(unsent), MSG_NOSIGNAL);
        if (count > 0) unsent += count;
    }
    if (events & ~POLLOUT) {
        ssize_t count = recv(link_to_root, &answer, 1, 0);
        /* A helper that closes with our line unread resets the connection, which may swallow its answer. */
        if (count == 0 || (count < 0 && errno != ECONNRESET)) return hang_up(ROOT_IS_SILENT);
        return hang_up(answer == NOTED ? ROOT_HAS_NOTED : ROOT_IS_AWAKE);
    }
    return deadline && (link_to_root < 0 || monotonic_ns() > deadline) ? hang_up(ROOT_IS_SILENT) : NO_NEWS;
}
