/* wireup-slurm [JAVA]: runs SlurmMain.java for the plugin, and sees that nobody waits for a JVM that has gone. */
#include "jvm.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

int main(int argc, char **argv) {
    signal(SIGCHLD, SIG_DFL);
    pid_t jvm = checked(fork(), "cannot start a process");
    if (jvm == 0)
        become_jvm(&(struct jvm){.lib = text("%s/lib", find_product()),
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
