/* Uses the parts of PMIx that Open MPI does not. The first argument picks one. */
#include <pmix.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CHECK(call) ((call) >= PMIX_SUCCESS ? (void)0 : (fputs(#call " failed\n", stderr), exit(1)))

enum { OUR_EVENT = PMIX_EXTERNAL_ERR_BASE - 1 };

static pmix_proc_t self;
static sem_t heard;

static pmix_info_t text(const char *key, const char *value) {
    pmix_info_t info = {0};
    PMIx_Info_load(&info, key, value, PMIX_STRING);
    return info;
}

static void on_event(size_t handler, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[], size_t count,
                     pmix_info_t results[], size_t result_count, pmix_event_notification_cbfunc_fn_t done, void *data) {
    (void)handler, (void)code, (void)results, (void)result_count;
    for (size_t i = 0; i < count; i++)
        if (!strcmp(info[i].key, "news")) printf("%u heard %s from %u\n", self.rank, info[i].value.data.string, source->rank);
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
    sem_post(&heard);
}

/* The last rank stops listening first. The fences at the end leave an echo time to arrive. */
static void events(void) {
    pmix_info_t news = text("news", "tide");
    sem_init(&heard, 0, 0);
    int handler = PMIx_Register_event_handler(&(pmix_status_t){OUR_EVENT}, 1, NULL, 0, on_event, NULL, NULL);
    int deaf = self.rank == 0 || self.rank + 1 == (unsigned)atoi(getenv("OMPI_COMM_WORLD_SIZE"));
    CHECK(handler);
    if (deaf) PMIx_Deregister_event_handler(handler, NULL, NULL);
    CHECK(PMIx_Fence(NULL, 0, NULL, 0));
    if (self.rank == 0) PMIx_Notify_event(OUR_EVENT, &self, PMIX_RANGE_NAMESPACE, &news, 1, NULL, NULL);
    if (!deaf) sem_wait(&heard);
    for (int round = 0; round < 3; round++) CHECK(PMIx_Fence(NULL, 0, NULL, 0));
}

static pmix_value_t query(char *key, pmix_info_t *qualifier) {
    pmix_query_t question = {(char *[]){key, NULL}, qualifier, qualifier != NULL};
    pmix_info_t *answers;
    size_t count;
    CHECK(PMIx_Query_info(&question, 1, &answers, &count));
    return answers[0].value;
}

static void queries(void) {
    pmix_info_t namespace = text(PMIX_NSPACE, self.nspace);
    printf("namespaces %s\n", strcmp(query(PMIX_QUERY_NAMESPACES, NULL).data.string, self.nspace) ? "others" : "ours");
    printf("spawn %s\n", query(PMIX_QUERY_SPAWN_SUPPORT, NULL).data.string);
    const char *debug = query(PMIX_QUERY_DEBUG_SUPPORT, NULL).data.string;
    printf("debug '%s'\n", debug ? debug : "");
    pmix_data_array_t *table = query(PMIX_QUERY_PROC_TABLE, &namespace).data.darray;
    for (pmix_proc_info_t *row = table->array; row < (pmix_proc_info_t *)table->array + table->size; row++)
        printf("rank %u on %s runs %s %s\n", row->proc.rank, row->hostname, strrchr(row->executable_name, '/') + 1,
               row->pid > 0 && !kill(row->pid, 0) ? "alive" : "dead");
    pmix_data_array_t *nodes = query(PMIX_QUERY_MEMORY_USAGE, NULL).data.darray;
    for (size_t node = 0; node < nodes->size; node++) {
        pmix_info_t *use = ((pmix_info_t *)nodes->array)[node].value.data.darray->array;
        float daemon = use[1].value.data.fval, mean = use[2].value.data.fval;
        float least = use[3].value.data.fval, most = use[4].value.data.fval;
        printf("memory on %s %s\n", use[0].value.data.string,
               daemon > 0 && least > 0 && least <= mean && mean <= most ? "adds up" : "is wrong");
    }
}

static void logs(void) {
    char line[32];
    snprintf(line, sizeof line, "from %u\n", self.rank);
    pmix_info_t own = text(PMIX_LOG_STDOUT, line), help = text(PMIX_LOG_STDERR, "The cable is loose.\n");
    CHECK(PMIx_Log(&own, 1, NULL, 0));
    CHECK(PMIx_Log(&help, 1, NULL, 0));
}

