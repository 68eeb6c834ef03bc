/* Builds two groups of three ranks, and prints each one's context id. Rank 2 may be late, or absent. */
#include <pmix.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    const char *names[] = {"first", "second"};
    pmix_proc_t self, members[3];
    if (PMIx_Init(&self, NULL, 0)) return 1;
    if (argc > 1 && self.rank == 2) return strcmp(argv[1], "late") ? PMIx_Finalize(NULL, 0) : pause();
    for (int rank = 0; rank < 3; rank++) members[rank] = self, members[rank].rank = rank;
    for (int group = 0; group < 2; group++) {
        pmix_info_t wish = {0}, *results = NULL;
        size_t count = 0;
        PMIx_Info_load(&wish, PMIX_GROUP_ASSIGN_CONTEXT_ID, &(bool){true}, PMIX_BOOL);
        if (PMIx_Group_construct(names[group], members, 3, &wish, 1, &results, &count)) return 2;
        for (size_t i = 0; i < count; i++)
            if (PMIX_CHECK_KEY(&results[i], PMIX_GROUP_CONTEXT_ID))
                printf("%s %zu\n", names[group], results[i].value.data.size);
        if (PMIx_Group_destruct(names[group], NULL, 0)) return 3;
    }
    return PMIx_Finalize(NULL, 0);
}
