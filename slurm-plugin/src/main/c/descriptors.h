/* What the plugin and wireup-slurm, the helper that it starts, agree on. */
#pragma once

#include "support.h"

#include <string.h>
#include <sys/socket.h>

/* A helper's descriptors. The JDK replaces the first three when it closes the listener, hence the copy. */
enum {
    FD_LISTENER,
    FD_STDOUT,
    FD_STDERR,
    FD_ASSIGNMENT, /* a file of fields, whose letters PluginArguments.java lists */
    FD_STDERR_COPY,
    FD_FROM_SLURM, /* a pipe from srun, or a socket of packets from slurmstepd and its tasks */
    FD_TO_SLURM,
    FD_LISTENER_FILE, /* on a node, the listener's file, which has no name */
    FD_PMIX,          /* on a node that stands by, the listener that PMIx clients are sent to */
    HELPER_DESCRIPTORS
};

/* What srun hears before the exit status. */
enum { ROOT_WOKEN = 'w', ROOT_READY = 'r' };

/* What slurmstepd hears. Each exit of a task is answered with one of the last three. */
enum {
    NODE_WOKEN = 'w',
    NODE_BUSY = 'b', /* the answer is yet to come */
    EXIT_HEARD = 'h',
    NODE_CLEAN = 'c', /* the last exit is heard, and no file is left */
    NODE_UNUSED = 'u' /* the same, and the helper is ending without having started a JVM */
};

enum { START_SECONDS = 90, ANSWER_SECONDS = 10, TOKEN_CHARS = 32, PACKET_BYTES = 128 };

#define NO_AGENT_FORMAT "wireup: cannot start the agent on %s: %.*s\n"
#define CANCEL_STEP "scancel $SLURM_JOB_ID.$SLURM_STEP_ID"

static inline int starts_with(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

enum { PACKET_DESCRIPTORS = 3 };

union rights {
    struct cmsghdr header;
    char room[CMSG_SPACE(PACKET_DESCRIPTORS * sizeof(int))];
};

/* The descriptors end at the first that is -1, and there is at least one. */
static inline int send_packet(int socket, char *line, const int passed[PACKET_DESCRIPTORS]) {
    size_t bytes = 0;
    for (int i = 0; i < PACKET_DESCRIPTORS && passed[i] >= 0; i++) bytes += sizeof *passed;
    union rights rights = {.room = {0}};
    struct msghdr packet = {.msg_iov = &(struct iovec){line, strlen(line)},
                            .msg_iovlen = 1,
                            .msg_control = &rights,
                            .msg_controllen = CMSG_SPACE(bytes)};
    rights.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&rights.header), passed, bytes);
    return sendmsg(socket, &packet, MSG_NOSIGNAL) > 0;
}

/* Returns false at the socket's end. A descriptor that has not come is -1. */
static inline int receive_packet(int socket, char line[PACKET_BYTES], int passed[PACKET_DESCRIPTORS]) {
    union rights rights;
    struct msghdr packet = {.msg_iov = &(struct iovec){line, PACKET_BYTES - 1},
                            .msg_iovlen = 1,
                            .msg_control = &rights,
                            .msg_controllen = CMSG_LEN(PACKET_DESCRIPTORS * sizeof *passed)};
    for (int i = 0; i < PACKET_DESCRIPTORS; i++) passed[i] = -1;
    ssize_t length = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC);
    if (length <= 0) return 0;
    line[length] = '\0';
    if (CMSG_FIRSTHDR(&packet)) memcpy(passed, CMSG_DATA(&rights.header), rights.header.cmsg_len - CMSG_LEN(0));
    return 1;
}
