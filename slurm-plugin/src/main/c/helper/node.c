/* Beside slurmstepd. It passes on what stepd.c describes, as lines on the listener's second connection:
 *
 *   started LOCAL PID RANK, and begin when no more will start
 *   exited LOCAL STATUS MICROS KIB TAIL, once the agent is ready; the tail of the task's stderr is in hex
 *
 * The agent says "attach LOCAL PREAMBLE" for each task that stands by, and "ready PMIX_PORT". It answers each exit with
 * "heard", and the last with "clean". It may say "busy" meanwhile.
 */
#include "helper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum stage { STANDING_BY, TELLING_ROOT, STARTING, READY, OVER };
enum { SLURM, AGENT, CHILD, ROOT, FIRST_TASK };

struct task {
    int rank; /* in its component of the step */
    int pid, has_exited, status;
    long long micros, kibibytes;
    int stderr_copy;     /* or -1 */
    struct flow *errors; /* or NULL */
};

static enum stage stage;
static struct task *tasks;
static int *exit_order, count, accounted_for, exited, passed_on, heard, answered;
static int stands_by, offset = -1, slurm = FD_FROM_SLURM, agent = -1, is_clean;
static pid_t jvm;
static char *unsent, input[FLOW_BYTES];
static size_t unsent_length, input_length;
static long long start_deadline, last_busy;

