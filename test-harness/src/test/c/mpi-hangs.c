/* mpi-hangs KIND...: rank N hangs in the Nth way. Ranks without one, or with "-", wait in MPI_Allreduce. */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int rank, value;

static void receive_first(void) {
    MPI_Recv(&value, 1, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void nap(void) {
    for (;;) sleep(100);
}

static void leave_early(void) {
    MPI_Finalize();
}

static void halt(void) {
    raise(SIGSTOP);
}

static void read_input(void) {
    if (read(open("input", O_RDWR), &value, 1) < 0) perror("input");
}

static void compute(void) {
    for (volatile unsigned long turns = 0;;) turns++;
}

static void step(void) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    const char *kind = rank + 1 < argc ? argv[rank + 1] : "-";
    if (write(STDOUT_FILENO, "ready\n", 6) < 0) return 1;
    if (!strcmp(kind, "receive")) receive_first();
    if (!strcmp(kind, "sleep")) nap();
    if (!strcmp(kind, "finalize")) return leave_early(), 0;
    if (!strcmp(kind, "stop")) halt();
    if (!strcmp(kind, "read")) read_input();
    if (!strcmp(kind, "compute")) compute();
    step();
    return MPI_Finalize();
}
