/* In slurmstepd. The helper gets a socket of packets, on which it hears
 *
 *   started LOCAL PID RANK   from each task, with the descriptors that task.c describes
 *   used LOCAL MICROS KIB    from the process that measures a task
 *   exited LOCAL STATUS      from here, which it answers
 *
 * It hands a listener that has no name on to the agent. The first connection to that is the gate, which closes when the
 * setup file is complete or the agent has gone.
 *
 * The setup file is the agent's stderr. It holds an error, or a NUL and then the fields that TaskSetups.java describes.
 * Only the user's processes read it. With root's rights, nothing of theirs is read but the single bytes of an answer.
 */
#include "plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

static struct node node = {.control = -1};
static char ticket[TICKET_BYTES], token[TOKEN_CHARS + 1];
static int listener, pmix = -1, set_aside, root_port, started, may_have_left_files;
static time_t start_time;
static pid_t slurmstepd;

static int with_send_timeout(int end) {
    setsockopt(end, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ANSWER_SECONDS, 0}, sizeof(struct timeval));
    return end;
}

int connect_to_agent(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", node.listener_file);
    int end = with_send_timeout(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    return connect(end, (struct sockaddr *)&address, sizeof address) ? -1 : end;
}

static int open_listener(void) {
    char folder[] = "/tmp/wireup-XXXXXX";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int ready = mkdtemp(folder) && snprintf(address.sun_path, sizeof address.sun_path, "%s/pmi", folder) &&
                (listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) >= 0 &&
                !bind(listener, (struct sockaddr *)&address, sizeof address) && !chmod(address.sun_path, 0666) &&
                !listen(listener, SOMAXCONN) && (node.listener_file = open(address.sun_path, O_PATH | O_CLOEXEC)) >= 0;
    int error = errno;
    unlink(address.sun_path);
    rmdir(folder);
    return errno = error, ready;
}

static int open_pmix_port(void) {
    struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    return (pmix = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) >= 0 &&
           !bind(pmix, (struct sockaddr *)&loopback, sizeof loopback) && !listen(pmix, SOMAXCONN) &&
           (node.pmix_port = port_of(pmix));
}

/* The ticket of a heterogeneous step lacks its size. One that is damaged is left for the agent to refuse. */
static void read_ticket(spank_t spank) {
    char secret[128], size[16] = "";
    int fields =
        sscanf(ticket, "wireup-ticket/1/%*d/%31[^/]/%u/%*[^/]/%d/%127s", node.name, &node.size, &root_port, secret);
    if (fields < 4 || node.size > 0 || spank_getenv(spank, "SLURM_STEP_NUM_TASKS", size, sizeof size)) return;
    node.size = atoi(size);
    snprintf(ticket, sizeof ticket, TICKET_FORMAT, node.name, node.size, root_port, secret);
}

/* Under contain_spank, slurmstepd could never close the helper's ends. If the helper died, what the tasks had sent it
 * would stay open, their stderr included, and nobody would be told. So they wait in a socket, held by no process. */
static int put_aside(int helpers_end) {
    int ends[2] = {-1, -1};
    int sent = !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) &&
               send_packet(ends[0], "ends", (int[]){listener, helpers_end, pmix});
    int error = errno;
    set_aside = ends[1];
    close(ends[0]), close(listener), close(helpers_end), close(pmix);
    return errno = error, sent;
}

/* Descriptors are made here, since under contain_spank those of user_init are lost. */
const struct node *prepare_node(spank_t spank) {
    int ends[2];
    if (spank_getenv(spank, TICKET_VARIABLE, ticket, sizeof ticket) || !strcmp(ticket, UNSET)) return NULL;
    read_ticket(spank);
    node.stands_by = !spank_getenv(spank, STANDBY_VARIABLE, token, sizeof token) && strcmp(token, UNSET);
    spank_unsetenv(spank, STANDBY_VARIABLE);
    may_have_left_files = !node.stands_by;
    start_time = time(NULL), slurmstepd = getpid();
    char suffix[17];
    if (node.stands_by && fill_with_hex(suffix, sizeof suffix - 1))
        snprintf(node.folder, sizeof node.folder, FOLDER_PREFIX "%s", suffix);
    if (open_listener() && (node.gate = connect_to_agent()) >= 0 && (!node.stands_by || open_pmix_port()) &&
        (node.setup = memfd_create("wireup", MFD_CLOEXEC)) >= 0 && !fcntl(node.setup, F_SETFL, O_APPEND) &&
        !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) && put_aside(ends[1]))
        node.control = with_send_timeout(ends[0]);
    else
        node.trouble = errno;
    return &node;
}

