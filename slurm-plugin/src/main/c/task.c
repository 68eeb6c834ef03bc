/* In each task, before its exec. It tells the helper that it has started, and sends along its stderr and one more
 * descriptor: the other end of PMI_FD if the step stands by, or else of the pipe that replaces its stderr. */
#include "plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { PMI_DESCRIPTOR = 8 };

static atomic_flag *cancelled; /* shared by the node's tasks, or MAP_FAILED */

void share_among_tasks(void) {
    cancelled = mmap(NULL, sizeof *cancelled, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* libpmix's parameters are the user's, and go only by their full names. */
void unset_all(spank_t spank, const char *prefix) {
    char **variables = NULL;
    spank_get_item(spank, S_JOB_ENV, &variables);
    while (variables && *variables) {
        const char *before = *variables;
        int goes = starts_with(before, prefix) && (strchr(prefix, '=') || !starts_with(before, "PMIX_MCA_"));
        char *name = goes ? strndup(before, strcspn(before, "=")) : NULL;
        /* An unset moves the rest of the list down. */
        if (name) spank_unsetenv(spank, name);
        if (*variables == before) variables++;
        free(name);
    }
}

__attribute__((format(printf, 3, 4))) static int set(spank_t spank, const char *name, const char *format, ...) {
    char value[PACKET_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(value, sizeof value, format, values);
    va_end(values);
    return !spank_setenv(spank, name, value, 1);
}

static int rank_of(spank_t spank) {
    char rank[16] = "";
    spank_getenv(spank, "SLURM_PROCID", rank, sizeof rank);
    return atoi(rank);
}

/* The second descriptor may be -1. */
static void say_started(spank_t spank, const struct node *node, int local, int second) {
    char line[PACKET_BYTES];
    snprintf(line, sizeof line, "started %d %d %d", local, getpid(), rank_of(spank));
    send_packet(node->control, line, (int[]){STDERR_FILENO, second, -1});
    if (second >= 0) close(second);
}

/* One digit, for dash, if slurmstepd's own descriptor of that number would be closed by the exec anyway. */
static int hand_over(spank_t spank, int end) {
    int inherited = fcntl(PMI_DESCRIPTOR, F_GETFD) == 0;
    return set(spank, "PMI_FD", "%d", inherited || end == PMI_DESCRIPTOR ? dup(end) : dup2(end, PMI_DESCRIPTOR));
}

/* The least with which a client of either protocol finds the helper. Nothing here may fail the task, or change what
 * another kind of program does. Without a helper, a client finds its connection closed. */
static void stand_by(spank_t spank, const struct node *node, int local) {
    static const char *const servers[] = {PMIX_SERVERS}, *const folders[] = {SHARED_MEMORY_FOLDERS};
    static const char *const outer[] = {PLACE_IN_A_STEP};
    int ends[2], rank = rank_of(spank);
    uint32_t count = 0;
    char type[NAME_BYTES] = "";
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &count);
    for (size_t i = 0; i < sizeof outer / sizeof *outer; i++) unset_all(spank, outer[i]);
    if (!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        say_started(spank, node, local, ends[1]), hand_over(spank, ends[0]);
    set(spank, "PMI_RANK", "%d", rank), set(spank, "PMI_SIZE", "%u", node->size);
    set(spank, "PMI_JOBID", "%s", node->name);
    set(spank, "MPI_LOCALRANKID", "%d", local), set(spank, "MPI_LOCALNRANKS", "%u", count);
    set(spank, "PMIX_RANK", "%d", rank), set(spank, "PMIX_NAMESPACE", "%s", node->name);
    set(spank, "PMIX_HOSTNAME", "%s", variable("SLURMD_NODENAME"));
    set(spank, "PMIX_SECURITY_MODE", "native"), set(spank, "PMIX_GDS_MODULE", "hash");
    for (size_t i = 0; i < sizeof servers / sizeof *servers; i++)
        set(spank, servers[i], "wireup.0;tcp4://127.0.0.1:%d", node->pmix_port);
    if (!mkdir(node->folder, S_IRWXU) || errno == EEXIST)
        for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) spank_setenv(spank, folders[i], node->folder, 0);
    /* NodePmix.java and TaskSetup.java say why. */
    spank_setenv(spank, "MPIR_CVAR_PMI_VERSION", "1", 0);
    spank_setenv(spank, "I_MPI_NODEMAP_ALGORITHM", "pmi_process_mapping", 0);
    if (!spank_getenv(spank, "SLURM_MPI_TYPE", type, sizeof type) && starts_with(type, "pmix"))
        spank_unsetenv(spank, "SLURM_MPI_TYPE");
}

/* Only a parent learns what a process has used, and slurmstepd keeps that to itself. So the task goes on in a child,
 * and this process ends as that does. */
static void measure(spank_t spank, int control, int local) {
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t task = fork();
    if (task <= 0) {
        if (task == 0) prctl(PR_SET_PDEATHSIG, SIGKILL), set(spank, "SLURM_TASK_PID", "%d", getpid());
        sigprocmask(SIG_SETMASK, &before, NULL);
        return;
    }
    int status = W_EXITCODE(1, 0);
    struct rusage used = {0};
    dup2(control, STDIN_FILENO), close(STDOUT_FILENO), close(STDERR_FILENO), close_from(STDERR_FILENO + 1);
    wait4(task, &status, 0, &used);
    dprintf(STDIN_FILENO, "used %d %lld %ld", local,
            (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000LL + used.ru_utime.tv_usec + used.ru_stime.tv_usec,
            used.ru_maxrss);
    if (WIFSIGNALED(status)) {
        prctl(PR_SET_DUMPABLE, 0);
        signal(WTERMSIG(status), SIG_DFL);
        sigdelset(&all, WTERMSIG(status));
        sigprocmask(SIG_SETMASK, &all, NULL);
        kill(getpid(), WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

/* A detour would change the order of a terminal's text, or of a file that is stdout too. */
static int may_pass_stderr_on(void) {
    struct stat output, errors;
    return !fstat(STDOUT_FILENO, &output) && !fstat(STDERR_FILENO, &errors) && !isatty(STDERR_FILENO) &&
           (output.st_ino != errors.st_ino || output.st_dev != errors.st_dev);
}

static int attach(spank_t spank, const char *preamble) {
    int end = connect_to_agent();
    if (end < 0 || send(end, preamble, strlen(preamble), MSG_NOSIGNAL) < 0) return 0;
    setsockopt(end, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0, 0}, sizeof(struct timeval));
    return hand_over(spank, end);
}

/* Returns NULL, or why not. */
static const char *follow_setup(spank_t spank, const struct node *node, int local) {
    struct stat file;
    int errors[2] = {-1, -1};
    if (node->trouble) return strerror(node->trouble);
    if (may_pass_stderr_on() && pipe2(errors, O_CLOEXEC)) return strerror(errno);
    say_started(spank, node, local, errors[0]);
    int answered = await_input(node->gate, node->helper, START_SECONDS);
    char *text = fstat(node->setup, &file) ? NULL : calloc(file.st_size + 1, 1);
    if (!text || pread(node->setup, text, file.st_size, 0) <= 0)
        return answered ? "it ended without a word" : "it does not answer";
    if (*text) return strstr(text, "wireup: ") ? strstr(text, "wireup: ") + strlen("wireup: ") : text;
    for (char *field = text + 1, *next, *order; field < text + file.st_size; field = next) {
        next = field + strlen(field) + 1;
        if (strtol(field, &order, 10) != local || order == field) continue;
        if (*order == '>') {
            /* The pipe may have the number that PMI_FD is about to get. */
            int detour = errors[1] < 0 ? -1 : fcntl(errors[1], F_DUPFD_CLOEXEC, PMI_DESCRIPTOR + 1);
            if (!attach(spank, order + 1)) break;
            return dup2(detour, STDERR_FILENO), NULL;
        }
        if (*order == '!') _exit(1);
        if (*order == '-') unset_all(spank, order + 1);
        char *name = order + 1, *value = strchr(name, '=');
        if (*order == '+' && value) *value = '\0', spank_setenv(spank, name, value + 1, 1);
    }
    return "it has gone";
}

/* Tasks on other nodes would otherwise wait for this one until the join timeout. */
static void cancel_step(spank_t spank, const struct node *node) {
    uint32_t count = 0;
    char **environment;
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &count);
    if (count < node->size && !spank_get_item(spank, S_JOB_ENV, &environment))
        execle("/bin/sh", "sh", "-c", CANCEL_STEP "; exit 1", (char *)NULL, environment);
}

void set_task_up(spank_t spank, const struct node *node) {
    int local = 0;
    char report[PATH_MAX] = "";
    spank_get_item(spank, S_TASK_ID, &local);
    spank_getenv(spank, OUR_VARIABLES "REPORT", report, sizeof report);
    if (*report && !node->trouble) measure(spank, node->control, local);
    unset_all(spank, OUR_VARIABLES);
    /* Where Yama allows only a process's ancestors to trace it, this lets the helper's descendants read its stack. */
    if (node->helper > 0) prctl(PR_SET_PTRACER, node->helper);
    const char *why_not = node->stands_by ? stand_by(spank, node, local), NULL : follow_setup(spank, node, local);
    if (!why_not) return;
    /* Each says so, since it may be the only one to fail, and its stderr may be a file of its own. */
    dprintf(STDERR_FILENO, NO_AGENT_FORMAT, variable("SLURMD_NODENAME"), (int)strcspn(why_not, "\n"), why_not);
    if (cancelled == MAP_FAILED || !atomic_flag_test_and_set(cancelled)) cancel_step(spank, node);
    _exit(1);
}
