/* The SPANK plugin carries facts between Slurm and two Java programs, and decides nothing about PMI.
 *
 *   spank.c         the hooks, and whether a step is ours
 *   srun.c          in srun: starts the root (SlurmRoot.java)
 *   stepd.c         in slurmstepd: starts the node's agent (SlurmNode.java) and connects each task to it
 *   helper.c        starts either, as the job's user
 *   wireup-slurm.c  not in the plugin: the program that helper.c runs, and the JVM's parent
 */
#pragma once

#include "support.h"

#include <stdint.h>
#include <sys/types.h>

#include <slurm/spank.h>

#pragma GCC visibility push(hidden)

/* Slurm passes on a name that starts with SLURM even under --export=NONE. */
#define TICKET_VARIABLE "SLURM_WIREUP_TICKET"

enum { TICKET_BYTES = 512, HELPER_STREAMS = 3 };

/* What follows the plugin's path in plugstack.conf. */
struct arguments {
    int count;
    char **words;
};

struct user {
    uid_t uid;
    gid_t gid, *groups;
    int group_count;
};

/* The operand of NAME=, or NULL. */
const char *argument(struct arguments arguments, const char *name);

/* A helper's task is a file of fields. PluginArguments.java lists the letters. */
FILE *new_assignment(spank_t spank, const char *role, struct arguments arguments, char **environment);

/* Closes the assignment. The user is NULL for the caller. Returns the pid, or -1 and errno. */
pid_t start_helper(FILE *assignment, const int streams[HELPER_STREAMS], const struct user *user, const char *java,
                   char **environment);

/* Returns false if nothing can be read from the descriptor within the time, not even its end. */
int await_input(int descriptor, int seconds);

int start_root(spank_t spank, struct arguments arguments, int by_default);
void end_root(void);

void prepare_node(spank_t spank);
void start_node(spank_t spank, struct arguments arguments);
int set_task_up(spank_t spank);
void report_exit(spank_t spank);
void end_node(spank_t spank, struct arguments arguments);

#pragma GCC visibility pop
