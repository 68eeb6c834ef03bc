/* The SPANK plugin carries facts between Slurm and two Java programs, and decides nothing about PMI.
 *
 *   spank.c         the hooks
 *   choice.c        in srun: whether a step is ours
 *   srun.c, ports.c in srun: makes the ticket, and starts the root (SlurmRoot.java)
 *   stepd.c         in slurmstepd: starts the node's agent (SlurmNode.java), and tells it of each exit
 *   task.c          in each task: connects it to the agent
 *   helper.c        starts either, as the job's user, by way of the program in helper/
 *   mpi.c           not in the plugin: the one that gives Slurm's --mpi a "wireup"
 *
 * A step that only the admin's default has made ours stands by: its tasks start at once, and no JVM starts until one of
 * them speaks PMI or PMIx.
 */
#pragma once

#include "descriptors.h"

#include <stdint.h>
#include <sys/types.h>

#include <slurm/spank.h>

#pragma GCC visibility push(hidden)

/* Slurm passes on a name that starts with SLURM even under --export=NONE. No task sees these. */
#define OUR_VARIABLES "SLURM_WIREUP_"
#define TICKET_VARIABLE OUR_VARIABLES "TICKET"
#define STANDBY_VARIABLE OUR_VARIABLES "STANDBY"
#define MULTI_PROG_VARIABLE OUR_VARIABLES "MULTI_PROG"
/* The root gives this to the srun of a spawned step. */
#define CHILD_TICKET_VARIABLE OUR_VARIABLES "CHILD_TICKET"
/* A value, since srun forgets no variable that it has once seen. */
#define UNSET "none"
/* In place of the ticket, for a step whose programs each run alone. */
#define SINGLETONS "singletons"

/* Ticket.java's text for step 0: its name, its size, the root's port and the secret. */
#define TICKET_FORMAT "wireup-ticket/1/0/%s/%u/00000000/%d/%s"

/* As in Leftovers.java. */
#define FOLDER_PREFIX "/dev/shm/wireup-"

/* Each version of libpmix looks for its server in a variable of its own. */
#define PMIX_SERVERS                                                                                                   \
    "PMIX_SERVER_URI41", "PMIX_SERVER_URI4", "PMIX_SERVER_URI3", "PMIX_SERVER_URI21", "PMIX_SERVER_URI2"
#define SHARED_MEMORY_FOLDERS                                                                                          \
    "OMPI_MCA_btl_vader_backing_directory", "OMPI_MCA_btl_sm_backing_directory", "OMPI_MCA_osc_sm_backing_directory",  \
        "OMPI_MCA_osc_rdma_backing_directory"

/* How the variables start with which a launcher tells a task its server and its place. Others of like names, such as
 * PMIX_ROOT, are the user's. */
#define PLACE_IN_A_STEP                                                                                                \
    "PMI_FD=", "PMI_PORT=", "PMI_ID=", "PMI_RANK=", "PMI_SIZE=", "PMI_JOBID=", "PMI_KVSNAME=", "PMI_SPAWNED=",         \
        "PMI_VERSION=", "PMI_SUBVERSION=", "PMIX_NAMESPACE=", "PMIX_RANK=", "PMIX_ID=", "PMIX_HOSTNAME=",              \
        "PMIX_VERSION=", "PMIX_SERVER_", "PMIX_SYSTEM_TMPDIR=", "PMIX_SECURITY_MODE=", "PMIX_GDS_MODULE=",             \
        "PMIX_PTL_MODULE=", "PMIX_BFROP_", "PMIX_DSTORE_", "MPI_LOCALRANKID=", "MPI_LOCALNRANKS=",                     \
        "MPIR_CVAR_PMI_VERSION=1", "I_MPI_HYDRA_UUID=", "OMPI_COMM_WORLD_", "OMPI_WORLD_", "OMPI_UNIVERSE_SIZE=",      \
        "OMPI_MCA_num_procs=", "OMPI_MCA_orte_ess_", "OMPI_MCA_orte_app_num=", "OMPI_MCA_orte_bound_at_launch=",       \
        "OMPI_MCA_schizo=^orte,slurm,"

enum { TICKET_BYTES = 512, NAME_BYTES = 32 };

/* What follows the plugin's path in plugstack.conf. */
struct arguments {
    int count;
    char **words;
};

struct user {
    uid_t uid;
    gid_t gid, *groups;
    int group_count;
    int is_contained; /* the hook runs in a short-lived child of slurmstepd, as under contain_spank */
};

enum choice { NOT_OURS, BY_DEFAULT, ASKED_FOR };

/* What slurmstepd has prepared for its tasks. */
struct node {
    int trouble; /* an errno */
    int stands_by;
    char name[NAME_BYTES];
    char folder[2 * NAME_BYTES]; /* for Open MPI's shared memory, if the step stands by */
    unsigned size;
    pid_t helper;
    int control, listener_file, gate, setup, pmix_port;
};

/* The operand of NAME=, or NULL. */
const char *argument(struct arguments arguments, const char *name);

FILE *new_assignment(spank_t spank, const char *role, struct arguments arguments, char **environment);

/* Closes the assignment, and fills in its descriptor and stderr's copy. One that is -1 is of no use to this helper. The
 * user is NULL for the caller. Returns the pid, or -1 and errno. */
pid_t start_helper(FILE *assignment, int descriptors[HELPER_DESCRIPTORS], const struct user *user, const char *java,
                   char **environment);

int fill_with_hex(char *text, size_t digits);
void close_from(int lowest);

/* Returns false if nothing can be read from the descriptor, not even its end, before the time or the process is over.
 * The process may be 0. */
int await_input(int descriptor, pid_t writer, int seconds);

void note_flag(void);
void note_inherited_variables(void);
void note_options_end(void);
void note_command(int count, char **words);
enum choice choose(struct arguments arguments);
int is_interactive(enum choice choice, uint32_t size);
int wants_multi_prog(int is_heterogeneous);
int wants_to_outlive_failures(void);
const char *srun_port_range(void);

/* The ports are spelt as PortRange.java reads them. Returns the listener, or -1 and errno. */
int listen_within(const char *ports);
int port_of(int listener);

void forget_outer_step(void);
int announce_step(struct arguments arguments, int is_heterogeneous);
int start_root(spank_t spank, struct arguments arguments, int is_heterogeneous);
void end_root(void);

const struct node *prepare_node(spank_t spank);
void start_node(spank_t spank, struct arguments arguments);
int connect_to_agent(void);
void report_exit(int local, int wait_status);
void end_node(spank_t spank, struct arguments arguments);

void unset_all(spank_t spank, const char *prefix);
void share_among_tasks(void);
void set_task_up(spank_t spank, const struct node *node);

#pragma GCC visibility pop
