/* Connects three times, as sessions in a row do, and prints how each fence ends. Rank 1 is slow to disconnect. */
#include <pmix.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    for (int round = 0; round < 3; round++) {
        pmix_proc_t self;
        if (PMIx_Init(&self, NULL, 0)) return 1;
        pmix_status_t status = PMIx_Fence(NULL, 0, NULL, 0);
        puts(PMIx_Error_string(status));
        if (status) return 2;
        if (self.rank == 1) usleep(200 * 1000);
        if (PMIx_Finalize(NULL, 0)) return 3;
    }
    return 0;
}
