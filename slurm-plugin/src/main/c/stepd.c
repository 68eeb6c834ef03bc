/* In slurmstepd. The agent inherits a listener that has no name. On it wait, in this order:
 *
 *   control    gets "started LOCAL PID" and "exited LOCAL STATUS" lines, and answers each exit with a byte, and the
 *              last with two
 *   gate       closes when the setup file is complete, or the agent has gone
 *   each task  becomes PMI_FD
 *
 * The setup file is the agent's stderr. It holds an error, or a NUL and then the fields that TaskSetups.java describes.
 * Only tasks read it, as the user. With root's rights, nothing of the agent's is read but those bytes, which are counted.
 */
#include "plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

enum { START_SECONDS = 90, ANSWER_SECONDS = 10, PMI_DESCRIPTOR = 8 };

static char ticket[TICKET_BYTES];
static int listener, socket_file, control = -1, gate, setup, trouble, started;
static time_t start_time;
static atomic_flag *cancelled; /* shared by the node's tasks, or MAP_FAILED */

static int connect_to_agent(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", socket_file);
    int end = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(end, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ANSWER_SECONDS, 0}, sizeof(struct timeval));
    return connect(end, (struct sockaddr *)&address, sizeof address) ? -1 : end;
}

/* Descriptors are made here, since under contain_spank those of user_init are lost. */
void prepare_node(spank_t spank) {
    char folder[] = "/tmp/wireup-XXXXXX";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    spank_getenv(spank, TICKET_VARIABLE, ticket, sizeof ticket);
    start_time = time(NULL);
    cancelled = mmap(NULL, sizeof *cancelled, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int ready = mkdtemp(folder) && snprintf(address.sun_path, sizeof address.sun_path, "%s/pmi", folder) &&
                (listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) >= 0 &&
                !bind(listener, (struct sockaddr *)&address, sizeof address) && !chmod(address.sun_path, 0666) &&
                !listen(listener, SOMAXCONN) && (socket_file = open(address.sun_path, O_PATH | O_CLOEXEC)) >= 0 &&
                (setup = memfd_create("wireup", MFD_CLOEXEC)) >= 0 && !fcntl(setup, F_SETFL, O_APPEND) &&
                (control = connect_to_agent()) >= 0 && (gate = connect_to_agent()) >= 0;
    if (!ready) trouble = errno;
    unlink(address.sun_path);
    rmdir(folder);
}

static FILE *describe_node(spank_t spank, const char *role, struct arguments arguments) {
    uint32_t count = 0, rank;
    char **environment = NULL, directory[PATH_MAX];
    spank_get_item(spank, S_JOB_ENV, &environment);
    FILE *assignment = new_assignment(spank, role, arguments, environment);
    if (!assignment) return NULL;
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &count);
    WRITE_FIELD(assignment, "w%s", getcwd(directory, sizeof directory) ? directory : "/");
    WRITE_FIELD(assignment, "t%s", ticket), WRITE_FIELD(assignment, "b%lld", (long long)start_time);
    WRITE_FIELD(assignment, "h%s", variable("SLURMD_NODENAME"));
    for (uint32_t local = 0; local < count; local++)
        if (!spank_get_item(spank, S_JOB_LOCAL_TO_GLOBAL_ID, local, &rank)) WRITE_FIELD(assignment, "r%u", rank);
    return assignment;
}

/* The admin chooses this Java, not the user: it runs outside the limits of the step's tasks. */
static pid_t start_as_user(spank_t spank, const char *role, struct arguments arguments, int input, int output) {
    struct user user;
    char path[4096], java[4096], home[4096];
    const char *chosen = argument(arguments, "java=");
    FILE *assignment = describe_node(spank, role, arguments);
    if (!assignment || spank_get_item(spank, S_JOB_UID, &user.uid) || spank_get_item(spank, S_JOB_GID, &user.gid) ||
        spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &user.groups, &user.group_count))
        return -1;
    snprintf(path, sizeof path, "PATH=%s", getenv("PATH") ? getenv("PATH") : "/usr/local/bin:/usr/bin:/bin");
    snprintf(home, sizeof home, "JAVA_HOME=%s", variable("JAVA_HOME"));
    snprintf(java, sizeof java, "WIREUP_JAVA=%s", chosen ? chosen : "");
    return start_helper(assignment, (int[]){input, output, output}, &user, NULL, (char *[]){path, home, java, NULL});
}

void start_node(spank_t spank, struct arguments arguments) {
    started = 1;
    if (trouble) return;
    if (start_as_user(spank, "node", arguments, listener, setup) < 0) trouble = errno;
    close(listener);
}

