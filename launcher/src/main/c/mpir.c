/* The MPIR interface, through which parallel debuggers find a job's ranks. They read these variables by their debug
 * information. The table comes from the job's status socket, so it is the same for a cold job and a pooled one.
 */
#include "front-end.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef struct {
    char *host_name;
    char *executable_name;
    int pid;
} MPIR_PROCDESC;

enum { MPIR_NULL, MPIR_DEBUG_SPAWNED, MPIR_DEBUG_ABORTING };

MPIR_PROCDESC *MPIR_proctable;
int MPIR_proctable_size;
volatile int MPIR_being_debugged;
volatile int MPIR_debug_state;
/* That these exist says that this process is no rank, and that the ranks go on without the debugger's help. */
int MPIR_i_am_starter = 1, MPIR_partial_attach_ok = 1;

/* A job that is over within a second is never asked. */
enum { FIRST_PAUSE_MS = 1000, LONGEST_PAUSE_MS = 8000, DEBUGGED_PAUSE_MS = 50, MAX_TABLE_BYTES = 1 << 30 };

static const char *status_socket;
static int holds_ranks, asking = -1, pause_ms = FIRST_PAUSE_MS;
static long long due_ns;
static char *table;
static size_t table_bytes;

__attribute__((noinline)) void MPIR_Breakpoint(void) {
    __asm__ volatile("" ::: "memory");
}

static void ask_later(void) {
    due_ns = monotonic_ns() + 1000000LL * (MPIR_being_debugged ? DEBUGGED_PAUSE_MS : pause_ms);
    if (pause_ms < LONGEST_PAUSE_MS) pause_ms += FIRST_PAUSE_MS;
}

int serve_debuggers(const char *socket_path) {
    status_socket = socket_path;
    ask_later();
    return holds_ranks = MPIR_being_debugged;
}

/* Returns the socket on which the answer will come, or -1. Anyone can make a file in /tmp, so the peer is checked. */
static int ask(const char *question) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct ucred peer;
    strncpy(address.sun_path, status_socket, sizeof address.sun_path - 1);
    int job = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connect(job, (struct sockaddr *)&address, sizeof address) ||
        getsockopt(job, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) || peer.uid != geteuid() ||
        send(job, question, strlen(question), MSG_NOSIGNAL) < 0 || shutdown(job, SHUT_WR))
        return close(job), -1;
    return job;
}

/* Each rank has three fields: pid, host and executable. */
static int publish_table(void) {
    size_t fields = 0;
    for (size_t i = 0; i < table_bytes; i++) fields += !table[i];
    if (!fields || fields % 3 || table[table_bytes - 1]) return 0;
    MPIR_PROCDESC *ranks = calloc(fields / 3, sizeof *ranks);
    char *field = table;
    for (size_t rank = 0; ranks && rank < fields / 3; rank++, field += strlen(field) + 1) {
        ranks[rank].pid = atoi(field);
        ranks[rank].host_name = field += strlen(field) + 1;
        ranks[rank].executable_name = field += strlen(field) + 1;
    }
    MPIR_proctable = ranks;
    return MPIR_proctable_size = ranks ? fields / 3 : 0;
}

/* Returns whether the answer has ended. */
static int read_answer(void) {
    enum { CHUNK = 1 << 16 };
    char *larger = table_bytes < MAX_TABLE_BYTES ? realloc(table, table_bytes + CHUNK) : NULL;
    if (!larger) return table_bytes = 0, 1;
    ssize_t count = read(asking, (table = larger) + table_bytes, CHUNK);
    if (count > 0) table_bytes += count;
    return count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
}

int debuggers_descriptor(void) {
    return asking;
}

static int is_waiting_to_ask(void) {
    return status_socket && asking < 0 && (!MPIR_proctable_size || holds_ranks);
}

int until_debuggers_turn_ms(int most) {
    long long left = (due_ns - monotonic_ns() + 999999) / 1000000;
    return !is_waiting_to_ask() || (most >= 0 && most < left) ? most : left < 0 ? 0 : left;
}

void attend_to_debuggers(void) {
    if (is_waiting_to_ask() && monotonic_ns() >= due_ns) {
        ask_later();
        asking = ask(MPIR_proctable_size ? "continue" : "process table");
        /* The table's strings stay where they are, so this answer is not read. */
        if (MPIR_proctable_size && asking >= 0) close(asking), asking = -1, holds_ranks = 0;
    }
    if (asking < 0 || !read_answer()) return;
    close(asking), asking = -1;
    if (!publish_table()) {
        table_bytes = 0;
        return;
    }
    MPIR_debug_state = MPIR_DEBUG_SPAWNED;
    MPIR_Breakpoint();
}
