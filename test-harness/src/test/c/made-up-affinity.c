/* Preloaded into another launcher, it stands in for a kernel with 16 CPUs: nothing is bound, and the CPUs that a
 * process asks for are written to $AFFINITY_FOLDER/PID.
 */
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CPUS = 16 };

static unsigned mask = (1U << CPUS) - 1;

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
    (void)pid;
    memset(set, 0, size);
    for (int cpu = 0; cpu < CPUS; cpu++)
        if (mask >> cpu & 1) CPU_SET_S(cpu, size, set);
    return 0;
}

int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *set) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", getenv("AFFINITY_FOLDER"), pid ? pid : getpid());
    FILE *file = fopen(path, "w");
    if (!file) return -1;
    mask = 0;
    for (int cpu = 0; cpu < CPUS; cpu++)
        if (CPU_ISSET_S(cpu, size, set)) fprintf(file, "%s%d", mask ? "," : "", cpu), mask |= 1U << cpu;
    return fclose(file);
}