static void tell_slurm(char news) {
    send(FD_TO_SLURM, &news, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* Frees the line. There are at most two for each task. */
static void tell_agent(char *line) {
    if (!(unsent = realloc(unsent, unsent_length + strlen(line)))) die("cannot serve the step");
    memcpy(unsent + unsent_length, line, strlen(line));
    unsent_length += strlen(line);
    free(line);
}

static void start_agent(void) {
    if (stands_by) tell_slurm(NODE_WOKEN);
    agent = nonblocking(connect_to_agent());
    jvm = start_jvm();
    stage = STARTING;
    start_deadline = monotonic_ns() + START_SECONDS * 1000000000LL;
}

static void pass_exits_on(void) {
    for (; stage == READY && passed_on < exited; passed_on++) {
        int local = exit_order[passed_on];
        struct task *task = &tasks[local];
        char tail[2 * TAIL_BYTES + 1] = "";
        for (size_t i = 0; task->errors && i < task->errors->tail_length; i++)
            sprintf(tail + 2 * i, "%02x", (unsigned char)task->errors->tail[i]);
        tell_agent(text("exited %d %d %lld %lld %s\n", local, task->status, task->micros, task->kibibytes, tail));
    }
}

static void on_started(int local, int pid, int rank, const int passed[2]) {
    struct task *task = &tasks[local];
    task->pid = pid, offset = rank - task->rank;
    if (stands_by) task->stderr_copy = passed[0], add_task(local, passed[1]);
    else if (passed[1] >= 0) task->errors = new_flow(passed[1], passed[0]);
    else close(passed[0]);
    tell_agent(text("started %d %d %d\n", local, pid, rank));
}

static void on_exited(int local, int status) {
    struct task *task = &tasks[local];
    task->has_exited = 1, task->status = status;
    exit_order[exited++] = local;
    if (task->errors) note_writers_exit(task->errors);
    if (stands_by) take_last_requests(local);
    if (exited < count && task->stderr_copy >= 0) close(task->stderr_copy), task->stderr_copy = -1;
}

static void hear_slurm(void) {
    char line[PACKET_BYTES], verb[16];
    int passed[PACKET_DESCRIPTORS], local;
    long long first = 0, second = 0;
    if (!receive_packet(slurm, line, passed)) {
        slurm = -1;
        shutdown(agent, SHUT_WR);
        for (int i = 0; i < count; i++) close(tasks[i].stderr_copy), tasks[i].stderr_copy = -1;
        return;
    }
    if (sscanf(line, "%15s %d %lld %lld", verb, &local, &first, &second) < 3 || local < 0 || local >= count) return;
    struct task *task = &tasks[local];
    if (task->has_exited) return;
    int is_new = !task->pid;
    if (!strcmp(verb, "used")) task->micros = first, task->kibibytes = second, is_new = 0;
    else if (!strcmp(verb, "started")) on_started(local, first, second, passed);
    else on_exited(local, first);
    if (is_new && ++accounted_for == count) tell_agent(text("begin\n"));
}

static void obey(const char *line) {
    int number, skipped = 0;
    if (sscanf(line, "attach %d %n", &number, &skipped) == 1 && number >= 0 && number < count)
        attach_task(number, line + skipped);
    else if (sscanf(line, "ready %d", &number) == 1)
        stage = READY, send_pmix_clients_to(number);
    else if (!strcmp(line, "busy"))
        tell_slurm(NODE_BUSY);
    else
        heard++, is_clean = !strcmp(line, "clean");
}

static void talk_with_agent(void) {
    ssize_t sent = unsent_length ? send(agent, unsent, unsent_length, MSG_NOSIGNAL) : 0;
    if (sent > 0) memmove(unsent, unsent + sent, unsent_length -= sent);
    for (ssize_t got; agent >= 0;) {
        if ((got = read(agent, input + input_length, sizeof input - input_length)) < 0 && errno == EAGAIN) return;
        if (got <= 0) close(agent), agent = -1;
        else input_length += got;
        for (char *end; (end = memchr(input, '\n', input_length));) {
            *end = '\0';
            obey(input);
            memmove(input, end + 1, input_length -= end + 1 - input);
        }
    }
}

/* Tasks that stand by never read the setup file, so this is done for them. */
static void explain_absence(void) {
    char words[TAIL_BYTES] = "";
    const char *why = pread(FD_STDERR, words, sizeof words - 1, 0) > 0 ? words : "it ended without a word";
    if (strstr(why, "wireup: ")) why = strstr(why, "wireup: ") + strlen("wireup: ");
    int local = 0;
    while (local < count - 1 && tasks[local].stderr_copy < 0) local++;
    dprintf(tasks[local].stderr_copy, NO_AGENT_FORMAT, field("h"), (int)strcspn(why, "\n"), why);
    pid_t canceller = count == atoi(field("s")) ? -1 : fork();
    if (canceller > 0) setpgid(canceller, canceller);
    if (canceller != 0) return;
    for (char *entry = NULL; (entry = next_field("e", entry));) putenv(entry);
    execl("/bin/sh", "sh", "-c", CANCEL_STEP, (char *)NULL);
    _exit(1);
}

/* The signal also comes when Slurm suspends the job. */
static int has_agent_ended(int signals) {
    struct signalfd_siginfo signal;
    siginfo_t child = {0};
    return read(signals, &signal, sizeof signal) > 0 && jvm > 0 &&
           !waitid(P_PID, jvm, &child, WEXITED | WNOHANG | WNOWAIT) && child.si_pid == jvm;
}

static void on_agent_gone(void) {
    talk_with_agent();
    if (reap_jvm(jvm) && stands_by && stage == STARTING) explain_absence();
    turn_connections_away();
    turn_clients_away();
    stage = OVER;
}

/* NULL if it cannot be sealed. */
static char *farewell(void) {
    char *line;
    size_t length;
    FILE *file = open_memstream(&line, &length);
    if (!file) die("cannot serve the step");
    fprintf(file, "%s %d %s", field("h"), offset, field("z"));
    for (int local = 0; local < count; local++) fprintf(file, " %d:%d", tasks[local].rank, tasks[local].status);
    fclose(file);
    return seal(line);
}

/* Returns false when the step is over for this node, and no JVM was needed. */
static int stand_by(short root_events) {
    if (stage == STANDING_BY && (has_any_spoken() || exited == count)) {
        if (!has_any_spoken() && count == atoi(field("s"))) return 0;
        char *last_words = has_any_spoken() ? NULL : farewell();
        tell_root(last_words ? last_words : "wake");
        stage = TELLING_ROOT;
    }
    enum root_news news = hear_root(root_events);
    if (news == ROOT_IS_AWAKE || (news != NO_NEWS && has_any_spoken())) start_agent();
    return news == NO_NEWS || stage == STARTING;
}

static int owes_stderr(void) {
    for (int local = 0; local < count; local++)
        if (tasks[local].errors && tasks[local].errors->owed) return 1;
    return 0;
}

/* Slurm kills this process after the last answer, so that waits until nothing would be lost. */
static void answer_exit(void) {
    int is_last = exited == count;
    if (answered == exited) return;
    int is_busy = is_last && (owes_stderr() || (stands_by && stage == STARTING && monotonic_ns() < start_deadline));
    if (is_busy && monotonic_ns() - last_busy > 1000000000LL) tell_slurm(NODE_BUSY), last_busy = monotonic_ns();
    if (is_busy || (stage == READY ? heard < exited : stage != OVER && is_last)) return;
    tell_slurm(is_clean ? NODE_CLEAN : EXIT_HEARD);
    /* Slurm waits for the tasks' stderr to close, and not every way to track processes finds these. */
    if (++answered == count) kill(0, SIGKILL);
}

static void prepare(void) {
    for (int descriptor = FD_FROM_SLURM; descriptor < HELPER_DESCRIPTORS; descriptor++)
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    for (char *rank = NULL; (rank = next_field("r", rank));) count++;
    tasks = allocate(count, sizeof *tasks), exit_order = allocate(count, sizeof *exit_order);
    struct task *task = tasks;
    for (char *rank = NULL; (rank = next_field("r", rank));)
        *task++ = (struct task){.rank = atoi(rank), .micros = -1, .kibibytes = -1, .stderr_copy = -1};
    if (!strcmp(field("z"), field("s"))) offset = 0;
    stands_by = *field("k");
    if (!stands_by) start_agent();
    else if (count < atoi(field("s"))) dial_root(), prepare_seals();
}

int serve_node(void) {
    sigset_t child;
    sigemptyset(&child), sigaddset(&child, SIGCHLD);
    int children = checked(signalfd(-1, &child, SFD_CLOEXEC), "cannot serve the step");
    prepare();
    int places = stands_by ? prepare_clients(count) : count;
    struct pollfd *watched = allocate(FIRST_TASK + places, sizeof *watched), *own = watched + FIRST_TASK;
    for (;;) {
        watched[SLURM] = (struct pollfd){slurm, POLLIN, 0};
        watched[AGENT] = (struct pollfd){agent, unsent_length ? POLLIN | POLLOUT : POLLIN, 0};
        watched[CHILD] = (struct pollfd){stage == OVER ? -1 : children, POLLIN, 0};
        watched[ROOT] = root_interest();
        int has_streams = 0;
        if (stands_by) client_interests(own);
        for (int local = 0; local < count && !stands_by; local++) {
            own[local] = tasks[local].errors ? flow_interest(tasks[local].errors) : (struct pollfd){.fd = -1};
            has_streams |= own[local].fd >= 0;
        }
        if (slurm < 0 && !has_streams && stage != STARTING && stage != READY) return 0;
        poll(watched, FIRST_TASK + places, stage == TELLING_ROOT || answered < exited ? 1000 : -1);
        if (stands_by) serve_clients(own);
        for (int local = 0; local < count && !stands_by; local++)
            if (own[local].revents) pump(tasks[local].errors);
        if (watched[SLURM].revents) hear_slurm();
        if (watched[AGENT].revents) talk_with_agent();
        if (watched[CHILD].revents && has_agent_ended(children)) on_agent_gone();
        if (stage < STARTING && !stand_by(watched[ROOT].revents)) return tell_slurm(NODE_UNUSED), 0;
        pass_exits_on();
        answer_exit();
    }
}
