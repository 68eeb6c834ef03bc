/* Obeys the instructions that rank.h lists. */
#include "rank.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum step { FAILED_EXEC, FAILED_INTERPRETER, FAILED_DIRECTORY, FAILED_SETUP };
enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, RANGE_CLOEXEC = 4 };

/* Ends with a null pointer. */
struct list {
    char **items;
    size_t count;
};

static int reports = -1, lifeline = -1;

static _Noreturn void fail(enum step step, int error) {
    int record[] = {getpid(), step, error};
    int missing = step <= FAILED_INTERPRETER && error == ENOENT;
    if (write(reports, record, sizeof record) < 0) _exit(CANNOT_EXECUTE);
    _exit(missing ? NOT_FOUND : step == FAILED_DIRECTORY ? 1 : CANNOT_EXECUTE);
}

static void require(int succeeded) {
    if (!succeeded) fail(FAILED_SETUP, errno);
}

static void append(struct list *list, char *item) {
    require((list->items = realloc(list->items, (list->count + 2) * sizeof item)) != NULL);
    list->items[list->count++] = item;
    list->items[list->count] = NULL;
}

static void change_directory(const char *path, struct list *variables) {
    if (chdir(path)) fail(FAILED_DIRECTORY, errno);
    char *here = getcwd(NULL, 0);
    for (size_t i = 0; here && i < variables->count; i++)
        if (!strncmp(variables->items[i], "PWD=", 4)) require(asprintf(&variables->items[i], "PWD=%s", here) > 0);
}

static void close_all_on_exec(void) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, 3, ~0U, RANGE_CLOEXEC) == 0) return;
#endif
    DIR *open_descriptors = opendir("/proc/self/fd");
    require(open_descriptors != NULL);
    for (int descriptor; (descriptor = next_descriptor(open_descriptors));) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

/* Every source is first copied above every target, so that no move overwrites another's source. */
static void arrange_descriptors(const struct list *moves, int (*ours)(int)) {
    int to[moves->count + 1], from[moves->count + 1], above = 3;
    for (size_t i = 0; i < moves->count; i++) {
        int is_moved = sscanf(moves->items[i], "%d %d", &to[i], &from[i]) == 2;
        from[i] = is_moved ? ours(from[i]) : to[i];
        if (to[i] >= above) above = to[i] + 1;
    }
    close_all_on_exec();
    for (size_t i = 0; i < moves->count; i++)
        if (from[i] < above) require((from[i] = fcntl(from[i], F_DUPFD_CLOEXEC, above)) >= 0);
    if (reports < above) reports = fcntl(reports, F_DUPFD_CLOEXEC, above);
    if (lifeline < above) fcntl(lifeline, F_DUPFD_CLOEXEC, above);
    close(STDIN_FILENO);
    require(open("/dev/null", O_RDONLY) == STDIN_FILENO);
    for (size_t i = 0; i < moves->count; i++) require(dup2(from[i], to[i]) >= 0);
}

static void set_limits(const struct list *limits) {
    for (size_t i = 0; i < limits->count; i++) {
        int resource;
        unsigned long long soft, hard;
        struct rlimit limit;
        require(sscanf(limits->items[i], "%d %llu %llu", &resource, &soft, &hard) == 3 && !getrlimit(resource, &limit));
        if (hard < limit.rlim_max) limit.rlim_max = hard;
        limit.rlim_cur = soft < limit.rlim_max ? soft : limit.rlim_max;
        require(!setrlimit(resource, &limit));
    }
}

static void bind_to(const struct list *cpus) {
    static cpu_set_t set[MAX_CPUS / CPU_SETSIZE];
    for (size_t i = 0; i < cpus->count; i++) CPU_SET_S(atoi(cpus->items[i]), sizeof set, set);
    if (cpus->count) require(!sched_setaffinity(0, sizeof set, set));
}

static void bind_memory(int mode, const struct list *nodes) {
    static cpu_set_t set[MAX_CPUS / CPU_SETSIZE];
    for (size_t i = 0; i < nodes->count; i++) CPU_SET_S(atoi(nodes->items[i]), sizeof set, set);
    if (mode) require(!syscall(SYS_set_mempolicy, mode, set, MAX_CPUS));
}

