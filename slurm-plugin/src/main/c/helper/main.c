/* wireup-slurm [JAVA] */
#include "helper.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

static char *java = "", *fields, *end_of_fields;

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) die("cannot serve the step");
    return memory;
}

int nonblocking(int descriptor) {
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
    return descriptor;
}

char *next_field(const char *prefix, char *after) {
    for (char *each = after ? after + strlen(after) + 1 : fields; each < end_of_fields; each += strlen(each) + 1)
        if (starts_with(each, prefix)) return each + strlen(prefix);
    return NULL;
}

const char *field(const char *prefix) {
    const char *operand = next_field(prefix, NULL);
    return operand ? operand : "";
}

pid_t start_jvm(void) {
    pid_t jvm = checked(fork(), "cannot start a process");
    if (jvm == 0)
        become_jvm(&(struct jvm){.lib = text("%s/lib", find_product()),
                                 .java = java,
                                 .main_class = "dev.wireup.slurm.SlurmMain",
                                 .is_daemon = 1,
                                 .is_chosen_by_plugin = strcmp(field("m"), "root") || !*variable("WIREUP_JAVA"),
                                 .control = dup(FD_LISTENER)});
    return jvm;
}

int reap_jvm(pid_t jvm) {
    int status = 0;
    waitpid(jvm, &status, 0);
    int has_given_up = WIFEXITED(status) && WEXITSTATUS(status);
    if (has_given_up && WEXITSTATUS(status) != EXPLAINED)
        fprintf(stderr, "wireup: Java failed with status %d; it must be 17 or newer, and have 400 MB of addresses\n",
                WEXITSTATUS(status));
    return has_given_up;
}

void turn_connections_away(void) {
    shutdown(FD_LISTENER, SHUT_RDWR);
    for (int waiting; (waiting = accept(FD_LISTENER, NULL, NULL)) >= 0;) close(waiting);
}

int main(int argc, char **argv) {
    struct stat file;
    struct rlimit descriptors;
    signal(SIGCHLD, SIG_DFL);
    if (argc > 1) java = argv[1];
    if (!getrlimit(RLIMIT_NOFILE, &descriptors))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
    checked(fstat(FD_ASSIGNMENT, &file), "wireup-slurm is for the Slurm plugin to start");
    fields = allocate(file.st_size, 1);
    end_of_fields = fields + checked(pread(FD_ASSIGNMENT, fields, file.st_size, 0), "cannot read the assignment");
    if (!strcmp(field("m"), "root")) return serve_root();
    if (!strcmp(field("m"), "node")) return serve_node();
    return reap_jvm(start_jvm());
}
