/* Leaves an event or a group in its server. It prints the event that it hears first, or the result of the group's fence. */
#include <pmix.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sem_t heard, sent;
static pmix_status_t first;

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t count,
                     pmix_info_t results[], size_t results_count, pmix_event_notification_cbfunc_fn_t done, void *data) {
    (void)id, (void)source, (void)info, (void)count, (void)results, (void)results_count;
    if (!first) first = code;
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
    sem_post(&heard);
}

static void on_sent(pmix_status_t status, void *data) {
    (void)status, (void)data;
    sem_post(&sent);
}

int main(int argc, char **argv) {
    pmix_proc_t self;
    if (argc != 2 || PMIx_Init(&self, NULL, 0)) return 1;
    if (strcmp(argv[1], "group") == 0) {
        pmix_proc_t group = {.nspace = "left", .rank = PMIX_RANK_WILDCARD};
        pmix_info_t wish = {0}, *results = NULL;
        size_t count = 0;
        PMIx_Info_load(&wish, PMIX_GROUP_ASSIGN_CONTEXT_ID, &(bool){true}, PMIX_BOOL);
        if (PMIx_Group_construct(group.nspace, &self, 1, &wish, 1, &results, &count)) return 2;
        printf("%s\n", PMIx_Error_string(PMIx_Fence(&group, 1, NULL, 0)));
    } else {
        pmix_status_t codes[] = {1001, 1002};
        sem_init(&heard, 0, 0);
        sem_init(&sent, 0, 0);
        if (PMIx_Register_event_handler(codes, 2, NULL, 0, on_event, NULL, NULL) < 0) return 3;
        /* What the server has kept arrives before the fence ends. */
        if (PMIx_Fence(NULL, 0, NULL, 0)) return 4;
        if (PMIx_Notify_event(atoi(argv[1]), &self, PMIX_RANGE_LOCAL, NULL, 0, on_sent, NULL)) return 5;
        sem_wait(&sent);
        sem_wait(&heard);
        printf("%d\n", first);
    }
    return PMIx_Finalize(NULL, 0);
}
