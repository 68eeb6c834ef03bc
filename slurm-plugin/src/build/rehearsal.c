/* rehearsal PLUGIN ARGUMENT COMMAND...: plays srun and slurmstepd for a step of two tasks, so that a build with no Slurm
 * running learns which classes the plugin's JVMs load. The step's variables are this process's own. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <slurm/spank.h>

enum { TASKS = 2 };

static void *plugin;
static char **argument, **command;
static int command_words, task, task_status;
static spank_context_t context = S_CTX_LOCAL;

spank_context_t spank_context(void) {
    return context;
}

spank_err_t spank_option_register(spank_t spank, struct spank_option *option) {
    (void)spank;
    return option->cb(0, NULL, 0);
}

spank_err_t spank_getenv(spank_t spank, const char *name, char *value, int room) {
    (void)spank;
    return getenv(name) && snprintf(value, room, "%s", getenv(name)) < room ? ESPANK_SUCCESS : ESPANK_ENV_NOEXIST;
}

spank_err_t spank_setenv(spank_t spank, const char *name, const char *value, int overwrite) {
    (void)spank;
    return setenv(name, value, overwrite);
}

spank_err_t spank_unsetenv(spank_t spank, const char *name) {
    (void)spank;
    return unsetenv(name);
}

spank_err_t spank_get_item(spank_t spank, spank_item_t item, ...) {
    (void)spank;
    va_list places;
    va_start(places, item);
    if (item == S_JOB_ENV) *va_arg(places, char ***) = environ;
    else if (item == S_JOB_ARGV) *va_arg(places, int *) = command_words, *va_arg(places, char ***) = command;
    else if (item == S_JOB_SUPPLEMENTARY_GIDS) *va_arg(places, gid_t **) = NULL, *va_arg(places, int *) = 0;
    else if (item == S_JOB_LOCAL_TO_GLOBAL_ID) {
        uint32_t local = va_arg(places, uint32_t);
        *va_arg(places, uint32_t *) = local;
    } else
        *va_arg(places, int *) = item == S_JOB_UID            ? (int)getuid()
                                 : item == S_JOB_GID          ? (int)getgid()
                                 : item == S_TASK_ID          ? task
                                 : item == S_TASK_EXIT_STATUS ? task_status
                                 : item == S_JOB_NNODES       ? 1
                                 : item == S_JOB_STEPID       ? 0
                                                              : TASKS;
    va_end(places);
    return ESPANK_SUCCESS;
}

static void call(const char *hook) {
    if (((spank_f *)dlsym(plugin, hook))(NULL, 1, argument)) exit(1);
}

static int be_slurmstepd(void) {
    pid_t pids[TASKS];
    int failed = 0;
    context = S_CTX_REMOTE;
    setenv("SLURMD_NODENAME", "here", 1), setenv("SLURM_SRUN_COMM_HOST", "127.0.0.1", 1);
    call("slurm_spank_init_post_opt"), call("slurm_spank_user_init");
    for (task = 0; task < TASKS; task++) {
        if ((pids[task] = fork()) != 0) continue;
        setenv("SLURM_PROCID", (char[]){'0' + task, '\0'}, 1);
        call("slurm_spank_task_init");
        execvp(command[0], command);
        _exit(1);
    }
    for (task = 0; task < TASKS; task++) {
        failed |= waitpid(pids[task], &task_status, 0) < 0 || task_status;
        call("slurm_spank_task_exit");
    }
    call("slurm_spank_exit");
    return failed;
}

int main(int count, char **words) {
    int status = 1;
    if (count < 4 || !(plugin = dlopen(words[1], RTLD_NOW))) return 1;
    argument = words + 2, command = words + 3, command_words = count - 3;
    setenv("SLURM_JOB_ID", "1", 1), setenv("SLURM_STEP_ID", "0", 1);
    call("slurm_spank_init"), call("slurm_spank_init_post_opt"), call("slurm_spank_local_user_init");
    pid_t slurmstepd = fork();
    if (slurmstepd == 0) _exit(be_slurmstepd());
    waitpid(slurmstepd, &status, 0);
    call("slurm_spank_exit");
    return status != 0;
}
