/* Bytes on their way from one descriptor to another. A reader that pauses holds up its own writer, and nobody else. */
#include "helper.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* More than a pipe holds, and few enough that one writer does not starve the others. */
enum { READS_AT_A_TIME = 8 };

struct flow *new_flow(int from, int to) {
    struct flow *flow = allocate(0, sizeof *flow);
    flow->from = nonblocking(from), flow->to = nonblocking(to);
    return flow;
}

struct pollfd flow_interest(const struct flow *flow) {
    return flow->start < flow->end ? (struct pollfd){flow->to, POLLOUT, 0} : (struct pollfd){flow->from, POLLIN, 0};
}

/* The flow of the other direction holds the same sockets, so closing them would tell nobody. */
static void end(struct flow *flow) {
    shutdown(flow->from, SHUT_RD), shutdown(flow->to, SHUT_WR);
    close(flow->from), close(flow->to);
    flow->from = flow->to = -1;
    flow->start = flow->end = flow->owed = 0;
}

static void keep_tail(struct flow *flow) {
    size_t fresh = flow->end < TAIL_BYTES ? flow->end : TAIL_BYTES;
    size_t kept = flow->tail_length < TAIL_BYTES - fresh ? flow->tail_length : TAIL_BYTES - fresh;
    memmove(flow->tail, flow->tail + flow->tail_length - kept, kept);
    memcpy(flow->tail + kept, flow->buffer + flow->end - fresh, fresh);
    flow->tail_length = kept + fresh;
}

void pump(struct flow *flow) {
    for (int reads = 0; flow->from >= 0;) {
        int writing = flow->start < flow->end;
        if (!writing && reads++ == READS_AT_A_TIME) return;
        ssize_t count = writing ? write(flow->to, flow->buffer + flow->start, flow->end - flow->start)
                                : read(flow->from, flow->buffer, FLOW_BYTES);
        if (count < 0 && errno == EAGAIN) return;
        if (count <= 0) end(flow);
        else if (writing) flow->start += count, flow->owed -= (size_t)count < flow->owed ? (size_t)count : flow->owed;
        else flow->start = 0, flow->end = count, keep_tail(flow);
    }
}

void note_writers_exit(struct flow *flow) {
    int unread = 0;
    pump(flow);
    ioctl(flow->from, FIONREAD, &unread);
    flow->owed = flow->end - flow->start + unread;
}