static void unset_all(spank_t spank, const char *prefix) {
    char **variables = NULL;
    spank_get_item(spank, S_JOB_ENV, &variables);
    while (variables && *variables) {
        /* An unset moves the rest of the list down. */
        char *name = strncmp(*variables, prefix, strlen(prefix)) ? NULL : strndup(*variables, strcspn(*variables, "="));
        const char *before = *variables;
        if (name) spank_unsetenv(spank, name);
        if (*variables == before) variables++;
        free(name);
    }
}

static int attach(spank_t spank, const char *preamble) {
    char number[16];
    int end = connect_to_agent();
    if (end < 0 || send(end, preamble, strlen(preamble), MSG_NOSIGNAL) < 0) return 0;
    setsockopt(end, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0, 0}, sizeof(struct timeval));
    /* One digit, for dash, if slurmstepd's own descriptor of that number would be closed by the exec anyway. */
    int inherited = fcntl(PMI_DESCRIPTOR, F_GETFD) == 0;
    snprintf(number, sizeof number, "%d", inherited || end == PMI_DESCRIPTOR ? dup(end) : dup2(end, PMI_DESCRIPTOR));
    return !spank_setenv(spank, "PMI_FD", number, 1);
}

/* Returns NULL, or why not. */
static const char *follow_setup(spank_t spank, int local) {
    struct stat file;
    if (trouble) return strerror(trouble);
    dprintf(control, "started %d %d\n", local, getpid());
    if (!await_input(gate, START_SECONDS)) return "it does not answer";
    char *text = fstat(setup, &file) ? NULL : calloc(file.st_size + 1, 1);
    if (!text || pread(setup, text, file.st_size, 0) <= 0) return "it ended without a word";
    if (*text) return strstr(text, "wireup: ") ? strstr(text, "wireup: ") + strlen("wireup: ") : text;
    for (char *field = text + 1, *next, *order; field < text + file.st_size; field = next) {
        next = field + strlen(field) + 1;
        if (strtol(field, &order, 10) != local || order == field) continue;
        if (*order == '>') return attach(spank, order + 1) ? NULL : "it has gone";
        if (*order == '!') _exit(1);
        if (*order == '-') unset_all(spank, order + 1);
        char *name = order + 1, *value = strchr(name, '=');
        if (*order == '+' && value) *value = '\0', spank_setenv(spank, name, value + 1, 1);
    }
    return "it has gone";
}

/* Tasks on other nodes would otherwise wait for this one until the join timeout. */
static void cancel_step(spank_t spank) {
    uint32_t nodes = 0;
    char **environment;
    spank_get_item(spank, S_JOB_NNODES, &nodes);
    if (nodes > 1 && !spank_get_item(spank, S_JOB_ENV, &environment))
        execle("/bin/sh", "sh", "-c", "scancel $SLURM_JOB_ID.$SLURM_STEP_ID; exit 1", (char *)NULL, environment);
}

int set_task_up(spank_t spank) {
    int local = 0;
    spank_get_item(spank, S_TASK_ID, &local);
    void (*on_broken_pipe)(int) = signal(SIGPIPE, SIG_IGN);
    const char *why_not = follow_setup(spank, local);
    signal(SIGPIPE, on_broken_pipe);
    if (!why_not) return 0;
    /* Each says so, since it may be the only one to fail, and its stderr may be a file of its own. */
    dprintf(STDERR_FILENO, "wireup: cannot start the agent on %s: %.*s\n", getenv("SLURMD_NODENAME"),
            (int)strcspn(why_not, "\n"), why_not);
    if (cancelled == MAP_FAILED || !atomic_flag_test_and_set(cancelled)) cancel_step(spank);
    _exit(1);
}

/* After the last task Slurm kills the agent, so that must have had its say by then. */
void report_exit(spank_t spank) {
    char line[64];
    int local = 0, status = 0;
    spank_get_item(spank, S_TASK_ID, &local);
    spank_get_item(spank, S_TASK_EXIT_STATUS, &status);
    int length = snprintf(line, sizeof line, "exited %d %d\n", local, status);
    if (trouble || send(control, line, length, MSG_NOSIGNAL | MSG_DONTWAIT) != length ||
        !await_input(control, ANSWER_SECONDS) || recv(control, line, 1, MSG_DONTWAIT) != 1)
        shutdown(control, SHUT_RDWR);
}

/* An agent that was killed with its tasks has left their shared memory. If Slurm gave up before it started one, the
 * other nodes are waiting for it. */
void end_node(spank_t spank, struct arguments arguments) {
    char byte;
    int ends[2];
    if (trouble || recv(control, &byte, 1, MSG_DONTWAIT) == 1 || pipe2(ends, O_CLOEXEC)) return;
    pid_t sweeper = start_as_user(spank, started ? "sweep" : "resign", arguments, setup, ends[1]);
    close(ends[1]);
    if (sweeper > 0) {
        await_input(ends[0], ANSWER_SECONDS);
        kill(-sweeper, SIGKILL);
        waitpid(sweeper, NULL, WNOHANG);
    }
    close(ends[0]);
}
