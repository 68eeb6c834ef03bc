/* The tasks' connections on a node that stands by. They wait here until the agent is ready, and are then relayed. */
#include "helper.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { SPARE_CLIENTS = 64, GREETING_BYTES = 1024 };

struct client {
    int socket; /* -1 if the place is free, or the flows have it */
    int is_heard; /* it has spoken or closed, so there is nothing more to watch for */
    struct flow *flows[2];
};

/* First each task's PMI_FD, then the connections to the PMIx port. */
static struct client *clients;
static int task_count, capacity, next_place, pmix_port = -1, has_speaker;

int prepare_clients(int tasks) {
    task_count = next_place = tasks, capacity = 3 * tasks + SPARE_CLIENTS;
    clients = allocate(capacity, sizeof *clients);
    for (int i = 0; i < capacity; i++) clients[i].socket = -1;
    nonblocking(FD_PMIX);
    return 1 + 2 * capacity;
}

void add_task(int local, int socket) {
    clients[local].socket = socket;
}

int has_any_spoken(void) {
    return has_speaker;
}

int connect_to_agent(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", FD_LISTENER_FILE);
    int end = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return connect(end, (struct sockaddr *)&address, sizeof address) ? close(end), -1 : end;
}

static void drop(struct client *client) {
    if (client->socket >= 0) close(client->socket);
    client->socket = -1;
}

static void relay(struct client *client, int agent) {
    if (agent < 0) {
        drop(client);
        return;
    }
    client->flows[0] = new_flow(client->socket, agent);
    client->flows[1] = new_flow(fcntl(agent, F_DUPFD_CLOEXEC, 0), fcntl(client->socket, F_DUPFD_CLOEXEC, 0));
    client->socket = -1;
    pump(client->flows[0]);
}

void attach_task(int local, const char *preamble) {
    if (clients[local].socket < 0) return;
    int agent = connect_to_agent();
    dprintf(agent, "%s\n", preamble);
    relay(&clients[local], agent);
}

static int without_delay(int socket) {
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return socket;
}

static void relay_pmix(struct client *client) {
    struct sockaddr_in server = {AF_INET, htons(pmix_port), {htonl(INADDR_LOOPBACK)}, {0}};
    int end = without_delay(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    relay(client, pmix_port && !connect(end, (struct sockaddr *)&server, sizeof server) ? end : (close(end), -1));
}

void send_pmix_clients_to(int port) {
    pmix_port = port;
    for (int i = task_count; i < capacity; i++)
        if (clients[i].socket >= 0 && clients[i].is_heard) relay_pmix(&clients[i]);
}

void turn_clients_away(void) {
    pmix_port = 0;
    for (int i = 0; i < capacity; i++) drop(&clients[i]);
}

/* Places are taken in turn, so the silent connection that goes is the oldest. */
static void admit(void) {
    int socket = without_delay(accept4(FD_PMIX, NULL, NULL, SOCK_CLOEXEC));
    int is_welcome = socket >= 0 && !is_stranger(socket);
    for (int tries = task_count; is_welcome && tries < capacity; tries++) {
        struct client *client = &clients[next_place];
        next_place = next_place + 1 < capacity ? next_place + 1 : task_count;
        if (client->flows[0] || client->flows[1] || (client->socket >= 0 && client->is_heard)) continue;
        drop(client);
        *client = (struct client){.socket = socket};
        return;
    }
    if (socket >= 0) close(socket);
}

/* Only the step's tasks know the name that a client's greeting holds. */
static void look_at(struct client *client, int is_pmix) {
    char greeting[GREETING_BYTES];
    ssize_t count = recv(client->socket, greeting, sizeof greeting, MSG_PEEK | MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN) return;
    if (is_pmix && (count <= 0 || !memmem(greeting, count, field("N"), strlen(field("N"))))) {
        drop(client);
        return;
    }
    client->is_heard = 1;
    has_speaker |= count > 0;
    if (is_pmix && pmix_port >= 0) relay_pmix(client);
}

void client_interests(struct pollfd *watched) {
    *watched++ = (struct pollfd){FD_PMIX, POLLIN, 0};
    for (struct client *client = clients; client < clients + capacity; client++, watched += 2) {
        watched[0] = (struct pollfd){client->is_heard ? -1 : client->socket, POLLIN, 0};
        watched[1] = (struct pollfd){.fd = -1};
        for (int way = 0; way < 2; way++)
            if (client->flows[way]) watched[way] = flow_interest(client->flows[way]);
    }
}

void serve_clients(const struct pollfd *watched) {
    for (int i = 0; i < capacity; i++) {
        struct client *client = &clients[i];
        if (client->socket >= 0 && watched[1 + 2 * i].revents) look_at(client, i >= task_count);
        for (int way = 0; way < 2; way++) {
            if (client->flows[way] && watched[1 + 2 * i + way].revents) pump(client->flows[way]);
            if (client->flows[way] && client->flows[way]->from < 0) free(client->flows[way]), client->flows[way] = NULL;
        }
    }
    if (watched[0].revents) admit();
}

void take_last_requests(int local) {
    if (clients[local].flows[0]) pump(clients[local].flows[0]);
    else if (clients[local].socket >= 0) look_at(&clients[local], 0);
}
