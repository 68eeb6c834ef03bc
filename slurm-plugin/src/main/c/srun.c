/* In srun. It makes the ticket itself, so that the root's JVM starts beside the nodes' or not at all. At the end the
 * root is sent srun's exit status, and answers with its own. */
#include "plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

static enum choice choice;
static char name[NAME_BYTES] = "wireup-", secret[65], token[TOKEN_CHARS + 1], ticket[TICKET_BYTES];
static const char *ports, *child_ticket;
static int listener = -1, to_root[2], from_root[2], stands_by, is_ready, is_woken;
static pid_t root;
static unsigned char srun_status;

/* Slurm runs its exit hook from an earlier atexit, so after this, and does not tell it the status. */
static void note_status(int status, void *unused) {
    (void)unused;
    srun_status = status;
}

/* Registered during the exit, so it runs when the other plugins' exit hooks have. */
static void exit_with(int unused, void *status) {
    (void)unused;
    fflush(NULL);
    _exit((intptr_t)status);
}

static void unset_own(const char *prefix) {
    for (int i = 0; environ[i];) {
        const char *before = environ[i];
        char *name = starts_with(before, prefix) ? strndup(before, strcspn(before, "=")) : NULL;
        /* An unset moves the rest of the list down. */
        if (name) unsetenv(name);
        if (environ[i] == before) i++;
        free(name);
    }
}

/* An srun or sbatch inside one of our tasks must not hand that task's descriptor, server, place and folder on. */
void forget_outer_step(void) {
    static const char *const outer[] = {PLACE_IN_A_STEP};
    static const char *const folders[] = {SHARED_MEMORY_FOLDERS};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (starts_with(variable(folders[i]), FOLDER_PREFIX)) unsetenv(folders[i]);
    int ours = starts_with(variable("PMI_JOBID"), "wireup-");
    for (size_t i = 0; ours && i < sizeof outer / sizeof *outer; i++) unset_own(outer[i]);
    child_ticket = getenv(CHILD_TICKET_VARIABLE) ? strdup(variable(CHILD_TICKET_VARIABLE)) : NULL;
    unsetenv(CHILD_TICKET_VARIABLE), unsetenv(TICKET_VARIABLE), unsetenv(STANDBY_VARIABLE);
    unsetenv(MULTI_PROG_VARIABLE);
}

/* The nodes need the user's settings even under --export=NONE. Returns how many there are. */
static int pass_settings_on(void) {
    int count = 0;
    for (int i = 0; environ[i]; i++) {
        char *copy;
        if (starts_with(environ[i], "WIREUP_") && asprintf(&copy, "SLURM_%s", environ[i]) > 0) putenv(copy), count++;
    }
    return count;
}

/* Without a listener the port is 0, and a node refuses the step as soon as it needs the root. */
static void publish(unsigned size) {
    stands_by = choice == BY_DEFAULT && !*variable("WIREUP_REPORT") && !*variable("WIREUP_TIMELINE");
    snprintf(ticket, sizeof ticket, TICKET_FORMAT, name, size, listener < 0 ? 0 : port_of(listener), secret);
    setenv(TICKET_VARIABLE, choice == NOT_OURS ? UNSET : ticket, 1);
    setenv(STANDBY_VARIABLE, stands_by ? token : UNSET, 1);
}

/* Returns false if that fails the step. */
static int open_listener(struct arguments arguments) {
    const char *users = variable("WIREUP_PORT_RANGE"), *admins = argument(arguments, "ports=");
    ports = atoi(users) > 0 ? users : admins ? admins : srun_port_range();
    if (listener >= 0 || (listener = listen_within(ports)) >= 0 || choice == BY_DEFAULT) return 1;
    fprintf(stderr, "wireup: cannot listen on any of the ports %s: %m\n", ports);
    return 0;
}

/* The components of a heterogeneous step keep the variables that srun has now, when its size is not known yet. Any
 * other step gets a ticket that leads nowhere, which stays if srun never calls local_user_init, as under --async. */
int announce_step(struct arguments arguments, int is_heterogeneous) {
    if (child_ticket) return pass_settings_on(), setenv(TICKET_VARIABLE, child_ticket, 1);
    if (choice == NOT_OURS && (choice = choose(arguments)) == NOT_OURS) return 0;
    if (!*token && !(fill_with_hex(name + strlen(name), 16) && fill_with_hex(secret, sizeof secret - 1) &&
                     fill_with_hex(token, TOKEN_CHARS)))
        return perror("wireup: cannot make the step's secret"), -1;
    if (is_heterogeneous && !open_listener(arguments)) return -1;
    pass_settings_on();
    if (wants_multi_prog(is_heterogeneous)) setenv(MULTI_PROG_VARIABLE, "1", 1);
    publish(0);
    return 0;
}

