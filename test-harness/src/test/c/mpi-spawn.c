/* Dynamic processes. The first argument picks the case:
 *
 *   spawn N [KEY=VALUE...] -- COMMAND...  spawns, and prints the sum of the children's ranks; "self" is this program
 *   multiple                              spawns two programs as one world
 *   rounds N                              spawns one child and disconnects, N times
 *   accept, connect                       two jobs meet by a published name
 *   universe                              prints MPI_UNIVERSE_SIZE
 *   stay                                  spawns one child on b and disconnects, which the child never does
 *   exchange                              spawns one child, which prints its pid, and both exchange data for ever
 *
 * As a child: "child" prints where it is, "quiet" does not, "fail" exits with 3, and "spawn" goes on spawning.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;
static char *self;

static int attribute(int key) {
    int found, *value;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    return found ? *value : -1;
}

/* Returns the sum of the other side's ranks, each counted from 1. */
static int meet(MPI_Comm other) {
    int own = rank + 1, sum;
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, other);
    MPI_Comm_disconnect(&other);
    return sum;
}

static void spawn(char **words) {
    MPI_Info info;
    MPI_Comm children;
    int count = atoi(*words++);
    MPI_Info_create(&info);
    for (char *value; (value = strchr(*words, '=')); words++) *value = '\0', MPI_Info_set(info, *words, value + 1);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int failed = MPI_Comm_spawn(strcmp(words[1], "self") ? words[1] : self, words + 2, count, info, 0, MPI_COMM_WORLD,
                                &children, MPI_ERRCODES_IGNORE);
    int sum = failed ? 0 : meet(children);
    if (rank == 0) printf(failed ? "refused\n" : "children %d\n", sum);
    MPI_Info_free(&info);
}

static void spawn_multiple(void) {
    MPI_Comm children;
    char **arguments[] = {(char *[]){"child", "two words", NULL}, (char *[]){"child", "k=v\\", NULL}};
    MPI_Comm_spawn_multiple(2, (char *[]){self, self}, arguments, (int[]){1, 2},
                            (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0, MPI_COMM_WORLD, &children,
                            MPI_ERRCODES_IGNORE);
    printf("children %d\n", meet(children));
}

static void spawn_rounds(int rounds) {
    double start = MPI_Wtime();
    for (int round = 0; round < rounds; round++) {
        MPI_Comm child;
        MPI_Comm_spawn(self, (char *[]){"quiet", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &child, MPI_ERRCODES_IGNORE);
        if (meet(child) != 1) exit(1);
    }
    if (rank == 0) printf("ok size=%d seconds=%.6f\n", size, MPI_Wtime() - start);
}

static void exchange_for_ever(MPI_Comm parent) {
    static char sent[128 << 10], received[sizeof sent];
    MPI_Comm other = parent;
    if (parent == MPI_COMM_NULL)
        MPI_Comm_spawn(self, (char *[]){"exchange", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other,
                       MPI_ERRCODES_IGNORE);
    for (int round = 0;; round++) {
        MPI_Sendrecv(sent, sizeof sent, MPI_BYTE, 0, 0, received, sizeof sent, MPI_BYTE, 0, 0, other, MPI_STATUS_IGNORE);
        if (round == 2 && parent != MPI_COMM_NULL) printf("%d ready\n", getpid());
    }
}

static void disconnect_in_vain(MPI_Comm parent) {
    MPI_Info info;
    MPI_Comm child;
    while (parent != MPI_COMM_NULL) pause();
    MPI_Info_create(&info);
    MPI_Info_set(info, "host", "b");
    MPI_Comm_spawn(self, (char *[]){"stay", NULL}, 1, info, 0, MPI_COMM_WORLD, &child, MPI_ERRCODES_IGNORE);
    MPI_Comm_disconnect(&child);
}

static void meet_by_name(int accepting) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm other;
    if (accepting) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("harbour", MPI_INFO_NULL, port);
        puts("ready");
    } else {
        MPI_Lookup_name("harbour", MPI_INFO_NULL, port);
    }
    (accepting ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
    printf("met %d\n", meet(other));
}

int main(int argc, char **argv) {
    MPI_Comm parent;
    char here[4096];
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_parent(&parent);
    const char *mode = argv[1];
    self = realpath("/proc/self/exe", NULL);
    if (!strcmp(mode, "fail")) return 3;
    if (!strcmp(mode, "stay")) disconnect_in_vain(parent);
    if (!strcmp(mode, "exchange")) exchange_for_ever(parent);
    if (!strcmp(mode, "child"))
        printf("child %d of %d app %d: %s\n", rank, size, attribute(MPI_APPNUM),
               argv[2] ? argv[2] : strrchr(getcwd(here, sizeof here), '/') + 1);
    if (parent != MPI_COMM_NULL) meet(parent);
    if (!strcmp(mode, "spawn")) spawn(argv + 2);
    if (!strcmp(mode, "multiple")) spawn_multiple();
    if (!strcmp(mode, "rounds")) spawn_rounds(atoi(argv[2]));
    if (!strcmp(mode, "accept") || !strcmp(mode, "connect")) meet_by_name(!strcmp(mode, "accept"));
    if (!strcmp(mode, "universe") && rank == 0) printf("universe %d\n", attribute(MPI_UNIVERSE_SIZE));
    MPI_Finalize();
    return 0;
}