/* The raw call, because posix_spawn leaves glibc's two private signals ignored and sigaction refuses those. */
void ignore_no_signal(void) {
    static const unsigned long default_action[8];
    static int done;
    for (int number = 1; !done && number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, default_action, NULL, NSIG / 8);
    done = 1;
}

void reset_signals(void) {
    sigset_t none;
    ignore_no_signal();
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Linux counts the JVM's memory toward the peak of a process that it has spawned, but not toward that of a copy. */
static void go_on_in_a_copy(int news) {
    if (syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0) > 0) _exit(0);
    int self = getpid();
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    require(write(news, &self, sizeof self) == sizeof self);
    close(news);
}

/* The exec closes both ends of a pipe, and the first to go has the other send STOP. Unlike ptrace, it needs no tracer. */
static void stop_on_exec(void) {
    int ends[2];
    require(!pipe2(ends, O_CLOEXEC));
    for (int i = 0; i < 2; i++)
        require(!fcntl(ends[i], F_SETOWN, getpid()) && !fcntl(ends[i], F_SETSIG, SIGSTOP) &&
                !fcntl(ends[i], F_SETFL, O_ASYNC));
}

/* Like a shell, runs a text file with no "#!" as a script. */
static void run_as_script(char *file, const struct list *arguments, char **variables) {
    char head[80];
    int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    ssize_t count = read(descriptor, head, sizeof head);
    if (count < 0 || memchr(head, '\0', count)) fail(FAILED_EXEC, ENOEXEC);
    struct list line = {0};
    append(&line, "/bin/sh");
    append(&line, file);
    for (size_t i = 1; i < arguments->count; i++) append(&line, arguments->items[i]);
    execve(line.items[0], line.items, variables);
    fail(FAILED_EXEC, errno);
}

static _Noreturn void run(const struct list *files, const struct list *arguments, char **variables) {
    int reason = ENOENT;
    for (size_t i = 0; i < files->count; i++) {
        execve(files->items[i], arguments->items, variables);
        int error = errno;
        struct stat file;
        int is_file = !stat(files->items[i], &file) && S_ISREG(file.st_mode);
        if (error == ENOEXEC) run_as_script(files->items[i], arguments, variables);
        if (is_file && error != EACCES) fail(error == ENOENT ? FAILED_INTERPRETER : FAILED_EXEC, error);
        if (is_file || files->count == 1) reason = error;
    }
    fail(FAILED_EXEC, reason);
}

_Noreturn void become_rank(FILE *instructions, int (*ours)(int)) {
    static char *no_variables[1];
    struct list variables = {0}, moves = {0}, limits = {0}, cpus = {0}, arguments = {0}, files = {0};
    int stops = 0;
    struct list nodes = {0};
    int memory_mode = 0;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) {
        char *line = NULL;
        size_t size = 0;
        require(getdelim(&line, &size, '\0', instructions) > 0);
        char *operand = line + 1;
        switch (line[0]) {
        case 'o': go_on_in_a_copy(atoi(operand)); break;
        case 'r': reports = ours(atoi(operand)); break;
        case 'w': lifeline = ours(atoi(operand)); break;
        case 't': prctl(PR_SET_PTRACER, atol(operand)); break;
        case 'h': prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); break;
        case 's': stops = 1; break;
        case 'b': require(!fchdir(ours(atoi(operand)))); break;
        case 'e': append(&variables, operand); break;
        case 'd': change_directory(operand, &variables); break;
        case 'f':
        case 'k': append(&moves, operand); break;
        case 'l': append(&limits, operand); break;
        case 'u': umask(atoi(operand)); break;
        case 'n': require(!setpriority(PRIO_PROCESS, 0, atoi(operand))); break;
        case 'c': append(&cpus, operand); break;
        case 'm': memory_mode = atoi(operand); break;
        case 'q': append(&nodes, operand); break;
        case 'a': append(&arguments, operand); break;
        case 'p': append(&files, operand); break;
        case 'x':
            arrange_descriptors(&moves, ours);
            if (stops) stop_on_exec();
            bind_to(&cpus);
            bind_memory(memory_mode, &nodes);
            set_limits(&limits);
            reset_signals();
            run(&files, &arguments, variables.count ? variables.items : no_variables);
        default: fail(FAILED_SETUP, EINVAL);
        }
    }
}