/* Ranks 0 and 2 meet by themselves, and read each other's value. */
static void pair(void) {
    pmix_proc_t both[] = {self, self};
    pmix_value_t own = {.type = PMIX_UINT32, .data.uint32 = 100 + self.rank}, *theirs;
    both[0].rank = 0, both[1].rank = 2;
    CHECK(PMIx_Put(PMIX_GLOBAL, "card", &own));
    CHECK(PMIx_Commit());
    CHECK(PMIx_Fence(both, 2, NULL, 0));
    CHECK(PMIx_Get(&both[self.rank == 0], "card", NULL, 0, &theirs));
    printf("%u read %u\n", self.rank, theirs->data.uint32);
}

/* The ranks of the second node never come. */
static void fence_in_vain(void) {
    pmix_info_t limit = {0};
    PMIx_Info_load(&limit, PMIX_TIMEOUT, &(int){1}, PMIX_INT);
    printf("%s\n", PMIx_Error_string(PMIx_Fence(NULL, 0, &limit, 1)));
    exit(4);
}

/* The second node comes only when the first has timed out, and must not pass before the first has come again. */
static void fence_again(int connecting) {
    pmix_info_t limit = {0};
    pmix_proc_t all = self;
    all.rank = PMIX_RANK_WILDCARD;
    pmix_status_t (*meet)(const pmix_proc_t[], size_t, const pmix_info_t[], size_t) =
        connecting ? PMIx_Connect : PMIx_Fence;
    if (self.rank < (unsigned)atoi(getenv("OMPI_COMM_WORLD_LOCAL_SIZE"))) {
        PMIx_Info_load(&limit, PMIX_TIMEOUT, &(int){1}, PMIX_INT);
        printf("%s\n", PMIx_Error_string(meet(&all, 1, &limit, 1)));
        fclose(fopen("timed-out", "w"));
        while (access("coming", F_OK)) usleep(10000);
        fclose(fopen("again", "w"));
    } else {
        while (access("timed-out", F_OK)) usleep(10000);
        fclose(fopen("coming", "w"));
    }
    PMIx_Info_load(&limit, PMIX_TIMEOUT, &(int){60}, PMIX_INT);
    CHECK(meet(&all, 1, &limit, 1));
    puts(access("again", F_OK) ? "passed alone" : "passed");
}

/* Rank 0 waits for rank 2, which ends with the others as if nothing were due. */
static void wait_for_rank_2(const char *how) {
    pmix_proc_t both[] = {self, self};
    both[0].rank = 0, both[1].rank = 2;
    if (self.rank % 2 == 0 && !strcmp(how, "disconnect")) CHECK(PMIx_Connect(both, 2, NULL, 0));
    if (self.rank != 0) exit(PMIx_Finalize(NULL, 0));
    if (!strcmp(how, "fence")) CHECK(PMIx_Fence(both, 2, NULL, 0));
    else CHECK((!strcmp(how, "connect") ? PMIx_Connect : PMIx_Disconnect)(both, 2, NULL, 0));
}

static void signal_rank_2(void) {
    pmix_info_t order = {0}, *results;
    pmix_proc_t target = self;
    size_t count;
    target.rank = 2;
    PMIx_Info_load(&order, PMIX_JOB_CTRL_SIGNAL, &(int){SIGUSR1}, PMIX_INT);
    CHECK(PMIx_Job_control(&target, 1, &order, 1, &results, &count));
}

int main(int argc, char **argv) {
    const char *mode = argv[argc - 1];
    setvbuf(stdout, NULL, _IOLBF, 0);
    CHECK(PMIx_Init(&self, NULL, 0));
    CHECK(PMIx_Fence(NULL, 0, NULL, 0));
    if (!strcmp(mode, "events")) events();
    if (!strcmp(mode, "queries") && self.rank == 0) queries();
    if (!strcmp(mode, "logs")) logs();
    if (!strncmp(mode, "deserted-", 9)) wait_for_rank_2(mode + 9);
    if (!strcmp(mode, "retry") || !strcmp(mode, "reconnect")) fence_again(!strcmp(mode, "reconnect"));
    if (!strcmp(mode, "pair") && self.rank % 2 == 0) pair();
    if (!strcmp(mode, "signal") && self.rank == 0) signal_rank_2();
    if (!strcmp(mode, "timeout") && self.rank < 2) fence_in_vain();
    if (!strcmp(mode, "signal") || !strcmp(mode, "timeout")) pause();
    CHECK(PMIx_Fence(NULL, 0, NULL, 0));
    return PMIx_Finalize(NULL, 0);
}
