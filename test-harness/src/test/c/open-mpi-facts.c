/* Rank 1 prints what Open MPI has learned from its launcher: the sizes of its shares of the machine, and MPI_INFO_ENV. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    const int parts[] = {OMPI_COMM_TYPE_CORE, OMPI_COMM_TYPE_L3CACHE, OMPI_COMM_TYPE_SOCKET, OMPI_COMM_TYPE_NUMA};
    const char *keys[] = {"command", "argv", "maxprocs", "wdir", "ompi_num_apps", "ompi_np"};
    int rank, size, found;
    char value[512];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t part = 0; part < sizeof parts / sizeof *parts; part++) {
        MPI_Comm share;
        MPI_Comm_split_type(MPI_COMM_WORLD, parts[part], 0, MPI_INFO_NULL, &share);
        size = 0;
        if (share != MPI_COMM_NULL) MPI_Comm_size(share, &size);
        if (rank == 1) printf("part %zu: %d\n", part, size);
    }
    for (size_t key = 0; key < sizeof keys / sizeof *keys; key++) {
        MPI_Info_get(MPI_INFO_ENV, keys[key], sizeof value - 1, value, &found);
        if (rank == 1) printf("%s: %s\n", keys[key], found ? value : "absent");
    }
    return MPI_Finalize();
}
