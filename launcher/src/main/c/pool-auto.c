/* WIREUP_POOL=auto: which pool is this caller's, and who starts it. StartNotes.java describes the note. */
#include "front-end.h"
#include "rank.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { POLL_US = 5000, POLLS = 1000, RETRY_SECONDS = 60 };

static unsigned long long hash = 0xcbf29ce484222325;

/* FNV-1a. It only tells pools apart: each checks its jobs for itself. */
static void mix(const char *part) {
    do hash = (hash ^ (unsigned char)*part) * 0x100000001b3;
    while (*part++);
}

const char *automatic_name(const char *product, const char *fields, size_t length) {
    static const char *const batch_jobs[] = {"SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID",  "LSB_JOBID",
                                             "LSB_JOBINDEX", "JOB_ID",      "SGE_TASK_ID"};
    for (size_t i = 0; i < sizeof batch_jobs / sizeof *batch_jobs; i++) mix(variable(batch_jobs[i]));
    /* The folder, the build, the priority and the circumstances. */
    for (const char *field = fields; field < fields + length; field += strlen(field) + 1)
        if (strchr("pBnNGSTO", *field)) mix(field);
    /* A pool can never raise a hard limit, and writes files under its own limit on their size. */
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        getrlimit(resource, &limit);
        mix(text("%llx", (unsigned long long)(resource == RLIMIT_FSIZE ? limit.rlim_cur : limit.rlim_max)));
    }
    /* The folder may have been replaced by a copy of itself. */
    struct stat program = {0};
    stat(text("%s/bin/wireup", product), &program);
    mix(text("%llx %llx", (unsigned long long)program.st_ino, (unsigned long long)program.st_ctime));
    return text("auto-%016llx", hash);
}

/* It is no descendant of ours, or it would be killed with the job. Its stdin is the job's request. */
static void leave_pool_behind(const char *name, const char *product, int note, const char *fields, size_t length) {
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    pid_t between = fork();
    if (between == 0) {
        if (setsid() < 0 || fork()) _exit(0);
        char *argv[] = {text("%s/bin/wireup", product), "pool", "auto", "--name", (char *)name, NULL};
        int request = memfd_create("request", 0);
        dup2(note, STDOUT_FILENO), dup2(note, STDERR_FILENO), dup2(request, STDIN_FILENO);
        reset_signals();
        signal(SIGXFSZ, SIG_IGN);
        if (pwrite(request, fields, length, 0) != (ssize_t)length || chdir("/")) die("cannot start");
        close_unnamed_descriptors((char *[]){NULL});
        unsetenv("TMPDIR");
        execv(*argv, argv);
        die(*argv);
    }
    if (between > 0) waitpid(between, NULL, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static int has_failed_lately(const char *name, int note, const struct stat *file) {
    char said[400] = "";
    if (llabs(time(NULL) - file->st_mtime) >= RETRY_SECONDS || pread(note, said, sizeof said - 1, 0) <= 0) return 0;
    said[strcspn(said, "\n")] = '\0';
    notice_cold(name, text("could not start (%s)", said + (strncmp(said, "wireup: ", 8) ? 0 : 8)));
    return 1;
}

int reach_automatic(const char *name, const char *product, const char *fields, size_t length) {
    const char *path = text("/tmp/wireup-starting-%u-%s", geteuid(), name);
    int pool = connect_to_pool(name);
    if (pool >= 0 || errno == EAGAIN) return pool >= 0 ? pool : notice_cold(name, "does not answer");
    struct stat file;
    int note = open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (fstat(note, &file) || file.st_uid != geteuid() || !S_ISREG(file.st_mode) || file.st_nlink > 1)
        return close(note), notice_cold(name, text("cannot be started without a file %s of yours", path));
    /* Another job's pool is about to listen, and that takes no longer than a cold start. */
    int locked = 0;
    for (int polls = 0; pool < 0 && !locked && polls < POLLS; polls++) {
        if (polls) usleep(POLL_US);
        locked = !flock(note, LOCK_EX | LOCK_NB);
        pool = connect_to_pool(name);
        if (pool < 0 && errno == EAGAIN) break;
    }
    if (locked && !fstat(note, &file) && file.st_nlink) {
        if (pool >= 0) unlink(path);
        else if (!has_failed_lately(name, note, &file) && !ftruncate(note, 0))
            leave_pool_behind(name, product, note, fields, length);
    }
    close(note);
    return pool;
}
