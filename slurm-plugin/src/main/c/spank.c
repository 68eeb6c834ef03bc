/* The hooks. Those in slurmstepd never fail but in a task: anywhere else, that drains a node or lets srun succeed. */
#include "plugin.h"

SPANK_PLUGIN(wireup, 1)

/* The ids from here up are those of batch, extern and interactive steps. */
#define FIRST_SPECIAL_STEP 0xfffffff0u

#define ARGUMENTS ((struct arguments){count, words})

static int components, has_singletons;
static const struct node *node; /* NULL unless this is slurmstepd, and the step is ours */

static int on_flag(int value, const char *operand, int remote) {
    (void)value, (void)operand, (void)remote;
    note_flag();
    return 0;
}

static struct spank_option flag = {"wireup", NULL, "Wire the tasks' MPI library up with Wireup.", 0, 0, on_flag};

static int is_ordinary_step(spank_t spank) {
    uint32_t step;
    return spank_get_item(spank, S_JOB_STEPID, &step) == ESPANK_SUCCESS && step < FIRST_SPECIAL_STEP;
}

int slurm_spank_init(spank_t spank, int count, char **words) {
    (void)count, (void)words;
    spank_context_t context = spank_context();
    if (context == S_CTX_LOCAL || context == S_CTX_REMOTE || context == S_CTX_ALLOCATOR)
        spank_option_register(spank, &flag);
    if (context == S_CTX_LOCAL) note_inherited_variables();
    if (context == S_CTX_LOCAL || context == S_CTX_ALLOCATOR) forget_outer_step();
    return 0;
}

/* srun calls this once for each component of a heterogeneous step. */
int slurm_spank_init_post_opt(spank_t spank, int count, char **words) {
    if (spank_context() == S_CTX_LOCAL && components == 0) note_options_end();
    if (spank_context() == S_CTX_LOCAL) return announce_step(ARGUMENTS, ++components > 1);
    if (spank_context() != S_CTX_REMOTE) return 0;
    char ticket[sizeof SINGLETONS];
    has_singletons = !spank_getenv(spank, TICKET_VARIABLE, ticket, sizeof ticket) && !strcmp(ticket, SINGLETONS);
    if (is_ordinary_step(spank) && !has_singletons) node = prepare_node(spank);
    if (node) share_among_tasks();
    spank_unsetenv(spank, TICKET_VARIABLE);
    if (!node) unset_all(spank, OUR_VARIABLES);
    return 0;
}

int slurm_spank_local_user_init(spank_t spank, int count, char **words) {
    return is_ordinary_step(spank) ? start_root(spank, ARGUMENTS, components > 1) : 0;
}

int slurm_spank_user_init(spank_t spank, int count, char **words) {
    if (node) start_node(spank, ARGUMENTS);
    return 0;
}

/* This follows Slurm's own MPI plugin, so our variables win. */
int slurm_spank_task_init(spank_t spank, int count, char **words) {
    (void)count, (void)words;
    if (node) set_task_up(spank, node);
    /* Open MPI 4 refuses to run alone where it finds this. SLURM_STEPID says the same, and stays. */
    if (has_singletons) spank_unsetenv(spank, "SLURM_STEP_ID");
    return 0;
}

int slurm_spank_task_exit(spank_t spank, int count, char **words) {
    (void)count, (void)words;
    int local = 0, status = 0;
    spank_get_item(spank, S_TASK_ID, &local);
    spank_get_item(spank, S_TASK_EXIT_STATUS, &status);
    if (node) report_exit(local, status);
    return 0;
}

int slurm_spank_exit(spank_t spank, int count, char **words) {
    if (node) end_node(spank, ARGUMENTS);
    if (spank_context() == S_CTX_LOCAL) end_root();
    return 0;
}
