/* The PMI-1 API over PMI_FD, for MPI libraries that load one. WIREUP_CLIQUE holds the node's ranks, as in 0-3,8. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SUCCESS = 0, FAIL = -1, NOT_INITIALISED = 1, INVALID_ARGUMENT = 3, INVALID_LENGTH = 8 };
enum { NAME_BYTES = 256, KEY_BYTES = 64, VALUE_BYTES = 16384 };

static int agent = -1, initialised;
static char line[NAME_BYTES + KEY_BYTES + VALUE_BYTES + 1024];

static int variable(const char *name, int *value) {
    if (!getenv(name) || !value) return FAIL;
    *value = atoi(getenv(name));
    return SUCCESS;
}

static int send_line(int length) {
    if (length >= (int)sizeof line - 1) return INVALID_LENGTH;
    if (memchr(line, '\n', length)) return INVALID_ARGUMENT;
    line[length++] = '\n';
    for (ssize_t sent = 0, count; sent < length; sent += count > 0 ? count : 0)
        if ((count = send(agent, line + sent, length - sent, MSG_NOSIGNAL)) < 0 && errno != EINTR) return FAIL;
    return SUCCESS;
}

/* Leaves the reply in line. */
static __attribute__((format(printf, 1, 2))) int ask(const char *format, ...) {
    if (agent < 0) return NOT_INITIALISED;
    va_list arguments;
    va_start(arguments, format);
    int result = send_line(vsnprintf(line, sizeof line, format, arguments));
    va_end(arguments);
    if (result) return result;
    size_t length = 0;
    while (!length || line[length - 1] != '\n') {
        ssize_t count = read(agent, line + length, sizeof line - length);
        if (count == 0 || (count < 0 && errno != EINTR)) return FAIL;
        if (count > 0) length += count;
    }
    line[length - 1] = '\0';
    return strncmp(line + strcspn(line, " "), " rc=0", strlen(" rc=0")) ? FAIL : SUCCESS;
}

/* A reply's one value follows its rc, and runs to the end. */
static const char *value_of_reply(void) {
    const char *equals = strchr(strstr(line, " rc=0") + strlen(" rc=0"), '=');
    return equals ? equals + 1 : "";
}

static int text_from(int result, char *text, int room) {
    if (result) return result;
    return snprintf(text, room, "%s", value_of_reply()) < room ? SUCCESS : INVALID_LENGTH;
}

static int number_from(int result, int *number) {
    if (!result) *number = atoi(value_of_reply());
    return result;
}

/* Returns how many there are. */
static int list_clique(int *ranks, int room) {
    int count = 0;
    for (char *at = getenv("WIREUP_CLIQUE"); at && *at; at += *at == ',') {
        char *start = at;
        long first = strtol(at, &at, 10), last = *at == '-' ? strtol(at + 1, &at, 10) : first;
        if (at == start) return 0;
        for (long rank = first; rank <= last; rank++, count++)
            if (count < room) ranks[count] = rank;
    }
    return count;
}

int PMI_Init(int *spawned) {
    if (variable("PMI_SPAWNED", spawned) && spawned) *spawned = 0;
    if (variable("PMI_FD", &agent)) return FAIL;
    return (initialised = !ask("cmd=init pmi_version=1 pmi_subversion=1")) ? SUCCESS : FAIL;
}

int PMI_Finalize(void) {
    int result = ask("cmd=finalize");
    agent = -1, initialised = 0;
    return result;
}

int PMI_Abort(int code, const char *message) {
    if (!message) message = "";
    int shown = strcspn(message, "\n");
    send_line(snprintf(line, sizeof line, "cmd=abort exitcode=%d message=%.*s", code, shown < 999 ? shown : 999, message));
    exit(code);
}

int PMI_Initialized(int *answer) { return *answer = initialised, SUCCESS; }
int PMI_Get_rank(int *rank) { return variable("PMI_RANK", rank); }
int PMI_Get_size(int *size) { return variable("PMI_SIZE", size); }
int PMI_Get_appnum(int *appnum) { return number_from(ask("cmd=get_appnum"), appnum); }
int PMI_Get_universe_size(int *size) { return number_from(ask("cmd=get_universe_size"), size); }
int PMI_Get_clique_size(int *size) { return (*size = list_clique(NULL, 0)) ? SUCCESS : FAIL; }
int PMI_Get_clique_ranks(int *ranks, int room) { return list_clique(ranks, room) > room ? INVALID_LENGTH : SUCCESS; }
int PMI_Barrier(void) { return ask("cmd=barrier_in"); }

int PMI_KVS_Get_name_length_max(int *length) { return *length = NAME_BYTES, SUCCESS; }
int PMI_KVS_Get_key_length_max(int *length) { return *length = KEY_BYTES, SUCCESS; }
int PMI_KVS_Get_value_length_max(int *length) { return *length = VALUE_BYTES, SUCCESS; }
int PMI_KVS_Get_my_name(char *name, int room) { return text_from(ask("cmd=get_my_kvsname"), name, room); }
int PMI_Get_id_length_max(int *length) { return PMI_KVS_Get_name_length_max(length); }
int PMI_Get_id(char *name, int room) { return PMI_KVS_Get_my_name(name, room); }
int PMI_Get_kvs_domain_id(char *name, int room) { return PMI_KVS_Get_my_name(name, room); }

int PMI_KVS_Put(const char *name, const char *key, const char *value) {
    return ask("cmd=put kvsname=%s key=%s value=%s", name, key, value);
}

/* A put has reached the agent already. */
int PMI_KVS_Commit(const char *name) { return name ? SUCCESS : INVALID_ARGUMENT; }

int PMI_KVS_Get(const char *name, const char *key, char *value, int room) {
    return text_from(ask("cmd=get kvsname=%s key=%s", name, key), value, room);
}

int PMI_Publish_name(const char *service, const char *port) {
    return ask("cmd=publish_name service=%s port=%s", service, port);
}

int PMI_Unpublish_name(const char *service) { return ask("cmd=unpublish_name service=%s", service); }

/* The API gives no size; this is MPICH's MPI_MAX_PORT_NAME. */
int PMI_Lookup_name(const char *service, char *port) {
    return text_from(ask("cmd=lookup_name service=%s", service), port, NAME_BYTES);
}

/* Intel MPI refuses a library without it. A library that spawns speaks to the agent itself. */
int PMI_Spawn_multiple(void) { return FAIL; }
