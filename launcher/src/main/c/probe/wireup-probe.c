/* The client of "wireup doctor", and of a pool's warm-up. "wireup-probe 1 [ROUNDS]" and "2" put a value, fence and read
 * the next rank's, in that version of PMI. "wireup-probe x" only sees that PMIx is on offer. Each prints "ok", or what
 * went wrong.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PREFIX_BYTES = 6 };

static int agent;
static FILE *replies;
static char reply[1024];

static const char *variable(const char *name) {
    if (!getenv(name)) printf("%s is not set\n", name), exit(1);
    return getenv(name);
}

static __attribute__((format(printf, 3, 4))) void ask(int framed, const char *expected, const char *format, ...) {
    char request[512], prefix[PREFIX_BYTES + 1] = "";
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(request, sizeof request, format, arguments);
    va_end(arguments);
    framed ? dprintf(agent, "%-6d%s", length, request) : dprintf(agent, "%s\n", request);
    memset(reply, 0, sizeof reply);
    int heard = framed ? fread(prefix, PREFIX_BYTES, 1, replies) && fread(reply, atoi(prefix) % sizeof reply, 1, replies)
                       : fgets(reply, sizeof reply, replies) != NULL;
    if (!heard || !strstr(reply, expected)) printf("'%s' was answered with '%s'\n", request, reply), exit(1);
}

int main(int argc, char **argv) {
    int version = argc > 1 ? atoi(argv[1]) : 0, rounds = argc > 2 ? atoi(argv[2]) : 1, two = version == 2;
    if (!version) return variable("PMIX_NAMESPACE"), puts("ok"), 0;
    int rank = atoi(variable("PMI_RANK")), next = (rank + 1) % atoi(variable("PMI_SIZE"));
    const char *job = variable("PMI_JOBID");
    char card[32];
    snprintf(card, sizeof card, "value=card%d.", next);
    replies = fdopen(agent = atoi(variable("PMI_FD")), "r");
    ask(0, "rc=0", "cmd=init pmi_version=%d pmi_subversion=%d", version, !two);
    if (two) ask(1, "rc=0", "cmd=fullinit;pmirank=%d;", rank), ask(1, job, "cmd=job-getid;");
    else ask(0, "keylen_max", "cmd=get_maxes"), ask(0, job, "cmd=get_my_kvsname");
    for (int round = 0; round < rounds && two; round++) {
        ask(1, "rc=0", "cmd=kvs-put;key=k%d-%d;value=card%d.;", round, rank, rank);
        ask(1, "rc=0", "cmd=kvs-fence;");
        ask(1, card, "cmd=kvs-get;jobid=%s;srcid=%d;key=k%d-%d;", job, next, round, next);
    }
    for (int round = 0; round < rounds && !two; round++) {
        ask(0, "rc=0", "cmd=put kvsname=%s key=k%d-%d value=card%d.", job, round, rank, rank);
        ask(0, "rc=0", "cmd=barrier_in");
        ask(0, card, "cmd=get kvsname=%s key=k%d-%d", job, round, next);
    }
    ask(two, "rc=0", "cmd=finalize%s", two ? ";" : "");
    puts("ok");
    return 0;
}
