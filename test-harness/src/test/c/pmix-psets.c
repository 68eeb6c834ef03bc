/* Prints the rank, each rank's process set, the names of all sets, and the members of "air". */
#include <pmix.h>
#include <stdio.h>

int main(void) {
    pmix_proc_t self;
    pmix_value_t *value;
    pmix_info_t *results;
    size_t count;
    if (PMIx_Init(&self, NULL, 0)) return 1;
    printf("%u", self.rank);
    pmix_proc_t other = self;
    for (other.rank = 0; other.rank < 3; other.rank++) {
        if (PMIx_Get(&other, PMIX_PSET_NAME, NULL, 0, &value)) return 2;
        printf(" %s", value->data.string);
    }
    pmix_query_t query = {.keys = (char *[]){PMIX_QUERY_PSET_NAMES, NULL}};
    if (PMIx_Query_info(&query, 1, &results, &count) || count != 1) return 3;
    printf(" of %s", results->value.data.string);
    pmix_info_t name = {0};
    PMIx_Info_load(&name, PMIX_PSET_NAME, "air", PMIX_STRING);
    query = (pmix_query_t){.keys = (char *[]){PMIX_QUERY_PSET_MEMBERSHIP, NULL}, .qualifiers = &name, .nqual = 1};
    if (PMIx_Query_info(&query, 1, &results, &count) || count != 1) return 4;
    pmix_data_array_t *members = results->value.data.darray;
    for (size_t i = 0; i < members->size; i++) printf(" %u", ((pmix_proc_t *)members->array)[i].rank);
    printf("\n");
    return PMIx_Finalize(NULL, 0);
}