static FILE *describe_node(spank_t spank, const char *role, struct arguments arguments) {
    uint32_t count = 0, component_size = 0, rank;
    char **environment = NULL, directory[PATH_MAX];
    spank_get_item(spank, S_JOB_ENV, &environment);
    FILE *assignment = new_assignment(spank, role, arguments, environment);
    if (!assignment) return NULL;
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &count);
    spank_get_item(spank, S_JOB_TOTAL_TASK_COUNT, &component_size);
    WRITE_FIELD(assignment, "w%s", getcwd(directory, sizeof directory) ? directory : "/");
    WRITE_FIELD(assignment, "t%s", ticket), WRITE_FIELD(assignment, "b%lld", (long long)start_time);
    WRITE_FIELD(assignment, "h%s", variable("SLURMD_NODENAME")), WRITE_FIELD(assignment, "z%u", component_size);
    WRITE_FIELD(assignment, "k%s", node.stands_by ? token : ""), WRITE_FIELD(assignment, "s%u", node.size);
    WRITE_FIELD(assignment, "N%s", node.name), WRITE_FIELD(assignment, "P%d", root_port);
    if (*node.folder) WRITE_FIELD(assignment, "D%s", node.folder);
    for (uint32_t local = 0; local < count; local++)
        if (!spank_get_item(spank, S_JOB_LOCAL_TO_GLOBAL_ID, local, &rank)) WRITE_FIELD(assignment, "r%u", rank);
    return assignment;
}

/* The admin chooses this Java, not the user: it runs outside the limits of the step's tasks. */
static pid_t start_as_user(spank_t spank, const char *role, struct arguments arguments, int *descriptors) {
    struct user user = {.is_contained = getpid() != slurmstepd};
    char path[4096], java[4096], home[4096];
    const char *chosen = argument(arguments, "java=");
    if (spank_get_item(spank, S_JOB_UID, &user.uid) || spank_get_item(spank, S_JOB_GID, &user.gid) ||
        spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &user.groups, &user.group_count))
        return errno = EINVAL, -1;
    FILE *assignment = describe_node(spank, role, arguments);
    if (!assignment) return -1;
    snprintf(path, sizeof path, "PATH=%s", getenv("PATH") ? getenv("PATH") : "/usr/local/bin:/usr/bin:/bin");
    snprintf(home, sizeof home, "JAVA_HOME=%s", variable("JAVA_HOME"));
    snprintf(java, sizeof java, "WIREUP_JAVA=%s", chosen ? chosen : "");
    return start_helper(assignment, descriptors, &user, NULL, (char *[]){path, home, java, NULL});
}

void start_node(spank_t spank, struct arguments arguments) {
    char line[PACKET_BYTES];
    int ends[PACKET_DESCRIPTORS];
    started = 1;
    if (!node.trouble && !receive_packet(set_aside, line, ends)) node.trouble = EBADF;
    if (node.trouble) return;
    int descriptors[HELPER_DESCRIPTORS] = {ends[0], node.setup, node.setup,
                                           [FD_FROM_SLURM] = ends[1], ends[1], node.listener_file, ends[2]};
    if ((node.helper = start_as_user(spank, "node", arguments, descriptors)) < 0) node.trouble = errno;
    for (int i = 0; i < PACKET_DESCRIPTORS; i++) close(ends[i]);
}

/* Returns the next byte, or 0. */
static char hear(int seconds) {
    char byte = 0;
    if (!await_input(node.control, node.helper, seconds) || recv(node.control, &byte, 1, MSG_DONTWAIT) != 1) return 0;
    if (byte == NODE_WOKEN || byte == NODE_CLEAN) may_have_left_files = byte == NODE_WOKEN;
    return byte;
}

/* After the last task Slurm kills the agent, so that must have had its say by then. A helper that stays busy holds the
 * step up no more than a task could, and dies of the same signal. */
void report_exit(int local, int wait_status) {
    char line[PACKET_BYTES], answer = 0;
    int length = snprintf(line, sizeof line, "exited %d %d", local, wait_status);
    if (node.trouble) return;
    if (send(node.control, line, length, MSG_NOSIGNAL) == length)
        while ((answer = hear(ANSWER_SECONDS)) == NODE_WOKEN || answer == NODE_BUSY) continue;
    /* Some of Slurm's ways to track processes sleep for a second if one is still there. */
    if (answer == NODE_UNUSED) await_input(-1, node.helper, 1);
    if (!answer) shutdown(node.control, SHUT_RDWR);
}

/* Slurm has given up before it started a task, and the other nodes may come to wait for this one. */
static void fail_unstarted_tasks(spank_t spank, struct arguments arguments) {
    uint32_t count = 0;
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &count);
    start_node(spank, arguments);
    for (uint32_t local = 0; local < count; local++) report_exit(local, W_EXITCODE(1, 0));
    if (node.helper > 0) kill(-node.helper, SIGKILL);
}

/* An agent that was killed with its tasks has left their shared memory. */
void end_node(spank_t spank, struct arguments arguments) {
    int ends[2];
    int is_in_use = *node.folder && rmdir(node.folder) && errno == ENOTEMPTY;
    if (node.trouble) return;
    if (!started && node.stands_by) fail_unstarted_tasks(spank, arguments);
    if (started) hear(0);
    if (!(may_have_left_files || is_in_use) || pipe2(ends, O_CLOEXEC)) return;
    int descriptors[HELPER_DESCRIPTORS] = {node.setup, ends[1], ends[1], [FD_FROM_SLURM] = -1, -1, -1, -1};
    pid_t sweeper = start_as_user(spank, started ? "sweep" : "resign", arguments, descriptors);
    close(ends[1]);
    if (sweeper > 0) {
        await_input(ends[0], 0, ANSWER_SECONDS);
        kill(-sweeper, SIGKILL);
        waitpid(sweeper, NULL, WNOHANG);
    }
    close(ends[0]);
}
