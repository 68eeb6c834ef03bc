/* The hooks. Those in slurmstepd never fail but in a task: anywhere else, that drains a node or lets srun succeed. */
#include "plugin.h"

#include <string.h>

SPANK_PLUGIN(wireup, 1)

/* The ids from here up are those of batch, extern and interactive steps. */
#define FIRST_SPECIAL_STEP 0xfffffff0u

#define ARGUMENTS ((struct arguments){count, words})

static int flag_given, components, serving_node;

static int on_flag(int value, const char *operand, int remote) {
    (void)value, (void)operand, (void)remote;
    flag_given = 1;
    return 0;
}

static struct spank_option flag = {"wireup", NULL, "Wire the tasks' MPI library up with Wireup.", 0, 0, on_flag};

static int is_ordinary_step(spank_t spank) {
    uint32_t step;
    return spank_get_item(spank, S_JOB_STEPID, &step) == ESPANK_SUCCESS && step < FIRST_SPECIAL_STEP;
}

/* An srun inside one of our tasks must not hand that task's descriptor on. */
static void forget_outer_step(void) {
    static const char *const names[] = {"PMI_FD", "PMI_RANK", "PMI_SIZE", "PMI_JOBID"};
    const char *outer = getenv("PMI_JOBID");
    int ours = outer && !strncmp(outer, "wireup-", strlen("wireup-"));
    for (size_t i = 0; ours && i < sizeof names / sizeof *names; i++) unsetenv(names[i]);
    unsetenv(TICKET_VARIABLE);
}

int slurm_spank_init(spank_t spank, int count, char **words) {
    (void)count, (void)words;
    spank_context_t context = spank_context();
    if (context == S_CTX_LOCAL || context == S_CTX_REMOTE || context == S_CTX_ALLOCATOR)
        spank_option_register(spank, &flag);
    return 0;
}

/* srun calls this once for each component of a heterogeneous step. */
int slurm_spank_init_post_opt(spank_t spank, int count, char **words) {
    (void)count, (void)words;
    char ticket[TICKET_BYTES];
    components++;
    if (spank_context() == S_CTX_LOCAL) forget_outer_step();
    if (spank_context() != S_CTX_REMOTE) return 0;
    serving_node = is_ordinary_step(spank) && !spank_getenv(spank, TICKET_VARIABLE, ticket, sizeof ticket);
    if (serving_node) prepare_node(spank);
    spank_unsetenv(spank, TICKET_VARIABLE);
    return 0;
}

int slurm_spank_local_user_init(spank_t spank, int count, char **words) {
    const char *setting = variable("WIREUP");
    int asked = flag_given || !strcmp(setting, "1"), by_default = 0;
    for (int i = 0; i < count; i++) by_default |= !strcmp(words[i], "default") && strcmp(setting, "0");
    if (!(asked || by_default) || !is_ordinary_step(spank) || getenv("WIREUP_STARTS_DAEMONS")) return 0;
    if (components == 1) return start_root(spank, ARGUMENTS, !asked);
    if (asked) fputs("wireup: a heterogeneous step cannot be wired up; use --multi-prog, or mpiexec\n", stderr);
    return asked ? -1 : 0;
}

int slurm_spank_user_init(spank_t spank, int count, char **words) {
    if (serving_node) start_node(spank, ARGUMENTS);
    return 0;
}

/* This follows Slurm's own MPI plugin, so our variables win. */
int slurm_spank_task_init(spank_t spank, int count, char **words) {
    (void)count, (void)words;
    return serving_node ? set_task_up(spank) : 0;
}

int slurm_spank_task_exit(spank_t spank, int count, char **words) {
    (void)count, (void)words;
    if (serving_node) report_exit(spank);
    return 0;
}

int slurm_spank_exit(spank_t spank, int count, char **words) {
    if (serving_node) end_node(spank, ARGUMENTS);
    if (spank_context() == S_CTX_LOCAL) end_root();
    return 0;
}
