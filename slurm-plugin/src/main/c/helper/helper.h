/* wireup-slurm, which the plugin starts as the job's user. It is the parent of the JVM, and stands in for that until
 * a task speaks PMI or PMIx.
 *
 *   main.c      reads the assignment, and starts the JVM
 *   root.c      beside srun
 *   node.c      beside slurmstepd
 *   rootlink.c  a node's side of what the two say while the step stands by
 *   seal.c      encrypts that
 *   clients.c   the connections of its tasks, if the step stands by
 *   owner.c     whose connection one of those is
 *   flow.c      copies bytes between a task and the agent, or from a task to its stderr
 *
 * While the step stands by, each node connects to the root's port, and sends the token as a line. Then it may send
 *
 *   wake    a task has spoken
 *   SEALED  its last task has ended; answered with NOTED. It opens to NODE OFFSET COMPONENT_SIZE RANK:STATUS...
 *
 * Any other byte, asked for or not, means that the root's JVM has the port, and the node must start its own.
 *
 * The token only keeps port scanners from waking the step. A line that does not open, or comes twice, counts as "wake",
 * and the JVMs then tell each other the truth on the tree. A forged answer can do no more than a cut connection.
 */
#pragma once

#include "../descriptors.h"
#include "jvm.h"

#include <poll.h>

enum { NOTED = 'n', FLOW_BYTES = 16384, TAIL_BYTES = 2048, SEAL_NONCE_CHARS = 24 };

/* The operand of the first field after this one that starts with the prefix, or NULL. NULL is before the first. */
char *next_field(const char *prefix, char *after);

/* Empty if there is none. */
const char *field(const char *prefix);

pid_t start_jvm(void);

/* Returns whether the JVM has given up, as opposed to finishing or being killed. It has then said why, on stderr. */
int reap_jvm(pid_t jvm);

/* Nobody may wait for a JVM that has gone, though this process holds the listener too. */
void turn_connections_away(void);

void *allocate(size_t count, size_t size);
int nonblocking(int descriptor);

int serve_root(void);
int serve_node(void);

/* Loads libcrypto, and returns whether that could be done. */
int prepare_seals(void);
/* NULL without libcrypto. A sealed line starts with its nonce. */
char *seal(const char *line);
/* NULL too if it was not sealed for this step. */
char *unseal(const char *hex);

/* False for our own user, and where the kernel cannot tell. */
int is_stranger(int connection);

enum root_news { NO_NEWS, ROOT_HAS_NOTED, ROOT_IS_AWAKE, ROOT_IS_SILENT };

void dial_root(void);
/* At most once. */
void tell_root(char *line);
struct pollfd root_interest(void);
enum root_news hear_root(short events);

/* Owns both descriptors. It has ended when `from` is -1. */
struct flow {
    int from, to;
    size_t start, end;
    size_t owed; /* the bytes that were under way when the task exited */
    size_t tail_length;
    char buffer[FLOW_BYTES], tail[TAIL_BYTES];
};

struct flow *new_flow(int from, int to);
struct pollfd flow_interest(const struct flow *flow);
void pump(struct flow *flow);
void note_writers_exit(struct flow *flow);

/* Returns how many places client_interests fills. */
int prepare_clients(int tasks);
void add_task(int local, int socket);
void client_interests(struct pollfd *watched);
void serve_clients(const struct pollfd *watched);
int has_any_spoken(void);
int connect_to_agent(void);
void attach_task(int local, const char *preamble);
/* The port is 0 if there is no server. */
void send_pmix_clients_to(int port);
void take_last_requests(int local);
void turn_clients_away(void);
