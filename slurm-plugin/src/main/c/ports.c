/* The root's listener. It is made here so that the nodes can be told its port before any JVM has started. */
#include "plugin.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>

enum { HIGHEST_PORT = 65535 };

static int listen_on(int port) {
    struct sockaddr_in6 both = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    struct sockaddr_in old = {.sin_family = AF_INET, .sin_port = htons(port)};
    int listener = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0), has_both = listener >= 0;
    if (has_both) setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    else if ((listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0) return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (!bind(listener, has_both ? (struct sockaddr *)&both : (struct sockaddr *)&old,
              has_both ? sizeof both : sizeof old) &&
        !listen(listener, INT16_MAX))
        return listener;
    int error = errno;
    close(listener);
    return errno = error, -1;
}

/* Text that is no range gives any port. The root refuses it when it starts. */
int listen_within(const char *ports) {
    int tried = 0;
    for (const char *part = ports; part; part = strchr(part, ',') ? strchr(part, ',') + 1 : NULL) {
        char *rest;
        long low = strtol(part, &rest, 10), high = strtol(rest + strspn(rest, " \t-:."), NULL, 10);
        long count = high == 0 ? 1 : high - low + 1;
        if (low < 1 || low > HIGHEST_PORT || high > HIGHEST_PORT) continue;
        /* Each srun starts elsewhere, so that few tries fail. */
        for (long i = 0; i < count; i++, tried++) {
            int listener = listen_on(low + (getpid() + i) % count);
            if (listener >= 0 || (errno != EADDRINUSE && errno != EACCES)) return listener;
        }
    }
    return tried ? -1 : listen_on(0);
}

/* Both kinds of address have it in the same place. */
int port_of(int listener) {
    struct sockaddr_in6 address = {0};
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return ntohs(address.sin6_port);
}
