/* Finds a subreaper's children in /proc, since nothing tells it whom it has adopted. */
#include "shepherd.h"
#include "support.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

enum { KILL_ROUNDS = 500, KILL_ROUND_US = 10000 };

static int is_our_child(const char *pid, pid_t user_session) {
    char path[300], stat[512] = "";
    int parent, session;
    snprintf(path, sizeof path, "/proc/%s/stat", pid);
    int descriptor = open(path, O_RDONLY);
    char *name_end = read(descriptor, stat, sizeof stat - 1) > 0 ? strrchr(stat, ')') : NULL;
    close(descriptor);
    return name_end && sscanf(name_end, ") %*c %d %*d %d", &parent, &session) == 2 && parent == getpid() &&
           session != user_session;
}

static int has_children(void) {
    pid_t reaped;
    while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0) continue;
    return reaped == 0;
}

static int kill_children(pid_t user_session) {
    int killed = 0;
    DIR *processes = opendir("/proc");
    for (struct dirent *entry; processes && (entry = readdir(processes));)
        if (atoi(entry->d_name) > 0 && is_our_child(entry->d_name, user_session))
            killed += !kill(atoi(entry->d_name), SIGKILL);
    if (processes) closedir(processes);
    return killed;
}

/* Each round's victims leave their children to us for the next. Bounded, since a process can be unkillable. */
void kill_descendants(pid_t user_session) {
    for (int round = 0; round < KILL_ROUNDS && has_children() && kill_children(user_session); round++)
        usleep(KILL_ROUND_US);
}
