/* Asks the kernel who owns the other end of a local connection. The agent cannot, since it sees only our relay. */
#include "helper.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

static int find(struct sockaddr_in local, struct sockaddr_in remote, struct inet_diag_msg *found) {
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0},
                 {AF_INET, IPPROTO_TCP, .idiag_states = ~0U,
                  .id = {local.sin_port, remote.sin_port, {local.sin_addr.s_addr}, {remote.sin_addr.s_addr}, 0,
                         {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } reply = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (send(kernel, &request, sizeof request, 0) > 0) recv(kernel, &reply, sizeof reply, MSG_DONTWAIT);
    close(kernel);
    *found = reply.body;
    return reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

int is_stranger(int connection) {
    struct sockaddr_in ours = {0}, theirs = {0};
    struct inet_diag_msg peer;
    getsockname(connection, (struct sockaddr *)&ours, &(socklen_t){sizeof ours});
    getpeername(connection, (struct sockaddr *)&theirs, &(socklen_t){sizeof theirs});
    if (find(theirs, ours, &peer)) return peer.idiag_state != TCP_ESTABLISHED || peer.idiag_uid != geteuid();
    /* A kernel that finds our listener would have found the peer, had that not gone. */
    return find(ours, (struct sockaddr_in){0}, &peer);
}