/* Returns the next byte, or -1. */
static int hear(int seconds) {
    unsigned char byte;
    return await_input(from_root[0], 0, seconds) && read(from_root[0], &byte, 1) == 1 ? byte : -1;
}

static int await_ready(void) {
    for (int byte; !is_ready && (byte = hear(is_woken ? START_SECONDS : ANSWER_SECONDS)) >= 0;)
        is_ready = byte == ROOT_READY, is_woken |= byte == ROOT_WOKEN;
    return is_ready;
}

static void dismiss_root(void) {
    kill(-root, SIGKILL);
    await_input(from_root[0], 0, ANSWER_SECONDS);
    waitpid(root, NULL, 0);
    root = 0;
}

static int start_helper_for(spank_t spank, struct arguments arguments, uint32_t size, uint32_t nodes) {
    FILE *assignment = new_assignment(spank, "root", arguments, environ);
    if (!assignment || pipe2(to_root, O_CLOEXEC) || pipe2(from_root, O_CLOEXEC)) return 0;
    char *directory = get_current_dir_name();
    WRITE_FIELD(assignment, "w%s", directory ? directory : "");
    free(directory);
    WRITE_FIELD(assignment, "s%u", size), WRITE_FIELD(assignment, "n%u", nodes);
    WRITE_FIELD(assignment, "p%d", getpid()), WRITE_FIELD(assignment, "d%d", choice == BY_DEFAULT);
    WRITE_FIELD(assignment, "t%s", ticket), WRITE_FIELD(assignment, "k%s", stands_by ? token : "");
    WRITE_FIELD(assignment, "f%s", ports), WRITE_FIELD(assignment, "o%d", wants_to_outlive_failures());
    int descriptors[HELPER_DESCRIPTORS] = {listener, STDOUT_FILENO, STDERR_FILENO,
                                           [FD_FROM_SLURM] = to_root[0], from_root[1], -1, -1};
    root = start_helper(assignment, descriptors, NULL, argument(arguments, "java="), environ);
    /* The other pipe keeps its reader, so that writing to a root that has gone raises no signal. */
    close(from_root[1]);
    return root > 0;
}

int start_root(spank_t spank, struct arguments arguments, int is_heterogeneous) {
    uint32_t size = 0, nodes = 0;
    int words = 0;
    char **command = NULL;
    spank_get_item(spank, S_JOB_TOTAL_TASK_COUNT, &size);
    spank_get_item(spank, S_JOB_NNODES, &nodes);
    spank_get_item(spank, S_JOB_ARGV, &words, &command);
    if (child_ticket) return 0;
    if (is_heterogeneous) size = atoi(variable("SLURM_NTASKS")), nodes = atoi(variable("SLURM_NNODES"));
    else note_command(words, command), choice = choose(arguments);
    /* Its components have their variables already. Only a plugin that changes srun's options can bring this about. */
    if (is_heterogeneous && choice == NOT_OURS && choose(arguments) != NOT_OURS)
        return fputs("wireup: give this heterogeneous step --mpi=wireup or --mpi=none\n", stderr), -1;
    if (choice != NOT_OURS && !*token && announce_step(arguments, 0)) return -1;
    if (choice == NOT_OURS) return *token ? publish(0), 0 : 0;
    if (is_interactive(choice, size)) return setenv(TICKET_VARIABLE, SINGLETONS, 1);
    if (!is_heterogeneous && !open_listener(arguments)) return -1;
    publish(size);
    if (listener < 0) return 0;
    /* The user's ulimit -f counts for the assignment too, and must not kill srun. */
    struct sigaction before;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    int started = start_helper_for(spank, arguments, size, nodes), error = errno;
    sigaction(SIGXFSZ, &before, NULL);
    close(listener);
    listener = -1;
    if (!started && stands_by) return publish(size), 0;
    if (!started) return fprintf(stderr, "wireup: cannot start the step's root: %s\n", strerror(error)), -1;
    is_woken = !stands_by;
    /* A bad setting is refused before the launch. Any other root that cannot start ends the step itself. */
    if (stands_by || !pass_settings_on() || await_ready()) return on_exit(note_status, NULL), 0;
    dismiss_root();
    fputs("wireup: the step's root did not start\n", stderr);
    return -1;
}

void end_root(void) {
    if (root <= 0) return;
    int status = write(to_root[1], &srun_status, 1) == 1 && await_ready() ? hear(ANSWER_SECONDS) : -1;
    dismiss_root();
    if (!is_woken) return;
    if (status < 0)
        fprintf(stderr, "wireup: the step's root, beside srun, %s\n", is_ready ? "was lost" : "did not start");
    if (status < 0) status = 1;
    if (status != srun_status) on_exit(exit_with, (void *)(intptr_t)status);
}
