package dev.wireup.pmix.library;

import static dev.wireup.pmix.library.Structs.MEMORY;

/**
 * Asks the kernel who owns the other end of a local IPv4 connection. It uses sock_diag(7), which finds one socket at
 * once, where /proc would list all of the machine's for each rank.
 */
final class SocketOwner {
    private static final int AF_INET = 2;
    private static final int AF_NETLINK = 16;
    private static final int SOCK_DGRAM = 2;
    private static final int NETLINK_SOCK_DIAG = 4;
    private static final short SOCK_DIAG_BY_FAMILY = 20;
    private static final short NLM_F_REQUEST = 1;
    private static final byte IPPROTO_TCP = 6;
    private static final int MSG_DONTWAIT = 0x40;
    private static final int ESTABLISHED = 1;
    private static final int ADDRESS_BYTES = 16;
    private static final int REQUEST_BYTES = 72;
    private static final int REPLY_BYTES = 88;
    private static final int REPLY_STATE = 17;
    private static final int REPLY_USER = 80;

    /** Opened at the start, or a flood of connections could leave no descriptor to ask with. */
    private final int kernel = Native.callLibc("socket", AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG);

    /** False for our own user, and where the kernel cannot tell. */
    synchronized boolean isStranger(int connection) {
        try (var arena = new Arena()) {
            long ours = addressOf("getsockname", connection, arena);
            long theirs = addressOf("getpeername", connection, arena);
            long reply = ask(theirs, ours, arena);
            if (reply != 0) {
                // A socket that is closing is listed as root's, whoever made it.
                return MEMORY.getByte(reply + REPLY_STATE) != ESTABLISHED
                        || MEMORY.getInt(reply + REPLY_USER) != Native.callLibc("geteuid");
            }
            // A kernel that finds our listener would have found the peer, had that not gone.
            return ask(ours, arena.allocate(ADDRESS_BYTES), arena) != 0;
        }
    }

    /** A sockaddr_in, which is all zeros if there is none. */
    private static long addressOf(String function, int connection, Arena arena) {
        long address = arena.allocate(ADDRESS_BYTES + Integer.BYTES);
        MEMORY.putInt(address + ADDRESS_BYTES, ADDRESS_BYTES);
        Native.callLibc(function, connection, address, address + ADDRESS_BYTES);
        return address;
    }

    /** Returns an nlmsghdr and an inet_diag_msg, or 0 if the kernel names no socket with these ends. */
    private long ask(long local, long remote, Arena arena) {
        // An nlmsghdr, and from 16 on an inet_diag_req_v2 for any state and any cookie.
        long request = arena.allocate(REQUEST_BYTES);
        MEMORY.putInt(request, REQUEST_BYTES);
        MEMORY.putShort(request + 4, SOCK_DIAG_BY_FAMILY);
        MEMORY.putShort(request + 6, NLM_F_REQUEST);
        MEMORY.putByte(request + 16, (byte) AF_INET);
        MEMORY.putByte(request + 17, IPPROTO_TCP);
        MEMORY.putInt(request + 20, -1);
        MEMORY.putShort(request + 24, MEMORY.getShort(local + 2));
        MEMORY.putShort(request + 26, MEMORY.getShort(remote + 2));
        MEMORY.putInt(request + 28, MEMORY.getInt(local + 4));
        MEMORY.putInt(request + 44, MEMORY.getInt(remote + 4));
        MEMORY.putLong(request + 64, -1);
        long reply = arena.allocate(REPLY_BYTES);
        boolean found = Native.callLibc("send", kernel, request, REQUEST_BYTES, 0) == REQUEST_BYTES
                && Native.callLibc("recv", kernel, reply, REPLY_BYTES, MSG_DONTWAIT) == REPLY_BYTES
                && MEMORY.getShort(reply + 4) == SOCK_DIAG_BY_FAMILY;
        return found ? reply : 0;
    }
}
