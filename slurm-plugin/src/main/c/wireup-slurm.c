/* wireup-slurm [JAVA]: runs SlurmMain.java for the plugin, and sees that nobody waits for a JVM that has gone. */
#define _GNU_SOURCE
#include "front-end.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) die("cannot find its own folder");
    signal(SIGCHLD, SIG_DFL);
    pid_t jvm = fork();
    if (jvm < 0) die("cannot start a process");
    if (jvm == 0)
        become_jvm(&(struct launch){.lib = dirname(self),
                                    .java = argc > 1 ? argv[1] : "",
                                    .main_class = "dev.wireup.slurm.SlurmMain",
                                    .is_daemon = 1,
                                    .control = dup(STDIN_FILENO)});
    int status = 0;
    waitpid(jvm, &status, 0);
    if (status && !(WIFEXITED(status) && WEXITSTATUS(status) == EXPLAINED) && !WIFSIGNALED(status))
        fprintf(stderr, "wireup: Java failed with status %d; it must be 17 or newer\n", WEXITSTATUS(status));

    /* Under contain_spank, slurmstepd still holds a node's listener. */
    shutdown(STDIN_FILENO, SHUT_RDWR);
    for (int waiting; (waiting = accept(STDIN_FILENO, NULL, NULL)) >= 0;) close(waiting);
    return 0;
}
