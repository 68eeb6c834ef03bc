/* Beside srun. While the step stands by, it keeps the last words of nodes, for a JVM that may never start. */
#include "helper.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { SPARE_PEERS = 256, MAX_LINE_BYTES = 1 << 22 };

struct peer {
    int socket; /* -1 if the place is free */
    int knows_token;
    size_t length;
    char *line;
};

static struct peer *peers;
static char (*nonces)[SEAL_NONCE_CHARS];
static int capacity, next_place, nodes_left, events;

static void drop(struct peer *peer) {
    if (peer->socket >= 0) close(peer->socket);
    free(peer->line);
    *peer = (struct peer){.socket = -1};
}

/* Places are taken in turn, so the stranger that goes is the oldest. Returns false if no connection can be taken. */
static int admit(void) {
    for (int tries = 0; peers[next_place].knows_token && tries < capacity; tries++)
        next_place = (next_place + 1) % capacity;
    struct peer *peer = &peers[next_place];
    next_place = (next_place + 1) % capacity;
    drop(peer);
    peer->socket = accept4(FD_LISTENER, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (peer->socket < 0) return errno != EMFILE && errno != ENFILE;
    return !epoll_ctl(events, EPOLL_CTL_ADD, peer->socket, &(struct epoll_event){EPOLLIN, {.ptr = peer}});
}

static int is_token(const char *given) {
    const char *token = field("k");
    int difference = given[TOKEN_CHARS] ^ '\n';
    for (int i = 0; i < TOKEN_CHARS; i++) difference |= given[i] ^ token[i];
    return !difference;
}

/* Returns false for any line but a node's own last words, heard for the first time. */
static int note_farewell(const char *sealed) {
    char *line = nodes_left > 0 ? unseal(sealed) : NULL;
    int is_new = line != NULL;
    for (int i = nodes_left; is_new && i < capacity - SPARE_PEERS; i++)
        is_new = memcmp(nonces[i], sealed, SEAL_NONCE_CHARS) != 0;
    if (is_new) memcpy(nonces[--nodes_left], sealed, SEAL_NONCE_CHARS);
    int is_noted = is_new && dprintf(FD_ASSIGNMENT, "g%s%c", line, '\0') >= 0;
    free(line);
    return is_noted;
}

/* Returns whether the peer wants the JVM. */
static int listen_to(struct peer *peer) {
    size_t room = peer->knows_token ? FLOW_BYTES : TOKEN_CHARS + 1 - peer->length;
    if (!(peer->line = realloc(peer->line, peer->length + room))) die("cannot serve the step");
    ssize_t count = read(peer->socket, peer->line + peer->length, room);
    if (count < 0 && errno == EAGAIN) return 0;
    if (count <= 0 || (peer->length += count) > MAX_LINE_BYTES) return drop(peer), 0;
    if (!peer->knows_token) {
        if (peer->length > TOKEN_CHARS && (peer->length = 0, !(peer->knows_token = is_token(peer->line)))) drop(peer);
        return 0;
    }
    if (peer->line[peer->length - 1] != '\n') return 0;
    peer->line[peer->length - 1] = '\0';
    if (!note_farewell(peer->line)) return 1;
    send(peer->socket, &(char){NOTED}, 1, MSG_NOSIGNAL);
    return drop(peer), 0;
}

/* Returns false if srun has ended first. */
static int await_need(void) {
    nodes_left = atoi(field("n"));
    capacity = nodes_left + SPARE_PEERS;
    peers = allocate(capacity, sizeof *peers);
    nonces = allocate(nodes_left, sizeof *nonces);
    if (nodes_left > 1) prepare_seals();
    for (int i = 0; i < capacity; i++) peers[i].socket = -1;
    events = checked(epoll_create1(EPOLL_CLOEXEC), "cannot serve the step");
    epoll_ctl(events, EPOLL_CTL_ADD, nonblocking(FD_LISTENER), &(struct epoll_event){EPOLLIN, {.ptr = &capacity}});
    epoll_ctl(events, EPOLL_CTL_ADD, FD_FROM_SLURM, &(struct epoll_event){EPOLLIN, {.ptr = NULL}});
    for (int needed = 0; !needed;) {
        struct epoll_event event;
        if (epoll_wait(events, &event, 1, -1) < 1) continue;
        if (!event.data.ptr) return 0;
        needed = event.data.ptr == &capacity ? !admit() : listen_to(event.data.ptr);
    }
    for (int i = 0; i < capacity; i++) send(peers[i].socket, &(char){ROOT_WOKEN}, 1, MSG_NOSIGNAL), drop(&peers[i]);
    return 1;
}

int serve_root(void) {
    pid_t srun = getppid();
    if (*field("k") && !await_need()) return 0;
    dprintf(FD_TO_SLURM, "%c", ROOT_WOKEN);
    int has_given_up = reap_jvm(start_jvm());
    turn_connections_away();
    close(FD_TO_SLURM);
    /* Again and again, since srun has nothing to kill until it has begun its launch. */
    while (has_given_up && poll(&(struct pollfd){FD_FROM_SLURM, POLLIN, 0}, 1, 500) == 0 && getppid() == srun)
        kill(srun, SIGTERM);
    return 0;
}
