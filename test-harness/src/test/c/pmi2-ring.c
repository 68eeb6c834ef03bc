/* Uses the parts of Slurm's libpmi2 that no MPI library does: the ring, attributes and names. */
#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) ((call) == PMI2_SUCCESS ? (void)0 : (fputs(#call " failed\n", stderr), exit(1)))

int main(void) {
    char own[16], left[16], right[16], mapping[64], shared[16], port[16];
    int spawned, size, rank, appnum, position, ring_size, found;
    CHECK(PMI2_Init(&spawned, &size, &rank, &appnum));
    snprintf(own, sizeof own, "r;%d", rank);
    CHECK(PMI2_Info_GetJobAttr("PMI_process_mapping", mapping, sizeof mapping, &found));
    if (rank == size - 1) CHECK(PMI2_Nameserv_publish("tide", NULL, "high"));
    if (atoi(getenv("MPI_LOCALRANKID")) == atoi(getenv("MPI_LOCALNRANKS")) - 1)
        CHECK(PMI2_Info_PutNodeAttr("shared", own));
    CHECK(PMI2_Info_GetNodeAttr("shared", shared, sizeof shared, &found, 1));
    CHECK(PMIX_Ring(own, &position, &ring_size, left, right, sizeof left));
    CHECK(PMI2_Nameserv_lookup("tide", NULL, port, sizeof port));
    printf("%d of %d between %s and %s %s %s %s\n", position, ring_size, left, right, mapping, shared, port);
    CHECK(PMI2_KVS_Fence()); /* A name goes with its publisher. */
    CHECK(PMI2_Finalize());
    return 0;
}
