/* In srun. The root writes the ticket as a line. At the end it is sent srun's exit status, and answers with its own. */
#include "plugin.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { START_SECONDS = 60, END_SECONDS = 10 };

static int root = -1;
static pid_t root_pid;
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

/* Returns the next byte, or -1. */
static int hear(int seconds) {
    unsigned char byte;
    return await_input(root, seconds) && read(root, &byte, 1) == 1 ? byte : -1;
}

static void dismiss_root(void) {
    kill(-root_pid, SIGKILL);
    await_input(root, END_SECONDS);
    waitpid(root_pid, NULL, 0);
    close(root);
    root = -1;
}

int start_root(spank_t spank, struct arguments arguments, int by_default) {
    uint32_t size = 0, nodes = 0;
    int ends[2];
    FILE *assignment = new_assignment(spank, "root", arguments, environ);
    if (!assignment || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return perror("wireup"), -1;
    spank_get_item(spank, S_JOB_TOTAL_TASK_COUNT, &size);
    spank_get_item(spank, S_JOB_NNODES, &nodes);
    WRITE_FIELD(assignment, "s%u", size), WRITE_FIELD(assignment, "n%u", nodes);
    WRITE_FIELD(assignment, "p%d", getpid()), WRITE_FIELD(assignment, "d%d", by_default);
    char *directory = get_current_dir_name();
    WRITE_FIELD(assignment, "w%s", directory ? directory : "");
    free(directory);
    int streams[] = {ends[1], ends[1], STDERR_FILENO};
    root_pid = start_helper(assignment, streams, NULL, argument(arguments, "java="), environ);
    if (root_pid < 0) return perror("wireup: cannot start the step's root"), -1;
    close(ends[1]);
    root = ends[0];

    char ticket[TICKET_BYTES] = "";
    int length = 0, byte;
    while ((byte = hear(START_SECONDS)) > '\n' && length < TICKET_BYTES - 1) ticket[length++] = byte;
    if (byte == '\n') return on_exit(note_status, NULL), setenv(TICKET_VARIABLE, ticket, 1);
    dismiss_root();
    fprintf(stderr, "wireup: the step's root did not start%s\n", by_default ? "; WIREUP=0 runs a step without it" : "");
    return -1;
}

void end_root(void) {
    if (root < 0) return;
    send(root, &srun_status, 1, MSG_NOSIGNAL);
    int status = hear(END_SECONDS);
    dismiss_root();
    if (status < 0) fputs("wireup: the step's root, beside srun, was lost\n", stderr), status = 1;
    if (status != srun_status) on_exit(exit_with, (void *)(intptr_t)status);
}
