/* The JVM's parent. Both are subreapers, so whichever outlives the other inherits every process of the job.
 *
 * The front end cannot do this itself: a shell may have left it children that are none of ours, such as the "tee" in
 * "mpiexec ... > >(tee log)", and a signal to its process group must not reach the last one who can clean up.
 */
#define _GNU_SOURCE
#include "front-end.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KILL_ROUNDS = 500, KILL_ROUND_US = 10000 };

static pid_t parent_of(const char *pid) {
    char path[300], stat[512] = "";
    int parent = 0;
    snprintf(path, sizeof path, "/proc/%s/stat", pid);
    int descriptor = open(path, O_RDONLY);
    char *name_end = read(descriptor, stat, sizeof stat - 1) > 0 ? strrchr(stat, ')') : NULL;
    close(descriptor);
    return name_end && sscanf(name_end, ") %*c %d", &parent) == 1 ? parent : 0;
}

static int has_children(void) {
    pid_t reaped;
    while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0) continue;
    return reaped == 0;
}

/* Each round's victims leave their children to us for the next. Bounded, since a process can be unkillable. */
static void kill_descendants(void) {
    for (int round = 0; round < KILL_ROUNDS && has_children(); round++) {
        DIR *processes = opendir("/proc");
        if (!processes) return;
        for (struct dirent *entry; (entry = readdir(processes));)
            if (atoi(entry->d_name) > 0 && parent_of(entry->d_name) == getpid()) kill(atoi(entry->d_name), SIGKILL);
        closedir(processes);
        usleep(KILL_ROUND_US);
    }
}

static int explain(int status) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    if (WIFSIGNALED(status)) {
        fprintf(stderr, "wireup: the launcher's JVM on %s was killed by signal %d\n", host, WTERMSIG(status));
        return 128 + WTERMSIG(status);
    }
    if (WEXITSTATUS(status) == 1)
        fprintf(stderr, "wireup: the launcher's JVM on %s failed; it needs Java 17 or newer, 400 MB of address space "
                        "(ulimit -v) and 40 descriptors (ulimit -n)\n", host);
    return 1;
}

_Noreturn void keep(const struct launch *launch) {
    int status = 0;
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t jvm = fork();
    if (jvm == 0) become_jvm(launch);
    if (jvm < 0) perror("wireup: cannot start a process");
    close(launch->control);
    while (jvm > 0 && waitpid(jvm, &status, 0) < 0 && errno == EINTR) continue;
    kill_descendants();
    unlinkat(launch->scratch_fd, "pmi", 0);
    rmdir(launch->scratch);
    _exit(status ? explain(status) : 0);
}
