/* MPI programs that succeed and fail as real ones do. The first argument picks one; rank 1 is always the culprit. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;

static void count_neighbours(void) {
    MPI_Comm node;
    int sum, neighbours, found, *appnum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &found);
    printf("rank=%d size=%d sum=%d node=%d app=%d\n", rank, size, sum, neighbours, found ? *appnum : -1);
}

static void use_names(void) {
    char port[MPI_MAX_PORT_NAME] = "harbour#7$";
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int withdraw = 0; withdraw < 2; withdraw++) {
        char found[MPI_MAX_PORT_NAME];
        if (rank == 0) (withdraw ? MPI_Unpublish_name : MPI_Publish_name)("tide", MPI_INFO_NULL, port);
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 1) puts(MPI_Lookup_name("tide", MPI_INFO_NULL, found) == MPI_SUCCESS ? found : "withdrawn");
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void try_spawn(char *program) {
    MPI_Comm children;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int result = MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &children,
                                MPI_ERRCODES_IGNORE);
    puts(result == MPI_SUCCESS ? "spawned" : "refused");
}

static void run_sessions(void) {
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    for (int round = 0; round < 2; round++) {
        MPI_Session session;
        MPI_Group everyone;
        MPI_Comm world;
        int one = 1;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &everyone);
        MPI_Comm_create_from_group(everyone, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &world);
        MPI_Allreduce(&one, &size, 1, MPI_INT, MPI_SUM, world);
        printf("session %d of %d ranks\n", round, size);
        MPI_Comm_free(&world);
        MPI_Group_free(&everyone);
        MPI_Session_finalize(&session);
    }
#endif
}

/* Until a rank is killed. Messages of this size are read from the sender's memory, so its peers notice at once. */
static void exchange_for_ever(void) {
    enum { BYTES = 128 << 10 };
    char *sent = calloc(size, BYTES), *received = calloc(size, BYTES);
    for (int round = 0;; round++) {
        MPI_Alltoall(sent, BYTES, MPI_BYTE, received, BYTES, MPI_BYTE, MPI_COMM_WORLD);
        if (round == 2 && rank == 1) printf("%d ready\n", getpid());
    }
}

/* With the C library's own buffering, and more than fits in its buffer. */
static void print_and_crash(void) {
    for (int step = 0; step < 500; step++) printf("rank %d ", rank), printf("step %d\n", step);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) signal(SIGSEGV, SIG_DFL), raise(SIGSEGV);
}

int main(int argc, char **argv) {
    const char *mode = argv[1];
    if (strcmp(mode, "print")) setvbuf(stdout, NULL, _IOLBF, 0);
    if (!strcmp(mode, "sessions")) return run_sessions(), 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (!strcmp(mode, "world")) count_neighbours();
    if (!strcmp(mode, "names")) use_names();
    if (!strcmp(mode, "alltoall")) exchange_for_ever();
    if (!strcmp(mode, "print")) print_and_crash();
    if (!strcmp(mode, "late")) return puts("ready"), rank == 1 ? pause() : MPI_Finalize();
    if (!strcmp(mode, "spawn")) try_spawn(argv[0]);
    if (!strcmp(mode, "deadlock")) MPI_Recv(&size, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1 && !strcmp(mode, "desert")) return 0;
    if (rank == 1 && !strcmp(mode, "crash")) signal(SIGSEGV, SIG_DFL), raise(SIGSEGV);
    if (rank == 1 && !strcmp(mode, "abort")) {
        for (int line = 0; line < 3000; line++) printf("last words %d\n", line);
        MPI_Abort(MPI_COMM_WORLD, atoi(argv[2]));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
