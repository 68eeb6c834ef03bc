/* What the plugin and wireup-slurm, the helper that it starts, agree on. */
#pragma once

#include "support.h"

#include <string.h>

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
