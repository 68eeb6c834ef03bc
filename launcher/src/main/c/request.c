/* Describes the user's shell to the JVM. LaunchRequest.java reads the fields. */
#include "front-end.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { IO_OF_PROCESS = 1 };

FILE *launch_request;

/* The JVM gets all that the hard limits allow. The ranks get the user's own soft limits back. */
static void describe_and_raise_limits(void) {
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        getrlimit(resource, &limit);
        FIELD("l%d %llu %llu", resource, (unsigned long long)limit.rlim_cur, (unsigned long long)limit.rlim_max);
        int hinders = resource == RLIMIT_NOFILE || resource == RLIMIT_AS || resource == RLIMIT_DATA ||
                      resource == RLIMIT_NPROC || resource == RLIMIT_CPU;
        if (hinders && limit.rlim_cur != limit.rlim_max)
            setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
}

static void describe_cpus(void) {
    cpu_set_t set[MAX_CPUS / CPU_SETSIZE];
    int left = sched_getaffinity(0, sizeof set, set) ? 0 : CPU_COUNT_S(sizeof set, set);
    for (int cpu = 0; left; cpu++)
        if (CPU_ISSET_S(cpu, sizeof set, set)) FIELD("z%d", cpu), left--;
}

static void describe_descriptors(void) {
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors) die("cannot read /proc/self/fd");
    for (int descriptor; (descriptor = next_descriptor(descriptors));) FIELD("f%d", descriptor);
}

static const char *content_of(const char *path) {
    static char content[16384];
    int descriptor = open(path, O_RDONLY);
    ssize_t count = read(descriptor, content, sizeof content - 1);
    close(descriptor);
    content[count < 0 ? 0 : count] = '\0';
    return content;
}

/* Who this process is, and what it may do. */
static void describe_credentials(void) {
    static const char *const names[] = {"\nUid:",    "\nGid:",        "\nGroups:",  "\nCapEff:",
                                        "\nCapBnd:", "\nNoNewPrivs:", "\nSeccomp:", "\nSeccomp_filters:"};
    const char *status = content_of("/proc/self/status");
    fputc('S', launch_request);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *line = strstr(status, names[i]);
        if (line) fwrite(line, 1, 1 + strcspn(line + 1, "\n"), launch_request);
    }
    fputc('\0', launch_request);
}

/* What no process can pass to another's children. */
static void describe_circumstances(void) {
    static const char *const kinds[] = {"cgroup", "ipc", "mnt", "net", "pid", "time", "user", "uts"};
    int namespaces = open("/proc/self/ns", O_PATH);
    struct stat root = {0};
    stat("/", &root);
    fprintf(launch_request, "N%llu:%llu", (unsigned long long)root.st_dev, (unsigned long long)root.st_ino);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        char name[64];
        ssize_t count = readlinkat(namespaces, kinds[i], name, sizeof name);
        if (count > 0) fwrite(name, 1, count, launch_request);
    }
    fputc('\0', launch_request);
    close(namespaces);
    FIELD("G%s", content_of("/proc/self/cgroup"));
    describe_credentials();
    FIELD("T%d %d %ld", personality(0xffffffff), sched_getscheduler(0), syscall(SYS_ioprio_get, IO_OF_PROCESS, 0));
    FIELD("O%s", content_of("/proc/self/oom_score_adj"));
    FIELD("B%s", BUILD);
}

void describe_caller(const char *implied_command, const char *implied_option, char **argv, int with_circumstances) {
    char host[256] = "";
    describe_and_raise_limits();
    gethostname(host, sizeof host - 1);
    FIELD("h%s", *host ? host : "localhost");
    if (*implied_command) FIELD("a%s", implied_command);
    else if (*argv && argv[1]) FIELD("a%s", *++argv);
    if (*implied_option) FIELD("a%s", implied_option);
    while (*argv && *++argv) FIELD("a%s", *argv);
    for (char **entry = environ; *entry; entry++) FIELD("e%s", *entry);
    describe_descriptors();
    describe_cpus();
    mode_t mask = umask(0);
    umask(mask);
    FIELD("u%u", mask);
    FIELD("n%d", getpriority(PRIO_PROCESS, 0));
    char *directory = get_current_dir_name();
    FIELD("c%s", directory ? directory : "");
    if (with_circumstances) describe_circumstances();
}
