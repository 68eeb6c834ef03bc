/* Rank 1 is killed. The others finish one after the other, so that the first is in MPI_Finalize while the rest work. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void await_file(const char *name) {
    while (access(name, F_OK)) usleep(10000);
}

static void make_file(const char *name) {
    fclose(fopen(name, "w"));
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) make_file("0 has passed");
    if (rank == 3) make_file("3 has passed");
    if (rank == 1) await_file("0 has passed"), await_file("3 has passed"), raise(SIGKILL);
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION >= 50000000
    for (int count = 0; rank == 0 && !count; usleep(10000)) {
        MPI_Group failed;
        MPIX_Comm_get_failed(MPI_COMM_WORLD, &failed);
        MPI_Group_size(failed, &count);
        if (count) printf("%d has failed\n", count);
    }
#endif
    if (rank > 0) await_file("0 is done"), usleep(300000);
    printf("%d is done\n", rank);
    fflush(stdout);
    make_file("0 is done");
    return MPI_Finalize();
}
