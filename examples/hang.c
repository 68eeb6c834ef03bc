/* A program that hangs on purpose: rank 0 forgets to send work to the last rank. */
#include <mpi.h>
#include <stdio.h>

static int share_work(int rank, int size) {
    int work = 1;
    if (rank == 0) {
        for (int to = 1; to < size - 1; to++) /* The mistake: this should be "to < size". */
            MPI_Send(&work, 1, MPI_INT, to, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&work, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return work;
}

int main(int argc, char **argv) {
    int rank, size, total;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int work = share_work(rank, size);
    MPI_Allreduce(&work, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("%d ranks did their work\n", total);
    MPI_Finalize();
    return 0;
}
